package job

import (
	"strings"

	"trainc.dev/trainc/internal/yamldoc"
)

// KubernetesError is a field that a Kubernetes API type rejects.
type KubernetesError struct {
	yamldoc.DecodeError
	Ref   FieldRef
	Field *Field
}

// DecodeKubernetes populates target, a pointer to a Kubernetes API type, from root, and returns every error. It accepts
// merge directives such as $patch.
func DecodeKubernetes(rootRef FieldRef, root *Field, target any) (errors []KubernetesError) {
	origins := map[*yamldoc.Node]KubernetesError{}
	var convertField func(FieldRef, *Field) *yamldoc.Node
	convertField = func(ref FieldRef, field *Field) *yamldoc.Node {
		node := &yamldoc.Node{Kind: getNodeKind(field), Text: field.Text, Key: &yamldoc.Node{Text: field.Name}}
		origins[node] = KubernetesError{Ref: ref, Field: field}
		for _, child := range field.Fields {
			node.Children = append(node.Children, convertField(ref.At(child.Name), child))
		}
		return node
	}
	for _, err := range convertField(rootRef, root).DecodeStrict(target) {
		if origin := origins[err.Node]; err.Cause != yamldoc.UnknownField || !strings.Contains(origin.Field.Name, "$") {
			errors = append(errors, KubernetesError{err, origin.Ref, origin.Field})
		}
	}
	return errors
}

func getNodeKind(field *Field) yamldoc.Kind {
	switch field.Kind {
	case Struct:
		return yamldoc.Map
	case List:
		return yamldoc.List
	case String:
		return yamldoc.String
	case Bool:
		return yamldoc.Bool
	case Number:
		if strings.Contains(field.Text, ".") {
			return yamldoc.Float
		}
		return yamldoc.Integer
	}
	return yamldoc.Null
}
