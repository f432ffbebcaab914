package load

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/yamldoc"
)

// kubernetesTypes are the types that the schema names with @kubernetes.
var kubernetesTypes = map[string]reflect.Type{
	"PodTemplateSpec": reflect.TypeFor[corev1.PodTemplateSpec](),
	"Container":       reflect.TypeFor[corev1.Container](),
	"Volume":          reflect.TypeFor[corev1.Volume](),
	"VolumeMount":     reflect.TypeFor[corev1.VolumeMount](),
}

// checkKubernetes reports each field below root that the API type typeName rejects.
func checkKubernetes(rootRef job.FieldRef, root *job.Field, typeName string) diag.List {
	var diagnostics diag.List
	for _, err := range job.DecodeKubernetes(rootRef, root, reflect.New(kubernetesTypes[typeName]).Interface()) {
		// The target passes a newer field of kubernetes.pod through. A template has only metadata and spec.
		isPassedThrough := typeName == "PodTemplateSpec" && len(err.Ref.Path) > len(rootRef.Path)+1
		if err.Cause != yamldoc.UnknownField || !isPassedThrough || err.SuggestField() != "" {
			diagnostics.Add(describeDecodeError(err.Ref, err.Field, err.DecodeError))
		}
	}
	return diagnostics
}

func describeDecodeError(ref job.FieldRef, field *job.Field, err yamldoc.DecodeError) diag.Diagnostic {
	if err.Cause == yamldoc.UnknownField {
		d := moveToLabel(ref.Errorf(diag.InvalidField, "Kubernetes has no field %s", ref), field)
		if ref.Path[len(ref.Path)-2] == "pod" {
			return d.WithSuggestion("a pod template has metadata and spec; the pod's own fields go under spec")
		}
		return d.WithSuggestion("check its spelling and its depth with kubectl explain pod.spec")
	}
	d := ref.Errorf(diag.InvalidField, "Kubernetes does not take %s for %s", describeValue(ref.Path, field), ref)
	if err.Type == reflect.TypeFor[string]() && field.Kind > job.List {
		return d.WithSuggestion("put it in quotes")
	}
	return d
}
