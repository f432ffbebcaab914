package schemas

// #Hardware describes one node of a cluster.
#Hardware: {
	// GPUs in the node.
	gpus!: #CountOrZero
	// The kind of GPU, for display.
	gpuModel?: #Line
	// The GPU's resource name on Kubernetes. Defaults to "nvidia.com/gpu".
	gpuResource?: #Word
	// Hardware threads in the node.
	cpus?: #Count
	// Physical cores in the node. The default CPU request fits them, since a site may run one thread on each.
	cores?: #Count
	// Memory in the node.
	memory?: #Size
	// What Kubernetes leaves of the node for pods.
	allocatable?: {
		// CPUs for pods.
		cpus?: #CPUs
		// Memory for pods.
		memory?: #Size
	}
	// The size of /dev/shm in a pod that has the entire node.
	shm?: #Size
	// Set if the cluster's Kueue queues have no quota for CPUs and memory. A queued job then requests neither.
	gpuOnlyQueues?: bool

	#Tuning

	// The network between nodes. Jobs on one node, and CPU jobs, do without it.
	fabric?: {
		// Its name, for display.
		name!: #Line
		// Set if it works only for a job that has every GPU of its nodes.
		wholeNode?: bool
		// The site's names for the extra networks that a pod joins.
		networks?: [...#Word]
		// The image of GPUDirect-TCPXO's receive daemon, which must match the cluster's plugin.
		daemon?: #Word
		// The images of GPUDirect-TCPX.
		tcpx?: {
			// The repository that contains both.
			repository!: #Word
			// The receive daemon, as name:tag.
			daemon!: #Word
			// The NCCL plugin that matches the daemon, as name:tag.
			plugin!: #Word
		}

		#Tuning
	}
}

// #Tuning contains the settings that hardware adds to a job. A fabric that lacks the section for
// a scheduler is rejected there.
#Tuning: {
	// Variables for every scheduler.
	env?: #Env
	// Additions to a pod.
	kubernetes?: {
		// Variables that are right only in a pod, such as interface names.
		env?: #Env
		// A script in the pod that sets NCCL's variables. The job's `env` overrides them.
		ncclScript?: #AbsolutePath
		// Shell lines to run before the job's own.
		setup?: #Lines
		// Labels of the nodes that have this hardware.
		nodeSelector?: [string]: #Scalar
		// Taints of those nodes.
		tolerations?: [...#Toleration]
		// Annotations for the pod.
		annotations?: [string]: #Scalar
		// A device to request, such as an RDMA resource.
		device?: {
			// Its resource name.
			name!: #Word
			// The count for an entire node. A part of a node gets its share, and at least one.
			count!: #CountOrZero
		}
		// Resource claims for the training container, each with the name of its ResourceClaimTemplate.
		claims?: [#ObjectName]: #ObjectName
		// Linux capabilities for the training container.
		capabilities?: [...#Word]
		// Containers that run beside the training container and end with it.
		sidecars?: [...#Container]
		// Volumes for the pod.
		volumes?: [...#PodVolume]
		// Mounts for the training container.
		volumeMounts?: [...#VolumeMount]
	}
	// Additions to a batch script.
	slurm?: {
		// Variables that are right only on the host's network.
		env?: #Env
		// Shell lines to run on each node before the job's own.
		setup?: #Lines
		// Device files that a container needs from the host.
		deviceFiles?: [...#AbsolutePath]
		// Other files that a container needs from the host. They are mounted read-only, at the same path.
		hostFiles?: [...#AbsolutePath]
	}
}

// #Container is a container in Kubernetes' format.
#Container: {...} @kubernetes(Container)

// #PodVolume is a volume in Kubernetes' format.
#PodVolume: {...} @kubernetes(Volume)

// #VolumeMount is a volume mount in Kubernetes' format.
#VolumeMount: {...} @kubernetes(VolumeMount)
