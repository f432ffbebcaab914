package profiles

// Google's a3-highgpu-8g on GKE, with GPUDirect-TCPX. The cluster needs four
// extra networks, Google's nccl-tcpx-installer and its device injector.
// Source: gpudirect-tcpx/nccl-test-latest.yaml and nccl-config.yaml in
// GoogleCloudPlatform/container-engine-accelerators.
"gke-a3-tcpx": hardware: {
	gpus:     8
	gpuModel: *"H100 80 GB" | string
	cpus:     *208 | int
	cores:    *104 | int
	memory:   *"1872Gi" | string
	shm:      *"128Gi" | string

	// As in the Kueue configurations of GoogleCloudPlatform/cluster-toolkit.
	gpuOnlyQueues: *true | bool
	kubernetes: nodeSelector: "cloud.google.com/gke-accelerator": *"nvidia-h100-80gb" | string
	fabric: _tcpx
}
