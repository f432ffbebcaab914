package profiles

// NVIDIA DGX-2H. Eight of its ten 100 Gb/s InfiniBand adapters serve the GPUs.
// Source: NVIDIA's system description in mlcommons/training_results_v0.6.
dgx2h: hardware: {
	gpus:     16
	gpuModel: *"V100 32 GB" | string
	cpus:     *96 | int
	cores:    *48 | int
	memory:   *"1510Gi" | string
	fabric: _infiniband & {
		slurm: deviceFiles: *(_adapters & {numbers: [1, 2, 3, 4, 7, 8, 9, 10]}).files | [...string]
	}
}
