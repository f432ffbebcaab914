package profiles

// NVIDIA DGX H100, with eight 400 Gb/s InfiniBand adapters for the GPUs. CPUs count
// two threads for each core. Adapter numbers vary, so NCCL_IB_HCA is the site's to set.
// Source: NVIDIA's system description in mlcommons/training_results_v3.1.
"dgx-h100": hardware: {
	gpus:     8
	gpuModel: *"H100 80 GB" | string
	cpus:     *224 | int
	cores:    *112 | int
	memory:   *"2048Gi" | string
	fabric: _infiniband & {
		slurm: deviceFiles: *["/dev/infiniband"] | [...string]
	}
}
