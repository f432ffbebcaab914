package target

import (
	"cmp"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/yamldoc"
	"trainc.dev/trainc/internal/yamlout"
)

const yamlExtension = ".yaml"

// object is a Kubernetes object. Importing the operators' Go types would slow the start-up of trainc, so each target
// declares the fields that it writes.
type object[Spec any] struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Metadata   metav1.ObjectMeta `json:"metadata"`
	Spec       Spec              `json:"spec"`
}

// renderManifest renders value, with kubernetes.spec merged into its spec. podPaths are the dotted paths of its pod
// templates.
func renderManifest(p *plan.Plan, value any, podPaths ...string) (Output, diag.List) {
	unknownFields := listUnknownPodFields(p)
	output, diagnostics := renderYAML(p, value, func(document yamlout.Document) error {
		return errors.Join(addPodFields(p, document, podPaths, unknownFields), document.Merge(p.Job.Kubernetes.Spec, "spec"))
	})
	for _, ref := range unknownFields {
		diagnostics.Add(newUnknownFieldWarning(ref))
	}
	output.IsManifest, output.passThroughs = true, passThroughs{"spec": p.At("kubernetes", "spec"), "metadata.labels": p.At("kubernetes", "labels"), "metadata.annotations": p.At("kubernetes", "annotations")}
	for _, path := range podPaths {
		output.passThroughs[path] = p.At("kubernetes", "pod")
	}
	return output, diagnostics
}

func renderYAML(p *plan.Plan, value any, edit func(yamlout.Document) error) (Output, diag.List) {
	var text []byte
	document, err := yamlout.New(value)
	if err == nil {
		err = edit(document)
	}
	if err == nil {
		text, err = document.Bytes()
	}
	if err != nil {
		return Output{}, diag.List{p.At().Errorf(diag.InvalidField, "the job cannot be written as YAML: %v", err)}
	}
	output := Output{Name: p.Job.Name, Extension: yamlExtension, Text: append([]byte(formatHeader(p)), text...)}
	output.passThroughs = passThroughs{"": p.At("helm", "values")} // renderManifest replaces it
	return output, nil
}

// specFields lists the fields of an object's spec, for validating kubernetes.spec.
type specFields struct {
	settable []string   // the top-level fields that a job may set
	derived  []job.Path // the paths that trainc derives from other fields
}

// checkSpec validates kubernetes.spec. derived lists additional derived paths for this job.
func (s specFields) checkSpec(p *plan.Plan, derived ...job.Path) diag.List {
	var diagnostics diag.List
	ref := p.At("kubernetes", "spec")
	for _, path := range slices.Concat(s.derived, derived) {
		if ref := ref.At(path...); ref.IsSpecified() {
			diagnostics.Add(ref.Errorf(diag.InvalidField, "%s is derived from the job, so it cannot be set here", ref).
				WithSuggestion("use the job's top-level fields, or kubernetes.pod for the pods"))
		}
	}
	for _, field := range cmp.Or(ref.Field(), &job.Field{}).Fields {
		if !s.hasField(field.Name) {
			diagnostics.Add(s.describeUnknownField(p, ref.At(field.Name)))
		}
	}
	return diagnostics
}

func (s specFields) hasField(name string) bool {
	return slices.Contains(s.settable, name) || slices.ContainsFunc(s.derived, func(path job.Path) bool { return path[0] == name })
}

// describeUnknownField returns an error if the field at ref is misspelled or belongs to another kind, and otherwise a
// warning: the operator may be newer than trainc.
func (s specFields) describeUnknownField(p *plan.Plan, ref job.FieldRef) diag.Diagnostic {
	name := ref.Field().Name
	isOfOtherKind := slices.ContainsFunc([]specFields{jobSetFields, pyTorchJobFields, trainJobFields, volcanoFields}, func(other specFields) bool { return other.hasField(name) })
	if isOfOtherKind || yamldoc.SuggestField(name, s.settable) != "" {
		return p.NewUnsupportedFieldError(ref, "its spec has no such field").WithSuggestion("%s", diag.SuggestChoice(name, s.settable))
	}
	return newUnknownFieldWarning(ref)
}

// rejectRestartCount reports each use of RESTART_COUNT in the job.
func rejectRestartCount(p *plan.Plan, reason, suggestion string) (diagnostics diag.List) {
	for _, use := range p.ListVariableUses() {
		if use.Variable == "RESTART_COUNT" {
			diagnostics.Add(p.NewUnavailableVariableError(use, reason).WithSuggestion("%s", suggestion))
		}
	}
	return diagnostics
}

// resolveObjectName returns the name of the job's object: NAME, or NAME-ID with a run id, where NAME is shortened to fit.
func resolveObjectName(p *plan.Plan, kind *kube.Kind, role kube.Role) (string, diag.List) {
	name := p.Job.Name
	if runID := p.Job.Build.RunID; runID != "" {
		maxLength := kind.GetMaxNameLength(role) - len("-"+runID)
		if len(name) > maxLength && maxLength < job.MinShortenedLength {
			return name, diag.List{p.At("name").Errorf(diag.InvalidName, "--run-id has %d characters, but a name of this kind leaves %d for it",
				len(runID), len(runID)+maxLength-min(len(name), job.MinShortenedLength)).WithSuggestion("pass a shorter id")}
		}
		name = job.ShortenName(name, maxLength) + "-" + runID
	}
	if err := kind.ValidateName(name, role); err != nil {
		return name, diag.List{p.At("name").Errorf(diag.InvalidName, "%v", err).WithSuggestion("use a name such as %q", job.SanitizeName(p.Job.Name))}
	}
	return name, nil
}
