package pod

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Escape keeps the kubelet from expanding $(NAME) and $$ in a command or a variable's value.
func Escape(text string) string {
	var escaped strings.Builder
	for i := range len(text) {
		if needsEscape(text[i:]) {
			escaped.WriteByte('$')
		}
		escaped.WriteByte(text[i])
	}
	return escaped.String()
}

func needsEscape(rest string) bool {
	return strings.HasPrefix(rest, "$$") || strings.HasPrefix(rest, "$(")
}

// UnescapeOffset converts an offset in Escape(text) to the offset in text.
func UnescapeOffset(text string, offset int) int {
	for i := 0; i < min(offset, len(text)); i++ {
		if needsEscape(text[i:]) {
			offset--
		}
	}
	return offset
}

// NewEnvVar returns a variable with a literal value.
func NewEnvVar(name string, value any) corev1.EnvVar {
	return corev1.EnvVar{Name: name, Value: Escape(fmt.Sprint(value))}
}

// NewAnnotationEnvVar returns a variable whose value is the pod's annotation key.
func NewAnnotationEnvVar(name, key string) corev1.EnvVar {
	return newFieldEnvVar(name, "metadata.annotations['"+key+"']")
}

// NewLabelEnvVar returns a variable whose value is the pod's label key.
func NewLabelEnvVar(name, key string) corev1.EnvVar {
	return newFieldEnvVar(name, "metadata.labels['"+key+"']")
}

func newFieldEnvVar(name, fieldPath string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: fieldPath}}}
}
