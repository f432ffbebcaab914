package load

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
)

// LoadedJob is a job together with the profile rules that apply to it.
type LoadedJob struct {
	*job.Job
	resolver *resolver
}

// Load resolves one job of the file, and yields it or nil with its diagnostics. A job that names several of its
// profile's partitions is yielded once for each, and is valid if any one is.
func (f *File) Load(entry Entry) iter.Seq2[*LoadedJob, diag.List] {
	return func(yield func(*LoadedJob, diag.List) bool) {
		for index := 0; ; index++ {
			s := &resolver{file: f, entry: entry, root: f.root, value: entry.value, derived: &job.Field{}, partitionIndex: index}
			if !yield(s.resolveJob()) || index+1 >= s.partitionCount {
				return
			}
		}
	}
}

func (s *resolver) resolveJob() (_ *LoadedJob, diagnostics diag.List) {
	defer recoverPanic(s.file.Input, &diagnostics)
	steps := []func(){
		s.initializeJob,
		s.deriveGPUsPerNode, s.deriveNodes, s.deriveGPUs, s.deriveProcesses,
		s.deriveParallel, s.deriveBatch,
		s.finalizeJob,
	}
	for _, step := range steps {
		if step(); !s.hasFailed() {
			s.injectDeclaredValues()
		}
		if s.hasFailed() {
			return nil, append(s.markSensitive(s.diagnostics), s.findSecrets()...)
		}
	}
	return s.decodeJob()
}

// resolver computes the final values of one job. A job may reference values that only its profile or trainc provides, so
// after each step those are injected into the CUE value, which is then read again.
type resolver struct {
	file    *File
	entry   Entry
	profile *profile // or nil

	partition                      *profile // or nil
	partitionIndex, partitionCount int      // among the partitions that the job names

	root, value cue.Value  // the file and the job, with the values injected so far
	jobTree     *job.Field // value, as a tree
	derived     *job.Field // values that trainc has derived or injected
	tree        *job.Field // jobTree and derived, merged over the profile and its defaults
	injected    []job.Path // the declarations that have received a value
	diagnostics diag.List
}

func (s *resolver) hasFailed() bool { return len(s.diagnostics) > 0 }

func (s *resolver) newSource(tree *job.Field) job.Source {
	return job.Source{File: s.file.Input, Key: s.entry.Key, Root: tree}
}

func (s *resolver) getRef(path ...string) job.FieldRef { return s.newSource(s.tree).At(path...) }

func (s *resolver) initializeJob() {
	flags := s.file.options
	s.injectFlag("target", flags.Target)
	s.injectFlag("profile", flags.Profile)
	if s.readJobTree(); s.hasFailed() {
		return
	}
	s.checkFlagInjected("target", flags.Target)
	s.checkFlagInjected("profile", flags.Profile)
	if s.selectProfile(); s.hasFailed() {
		return
	}
	if flags.Target != "" {
		s.derived = s.derived.With(job.Path{"target"}, &job.Field{Kind: job.String, Text: flags.Target, Origin: job.FromFlag})
	}
	if s.mergeLayers(); s.hasFailed() {
		return
	}
	if s.isUnset("name") {
		s.setField(job.Path{"name"}, &job.Field{Kind: job.String, Text: s.entry.name, Origin: job.Derived})
	}
}

// injectFlag sets a field that has only a default to the value of its command-line flag, so that conditions use that
// value.
func (s *resolver) injectFlag(name, flag string) {
	path := cue.MakePath(cue.Str(name))
	if declared := s.value.LookupPath(path); flag != "" && declared.Exists() && !declared.IsConcrete() && declared.FillPath(cue.Path{}, flag).Err() == nil {
		s.injectValue(path, flag)
	}
}

// checkFlagInjected rejects a flag whose field is concrete and used in a condition, which would ignore the flag.
func (s *resolver) checkFlagInjected(name, flag string) {
	ref, condition := s.newSource(s.jobTree).At(name), s.file.conditions[name]
	if field := ref.Field(); flag != "" && condition.IsValid() && field.HasValue() && field.Kind == job.String && !strings.EqualFold(field.Text, flag) {
		s.diagnostics.Add(ref.Errorf(diag.InvalidField, "--%s is %s, but the job's conditions would still see %q", name, flag, field.Text).
			WithNote(condition, "this depends on the %s", name).WithSuggestion("make it a default, as in %s: *%q | string", name, field.Text))
	}
}

// readJobTree converts the CUE value to a field tree and validates it against the schema.
func (s *resolver) readJobTree() {
	if err := s.value.Validate(); err != nil {
		s.diagnostics = translateJobErrors(s.newSource(nil), s.entry.value, err)
		return
	}
	jobTree := readJob(s.value, job.FromJob)
	if s.value != s.entry.value {
		restorePositions(jobTree, s.entry.value)
	}
	s.jobTree, s.diagnostics = jobTree, checkSchema(s.newSource(jobTree), job.FromJob)
}

