// Package schemas describes trainc's jobs, profiles and hardware.
//
// It defines types and the limits of single fields. It has no defaults, because CUE's defaults do not layer. An
// @expected attribute describes a constraint for the message about a value that violates it.
package schemas

// #Job is one distributed-training job.
#Job: {
	#Settings

	// A built-in profile's name, or a profile value.
	profile?: string | {...}

	#Cluster
	#Partitions
}

// #Profile is a partial job: a job must satisfy every constraint in it.
#Profile: {
	#Settings
	#Cluster
	#Partitions
}

// #Partitions contains the rules that differ between a site's Slurm partitions.
#Partitions: {
	// A profile for each partition. Its `hardware` and `maxTime` override the site's, and its other rules apply in addition.
	partitions?: [#Word]: {
		#Settings
		#Cluster
	}
}

// #Cluster contains the fields that usually come from a profile.
#Cluster: {
	// What one node has.
	hardware?: #Hardware
	// The site's storage by name, for a mount's `volume`.
	volumes?: [string]: #Volume
	// Values for the fields that a job omits. Lists are joined, the profile's first.
	defaults?: #Settings
	// The longest `time` that a job may request.
	maxTime?: #Time
}

// #Settings contains the fields that describe the work.
#Settings: {
	// The job's name on the cluster. Defaults to its key in `jobs`, or to the file's name.
	name?: =~#"^[^/\\\x00-\x1f\x7f.][^/\\\x00-\x1f\x7f]*$"# @expected("one line without slashes or a leading dot") @rule(invalid-name)
	// What to build.
	target?: "jobset" | "pytorchjob" | "helm" | "trainjob" | "volcano" | "sbatch" | "local"
	// The container image. On Slurm it is optional, and may be a squashfs or SIF file.
	image?: =~#"^[^\s-]\S*$"# @expected(#"an image name such as "registry.example.com/train:1.4""#)

	// How many nodes; on Kubernetes, pods. Defaults to what `gpus` needs, or to 1.
	nodes?: #Count
	// GPUs on each node. Defaults to all of the node's GPUs, or to `gpus` if that is less. 0 makes a CPU job.
	gpusPerNode?: #CountOrZero
	// GPUs in all: nodes x gpusPerNode.
	gpus?: #CountOrZero
	// Lets the group shrink and grow while it trains. `nodes` is the size at the start, and defaults to `maxNodes`.
	elastic?: {
		// The minimum node count at which training continues.
		minNodes!: #Count
		// The maximum node count.
		maxNodes!: #Count
	}

	// The wall time of one attempt.
	time?: #Time
	// How often the entire job restarts after a failure.
	retries?: #CountOrZero
	// Before a time limit or a preemption: signal the workers, let them save, and start again without using up `retries`.
	resume?: {
		// The signal on which a worker saves and exits. Defaults to USR1.
		signal?: "USR1" | "USR2" | "TERM" | "HUP" | "SIGUSR1" | "SIGUSR2" | "SIGTERM" | "SIGHUP"
		// How long the workers have for that. It is part of `time`, and defaults to 5 minutes.
		grace?: #Time
		// How often the job may resume. Defaults to 10.
		max?: #Count
	}

	// The job's requests for each node, other than GPUs.
	resources?: {
		// Hardware threads. Defaults to the job's share of 90% of the node's cores. 0 requests none.
		cpus?: #CPUs | 0 @expected(#"a number of CPUs such as 32 or "500m""#)
		// Memory to reserve. Defaults to the job's share of 90% of the node. 0 requests none.
		memory?: #Size | 0 @expected(#"a size with a unit, such as "200Gi""#) @unit(size)
		// Memory above which the job is killed. Defaults to `memory`.
		memoryLimit?: #Size
		// The size of /dev/shm, which counts as memory.
		shm?: #Size
		// Other devices, by the scheduler's name for them. 0 omits the fabric's device.
		devices?: [#Word]: #CountOrZero
	}

	// What to run.
	run?: #Run
	// Environment variables. They override the hardware's, and null removes one.
	env?: #Env
	// Variables whose values stay out of the job file and the output.
	secrets?: [#Variable]: {
		// Kubernetes: the name of the Secret.
		name?: #ObjectName
		// Kubernetes: the key in the Secret. Defaults to the variable's name.
		key?: =~#"^[-._a-zA-Z0-9]+$"# @expected(#"a key of letters, digits, "-", "_" and ".""#)
		// Slurm: a file to read when the job starts. Without one, the value comes from the submitting shell.
		file?: #Path
	}
	// Storage, by the path at which the program sees it.
	mounts?: [#AbsolutePath]: {
		#Volume

		// One of the profile's `volumes`.
		volume?: #Word
	}
	// Files to write on each node before `run.setup`, by a path that is absolute or starts in `run.workdir`.
	files?: [#FilePath]: string | #Data @expected("text, {json: ...} or {yaml: ...}")
	// Bucket directories to copy to each node before the program starts, by destination.
	downloads?: [#AbsolutePath]: #Bucket

	// Sizes of the parallel groups, which must fit the number of ranks.
	parallel?: {
		// Ranks that split each layer.
		tensor?: #Count
		// Ranks that split the layers between them.
		pipeline?: #Count
		// Ranks that split the sequence.
		context?: #Count
		// Ranks that split the experts. They reuse the data and context ranks.
		expert?: #Count
		// Copies of the model: ranks / (tensor x pipeline x context).
		data?: #Count
	}
	// Batch sizes. Give two, and trainc derives the third.
	batch?: {
		// Samples for one data-parallel rank in one pass.
		micro?: #Count
		// Passes for one optimizer step.
		accumulation?: #Count
		// Samples in one step: micro x accumulation x parallel.data.
		global?: #Count
	}

	// Settings for the Kubernetes targets. Other targets ignore them.
	kubernetes?: #Kubernetes
	// Settings for the sbatch target. Other targets ignore them.
	slurm?: #Slurm
	// Settings for the helm target. Other targets ignore them.
	helm?: {
		// The chart that the values are for. Defaults to "trainc".
		chart?: "trainc" | "nemo-on-gke" | "custom"
		// For "custom", all the values. For "nemo-on-gke", more of them.
		values?: {...}
	}
}

// #Run names the program, by exactly one of script, module, command and shell.
#Run: {
	// What starts the processes. Defaults to torchrun.
	launcher?: "torchrun" | "accelerate" | "deepspeed" | "direct" | "mpirun" | "ray" | "jax" | "none"
	// A Python file.
	script?: #Path
	// A Python module, as for `python -m`.
	module?: =~#"^\w[\w.-]*$"# @expected(#"a module name such as "project.train""#)
	// Any program and its arguments. An empty list means the image's entrypoint.
	command?: [...#Text]
	// Your own bash script, run once on each node with no launcher.
	shell?: =~#"\S"# @expected("a bash script")
	// The program's first arguments.
	args?: [...#Text]
	// Its other arguments. A key that ends in "=" is joined to its value. Under
	// any other key, true gives a bare switch and false omits the flag.
	flags?: [#FlagName]: #Text | [...#Text] | null
	// More flags for the launcher, other than those that trainc derives.
	launcherArgs?: [...#Text]
	// Words to put before the launcher, such as ["uv", "run"].
	wrapper?: [...#Text]
	// Processes on each node. Defaults to gpusPerNode, or to 1 for a CPU job.
	processesPerNode?: #Count
	// Shell lines to run on each node before the launcher, inside the container.
	setup?: #Lines
	// The directory to start in.
	workdir?: #Path
	// The rendezvous port. Defaults to 29500 in a pod, and to one taken from the job's id on Slurm.
	port?: int & >=1024 & <=65535 @expected("a port from 1024 to 65535")
}

// #Data is a file's content in exactly one format.
#Data: {
	// Fields to write as JSON.
	json?: {...}
	// Fields to write as YAML.
	yaml?: {...}
}

// #FilePath is the path of a file, and not of a directory.
#FilePath: =~#"^[^-\x00-\x1f][^\x00-\x1f]*$"# & !~#"(^|/)\.{0,2}$"# @expected(#"a file's path, such as "/tmp/config.json""#)

// #Volume is storage of exactly one kind.
#Volume: {
	// A PersistentVolumeClaim's name.
	pvc?: #ObjectName
	// A path on the node.
	host?: #Path
	// An NFS export.
	nfs?: {
		// The server's name or address.
		server!: #Word
		// The exported directory.
		path!: #AbsolutePath
	}
	// A Cloud Storage bucket's name, mounted through GKE's FUSE driver.
	gcs?: =~#"^(gs://)?[a-z0-9][-_.a-z0-9]*/?$"# @expected("the name of a bucket, with any directory in subPath")
	// A ConfigMap's name.
	configMap?: #ObjectName
	// A Secret's name.
	secret?: #ObjectName
	// An empty directory on the node's disk that goes with the pod: true, or its size.
	scratch?: true | #Size @expected(#"true, or a size such as "500Gi""#)
	// The directory of the volume to mount in place of its root.
	subPath?: =~"^[^/]" & !~#"(^|/)\.\.(/|$)"# @expected(#"a relative path without "..""#)
	// Forbids writing.
	readOnly?: bool
}
