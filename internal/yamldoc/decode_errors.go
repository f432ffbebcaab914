package yamldoc

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"trainc.dev/trainc/internal/diag"
)

// toDiagnostics returns the diagnostic for e, or none if a cluster may accept the node.
func (e DecodeError) toDiagnostics() diag.List {
	n := e.Node
	switch {
	case e.Cause == UnknownField:
		return e.describeUnknownField()
	case e.Cause == DuplicateField:
		return diag.List{diag.InvalidField.Warnf(n.Key.Pos(), "%s is set twice, and only the last value applies", n.Key.Text).
			WithNote(e.previous.Key.Pos(), "this value is ignored, and strict validation rejects the job")}
	case e.Cause == KindMismatch:
		return diag.List{e.describeKindMismatch()}
	case e.Cause == Overflow:
		return diag.List{diag.InvalidField.Errorf(n.Pos(), "%s is too large", e.name)}
	case e.Type == reflect.TypeFor[resource.Quantity]():
		return diag.List{diag.InvalidField.Errorf(n.Pos(), "%s is not a quantity, so Kubernetes rejects the job", e.name).
			WithSuggestion("write a number, with a suffix such as Mi, Gi or m if it needs one")}
	}
	return nil
}

func (e DecodeError) describeKindMismatch() diag.Diagnostic {
	n, expected := e.Node, getExpectedKind(e.Type)
	d := diag.InvalidField.Errorf(n.Pos(), "%s must be %s, not %s, so Kubernetes rejects the job", e.name, expected, n.Kind)
	_, isNumber := n.Int()
	_, isBool := parseBool(n.Text)
	switch {
	case expected == String && n.IsScalar():
		return d.WithSuggestion("put it in quotes: %q", n.Text).WithCause(diag.UnquotedString)
	case expected == String && n.Kind == Map:
		return d.WithSuggestion(`put it in quotes, since YAML reads ": " as the start of a map`)
	case n.Kind == String && (expected == Integer && isNumber || expected == Bool && isBool):
		return d.WithSuggestion("remove the quotes")
	}
	return d
}

func (e DecodeError) describeUnknownField() diag.List {
	key, suggestion := e.Node.Key, e.SuggestField()
	if suggestion == "" {
		return nil
	}
	return diag.List{diag.InvalidField.Warnf(key.Pos(), "%s has no field %q, so it is dropped or the job is rejected",
		strings.Replace(e.name, "each item", "an item", 1), key.Text).WithCause(diag.UnknownField).WithSuggestion("%s", suggestion)}
}

// SuggestField is [SuggestField] for an error whose cause is UnknownField.
func (e DecodeError) SuggestField() string {
	return SuggestField(e.Node.Key.Text, slices.Sorted(maps.Keys(indexFields(e.Type))))
}

// SuggestField returns the fix for a Kubernetes field name that is not one of known, if it is probably misspelled or
// misindented. Otherwise it returns "", since the field may be newer than trainc.
func SuggestField(name string, known []string) string {
	// Distinct Kubernetes fields have similar long names: schedulingGroup and schedulingGates.
	nearest := diag.FindNearest(name, known)
	if nearest != "" && levenshtein.Distance(strings.ToLower(name), strings.ToLower(nearest), nil) <= 2 {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	for _, parent := range []any{corev1.Container{}, corev1.PodSpec{}, corev1.SecurityContext{}, corev1.ResourceRequirements{}} {
		if t := reflect.TypeOf(parent); indexFields(t)[name] != nil {
			return "check its indentation: it is a field of a " + t.Name()
		}
	}
	return ""
}
