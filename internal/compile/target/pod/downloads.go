package pod

import (
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/target/start"
)

const (
	// downloadStatusDirectory has a file with the exit status of each finished download.
	downloadStatusDirectory = "/run/downloads"
	// downloadSidecarScript runs start.DownloadScript, writes its status to the file $3, and runs until the pod ends.
	downloadSidecarScript = "trap exit TERM\n{ (" + start.DownloadScript + `); echo $? >"$3"; } &` + "\nsleep infinity &\nwait\n"
)

// downloadsInSidecars reports whether the pod must be ready during its downloads, which an init container prevents.
// Kueue evicts a job whose pods are not ready in 30 minutes, and requeues it without limit.
func (b *templateBuilder) downloadsInSidecars() bool {
	return len(b.Job.Downloads) > 0 && b.UsesKueue()
}

// addDownloads copies each bucket directory in a container of its own, into the mount that contains its destination, or
// else into a new emptyDir.
func (b *templateBuilder) addDownloads() {
	var statusMount corev1.VolumeMount
	if b.downloadsInSidecars() {
		statusMount = b.addEmptyDirectory(downloadStatusDirectory)
	}
	for i, download := range b.Job.Downloads {
		name, destination := fmt.Sprint("download-", i+1), path.Clean(download.Key)
		container := corev1.Container{
			Name:         name,
			Image:        job.DownloadImage,
			Command:      []string{"sh", "-c", start.DownloadScript, "download", Escape(download.Value), Escape(destination)},
			VolumeMounts: []corev1.VolumeMount{b.getDownloadMount(destination)},
		}
		if b.downloadsInSidecars() {
			b.downloadVolumes = append(b.downloadVolumes, container.VolumeMounts[0].Name)
			container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
			container.Command[2] = downloadSidecarScript
			container.Command = append(container.Command, path.Join(downloadStatusDirectory, name))
			container.VolumeMounts = append(container.VolumeMounts, statusMount)
		}
		b.template.Spec.InitContainers = append(b.template.Spec.InitContainers, container)
	}
}

func (b *templateBuilder) getDownloadMount(destination string) corev1.VolumeMount {
	m := b.FindMount(destination)
	if m == nil {
		return b.addEmptyDirectory(destination)
	}
	mounts := b.container.VolumeMounts
	return mounts[slices.IndexFunc(mounts, func(mount corev1.VolumeMount) bool { return mount.MountPath == m.Path })]
}

// renderDownloadWait returns the lines of the start script that wait for the download sidecars.
func (b *templateBuilder) renderDownloadWait() []string {
	if !b.downloadsInSidecars() {
		return nil
	}
	return []string{
		fmt.Sprintf("for ((i = 1; i <= %d; i++)); do", len(b.Job.Downloads)),
		"  until test -s " + downloadStatusDirectory + "/download-$i; do sleep 1; done",
		"  grep -qx 0 " + downloadStatusDirectory + `/download-$i || { echo "the container download-$i has failed; see its log" >&2; exit 1; }`,
		"done",
	}
}

// checkDownloadReaders rejects download sidecars if a program could read their destinations before the copy is complete.
func (b *templateBuilder) checkDownloadReaders() {
	if !b.downloadsInSidecars() {
		return
	}
	const reason = "under Kueue the copy runs in a sidecar, and %s would not wait for it"
	if b.UsesEntrypoint {
		b.diagnostics.Add(b.NewUnsupportedFieldError(b.At("downloads"), reason, "the image's entrypoint").
			WithSuggestion("specify the program in run.command, or mount the bucket with gcs"))
	}
	for _, container := range b.template.Spec.InitContainers {
		readsDownload := slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool { return slices.Contains(b.downloadVolumes, mount.Name) })
		if container.RestartPolicy == nil && readsDownload {
			b.diagnostics.Add(b.NewUnsupportedFieldError(b.At("downloads"), reason, "the init container "+container.Name).
				WithSuggestion("move that container's commands to run.setup, or mount the bucket with gcs"))
		}
	}
}
