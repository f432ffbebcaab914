package profiles

// Amazon's p5.48xlarge, with 32 EFA adapters. On SageMaker HyperPod the
// instance type starts with "ml.".
// Source: the table of instance types in aws/karpenter-provider-aws, where what is
// allocatable is an estimate.
"aws-p5": hardware: {
	gpus:     8
	gpuModel: *"H100 80 GB" | string
	cpus:     *192 | int
	cores:    *96 | int
	memory:   *"2048Gi" | string
	allocatable: {
		cpus:   *"191450m" | string | number
		memory: *"1938410Mi" | string
	}
	kubernetes: nodeSelector: "node.kubernetes.io/instance-type": *"p5.48xlarge" | string
	fabric: _efa & {
		kubernetes: device: count: *32 | int
	}
}
