package pod

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/diag"
)

const shmPath = "/dev/shm"

func (b *templateBuilder) addVolumes() {
	if shmMount := b.FindMount(shmPath); shmMount == nil || shmMount.Path != shmPath {
		// The default of 64 MiB crashes NCCL and data loaders.
		shm := &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory, SizeLimit: toOptionalQuantity(b.Resources.Shm)}
		b.addMount(corev1.VolumeMount{MountPath: shmPath}, corev1.VolumeSource{EmptyDir: shm})
	} else if ref := b.Ref.At("resources", "shm"); ref.IsSpecified() {
		b.diagnostics.Add(b.NewUnsupportedFieldError(ref, "mounts already has a volume at /dev/shm"))
	}
	for _, m := range b.Mounts {
		if slices.ContainsFunc(b.container.VolumeMounts, func(other corev1.VolumeMount) bool { return other.MountPath == m.Path }) {
			b.diagnostics.Add(m.Ref.Errorf(diag.InvalidField, "the hardware settings already mount a volume at %s", m.Path))
		}
		b.addMount(corev1.VolumeMount{MountPath: m.Path, SubPath: m.SubPath, ReadOnly: m.ReadOnly}, b.getVolumeSource(m))
	}
}

func toOptionalQuantity(size job.Size) *resource.Quantity {
	if size.IsZero() {
		return nil
	}
	return &size.Quantity
}

func (b *templateBuilder) getVolumeSource(m plan.Mount) corev1.VolumeSource {
	switch {
	case m.PVC != "":
		return corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: m.PVC}}
	case m.NFS != nil:
		return corev1.VolumeSource{NFS: &corev1.NFSVolumeSource{Server: m.NFS.Server, Path: m.NFS.Path}}
	case m.GCS != "":
		setEntry(&b.template.Annotations, "gke-gcsfuse/volumes", "true")
		attributes := map[string]string{"bucketName": m.GCS, "mountOptions": "implicit-dirs"}
		return corev1.VolumeSource{CSI: &corev1.CSIVolumeSource{Driver: "gcsfuse.csi.storage.gke.io", VolumeAttributes: attributes}}
	case m.ConfigMap != "":
		return corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{Name: m.ConfigMap}}
	case m.Secret != "":
		return corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: m.Secret}}
	case m.Scratch != nil:
		return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{SizeLimit: toOptionalQuantity(m.Scratch.Limit)}}
	}
	host, isLiteral := m.Host.Text()
	if !isLiteral || !path.IsAbs(host) || slices.Contains(strings.Split(host, "/"), "..") {
		b.diagnostics.Add(b.NewUnsupportedFieldError(m.KindRef, "Kubernetes needs a literal, absolute path on the node"))
	}
	return corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: host}}
}

// addMount adds mount, and a volume named after its path. Mounts of the same claim share a volume, because the kubelet
// would block indefinitely on a second one.
func (b *templateBuilder) addMount(mount corev1.VolumeMount, source corev1.VolumeSource) {
	volumes := &b.template.Spec.Volumes
	if i := slices.IndexFunc(*volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && source.PersistentVolumeClaim != nil && *v.PersistentVolumeClaim == *source.PersistentVolumeClaim
	}); i >= 0 {
		mount.Name = (*volumes)[i].Name
	} else {
		mount.Name = job.SanitizeName(mount.MountPath)
		if slices.ContainsFunc(*volumes, func(v corev1.Volume) bool { return v.Name == mount.Name }) {
			mount.Name = job.AppendDigest(mount.Name, mount.MountPath)
		}
		*volumes = append(*volumes, corev1.Volume{Name: mount.Name, VolumeSource: source})
	}
	b.container.VolumeMounts = append(b.container.VolumeMounts, mount)
}

// addEmptyDirectory mounts a new emptyDir at mountPath, and returns the mount.
func (b *templateBuilder) addEmptyDirectory(mountPath string) corev1.VolumeMount {
	b.addMount(corev1.VolumeMount{MountPath: mountPath}, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	return b.container.VolumeMounts[len(b.container.VolumeMounts)-1]
}
