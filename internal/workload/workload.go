// Package workload is the resolved model of a job file. Readers populate it, and the rules, import and explain read it.
// Counts are symbolic values, which are nil if the file does not specify them.
//
// Counts are Values too: nil where the file states none, and Count gives 0 unless one is known.
package workload

import (
	"slices"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
)

// Source names a kind of job file, as build names its targets.
type Source string

// The sources of scripts. Package kube defines those of manifests.
const (
	Sbatch      Source = "sbatch"
	Submitter   Source = "submitter" // a script that calls sbatch on a job script that is elsewhere
	Interactive Source = "srun"      // a job that srun or salloc allocates
)

// Workload is one job.
type Workload struct {
	Request
	// OtherRequests are those of the further jobs that the workload submits, and of the parts of a heterogeneous job.
	OtherRequests []Request

	Source     Source
	Pos        source.Span // where it starts; Pos.File is always set
	Name       symbolic.Value
	Directives []Option // sbatch's options in ascending precedence
	Skipped    []SkippedDirective
	Steps      []*Step
	Commands   []*Command // every command that runs, in order, steps included
	// Operands are the terms of arithmetic that come from variables which the file does not set.
	Operands []symbolic.Part
	Operator Operator // zero outside Kubernetes
	// Services are the other host names that the file gives to the job's pods.
	Services []string
	// Unresolved lists the constructs that may start steps other than Steps.
	Unresolved []diag.Note
	// IsWorldSizeTaskCount is set if the script derives WORLD_SIZE from the scheduler's task count.
	IsWorldSizeTaskCount bool
	// UnusedAddressPos is the assignment of MASTER_ADDR, if no other command of the script expands it.
	UnusedAddressPos source.Span
	// Hardware is the node of the profile that the job is checked against, or nil.
	Hardware *Hardware
}

// SkippedDirective is an option in a directive that sbatch ignores.
type SkippedDirective struct {
	Option
	Prefix  string      // the text instead of "#SBATCH", including indentation
	Command source.Span // the command that ended the header, if that is the reason
}

// Group is a set of identical nodes: a Slurm allocation, or the pods of one template.
type Group struct {
	Name  string
	Pos   source.Span
	Nodes symbolic.Value
	// MinNodes and MaxNodes bound an elastic group.
	MinNodes, MaxNodes symbolic.Value
	GPUs               symbolic.Value // on each node
	// TasksPerNode is nil unless the job requests a number of tasks.
	TasksPerNode symbolic.Value
	// PeakNodes is the maximum number of concurrent pods, if those may be independent or autoscaled.
	PeakNodes symbolic.Value
	// Replicas is the number of Jobs that share Nodes, when NodeRank starts from 0 in each.
	Replicas int
	// Address is the name by which other pods reach its first pod, without
	// the namespace: "lm-node-0-0.lm". It is empty if not known.
	Address string
	Pod     *Pod // nil on Slurm
}

// GetMaxNodes returns the maximum number of nodes that g uses at a time, or nil.
func (g *Group) GetMaxNodes() symbolic.Value {
	switch {
	case g.PeakNodes != nil:
		return g.PeakNodes
	case g.MaxNodes != nil:
		return g.MaxNodes
	}
	return g.Nodes
}

// Option is an option of a scheduler, a container runtime, a launcher or a program.
type Option = cmdline.Option

// FindLastOption returns the last of options that has one of names.
func FindLastOption(options []Option, names ...string) (Option, bool) {
	for _, option := range slices.Backward(options) {
		if slices.Contains(names, option.Name) {
			return option, true
		}
	}
	return Option{}, false
}

// Variable is one entry of an environment.
type Variable struct {
	Name  string
	Value symbolic.Value
	Pos   source.Span // of the assignment; zero if the scheduler or the operator sets it
}

// Env is an environment in assignment order. The last entry of a name takes precedence.
type Env []Variable

// Get returns the value of a variable, or nil.
func (e Env) Get(name string) symbolic.Value {
	for _, variable := range slices.Backward(e) {
		if variable.Name == name {
			return variable.Value
		}
	}
	return nil
}
