package pod

import (
	"cmp"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"trainc.dev/trainc/internal/diag"
)

// mergePassThrough applies kubernetes.pod to the template as a strategic merge patch.
func (b *templateBuilder) mergePassThrough() {
	if b.Job.Kubernetes.Pod == nil {
		return
	}
	ref, generated := b.At("kubernetes", "pod"), b.template
	merged, err := applyPatch(generated, b.Job.Kubernetes.Pod)
	if err != nil {
		b.diagnostics.Add(ref.Errorf(diag.InvalidField, "kubernetes.pod cannot be merged: %v", err).
			WithSuggestion("give each container, variable and volume its name, and each mount its mountPath"))
		return
	}
	spec := &merged.Spec
	getContainerName := func(c corev1.Container) string { return c.Name }
	sortGeneratedFirst(spec.InitContainers, generated.Spec.InitContainers, getContainerName)
	sortGeneratedFirst(spec.Containers, generated.Spec.Containers, getContainerName)
	if len(spec.Containers) == 0 || spec.Containers[0].Name != ContainerName {
		b.diagnostics.Add(ref.Errorf(diag.InvalidField, "kubernetes.pod removes the container %q", ContainerName))
		return
	}
	// $(NAME) expands only variables that are defined earlier in the list.
	sortGeneratedFirst(spec.Containers[0].Env, b.container.Env, func(e corev1.EnvVar) string { return e.Name })
	// These lists have no merge key, so the patch replaced the hardware's items.
	spec.Tolerations = appendMissing(generated.Spec.Tolerations, spec.Tolerations)
	if generated, mergedContext := b.container.SecurityContext, spec.Containers[0].SecurityContext; generated != nil && mergedContext != nil && mergedContext.Capabilities != nil {
		mergedContext.Capabilities.Add = appendMissing(generated.Capabilities.Add, mergedContext.Capabilities.Add)
	}
	if spec.HostNetwork {
		// With the default DNS policy, MASTER_ADDR would not resolve.
		spec.DNSPolicy = cmp.Or(spec.DNSPolicy, corev1.DNSClusterFirstWithHostNet)
	}
	b.template = merged
	b.checkMerged(ref.At("spec"))
}

func applyPatch(template corev1.PodTemplateSpec, changes []byte) (merged corev1.PodTemplateSpec, err error) {
	data, err := json.Marshal(template)
	if err == nil {
		data, err = strategicpatch.StrategicMergePatch(data, changes, template)
	}
	if err == nil {
		err = json.Unmarshal(data, &merged)
	}
	return merged, err
}

// sortGeneratedFirst moves the items whose name is in generated to the front, in the order of generated.
func sortGeneratedFirst[T any](items, generated []T, getName func(T) string) {
	getSortKey := func(item T) int {
		if i := slices.IndexFunc(generated, func(other T) bool { return getName(other) == getName(item) }); i >= 0 {
			return i
		}
		return len(generated)
	}
	slices.SortStableFunc(items, func(a, b T) int { return getSortKey(a) - getSortKey(b) })
}

func appendMissing[T comparable](generated, added []T) []T {
	return append(slices.Clip(generated), slices.DeleteFunc(added, func(item T) bool { return slices.Contains(generated, item) })...)
}
