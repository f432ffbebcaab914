package profiles

// Amazon's Elastic Fabric Adapter. The image must contain libfabric and aws-ofi-nccl.
// Source: micro-benchmarks/nccl-tests and 1.architectures/efa-cheatsheet.md in
// aws-samples/awsome-distributed-training. It differs from the pod in
// kubernetes/nccl-tests.yaml in these ways:
//   - It turns huge pages off, where that pod requests 5120Mi of them. With them,
//     the cheat sheet warns, a data loader's fork runs out of memory.
//   - /dev/shm is the pod's own, not the node's.
//   - It omits the benchmark's buffer sizes, and the paths of its image:
//     PATH, LD_LIBRARY_PATH and NCCL_TUNER_PLUGIN.
_efa: {
	name: *"EFA" | string
	env: {
		FI_PROVIDER:          *"efa" | _
		FI_EFA_FORK_SAFE:     *1 | _
		FI_EFA_USE_HUGE_PAGE: *0 | _
	}
	kubernetes: device: name: *"vpc.amazonaws.com/efa" | string
	slurm: {
		// The host's interfaces start with "en". A pod's do not.
		env: NCCL_SOCKET_IFNAME: *"en" | _
		deviceFiles: *["/dev/infiniband"] | [...string]
	}
}