// restorePositions points field at the original CUE value, since FillPath loses positions.
func restorePositions(field *job.Field, original cue.Value) {
	field.Value = original
	for _, child := range field.Fields {
		if value := original.LookupPath(cue.MakePath(cue.Str(child.Name))); value.Exists() {
			restorePositions(child, value)
		}
	}
}

func (s *resolver) selectProfile() {
	ref := s.newSource(s.jobTree).At("profile")
	switch field := ref.Field(); {
	case s.file.profile != nil:
		s.profile, s.jobTree = s.file.profile, s.jobTree.With(ref.Path, nil)
	case field == nil:
	case field.Kind == job.Struct:
		s.profile = s.file.getReferencedProfile(field.Value)
	case field.Kind == job.String:
		if s.profile = getBuiltInProfile(field.Text); s.profile == nil {
			s.diagnostics.Add(ref.Errorf(diag.InvalidField, "no built-in profile is named %s", describeValue(ref.Path, field)).
				WithSuggestion("%s", diag.SuggestChoice(field.Text, ListBuiltInProfiles())))
		}
	default:
		if d, ok := checkUnknownProfile(ref); ok {
			s.diagnostics.Add(d)
			return
		}
		s.tree = s.jobTree
		s.reportMissing(&job.Field{Fields: []*job.Field{field}})
	}
}

// mergeLayers merges the job over its profile, and both over the defaults.
func (s *resolver) mergeLayers() {
	tree := s.jobTree
	if s.file.profile != nil {
		tree = tree.With(job.Path{"profile"}, nil)
	}
	if s.profile != nil && s.profile.tree == nil {
		tree = removeFields(tree, nil, []string{"partitions"}) // A job's own would override the profile's limits.
	}
	tree = overrideValues(tree, s.derived)
	if s.profile != nil || s.partition != nil {
		hasSize := specifiesAny(s.jobTree, sizeFields)
		if tree, s.diagnostics = applyProfiles(s.profile, s.partition, s.newSource(tree)); s.hasFailed() {
			return
		}
		for _, name := range sizeFields {
			// Any size field in the job overrides the profile's default sizes.
			if field := tree.Get(name); hasSize && field.HasValue() && field.Origin == job.FromProfile && !field.Value.IsConcrete() {
				tree = tree.With(job.Path{name}, s.jobTree.Get(name))
			}
		}
	}
	if s.tree = applyDefaults(tree); s.selectPartition() {
		s.mergeLayers()
	}
}

// isUnset reports whether the field at path has neither a value nor an expression.
func (s *resolver) isUnset(path ...string) bool {
	field := s.tree.Get(path...)
	return field == nil || field.Kind == job.Declared
}

func (s *resolver) setField(path job.Path, field *job.Field) {
	s.derived, s.tree = s.derived.With(path, field), s.tree.With(path, field)
}

// injectDeclaredValues injects the resolved value of each field that the job only declares, until a fixed point is
// reached.
func (s *resolver) injectDeclaredValues() {
	for !s.hasFailed() {
		var values *job.Field
		s.jobTree.Walk(func(path job.Path, field *job.Field) bool {
			if field.Kind != job.Declared {
				return field.Kind == job.Struct
			}
			if known := s.tree.Get(path...); known.HasValue() && !s.wasInjected(path) {
				values, s.derived = values.With(path, known), s.derived.With(path, known)
				s.injected = append(s.injected, path)
			}
			return false
		})
		if values == nil {
			return
		}
		if s.validateEmbeddedPolicy(); s.hasFailed() {
			return
		}
		s.injectValue(cue.Path{}, toSyntax(values, keepAll))
		if s.readJobTree(); !s.hasFailed() {
			s.mergeLayers()
		}
	}
}

func (s *resolver) wasInjected(path job.Path) bool {
	return slices.ContainsFunc(s.injected, func(injected job.Path) bool { return slices.Equal(injected, path) })
}

// injectValue fills a single job at the file's root, so that other top-level fields see the value. For the jobs of a
// sweep that would be quadratic.
func (s *resolver) injectValue(path cue.Path, value any) {
	if s.entry.Key != "" {
		s.value = s.value.FillPath(path, value)
		return
	}
	s.root = s.root.FillPath(jobPath.Append(path.Selectors()...), value)
	s.value = s.root.LookupPath(jobPath)
}

