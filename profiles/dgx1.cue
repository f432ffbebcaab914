package profiles

// NVIDIA DGX-1, with four 100 Gb/s InfiniBand adapters.
// Source: NVIDIA's system description in mlcommons/training_results_v0.6.
dgx1: hardware: {
	gpus:     8
	gpuModel: *"V100 16 GB" | string
	cpus:     *80 | int
	cores:    *40 | int
	memory:   *"503Gi" | string
	fabric: _infiniband & {
		slurm: deviceFiles: *(_adapters & {numbers: [0, 1, 2, 3]}).files | [...string]
	}
}
