package profiles

// Google's a3-ultragpu-8g on GKE, with GPUDirect RDMA. The cluster needs eight
// RDMA networks and Google's nccl-rdma-installer.
// Source: gpudirect-rdma/nccl-test.yaml in
// GoogleCloudPlatform/container-engine-accelerators; Google's table of machine types.
"gke-a3-ultra": hardware: {
	gpus:     8
	gpuModel: *"H200 141 GB" | string
	cpus:     *224 | int
	cores:    *112 | int
	memory:   *"2952Gi" | string
	shm:      *"250Gi" | string

	// As in the Kueue configurations of GoogleCloudPlatform/cluster-toolkit.
	gpuOnlyQueues: *true | bool
	kubernetes: nodeSelector: "cloud.google.com/gke-accelerator": *"nvidia-h200-141gb" | string
	fabric: _gib & {
		networks: *["rdma-0", "rdma-1", "rdma-2", "rdma-3", "rdma-4", "rdma-5", "rdma-6", "rdma-7"] | [...string]
	}
}
