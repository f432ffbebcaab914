package load

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"cuelang.org/go/cue"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
)

var partitionPath = job.Path{"slurm", "partition"}

// Partition is a profile as it applies to the hand-written workloads of one Slurm partition, or of none.
type Partition struct {
	Name     string        // empty for the profile alone
	Hardware *job.Hardware // or nil
	site     *Profile
	rules    *profile   // the entry of partitions, or nil
	fields   *job.Field // of both profiles
}

// GetPartition returns the profile for the partition name. It evaluates each name once.
func (p *Profile) GetPartition(name string) *Partition {
	get, _ := p.partitions.LoadOrStore(name, sync.OnceValue(func() *Partition {
		partition := &Partition{Name: name, Hardware: p.Hardware, site: p, fields: p.getFields()}
		if name == "" || p.tree != nil {
			return partition
		}
		jobSource := job.Source{Root: partition.newJobTree()}
		if listed, _ := lookupPartitions(p.addPartitions(jobSource)); len(listed) == 1 {
			partition.rules = listed[0]
		}
		if tree, _ := applyProfiles(p.profile, partition.rules, jobSource); tree != nil {
			var hardware *job.Hardware
			if partition.fields = tree; tree.Get("hardware") != nil && json.Unmarshal(tree.Get("hardware").AppendJSON(nil), &hardware) == nil {
				partition.Hardware = hardware
			}
		}
		return partition
	}))
	return get.(func() *Partition)()
}

// newJobTree returns the fields of a job that specifies only the partition.
func (p *Partition) newJobTree() *job.Field {
	if p.Name == "" {
		return &job.Field{}
	}
	return newPartitionTree(p.Name)
}

func newPartitionTree(name string) *job.Field {
	return new(job.Field).With(partitionPath, &job.Field{Kind: job.String, Text: name, Origin: job.FromJob})
}

// listLayers returns the profiles that apply, in descending precedence.
func (p *Partition) listLayers() []*profile {
	if p.rules == nil {
		return []*profile{p.site.profile}
	}
	return []*profile{p.rules, p.site.profile}
}

func (p *Profile) addPartitions(jobSource job.Source) job.Source {
	jobSource.Root = jobSource.Root.With(job.Path{"partitions"}, p.getFields().Get("partitions"))
	return jobSource
}

// GetDefaultPartition returns the comma-separated partitions of a job that names none, or "".
func (p *Profile) GetDefaultPartition() string { return p.GetFieldText(partitionPath...) }

// ListPartitionNames returns the names under partitions, or else the alternatives of the rule for slurm.partition.
func (p *Profile) ListPartitionNames() (names []string) {
	if listed := p.getFields().Get("partitions"); listed != nil {
		return listFieldNames(listed.Value)
	}
	if op, alternatives := lookupConstraint(p.value, partitionPath).Eval().Expr(); op == cue.OrOp {
		for _, alternative := range alternatives {
			if name, err := alternative.String(); err == nil && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// ValidatePartitionNames returns a violation if the profile does not allow a name in the comma-separated list names.
func (p *Profile) ValidatePartitionNames(names string) diag.List {
	if p.tree != nil {
		return nil
	}
	jobSource := job.Source{Root: newPartitionTree(names)}
	if _, diagnostics := lookupPartitions(p.addPartitions(jobSource)); diagnostics != nil {
		return diagnostics
	}
	_, diagnostics := p.validateAt(jobSource, partitionPath)
	if diagnostics == nil || !strings.Contains(names, ",") {
		return diagnostics
	}
	for name := range strings.SplitSeq(names, ",") {
		if diagnostics := p.ValidatePartitionNames(name); diagnostics != nil {
			return diagnostics
		}
	}
	return nil
}
