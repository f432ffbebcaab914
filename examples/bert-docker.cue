// One Slurm task for each GPU, in Docker, on either kind of DGX. Every
// parameter is a tag, and the global batch follows from the size.
//
//	trainc build examples/bert-docker.cue -t machine=dgx2h -t nodes=4 | sbatch
package examples

machine:   *"dgx1" | "dgx2h" @tag(machine)
partition: *"" | string      @tag(partition)
precision: *"fp16" | "fp32"  @tag(precision)
rate:      *1e-4 | number    @tag(rate,type=number)
warmup:    *0.01 | number    @tag(warmup,type=number)
steps:     *900_000 | int    @tag(steps,type=int)

let queue = partition

job: {
	name:    "bert-\(nodes)n-\(precision)-gbs\(batch.global)"
	profile: machine
	target:  "sbatch"
	image:   "registry.example.com/bert:2.1"
	nodes:   *1 | int        @tag(nodes,type=int)
	time:    *"12h" | string @tag(time)
	batch: {
		micro:  *4 | int @tag(batch,type=int)
		global: int // trainc derives this value
	}

	run: {
		launcher: "direct"
		workdir:  "/workspace/bert"
		script:   "pretrain.py"
		flags: {
			"--micro-batch":     batch.micro
			"--global-batch":    batch.global
			"--learning-rate":   rate
			"--warmup-fraction": warmup
			"--steps":           steps
			"--fp16":            precision == "fp16"
			"--output": expand: "/results/$JOB_NAME-$JOB_ID"
		}
	}

	mounts: {
		"/workspace/bert": host: expand: "$SLURM_SUBMIT_DIR"
		"/results": host: expand:        "$SLURM_SUBMIT_DIR/results"
		"/data": {host: expand: "${DATA_DIR:-/raid/wikipedia}", readOnly: true}
	}
	slurm: {
		container: "docker"
		exclusive: true
		mail: type: "FAIL"
		if queue != "" {partition: queue}
	}
}
