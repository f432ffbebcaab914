// Up to four H100 nodes on InfiniBand, which go on training if two are lost.
//
//	trainc build examples/elastic-infiniband.cue | kubectl apply -f -
package examples

job: {
	name:    "policy-tuning"
	profile: "h100-ib"
	target:  "pytorchjob"
	image:   "nvcr.io/nvidia/pytorch:24.07-py3"
	elastic: {minNodes: 2, maxNodes: 4}
	time:    "48h"
	retries: 3
	resources: {cpus: 96, memory: "768Gi"}

	run: {
		workdir: "/share/policy"
		// The pod can see only the share, so the project's packages are installed from there.
		setup:  "pip install --no-index --find-links wheels --requirement requirements.txt"
		module: "policy.tune"
		flags: "--resume-from": "checkpoints/latest"
	}

	env: NCCL_DEBUG: "WARN"
	mounts: "/share": nfs: {server: "nfs.example.com", path: "/export/research"}
	kubernetes: {
		namespace: "research"
		nodeSelector: "example.com/fabric": "ib-0"
		imagePullSecrets: ["ngc"]
	}
}
