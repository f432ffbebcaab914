// Package explain describes what a job will do. It converts a compiled job or a hand-written file to a Job, and renders
// that as text, JSON or SVG.
package explain

import (
	"strconv"

	"trainc.dev/trainc/internal/diag"
)

// Job is the description of one job. Its JSON keys are a stable interface.
type Job struct {
	Name     string `json:"name,omitempty"`
	Key      string `json:"key,omitempty"` // in a sweep
	File     string `json:"file"`
	Target   string `json:"target,omitempty"`
	Launcher string `json:"launcher,omitempty"`
	GPUModel string `json:"gpuModel,omitempty"`
	Fabric   string `json:"fabric,omitempty"`

	Nodes            Count    `json:"nodes"`
	GPUsPerNode      Count    `json:"gpusPerNode"`
	GPUs             Count    `json:"gpus"`
	ProcessesPerNode Count    `json:"processesPerNode"`
	Ranks            Count    `json:"ranks"`
	Elastic          *Elastic `json:"elastic,omitempty"`

	Parallel   Parallel   `json:"parallel"`
	Groups     []Group    `json:"groups,omitempty"`
	Batch      Batch      `json:"batch"`
	Rendezvous Rendezvous `json:"rendezvous"`
	Commands   []Command  `json:"commands,omitempty"`
	Values     []Value    `json:"values,omitempty"`
	// Warnings are about the job, and Notes about the limits of the analysis.
	Warnings []string `json:"warnings,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

// Count is a non-negative number, or Unknown.
type Count int

// Unknown is the count that is not known.
const Unknown Count = -1

const unknown = "unknown"

// newPositiveCount converts zero to Unknown, since it means unset in the sizing and workload packages.
func newPositiveCount(n int) Count {
	if n <= 0 {
		return Unknown
	}
	return Count(n)
}

// toInt is the inverse of newPositiveCount.
func (c Count) toInt() int { return max(int(c), 0) }

func (c Count) multiply(other Count) Count {
	if c == Unknown || other == Unknown {
		return Unknown
	}
	return c * other
}

func (c Count) add(other Count) Count {
	if c == Unknown || other == Unknown {
		return Unknown
	}
	return c + other
}

func (c Count) String() string {
	if c == Unknown {
		return unknown
	}
	return strconv.Itoa(int(c))
}

// formatWithNoun returns the count with its noun: "8 GPUs", "unknown GPUs".
func (c Count) formatWithNoun(noun string) string {
	if c == Unknown {
		return unknown + diag.FormatCount(0, noun)[1:]
	}
	return diag.FormatCount(int(c), noun)
}

// MarshalJSON writes null for Unknown.
func (c Count) MarshalJSON() ([]byte, error) {
	if c == Unknown {
		return []byte("null"), nil
	}
	return []byte(c.String()), nil
}

// Elastic is the range of nodes that a job trains on.
type Elastic struct {
	MinNodes Count `json:"minNodes"`
	MaxNodes Count `json:"maxNodes"`
}

// Parallel contains the sizes of the parallel groups.
type Parallel struct {
	Tensor       Count `json:"tensor"`
	Context      Count `json:"context"`
	Data         Count `json:"data"`
	Pipeline     Count `json:"pipeline"`
	Expert       Count `json:"expert"`
	expertTensor Count
}

var unknownParallel = Parallel{Unknown, Unknown, Unknown, Unknown, Unknown, Unknown}

// Batch contains batch sizes in samples.
type Batch struct {
	Micro        Count `json:"micro"`
	Accumulation Count `json:"accumulation"`
	Global       Count `json:"global"`
}

var unknownBatch = Batch{Unknown, Unknown, Unknown}

// Rendezvous describes how the processes connect to each other. An empty field is unknown.
type Rendezvous struct {
	Backend  string `json:"backend,omitempty"`
	Address  string `json:"address,omitempty"`
	Port     string `json:"port,omitempty"`
	ID       string `json:"id,omitempty"`
	NodeRank string `json:"nodeRank,omitempty"`
}

// Command is shell text, with the nodes or processes that run it.
type Command struct {
	Where string `json:"where"` // completes "... runs"
	Text  string `json:"text"`
}

// Origin is the source of a value.
type Origin string

// The origins, in the order in which they are printed.
const (
	FromFlag Origin = "flag"
	FromJob  Origin = "job"
	FromSite Origin = "site"
	BuiltIn  Origin = "built-in"
	Derived  Origin = "derived"
)

var origins = []Origin{FromFlag, FromJob, FromSite, BuiltIn, Derived}

// Value is an effective value of the job, with its origin.
type Value struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Origin Origin `json:"origin"`
	// From is the flag that set the value, or the field from which it is derived.
	From string `json:"from,omitempty"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// listMaskableTexts returns every string of j, except those of Values, that may contain text from a user's file.
func (j *Job) listMaskableTexts() []*string {
	r := &j.Rendezvous
	texts := []*string{&j.Name, &j.Key, &j.GPUModel, &j.Fabric, &r.Backend, &r.Address, &r.Port, &r.ID, &r.NodeRank}
	for i := range j.Commands {
		texts = append(texts, &j.Commands[i].Where, &j.Commands[i].Text)
	}
	for i := range j.Notes {
		texts = append(texts, &j.Notes[i])
	}
	return texts
}
