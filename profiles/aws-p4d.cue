package profiles

// Amazon's p4d.24xlarge, with four EFA adapters. On SageMaker HyperPod the
// instance type starts with "ml.".
// Source: the table of instance types in aws/karpenter-provider-aws, where what is
// allocatable is an estimate.
"aws-p4d": hardware: {
	gpus:     8
	gpuModel: *"A100 40 GB" | string
	cpus:     *96 | int
	cores:    *48 | int
	memory:   *"1152Gi" | string
	allocatable: {
		cpus:   *"95690m" | string | number
		memory: *"1082712Mi" | string
	}
	kubernetes: nodeSelector: "node.kubernetes.io/instance-type": *"p4d.24xlarge" | string
	fabric: _efa & {
		kubernetes: device: count: *4 | int
	}
}
