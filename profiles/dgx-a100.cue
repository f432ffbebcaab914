package profiles

// NVIDIA DGX A100, with eight 200 Gb/s InfiniBand adapters for the GPUs. CPUs count
// two threads for each core. A site with the 40 GB model sets its own memory.
// Source: NVIDIA's system description in mlcommons/training_results_v2.1.
"dgx-a100": hardware: {
	gpus:     8
	gpuModel: *"A100 80 GB" | string
	cpus:     *256 | int
	cores:    *128 | int
	memory:   *"2048Gi" | string
	fabric: _infiniband & {
		slurm: deviceFiles: *["/dev/infiniband"] | [...string]
	}
}
