package kube

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// Violation is a container field that the API server rejects. The caller sets the position of the Diagnostic.
// Its severity is Warning if an admission controller may make the container valid.
type Violation struct {
	diag.Diagnostic
	// Section is "limits", "requests" or "volumeMounts". Name is that of the resource or the volume.
	Section, Name string
}

// ValidateMounts returns a violation for each mount of container whose name is not among volumeNames.
func ValidateMounts(container corev1.Container, volumeNames map[string]bool) []Violation {
	var violations []Violation
	for _, mount := range container.VolumeMounts {
		if !volumeNames[mount.Name] { // An admission webhook may add the volume.
			d := diag.InvalidField.Warnf(source.Span{}, "the pod has no volume named %q, so Kubernetes rejects it", mount.Name)
			violations = append(violations, Violation{d, "volumeMounts", mount.Name})
		}
	}
	return violations
}

// CollectVolumeNames returns the set of the names of volumes.
func CollectVolumeNames(volumes []corev1.Volume) map[string]bool {
	names := make(map[string]bool, len(volumes))
	for _, volume := range volumes {
		names[volume.Name] = true
	}
	return names
}

// ValidateResources returns the violations among the requests and limits of a container, in no particular order.
func ValidateResources(resources corev1.ResourceRequirements) []Violation {
	var violations []Violation
	for name, limit := range resources.Limits {
		if isExtendedResource(name) && limit.MilliValue()%1000 != 0 {
			d := diag.InvalidField.Errorf(source.Span{}, "%s is not an integer, so Kubernetes rejects the pod", name)
			violations = append(violations, Violation{d, "limits", string(name)})
		}
	}
	for name, request := range resources.Requests {
		limit, hasLimit := resources.Limits[name]
		var d diag.Diagnostic
		switch {
		case request.IsZero():
			continue
		case !hasLimit && isExtendedResource(name): // A LimitRange may set the limit.
			d = diag.InvalidField.Warnf(source.Span{}, "%s has a request but no limit, so Kubernetes rejects the pod", name).
				WithSuggestion("put it under limits")
		case isExtendedResource(name) && request.Cmp(limit) != 0:
			d = diag.InvalidField.Errorf(source.Span{}, "the request for %s differs from its limit, so Kubernetes rejects the pod", name)
			if strings.HasSuffix(string(name), "/gpu") {
				d.Rule = diag.GPUCountMismatch
			}
		case request.Cmp(limit) > 0 && !limit.IsZero():
			d = diag.InvalidField.Errorf(source.Span{}, "the request for %s exceeds its limit, so Kubernetes rejects the pod", name)
		default:
			continue
		}
		violations = append(violations, Violation{d, "requests", string(name)})
	}
	return violations
}

// isExtendedResource reports whether name is that of a device, which Kubernetes neither divides nor overcommits.
func isExtendedResource(name corev1.ResourceName) bool { return strings.Contains(string(name), "/") }
