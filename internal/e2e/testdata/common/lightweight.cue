package e2e

// The size and arguments of specialCharacters, with a program that starts quickly.
lightweight: {
	name:        "lightweight"
	nodes:       2
	gpusPerNode: 2
	run: {script: *"tcp_allreduce.py" | string, args: specialCharacters.run.args, flags: specialCharacters.run.flags}
}

// A job of checkpoint.py, which takes one argument per attempt.
checkpoint: {
	name:        "checkpoint"
	nodes:       2
	gpusPerNode: 2
	run: {script: "checkpoint.py", launcher: *"direct" | string}
}

// Sets the image that Kubernetes requires, and disables containers on Slurm.
anyTarget: {
	image: "registry.example.com/train:1.4"
	slurm: container: "none"
}
