package kube

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// Job is a Kubernetes object that is being read into a workload.
type Job struct {
	*workload.Workload
	Kind         *Kind
	Object, Spec *yamldoc.Node
	PodSets      []PodSet
	Diagnostics  diag.List
	// LiteralName is metadata.name, or "" if that is a placeholder or is generated.
	LiteralName string
	// SharedService is the name of the Service that selects all the pods, if the operator creates one.
	SharedService string

	isNameInvalid  bool
	hasChartImage  bool // a chart sets the image of each container
	hasVolumeClaim bool // the operator adds volumes to each pod
}

// envelope has the fields that are common to all objects.
type envelope struct {
	APIVersion   string `json:"apiVersion"`
	Kind         string
	Metadata     metav1.ObjectMeta
	Spec, Status yamldoc.Any
}

// ReadJob reads object, which is of the kind k, except for the commands of its containers.
func (k *Kind) ReadJob(object *yamldoc.Node) *Job {
	j := newJob(k, object)
	j.checkEnvelope()
	k.Read(j)
	j.readProperties()
	return j
}

// ParseAPIGroup returns apiVersion without its version.
func ParseAPIGroup(apiVersion string) string {
	group, _, _ := strings.Cut(apiVersion, "/")
	return group
}

func newJob(kind *Kind, object *yamldoc.Node) *Job {
	name := object.Get("metadata", "name")
	j := &Job{
		Workload: &workload.Workload{
			Source: kind.Source, Operator: kind.Operator, Pos: cmp.Or(object.Get("kind"), object).Pos(), Name: ReadScalar(name),
		},
		Kind: kind, Object: object, Spec: object.Get("spec"),
	}
	if !name.IsPlaceholder() {
		j.LiteralName = name.String()
	}
	j.checkLabels(object.Get("metadata", "labels"))
	return j
}

// checkEnvelope validates the fields outside spec.
func (j *Job) checkEnvelope() {
	object, k := j.Object, j.Kind
	j.decodeNode(object, new(envelope))
	if kindNode := object.Get("kind"); kindNode.String() != k.Name && !kindNode.IsPlaceholder() && !object.IsIncomplete() {
		j.rejectField(cmp.Or(kindNode, object.Get("apiVersion")), "the kind must be %s", k.Name)
	}
	if version := object.Get("apiVersion"); ParseAPIGroup(version.String()) != ParseAPIGroup(k.APIVersion) && !version.IsPlaceholder() && !object.IsIncomplete() {
		j.rejectField(cmp.Or(version, object.Get("kind")), "a %s requires apiVersion %s", k.Name, k.APIVersion)
	}
}

func (j *Job) decodeNode(n *yamldoc.Node, target any) { j.Diagnostics.Add(n.Decode(target)...) }

// rejectField adds an error at n, a value that the API server or the operator's webhook rejects.
func (j *Job) rejectField(n *yamldoc.Node, format string, args ...any) {
	j.Diagnostics.Add(diag.InvalidField.Errorf(n.Pos(), format, args...))
}

// checkChoice reports n if its value is not one of choices.
func (j *Job) checkChoice(n *yamldoc.Node, choices ...string) {
	if n.String() != "" && n.Kind == yamldoc.String && !n.IsPlaceholder() && !slices.Contains(choices, n.Text) {
		j.Diagnostics.Add(diag.InvalidField.Errorf(n.Pos(), "%s cannot be %q, so the job is rejected", n.Key, n.Text).
			WithSuggestion("%s", diag.SuggestChoice(n.Text, choices)))
	}
}

// requireField returns the field of parent, or nil. A missing field is an error, unless a template or a placeholder may
// set it.
func (j *Job) requireField(parent *yamldoc.Node, field, consequence string) *yamldoc.Node {
	child := parent.Get(field)
	switch {
	case child != nil && !child.IsPlaceholder() && child.Kind != yamldoc.Null:
		return child
	case child != nil || parent.IsIncomplete() || parent.IsPlaceholder():
		j.MarkUnresolved(parent.Pos(), field+" is a placeholder, or is set by a template")
	case parent != nil:
		j.rejectField(parent, "%s is missing, so %s", field, consequence)
	}
	return nil
}

// MarkUnresolved records the reason why the steps of the job may be incomplete.
func (j *Job) MarkUnresolved(pos source.Span, reason string) {
	j.Unresolved = append(j.Unresolved, diag.Note{Pos: pos, Text: reason})
}

// checkName reports, at most once, a job name from which the operator derives an invalid name for role.
func (j *Job) checkName(role Role) {
	node, name := j.Object.Get("metadata", "name"), j.LiteralName
	if prefix := j.Object.Get("metadata", "generateName"); node == nil && prefix != nil && !prefix.IsPlaceholder() {
		node, name = prefix, prefix.Text+"xxxxx"
	}
	if name == "" || j.isNameInvalid {
		return
	}
	if err := j.Kind.ValidateName(name, role); err != nil {
		j.isNameInvalid = true
		j.Diagnostics.Add(diag.InvalidName.Errorf(node.Pos(), "%v", err))
	}
}

// checkDNSLabel reports an invalid name of a container, a volume or a role.
func (j *Job) checkDNSLabel(name *yamldoc.Node) {
	if !name.IsScalar() || name.IsPlaceholder() {
		return
	}
	if err := ValidateDNSLabel(name.Text); err != nil {
		j.Diagnostics.Add(diag.InvalidName.Errorf(name.Pos(), "%v", err))
	}
}

func (j *Job) checkLabels(labels *yamldoc.Node) {
	for key, value := range labels.Fields() {
		if value.Kind == yamldoc.String && !value.IsPlaceholder() && len(content.IsLabelValue(value.Text)) > 0 {
			j.rejectField(value, "the label %s must be at most 63 letters, digits, and inner '-', '_' or '.'", key)
		}
	}
}

// formatAddress returns the job's name followed by suffix, or "" if the name is unknown.
func (j *Job) formatAddress(suffix string) string {
	if j.LiteralName == "" {
		return ""
	}
	return j.LiteralName + suffix
}

// newFirstHost returns the symbolic value of address, the host name of the first pod.
func (j *Job) newFirstHost(address string) symbolic.Value {
	if address == "" {
		address = "the first pod"
	}
	return symbolic.Symbol(symbolic.FirstHost, address, j.Pos)
}
