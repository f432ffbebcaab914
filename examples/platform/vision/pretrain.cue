// One job for both clusters:
//
//	trainc build pretrain.cue | sbatch
//	trainc build pretrain.cue --profile team.cue:gke | kubectl apply -f -
package vision

job: {
	profile: onprem
	image:   "registry.example.com/vision/train:1.4"
	nodes:   *2 | int @tag(nodes,type=int)
	gpus:    int

	run: {
		script: "pretrain.py"
		flags: {"--data": "/data/images", "--global-batch": 64 * gpus}
	}
	mounts: "/data": volume: "datasets"
}
