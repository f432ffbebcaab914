// 104 GPUs under accelerate and DeepSpeed, in a squashfs image run by pyxis.
//
//	trainc build examples/deepspeed-pyxis.cue | sbatch
package examples

let project = "/lustre/speech"

job: {
	name:    "speech-finetune"
	profile: "h100-ib"
	target:  "sbatch"
	image:   "\(project)/images/finetune.sqsh"
	nodes:   13
	time:    "30d"

	run: {
		launcher: "accelerate"
		launcherArgs: [
			"--use_deepspeed",
			"--deepspeed_config_file=\(project)/zero2.json",
			"--mixed_precision=bf16",
			"--dynamo_backend=no",
		]
		workdir: project
		setup: ["source \(project)/conda/etc/profile.d/conda.sh", "conda activate speech"]
		script: "finetune.py"
	}

	env: {
		TORCH_NCCL_ASYNC_ERROR_HANDLING: 1
		LD_LIBRARY_PATH: expand: "\(project)/lib:${LD_LIBRARY_PATH:-/usr/local/cuda/lib64}"
	}
	mounts: {
		(project): host:      project
		"/root/.cache": host: "\(project)/cache"
	}
	slurm: {
		partition: "long"
		exclusive: true
		exclude: ["gpu-007", "gpu-021"]
		output: "\(project)/logs/%x-%j.out"
		modules: ["slurm"]
		containerArgs: ["--container-writable"]
	}
}
