package schemas

// #Kubernetes contains the settings that apply only to Kubernetes.
#Kubernetes: {
	// The namespace. Defaults to kubectl's.
	namespace?: =~"^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$" @expected("at most 63 lower-case letters, digits and dashes") @rule(invalid-name)
	// The Kueue LocalQueue that admits all pods together; for the volcano target, Volcano's queue.
	queue?: #ObjectName
	// With a Kueue queue, its WorkloadPriorityClass; otherwise the pods' PriorityClass.
	priority?: #ObjectName
	// Has Kueue place all pods in one domain of a node label. Give one of the two.
	topology?: {
		// The label of a domain that the job waits for.
		required?: #Word
		// The label of a domain that the job takes if one is free.
		preferred?: #Word
	}
	// Labels for the job and its pods.
	labels?: [string]: #Scalar
	// Annotations for the job and its pods.
	annotations?: [string]: #Scalar
	// Labels that a node must have, added to the hardware's.
	nodeSelector?: [string]: #Scalar
	// Taints to tolerate, beside the GPU taint.
	tolerations?: [...#Toleration]
	// The pods' ServiceAccount.
	serviceAccount?: #ObjectName
	// Secrets that may pull the image.
	imagePullSecrets?: [...#ObjectName]
	// Variables for Kubernetes alone. They override `env`.
	env?: #Env
	// Shell lines for Kubernetes alone, run before `run.setup`.
	setup?: #Lines
	// A pod template (metadata and spec), merged over trainc's by Kubernetes'
	// own merge keys. The training container is called "pytorch".
	pod?: {...} @kubernetes(PodTemplateSpec)
	// Fields to merge over the object's own spec.
	spec?: {...}
}

// #Toleration is a toleration in Kubernetes' format.
#Toleration: {
	// The taint's key. Without one, Exists matches every taint.
	key?: string
	// Whether the taint's value must match.
	operator?: "Exists" | "Equal"
	// The value to match.
	value?: string
	// The effect to match. Without one, all match.
	effect?: "NoSchedule" | "PreferNoSchedule" | "NoExecute"
	// How long a running pod stays on a node that gains the taint.
	tolerationSeconds?: #CountOrZero
}

// #Slurm contains the settings that apply only to Slurm.
#Slurm: {
	// The partition, or several with commas between them.
	partition?: #Word
	// The account to charge.
	account?: #Word
	// The quality of service.
	qos?: #Word
	// Features that the nodes must have.
	constraint?: #Line
	// Nodes to avoid.
	exclude?: #Word | [...#Word]
	// Keeps other jobs off the nodes.
	exclusive?: bool
	// The log file, with sbatch's patterns such as %j. Defaults to %x-%j.out.
	output?: #LogFile
	// A separate file for standard error.
	error?: #LogFile
	// Mail about the job.
	mail?: {
		// The address. Defaults to the submitter.
		user?: #Word
		// The events, as sbatch names them. Defaults to END and FAIL.
		type?: #MailEvent | [...#MailEvent]
	}
	// Makes one job array of all the file's jobs that have this field. They must request the same resources.
	array?: {
		// The maximum number of concurrent jobs. Defaults to all.
		maxParallel?: #Count
	}
	// The option by which the site expects GPUs to be requested. Defaults to "gres".
	// "none" is for sites that allocate entire nodes and do not schedule GPUs.
	gpuRequest?: "gres" | "gpus-per-node" | "gpus-per-task" | "none"
	// The site's name for the kind of GPU, as in --gres=gpu:h100:8.
	gpuType?: =~#"^[\w.-]+$"# @expected(#"a name such as "h100""#)
	// What runs `image`. Defaults to "apptainer" for a .sif file, and to "pyxis" for any other image. "none" runs on the host.
	container?: "pyxis" | "apptainer" | "docker" | "none"

	// Environment modules to load on the host.
	modules?: [...#Word]
	// A conda environment to activate on the host.
	conda?: #Path
	// A virtual environment's directory, to activate on the host.
	venv?: #Path
	// Variables for Slurm alone, set on the host and passed on. They override `env`.
	env?: #Env
	// Shell lines to run once on the host, after modules, conda, venv and env.
	setup?: #Lines

	// More #SBATCH options by name. true enables an option. false negates it, or omits it if it has no negation.
	directives?: [#Word]: #Line | number | bool
	// More options for srun.
	srunArgs?: [...#Text]
	// More options for the container runtime.
	containerArgs?: [...#Text]
}

// #MailEvent is a value of sbatch's --mail-type.
#MailEvent: "NONE" | "BEGIN" | "END" | "FAIL" | "REQUEUE" | "ALL" | "INVALID_DEPEND" | "STAGE_OUT" |
	"TIME_LIMIT" | "TIME_LIMIT_90" | "TIME_LIMIT_80" | "TIME_LIMIT_50" | "ARRAY_TASKS"

// #LogFile is a path that sbatch reads itself, with no shell to expand it.
#LogFile: =~#"^[^~$\x00-\x1f][^$\x00-\x1f]*$"# @expected(#"a path that has sbatch's %u or %j in place of any "~" or "$""#)
