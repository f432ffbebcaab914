package pod

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/source"
)

// checkMerged rejects the fields of spec that override values derived from other fields of the job.
func (b *templateBuilder) checkMerged(spec job.FieldRef) {
	for _, list := range []string{"containers", "initContainers"} {
		for _, container := range cmp.Or(spec.At(list).Field(), &job.Field{}).Fields {
			b.checkContainer(spec.At(list, container.Name), cmp.Or(container.Get("name"), &job.Field{}).Text)
		}
	}
	derived := []string{"restartPolicy", "hostname", "subdomain"}
	if b.Resume != nil {
		derived = append(derived, "terminationGracePeriodSeconds")
	}
	for _, name := range derived {
		if ref := spec.At(name); ref.IsSpecified() && ref.Field().Text != string(corev1.RestartPolicyNever) {
			b.diagnostics.Add(ref.Errorf(diag.InvalidField, "the pods' %s is derived from the job, so kubernetes.pod cannot set it", name).WithSuggestion("remove it"))
		}
	}
}

func (b *templateBuilder) checkContainer(ref job.FieldRef, name string) {
	spec := b.template.Spec
	containers := slices.Concat(spec.Containers, spec.InitContainers)
	i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name })
	if i < 0 {
		return // the patch deletes it
	}
	container := containers[i]
	if container.Image == "" && name != ContainerName {
		b.diagnostics.Add(ref.Errorf(diag.InvalidField, "the container %q has no image", name).
			WithSuggestion("set its image; to change the training container, name it %q", ContainerName))
	}
	for _, violation := range kube.ValidateMounts(container, kube.CollectVolumeNames(spec.Volumes)) {
		b.diagnostics.Add(ref.At("volumeMounts").Errorf(violation.Rule, "%s", violation.Message))
	}
	gpuResource := corev1.ResourceName(b.GetGPUResource())
	if name != ContainerName {
		if gpuLimit := container.Resources.Limits[gpuResource]; !gpuLimit.IsZero() && i < len(spec.Containers) {
			b.diagnostics.Add(ref.At("resources", "limits", string(gpuResource)).Errorf(diag.GPUCountMismatch, "the container %q requests GPUs in addition to the %d of gpusPerNode", name, b.GPUsPerNode).
				WithSuggestion("remove it; the job's GPUs go to the container %q", ContainerName))
		}
		return
	}
	for section, quantities := range map[string]corev1.ResourceList{"limits": container.Resources.Limits, "requests": container.Resources.Requests} {
		if quantity, isSpecified := quantities[gpuResource]; (isSpecified || section == "limits") && quantity.Value() != int64(b.GPUsPerNode) {
			b.diagnostics.Add(ref.At("resources", section, string(gpuResource)).Errorf(diag.GPUCountMismatch, "kubernetes.pod requests %s, but gpusPerNode is %d", diag.FormatCount(int(quantity.Value()), "GPU"), b.GPUsPerNode).
				WithSuggestion("remove it, and set gpusPerNode"))
		}
	}
	for _, violation := range kube.ValidateResources(container.Resources) {
		if resource := corev1.ResourceName(violation.Name); violation.Severity == diag.Error && resource != gpuResource {
			request, limit := container.Resources.Requests[resource], container.Resources.Limits[resource]
			b.diagnostics.Add(ref.At("resources").Errorf(violation.Rule, "%s", violation.Message).
				WithNote(source.Span{}, "after merging kubernetes.pod, the request is %s and the limit is %s", &request, &limit).
				WithSuggestion("set the amount under resources in the job"))
		}
	}
	for _, field := range []string{"command", "args"} {
		if ref.At(field).IsSpecified() {
			b.diagnostics.Add(ref.At(field).Errorf(diag.InvalidField, "kubernetes.pod cannot set the training container's %s, which is derived from run", field).
				WithSuggestion("use run.args, or run.shell for a custom script"))
		}
	}
	for _, variable := range cmp.Or(ref.At("env").Field(), &job.Field{}).Fields {
		name, value := variable.Get("name"), cmp.Or(variable.Get("value"), &job.Field{})
		if _, isSecret := b.Job.Secrets.Get(name.Text); isSecret {
			b.diagnostics.Add(ref.At("env", variable.Name).Errorf(diag.InvalidField, "%s is also defined in secrets", name.Text).WithSuggestion("remove one of the two"))
		} else if b.IsDerivedVariable(name.Text) {
			b.diagnostics.Add(b.NewDerivedVariableError(ref.At("env", variable.Name), name.Text, value.Text))
		}
	}
}
