package profiles

// Google's a4-highgpu-8g on GKE, with GPUDirect RDMA. The cluster needs eight
// RDMA networks and Google's nccl-rdma-installer.
// Source: gpudirect-rdma/nccl-test-a4.yaml in
// GoogleCloudPlatform/container-engine-accelerators; Google's table of machine types.
"gke-a4": hardware: {
	gpus:     8
	gpuModel: *"B200 180 GB" | string
	cpus:     *224 | int
	cores:    *112 | int
	memory:   *"3968Gi" | string
	shm:      *"250Gi" | string

	// As in the Kueue configurations of GoogleCloudPlatform/cluster-toolkit.
	gpuOnlyQueues: *true | bool
	kubernetes: nodeSelector: "cloud.google.com/gke-accelerator": *"nvidia-b200" | string
	fabric: _gib & {
		networks: *["rdma-0", "rdma-1", "rdma-2", "rdma-3", "rdma-4", "rdma-5", "rdma-6", "rdma-7"] | [...string]
	}
}
