package load

import (
	"cmp"
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
)

var timePath = job.Path{"time"}

// FieldValue is a value from a workload, with the path of the equivalent job field.
type FieldValue struct {
	Path  job.Path
	Value job.Field
}

// Rules validates the values of a workload. ValidateFields returns the violations of each of fields, which may have equal
// paths. The caller sets the positions of the diagnostics.
type Rules interface {
	ValidateFields(fields []FieldValue) []diag.List
}

// ValidateFields implements Rules: each field overrides the job's value. A field that equals that value was validated
// with the job. HasPolicy must be true.
func (j *LoadedJob) ValidateFields(fields []FieldValue) []diag.List {
	s := j.resolver
	supplied := j.Root
	if s.profile != nil {
		supplied = s.profile.getFields()
	}
	return validateDistinct(fields, func(field FieldValue) diag.List {
		field.Value.Origin = job.Derived
		overrides := new(job.Field).With(field.Path, &field.Value)
		switch current := j.Root.Get(field.Path...); {
		case current != nil && current.Text == field.Value.Text:
			return nil
		case field.Path[0] == "image" && (job.NormalizeImage(j.Image) == field.Value.Text || suppliesImage(supplied, field.Value.Text) ||
			s.partition != nil && suppliesImage(s.partition.getFields(), field.Value.Text)):
			return nil
		case slices.Equal(field.Path, timePath):
			return checkMaxTime(s.newSource(overrides).At("time"), j.Root.Get("maxTime"))
		case slices.Equal(field.Path, partitionPath):
			if _, diagnostics := lookupPartitions(s.newSource(overrides.With(job.Path{"partitions"}, j.Root.Get("partitions")))); diagnostics != nil {
				return diagnostics
			}
		}
		return j.ValidateOverrides(overrides)
	})
}

// validateDistinct calls validate once for each distinct path and text in fields, and returns the result for each field.
func validateDistinct(fields []FieldValue, validate func(FieldValue) diag.List) []diag.List {
	violations, cache := make([]diag.List, len(fields)), map[[2]string]diag.List{}
	for i, field := range fields {
		key := [2]string{field.Path.String(), field.Value.Text}
		if _, isCached := cache[key]; !isCached {
			cache[key] = validate(field)
		}
		violations[i] = cache[key]
	}
	return violations
}

// ValidateFields implements Rules. A conditional rule depends on the first field of each path. An absent field violates no
// rule, since the submit command may set it.
func (p *Partition) ValidateFields(fields []FieldValue) []diag.List {
	if p.site.tree != nil {
		return make([]diag.List, len(fields))
	}
	context := p.newJobTree()
	for _, field := range fields {
		if context.Get(field.Path...) == nil {
			context = context.With(field.Path, &field.Value)
		}
	}
	return validateDistinct(fields, func(field FieldValue) (diagnostics diag.List) {
		if slices.Equal(field.Path, partitionPath) {
			return p.site.ValidatePartitionNames(field.Value.Text)
		}
		if field.Path[0] == "image" && suppliesImage(p.fields, field.Value.Text) {
			return nil
		}
		jobSource := job.Source{Root: context.With(field.Path, &field.Value)}
		var maxTime *job.Field
		for _, layer := range p.listLayers() {
			unified, violations := layer.validateAt(jobSource, field.Path)
			diagnostics.Add(violations...)
			if limit := lookupConstraint(unified, job.Path{"maxTime"}); limit.Exists() {
				maxTime = cmp.Or(maxTime, readField("maxTime", limit, job.FromProfile))
			}
		}
		if slices.Equal(field.Path, timePath) {
			return checkMaxTime(jobSource.At("time"), maxTime)
		}
		return diagnostics
	})
}

// validateAt unifies p with the values of jobSource, and returns the result with the violations at path.
func (p *profile) validateAt(jobSource job.Source, path job.Path) (unified cue.Value, diagnostics diag.List) {
	// A time has many formats, so it is compared as a duration.
	jobSource.Root = jobSource.Root.With(timePath, nil)
	unified = p.value.Unify(getBuiltInContext().BuildExpr(toSyntax(jobSource.Root, keepAll)))
	for _, failures := range groupByPath(unified.Validate()) {
		if slices.Equal(getRelativePath(p.value, failures[0]), path) {
			diagnostics.Add(newViolationError(p.value, jobSource, failures))
		}
	}
	return unified, diagnostics
}

// commandFields are the fields whose text may start a container.
var commandFields = []string{"setup", "wrapper", "directives", "srunArgs", "containerArgs"}

// suppliesImage reports whether trainc or tree, the fields of a profile, adds a container with the normalized image to jobs.
// If tree is a job that embeds its profile, only its hardware and defaults are the profile's.
func suppliesImage(tree *job.Field, image string) (isSupplied bool) {
	tree.Walk(func(path job.Path, field *job.Field) bool {
		if field.Kind == job.String && field.Name == "image" {
			isSupplied = isSupplied || job.NormalizeImage(field.Text) == image
		} else if field.Kind == job.String && strings.ContainsAny(image, "/:.") && slices.ContainsFunc(path, func(name string) bool { return slices.Contains(commandFields, name) }) {
			words := strings.FieldsFunc(field.Text, func(r rune) bool { return strings.ContainsRune(" \t\n\"'=", r) })
			isSupplied = isSupplied || slices.ContainsFunc(words, func(word string) bool { return job.NormalizeImage(word) == image })
		}
		return field.Origin != job.FromJob || path[0] == "hardware" || path[0] == "defaults"
	})
	return isSupplied || image == job.DownloadImage
}

// checkMaxTime reports a time at ref that exceeds limit. It skips absent and invalid values.
func checkMaxTime(ref job.FieldRef, limit *job.Field) diag.List {
	if !ref.Field().HasValue() || !limit.HasValue() {
		return nil
	}
	requested, _ := job.ParseDuration(ref.Field().Text)
	if maximum, err := job.ParseDuration(limit.Text); err != nil || requested <= maximum {
		return nil
	}
	return diag.List{ref.NewMaxTimeError(limit)}
}
