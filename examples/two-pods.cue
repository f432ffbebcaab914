// Two pods of one GPU each, logging to Weights & Biases.
//
//	kubectl create secret generic wandb --from-file=WANDB_API_KEY=KEY_FILE
//	trainc build examples/two-pods.cue | kubectl apply -f -
package examples

job: {
	name:        "summarise"
	target:      "jobset"
	image:       "registry.example.com/nlp/summarise:1.4"
	nodes:       2
	gpusPerNode: 1
	time:        "6h"
	resources: {cpus: 8, memory: "32Gi"}

	run: {
		script: "summarise/fit.py"
		flags: {
			"--corpus":        "/store/articles.jsonl"
			"--precision":     "bf16"
			"--learning-rate": 3e-3
			"--batch-size":    64
			"--checkpoints": expand: "/store/runs/$JOB_ID"
			"--distributed": true
		}
	}

	env: WANDB_PROJECT: "summarise"
	// The program finds the key in its environment. It is in no file, log or argument.
	secrets: WANDB_API_KEY: name: "wandb"
	mounts: "/store": pvc: "summarise"
}
