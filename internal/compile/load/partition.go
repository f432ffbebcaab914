package load

import (
	"cmp"
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/source"
)

// partitionOverrides are the fields in which a partition overrides its profile. All other fields are unified.
var partitionOverrides = []string{"hardware", "maxTime"}

// applyProfiles merges a job's values with a partition's rules and then with its profile's. Either may be nil.
func applyProfiles(base, partition *profile, jobSource job.Source) (tree *job.Field, diagnostics diag.List) {
	original := jobSource.Root
	if tree = original; partition != nil {
		jobSource.Root = removeFields(original, nil, partitionOverrides)
		if tree, diagnostics = partition.applyToJob(jobSource); tree == nil || len(diagnostics) > 0 {
			return tree, diagnostics
		}
		for _, name := range partitionOverrides {
			tree = tree.With(job.Path{name}, overlayTrees(tree.Get(name), original.Get(name)))
		}
	}
	if jobSource.Root = tree; base == nil {
		return tree, nil
	}
	return base.applyToJob(jobSource)
}

// findPartitionField returns the field of tree that names the job's partitions, which may be absent.
func findPartitionField(jobSource job.Source) job.FieldRef {
	ref := jobSource.At("slurm", "directives")
	for _, directive := range cmp.Or(ref.Field(), &job.Field{}).Fields {
		if option, _ := slurm.Sbatch.Lookup(directive.Name); option.Name == "partition" && directive.HasValue() && directive.Kind != job.Bool {
			return ref.At(directive.Name)
		}
	}
	return jobSource.At("slurm", "partition")
}

// lookupPartitions returns the rules of each partition that the job names. It returns none if the job names
// no partition or the profile lists none.
func lookupPartitions(jobSource job.Source) (partitions []*profile, diagnostics diag.List) {
	ref, listed := findPartitionField(jobSource), jobSource.Root.Get("partitions")
	if !ref.Field().HasValue() || listed == nil {
		return nil, nil
	}
	names := listFieldNames(listed.Value)
	for name := range strings.SplitSeq(ref.Field().Text, ",") {
		if len(names) > 0 && !slices.Contains(names, name) {
			return nil, diag.List{ref.Errorf(diag.PolicyViolation, "the profile has no partition %q", name).
				WithNote(listed.Pos(), "its partitions are here").WithSuggestion("%s", diag.SuggestChoice(name, names))}
		}
		if value := listed.Value.LookupPath(cue.MakePath(cue.Str(name))); value.Exists() {
			partitions = append(partitions, &profile{value: value})
		}
	}
	return partitions, nil
}

// selectPartition sets s.partition as soon as the job's partition is resolved, and reports whether it did.
func (s *resolver) selectPartition() bool {
	if target := s.tree.Get("target"); s.partition != nil || target.HasValue() && s.file.options.Schedulers[target.Text] != "slurm" {
		return false
	}
	var partitions []*profile
	if partitions, s.diagnostics = lookupPartitions(s.newSource(s.tree)); len(partitions) == 0 {
		return false
	}
	s.partition, s.partitionCount = partitions[s.partitionIndex], len(partitions)
	return true
}

// checkPartitions checks each partition of a profile as a profile. Its hardware may be partial if the profile has hardware.
func checkPartitions(file *source.File, value cue.Value) (diagnostics diag.List) {
	fields, err := value.LookupPath(cue.MakePath(cue.Str("partitions"))).Fields()
	for err == nil && fields.Next() {
		diagnostics.Add(checkProfile(file, fields.Value(), value.LookupPath(cue.MakePath(cue.Str("hardware"))).Exists())...)
	}
	return diagnostics
}
