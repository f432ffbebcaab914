// NeMo on A3 High nodes with GPUDirect-TCPX, as values for the chart in
// GoogleCloudPlatform/nvidia-nemo-on-gke.
//
//	trainc build examples/nemo-tcpx.cue -t tensorboard=true -o values.yaml
//	helm install gpt-pretraining CHART -f values.yaml
package examples

// With TensorBoard on, the chart keeps the first node running until you delete the release.
tensorboard: *false | bool @tag(tensorboard,type=bool)

let corpus = "/ssd/corpus"
let experiments = "/nfs/nemo-experiments" // where the chart's TensorBoard looks

job: {
	name:    "gpt-pretraining"
	profile: "gke-a3-tcpx"
	target:  "helm"
	image:   "nvcr.io/nvidia/nemo:25.02"
	gpus:    *16 | int @tag(gpus,type=int)

	run: {
		script: "/opt/NeMo/examples/nlp/language_modeling/megatron_gpt_pretraining.py"
		flags: {
			"+exp_manager.exp_dir=": experiments
			"+model.data.data_prefix=": [1, "\(corpus)/books"]
		}
	}

	env: NCCL_DEBUG: "WARN"
	mounts: {
		"/ssd": scratch: true
		"/nfs": pvc:     "experiments"
	}
	downloads: (corpus): "gs://example-corpora/books/"

	// The chart reports a crashed run as a success, so check its log.
	helm: chart: "nemo-on-gke" // trainc:ignore masked-failure
	if tensorboard {
		helm: values: workload: embeddedTensorboardTarget: experiments
	}
}