// finalizeJob validates derived and default values against the policy, and reports fields that are still unset.
func (s *resolver) finalizeJob() {
	if s.hasSiteRules() {
		if s.mergeLayers(); s.hasFailed() {
			return
		}
		if s.injectDeclaredValues(); !s.hasFailed() && s.tree.Get("defaults") != nil {
			s.tree, s.diagnostics = applyProfiles(s.profile, s.partition, s.newSource(s.tree))
		}
	}
	if !s.hasFailed() {
		s.validateEmbeddedPolicy()
	}
	if !s.hasFailed() && s.file.hasOptionalFields && !s.hasEmbeddedPolicy() {
		s.validateOptionalFields()
	}
	if !s.hasFailed() {
		s.dropOtherSchedulerRequirements()
		s.reportMissing(s.tree)
	}
}

// dropOtherSchedulerRequirements removes the fields that the profile requires in sections that the job's target ignores.
func (s *resolver) dropOtherSchedulerRequirements() {
	target := s.tree.Get("target")
	if !target.HasValue() {
		return
	}
	scheduler := s.file.options.Schedulers[target.Text]
	s.tree.Walk(func(path job.Path, field *job.Field) bool {
		if len(path) > 1 && field.Kind == job.Declared && field.Origin == job.FromProfile {
			s.tree = s.tree.With(path, nil)
		}
		return path[0] != scheduler && slices.Contains(schedulerSections, path[0])
	})
}

// hasSiteRules reports whether a profile or a partition has more than built-in hardware.
func (s *resolver) hasSiteRules() bool {
	return s.partition != nil || s.profile != nil && s.profile.tree == nil
}

// hasEmbeddedPolicy reports whether the job is unified with its profile and does not reference it in the profile field.
func (s *resolver) hasEmbeddedPolicy() bool {
	return s.profile == nil && (s.jobTree.Get("defaults") != nil || s.jobTree.Get("hardware") != nil)
}

func (s *resolver) validateEmbeddedPolicy() {
	if s.hasEmbeddedPolicy() {
		_, s.diagnostics = unifyWithPolicy(s.value, s.newSource(s.tree), isDerivedOrDefault)
	}
}

// validateOptionalFields applies the job's constraints on fields that it does not set to their derived and default values.
func (s *resolver) validateOptionalFields() {
	data := toSyntax(removeFields(s.tree, nil, []string{"profile", "defaults"}), isDerivedOrDefault)
	if data == nil {
		return
	}
	for _, failures := range groupByPath(s.value.FillPath(cue.Path{}, data).Validate()) {
		ref := s.getRef(getRelativePath(s.value, failures[0])...)
		if constraint := lookupConstraint(s.entry.value, ref.Path); constraint.Exists() && ref.Field().HasValue() && !isNotAllowed(failures[0]) && s.jobTree.Get(ref.Path...) == nil {
			s.diagnostics.Add(ref.Errorf(diag.InvalidField, "%s evaluates to %s, but the job allows only %s", ref, describeValue(ref.Path, ref.Field()), describeConstraint(constraint)).
				WithNote(job.ConvertPosition(constraint.Pos()), "the constraint is here"))
		}
	}
}

func isDerivedOrDefault(field *job.Field) bool {
	return field.Origin == job.FromDefaults || field.Origin == job.Derived
}

// HasPolicy reports whether the job's profile may restrict more than hardware.
func (j *LoadedJob) HasPolicy() bool {
	s := j.resolver
	return s.hasEmbeddedPolicy() || s.hasSiteRules()
}

// GetProfile returns the profile that the job or the command line names, or nil.
func (j *LoadedJob) GetProfile() *Profile {
	if j.resolver.profile == nil {
		return nil
	}
	return &Profile{Hardware: j.Hardware, profile: j.resolver.profile}
}

// ValidateOverrides returns the profile rules that the job violates when values override its fields.
// HasPolicy must be true.
func (j *LoadedJob) ValidateOverrides(values *job.Field) (diagnostics diag.List) {
	s := j.resolver
	defer recoverPanic(s.file.Input, &diagnostics)
	if _, diagnostics = applyProfiles(s.profile, s.partition, s.newSource(overrideValues(s.tree, values))); s.profile != nil || len(diagnostics) > 0 {
		return diagnostics
	}
	// In such a job, a specified value has replaced the constraint on it.
	_, diagnostics = unifyWithPolicy(s.value, s.newSource(overrideValues(overrideValues(s.tree, values), s.jobTree)), isDerivedOrDefault)
	return diagnostics
}

func (s *resolver) decodeJob() (*LoadedJob, diag.List) {
	loaded := &job.Job{Source: s.newSource(s.tree)}
	data := removeFields(s.tree, nil, []string{"defaults", "partitions"})
	if p := s.profile; p != nil && p.tree != nil && data.Get("hardware") == p.tree.Get("hardware") {
		loaded.Hardware, data = p.hardware, removeFields(data, nil, []string{"hardware"})
	}
	if err := json.Unmarshal(data.AppendJSON(nil), loaded); err != nil {
		return nil, diag.List{s.getRef().Errorf(diag.InvalidField, "the job cannot be read: %v", err)}
	}
	return &LoadedJob{loaded, s}, s.findSecrets()
}
