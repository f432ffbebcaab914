package rules

import (
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// defaultShmBytes is the default size of /dev/shm in a container.
const defaultShmBytes = 64 << 20

func checkMissingShm(w *workload.Workload) diag.List {
	// Without a launcher, the pods of a general-purpose kind may not use NCCL.
	if w.Operator.IsGeneralPurpose && !slices.ContainsFunc(w.Steps, func(s *workload.Step) bool { return s.Launch != nil }) {
		return nil
	}
	var diagnostics diag.List
	for _, group := range w.Groups {
		// With one GPU, NCCL does not use shared memory.
		if pod := group.Pod; pod != nil && !pod.Incomplete && !pod.Template.Spec.HostIPC && group.GPUs.PositiveInt() > 1 {
			diagnostics.Add(checkShmVolume(pod, group.GPUs)...)
		}
	}
	return diagnostics
}

func checkShmVolume(pod *workload.Pod, gpus symbolic.Value) diag.List {
	mainContainer, _ := pod.GetMainContainer()
	mountIndex := slices.IndexFunc(mainContainer.VolumeMounts, func(m corev1.VolumeMount) bool {
		return path.Clean(m.MountPath) == "/dev/shm" || path.Clean(m.MountPath) == "/dev"
	})
	if mountIndex < 0 {
		return diag.List{diag.MissingShm.Warnf(gpus.Pos(), "%d GPUs share the default 64 MiB of /dev/shm, which is too small for NCCL and data loaders", gpus.PositiveInt()).
			WithSuggestion("mount an emptyDir with medium: Memory at /dev/shm")}
	}
	name := mainContainer.VolumeMounts[mountIndex].Name
	for _, volume := range pod.Template.Spec.Volumes {
		if emptyDir := volume.EmptyDir; volume.Name == name && emptyDir != nil && emptyDir.SizeLimit != nil && emptyDir.SizeLimit.CmpInt64(defaultShmBytes) <= 0 {
			limit := pod.Node.Get("spec", "volumes").FindByName(name).Get("emptyDir", "sizeLimit")
			return diag.List{diag.MissingShm.Warnf(limit.Pos(), "%s of /dev/shm is no more than the default, which is too small for NCCL and data loaders", limit).
				WithSuggestion("allow at least 1Gi")}
		}
	}
	return nil
}
