package profiles

// A node of eight H100s on InfiniBand. CPUs and memory are those of a DGX H100
// (NVIDIA's system description in mlcommons/training_results_v3.1); a site with
// other servers sets its own. NCCL needs no variables here.
"h100-ib": hardware: {
	gpus:     8
	gpuModel: *"H100 80 GB" | string
	cpus:     *224 | int
	cores:    *112 | int
	memory:   *"2048Gi" | string
	fabric: _infiniband & {
		slurm: deviceFiles: *["/dev/infiniband"] | [...string]
	}
}
