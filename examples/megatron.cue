// Megatron-LM with tensor, pipeline and data parallelism. Each size is set
// once: trainc checks it against the job's GPUs, and the flags refer to it.
//
//	trainc explain examples/megatron.cue -t nodes=64
//	trainc build examples/megatron.cue | sbatch
package examples

job: {
	name:    "gpt"
	profile: "h100-ib"
	target:  "sbatch"
	nodes:   *4 | int @tag(nodes,type=int)
	parallel: {tensor: 4, pipeline: 2}
	batch: {micro: 2, global: 512}

	run: {
		script: "pretrain_gpt.py"
		flags: {
			"--tensor-model-parallel-size":   parallel.tensor
			"--pipeline-model-parallel-size": parallel.pipeline
			"--micro-batch-size":             batch.micro
			"--global-batch-size":            batch.global
		}
	}
}
