package profiles

// Google's a4x-highgpu-4g on GKE: one node of a GB200 NVL72 rack. Images must be
// built for arm64. The cluster needs four RDMA networks, Google's
// nccl-rdma-installer-a4x and NVIDIA's DRA driver.
// Source: gpudirect-rdma/nccl-test-imex-a4x.yaml in
// GoogleCloudPlatform/container-engine-accelerators; Google's table of machine types.
//
// Beyond what recipe-gib.cue lists, it differs from that pod in three ways:
//   - Google's file also creates the ComputeDomain that joins the nodes by NVLink.
//     trainc writes one object for a job, so the site creates the domain, and
//     states the name of its claim template under `claims`.
//   - It mounts /usr/local/gib and tolerates the arm64 taint, as the JobSet in
//     GoogleCloudPlatform/cluster-toolkit's examples/gke-a4x does.
//   - It picks nodes by a selector where Google has the same labels as an affinity.
"gke-a4x": hardware: {
	gpus:     4
	gpuModel: *"GB200 186 GB" | string
	cpus:     *140 | int
	memory:   *"884Gi" | string
	shm:      *"250Gi" | string

	// As in the Kueue configurations of GoogleCloudPlatform/cluster-toolkit.
	gpuOnlyQueues: *true | bool
	kubernetes: {
		nodeSelector: {
			"cloud.google.com/gke-accelerator": *"nvidia-gb200" | string
			"kubernetes.io/arch":               *"arm64" | string
		}
		tolerations: *[{key: "kubernetes.io/arch", operator: "Equal", value: "arm64", effect: "NoSchedule"}] | [...]
	}
	fabric: _gib & {
		networks: *["rdma-0", "rdma-1", "rdma-2", "rdma-3"] | [...string]
		kubernetes: claims: "compute-domain-channel": *"compute-domain-channel" | string
	}
}
