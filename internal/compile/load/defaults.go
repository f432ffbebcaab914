package load

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/launcher"
)

// Groups of interdependent fields. A job that sets any field of a group gets no default for the others.
var (
	sizeFields    = []string{"nodes", "gpusPerNode", "gpus", "elastic"}
	programFields = []string{"script", "module", "command", "shell"}
	batchFields   = []string{"micro", "accumulation", "global"}
)

var schedulerSections = []string{"kubernetes", "slurm"}

// applyDefaults populates the unset fields of tree from its `defaults` field.
func applyDefaults(tree *job.Field) *job.Field {
	defaults := tree.Get("defaults")
	if defaults == nil || defaults.Kind != job.Struct {
		return tree
	}
	if specifiesAny(tree, sizeFields) {
		defaults = removeFields(defaults, nil, sizeFields)
	}
	if len(listSpecified(tree.Get("batch"), batchFields)) > 1 {
		defaults = removeFields(defaults, job.Path{"batch"}, batchFields)
	}
	defaults = dropConflictingRunDefaults(defaults, tree.Get("run"))
	defaults = dropConflictingMemoryDefaults(defaults, tree.Get("resources"))
	defaults = dropConflictingEnvDefaults(defaults, tree)
	return mergeDefault(nil, tree, markAsDefault(defaults))
}

// dropConflictingRunDefaults removes the defaults that apply to another program or launcher than that of run.
func dropConflictingRunDefaults(defaults, run *job.Field) *job.Field {
	var inapplicable []string
	if specifiesAny(run, programFields) {
		inapplicable = slices.Clone(programFields)
	}
	if command := run.Get("command"); run.Get("shell") != nil || command.HasValue() && len(command.Fields) == 0 {
		inapplicable = append(inapplicable, "wrapper")
	}
	defaultLauncher := cmp.Or(defaults.Get("run", "launcher"), &job.Field{Text: launcher.Torchrun.Name})
	if jobLauncher := run.Get("launcher"); jobLauncher.HasValue() && jobLauncher.Origin == job.FromJob && jobLauncher.Text != defaultLauncher.Text {
		inapplicable = append(inapplicable, "launcherArgs")
	}
	return removeFields(defaults, job.Path{"run"}, inapplicable)
}

// dropConflictingMemoryDefaults drops a default that would put the request above the limit.
func dropConflictingMemoryDefaults(defaults, resources *job.Field) *job.Field {
	getSize := func(name string) job.Size {
		size, _ := job.ParseSize(cmp.Or(resources.Get(name), defaults.Get("resources", name), &job.Field{}).Text)
		return size
	}
	memoryFields := []string{"memory", "memoryLimit"}
	if request, limit := getSize("memory"), getSize("memoryLimit"); specifiesAny(resources, memoryFields) && !limit.IsZero() && request.Cmp(limit.Quantity) > 0 {
		return removeFields(defaults, job.Path{"resources"}, memoryFields)
	}
	return defaults
}

// dropConflictingEnvDefaults removes the default of each variable that the job sets in another section. A default in
// slurm.env would otherwise override the job's env.
func dropConflictingEnvDefaults(defaults, tree *job.Field) *job.Field {
	listJobKeys := func(section string) (names []string) {
		for _, field := range cmp.Or(tree.Get(section), &job.Field{}).Fields {
			if field.Origin == job.FromJob && field.Kind != job.Declared {
				names = append(names, field.Name)
			}
		}
		return names
	}
	env, secrets := listJobKeys("env"), listJobKeys("secrets")
	for _, section := range schedulerSections {
		defaults = removeFields(defaults, job.Path{section, "env"}, slices.Concat(env, secrets))
	}
	return removeFields(removeFields(defaults, job.Path{"env"}, secrets), job.Path{"secrets"}, env)
}

func listSpecified(parent *job.Field, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		field := parent.Get(name)
		return field == nil || field.Kind == job.Declared || field.Origin == job.Derived
	})
}

func specifiesAny(parent *job.Field, names []string) bool {
	return len(listSpecified(parent, names)) > 0
}

func removeFields(tree *job.Field, parent job.Path, names []string) *job.Field {
	for _, name := range names {
		if path := parent.Child(name); tree.Get(path...) != nil {
			tree = tree.With(path, nil)
		}
	}
	return tree
}

// markAsDefault returns a copy of field with the origin FromDefaults, omitting fields that have no value.
func markAsDefault(field *job.Field) *job.Field {
	marked := *field
	marked.Origin, marked.Fields = job.FromDefaults, nil
	for _, child := range field.Fields {
		if child.Kind != job.Declared {
			marked.Fields = append(marked.Fields, markAsDefault(child))
		}
	}
	return &marked
}

func mergeDefault(path job.Path, jobField, fallback *job.Field) *job.Field {
	switch {
	case jobField == nil || jobField.Kind == job.Declared && fallback != nil:
		return fallback
	case fallback == nil || isAtomic(path):
		return jobField
	case isLineList(path):
		return concatLists(toList(fallback), toList(jobField))
	case jobField.Kind == job.List && fallback.Kind == job.List:
		return concatLists(fallback, jobField)
	case jobField.Kind == job.Struct && fallback.Kind == job.Struct:
		merged := *jobField
		merged.Fields = zipFields(fallback, jobField, func(fallback, jobField *job.Field) *job.Field {
			return mergeDefault(path.Child(cmp.Or(jobField, fallback).Name), jobField, fallback)
		})
		return &merged
	}
	return jobField
}

// isLineList reports whether the field at path is a list that may also be written as one string.
func isLineList(path job.Path) bool {
	return slices.Contains([]string{"run.setup", "kubernetes.setup", "slurm.setup", "slurm.exclude"}, strings.Join(path, "."))
}

// isAtomic reports whether the value at path replaces its default entirely, and is not merged with it.
func isAtomic(path job.Path) bool {
	switch len(path) {
	case 2:
		return path[0] == "mounts" || path[0] == "files" || path[0] == "kubernetes" && path[1] == "topology"
	case 3:
		return path[0] == "run" && path[1] == "flags"
	}
	return false
}

func toList(field *job.Field) *job.Field {
	if field.Kind != job.String {
		return field
	}
	return &job.Field{Name: field.Name, Kind: job.List, Origin: field.Origin, Value: field.Value, Fields: []*job.Field{field}}
}

func concatLists(first, jobField *job.Field) *job.Field {
	if jobField.Kind != job.List {
		return jobField
	}
	joined := *jobField
	joined.Fields = nil
	for i, item := range slices.Concat(first.Fields, jobField.Fields) {
		joined.Fields = append(joined.Fields, item.WithName(strconv.Itoa(i)))
	}
	return &joined
}
