package profiles

// Google's a3-megagpu-8g on GKE, with GPUDirect-TCPXO. The cluster needs eight
// extra networks, Google's nccl-tcpxo-installer and its device injector.
// Source: gpudirect-tcpxo/nccl-test-latest.yaml and README.md in
// GoogleCloudPlatform/container-engine-accelerators.
"gke-a3-mega": hardware: {
	gpus:     8
	gpuModel: *"H100 80 GB" | string
	cpus:     *208 | int
	cores:    *104 | int
	memory:   *"1872Gi" | string
	shm:      *"128Gi" | string

	// As in the Kueue configurations of GoogleCloudPlatform/cluster-toolkit.
	gpuOnlyQueues: *true | bool
	kubernetes: nodeSelector: "cloud.google.com/gke-accelerator": *"nvidia-h100-mega-80gb" | string
	fabric: _tcpxo
}
