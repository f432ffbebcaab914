package profiles

// Amazon's p5en.48xlarge, with 16 EFA adapters. On SageMaker HyperPod the
// instance type starts with "ml.".
// Source: the table of instance types in aws/karpenter-provider-aws, where what is
// allocatable is an estimate.
"aws-p5en": hardware: {
	gpus:     8
	gpuModel: *"H200 141 GB" | string
	cpus:     *192 | int
	cores:    *96 | int
	memory:   *"2048Gi" | string
	allocatable: {
		cpus:   *"191450m" | string | number
		memory: *"1937332Mi" | string
	}
	kubernetes: nodeSelector: "node.kubernetes.io/instance-type": *"p5en.48xlarge" | string
	fabric: _efa & {
		kubernetes: device: count: *16 | int
	}
}
