package compile_test

// A probe sets one field of a job to a value that can be found again in the output.
type probe struct {
	field string // its path, with * for a key
	cue   string
	// What the output holds if the field is honoured. any serves where the more specific is empty.
	any, pod, slurm string
	// Probes of one group contradict each other.
	group string
}

var probes = []probe{
	{field: "name", cue: `name: "probe-name"`, any: "probe-name"},
	{field: "nodes", cue: `nodes: 7`, pod: `value: "7"|gpus: \d+|numNodes: 7`, slurm: "--nodes=7|NNODES=7", group: "nodes"},
	{field: "gpus", cue: `gpus: 40`, pod: `value: "(5|10|20)"|gpus: 40|numNodes: `, slurm: "NNODES=(5|10|20)", group: "nodes"},
	{field: "elastic.minNodes", cue: `elastic: {minNodes: 2, maxNodes: 5}`, any: "minReplicas: 2", group: "nodes"},
	{field: "elastic.maxNodes", cue: `elastic: {minNodes: 3, maxNodes: 6}`, any: "maxReplicas: 6", group: "nodes"},
	{field: "gpusPerNode", cue: `gpusPerNode: 4`, pod: `gpu: "4"|gpus: 4\b`, slurm: "GPUS_PER_NODE=4"},
	{field: "time", cue: `time: "77m"`, pod: `\b4620\b`, slurm: "--time=01:17:00|4620"},
	{field: "retries", cue: `retries: 11`, pod: `maxRestarts: 11|backoffLimit: [1-9]\d|maxRetry: 1[12]`, slurm: `\b11\b`},
	{field: "resources.cpus", cue: `resources: cpus: 48`, pod: `cpu: "48"`, slurm: `--cpus-per-task=(48|24|12|6)\n`},
	{field: "resources.memory", cue: `resources: memory: "123Gi"`, pod: `memory: "123Gi"`, slurm: "--mem=123G"},
	{field: "resources.memoryLimit", cue: `resources: memoryLimit: "234Gi"`, pod: `memory: "234Gi"`, slurm: "--mem=234G"},
	{field: "resources.shm", cue: `resources: shm: "3Gi"`, pod: `sizeLimit: "3Gi"`, slurm: "--shm-size=3221225472"},
	{field: "resources.devices.*", cue: `resources: devices: "probe.example/disk": 3`, any: `probe.example/disk: "3"`},
	{field: "resources.devices.*", cue: `resources: devices: nvme: 3`, any: "nvme:3"},

	{field: "run.script", cue: `run: script: "probe.py"`, any: "probe.py", group: "program"},
	{field: "run.module", cue: `run: module: "probe.module"`, any: "probe.module", group: "program"},
	{field: "run.command", cue: `run: command: ["probe-command"]`, any: "probe-command", group: "program"},
	{field: "run.shell", cue: `run: shell: "./probe-shell"`, any: "./probe-shell", group: "program launcher launcherArgs args flags wrapper"},
	{field: "run.launcher", cue: `run: launcher: "accelerate"`, any: "accelerate launch", group: "launcher"},
	{field: "run.launcher", cue: `run: launcher: "direct"`, any: "LOCAL_RANK=|torchDistributedTarget", group: "launcher launcherArgs"},
	{field: "run.launcherArgs", cue: `run: launcherArgs: ["--monitor_interval=77"]`, any: "--monitor_interval=77", group: "launcherArgs"},
	{field: "run.args", cue: `run: args: ["probe.arg=one"]`, any: "probe.arg", group: "args"},
	{field: "run.flags.*", cue: `run: flags: "--probe-flag": 5e2`, any: "--probe-flag 500\\b", group: "flags"},
	{field: "run.wrapper", cue: `run: wrapper: ["probe-wrapper"]`, any: "probe-wrapper", group: "wrapper"},
	{field: "run.processesPerNode", cue: `run: processesPerNode: 2`, any: `--nproc_per_node=2|LOCAL_WORLD_SIZE=2|--num_processes=|probe-shell`},
	{field: "run.setup", cue: `run: setup: "probe-setup"`, any: "probe-setup"},
	{field: "run.workdir", cue: `run: workdir: "/probe/workdir"`, any: "/probe/workdir"},
	{field: "run.port", cue: `run: port: 12321`, any: "12321"},

	{field: "env.*", cue: `env: PROBE: "probe-env"`, any: "probe-env"},
	{field: "env.*", cue: `env: EXPANDED: expand: "probe-$JOB_ID"`, any: `probe-\$JOB_ID`},
	{field: "secrets.*.name", cue: `secrets: FIRST: name: "probe-secret"`, pod: "name: probe-secret", slurm: `FIRST:\+set`},
	{field: "secrets.*.key", cue: `secrets: SECOND: {name: "a", key: "probe-key"}`, pod: "key: probe-key", slurm: `SECOND:\+set`},
	{field: "secrets.*.file", cue: `secrets: THIRD: file: "/probe/file"`, any: "/probe/file"},
	{field: "mounts.*.pvc", cue: `mounts: "/a": pvc: "probe-claim"`, any: "probe-claim"},
	{field: "mounts.*.host", cue: `mounts: "/b": host: "/probe/host"`, any: "/probe/host"},
	{field: "mounts.*.nfs.server", cue: `mounts: "/c": nfs: {server: "probe-server", path: "/x"}`, any: "probe-server"},
	{field: "mounts.*.nfs.path", cue: `mounts: "/d": nfs: {server: "x", path: "/probe/export"}`, any: "/probe/export"},
	{field: "mounts.*.gcs", cue: `mounts: "/e": gcs: "probe-bucket"`, any: "probe-bucket"},
	{field: "mounts.*.configMap", cue: `mounts: "/f": configMap: "probe-config"`, any: "probe-config"},
	{field: "mounts.*.secret", cue: `mounts: "/g": secret: "probe-files"`, any: "probe-files"},
	{field: "mounts.*.scratch", cue: `mounts: "/h": scratch: "77Gi"`, any: "77Gi"},
	{field: "mounts.*.subPath", cue: `mounts: "/i": {host: "/x", subPath: "probe/sub"}`, any: "probe/sub"},
	{field: "mounts.*.readOnly", cue: `mounts: "/j": {host: "/j", readOnly: true}`, pod: "readOnly: true", slurm: "/j:ro"},
	{field: "mounts.*.volume", cue: `mounts: "/k": volume: "v", volumes: v: host: "/probe/volume"`, any: "/probe/volume"},
	{field: "downloads.*", cue: `downloads: "/probe/download": "gs://probe-source"`, any: "gs://probe-source"},

	{field: "kubernetes.namespace", cue: `kubernetes: namespace: "probe-space"`, pod: "namespace: probe-space"},
	{field: "kubernetes.queue", cue: `kubernetes: queue: "probe-queue"`, pod: "probe-queue"},
	{field: "kubernetes.priority", cue: `kubernetes: priority: "probe-priority"`, pod: "probe-priority"},
	{field: "kubernetes.topology.required", cue: `kubernetes: topology: required: "block"`, pod: "required-topology: block", group: "topology"},
	{field: "kubernetes.topology.preferred", cue: `kubernetes: topology: preferred: "rack"`, pod: "preferred-topology: rack", group: "topology"},
	{field: "kubernetes.labels.*", cue: `kubernetes: labels: team: "probe-label"`, pod: "team: probe-label"},
	{field: "kubernetes.annotations.*", cue: `kubernetes: annotations: note: "probe-note"`, pod: "note: probe-note"},
	{field: "kubernetes.nodeSelector.*", cue: `kubernetes: nodeSelector: zone: "probe-zone"`, pod: "zone: probe-zone"},
	{field: "kubernetes.tolerations", cue: `kubernetes: tolerations: [{key: "probe-taint", operator: "Exists"}]`, pod: "probe-taint"},
	{field: "kubernetes.serviceAccount", cue: `kubernetes: serviceAccount: "probe-account"`, pod: "probe-account"},
	{field: "kubernetes.imagePullSecrets", cue: `kubernetes: imagePullSecrets: ["probe-pull"]`, pod: "probe-pull"},
	{field: "kubernetes.env.*", cue: `kubernetes: env: IN_POD: "probe-pod-env"`, pod: "probe-pod-env"},
	{field: "kubernetes.setup", cue: `kubernetes: setup: "probe-pod-setup"`, pod: "probe-pod-setup"},
	{field: "kubernetes.pod", cue: `kubernetes: pod: spec: schedulerName: "probe-scheduler"`, pod: "probe-scheduler"},
	{field: "kubernetes.spec", cue: `kubernetes: spec: ttlSecondsAfterFinished: 777`, pod: "ttlSecondsAfterFinished: 777"},

	{field: "slurm.partition", cue: `slurm: partition: "probe"`, slurm: "--partition=probe"},
	{field: "slurm.account", cue: `slurm: account: "probe"`, slurm: "--account=probe"},
	{field: "slurm.qos", cue: `slurm: qos: "probe"`, slurm: "--qos=probe"},
	{field: "slurm.constraint", cue: `slurm: constraint: "probe"`, slurm: "--constraint=probe"},
	{field: "slurm.exclude", cue: `slurm: exclude: ["a", "b"]`, slurm: "--exclude=a,b"},
	{field: "slurm.exclusive", cue: `slurm: exclusive: true`, slurm: "--exclusive"},
	{field: "slurm.output", cue: `slurm: output: "probe.out"`, slurm: "--output=probe.out"},
	{field: "slurm.error", cue: `slurm: error: "probe.err"`, slurm: "--error=probe.err"},
	{field: "slurm.mail.user", cue: `slurm: mail: user: "probe@example.com"`, slurm: "--mail-user=probe@example.com"},
	{field: "slurm.mail.type", cue: `slurm: mail: type: "begin"`, slurm: "--mail-type=BEGIN"},
	{field: "slurm.gpuRequest", cue: `slurm: gpuRequest: "gpus-per-node"`, slurm: "--gpus-per-node="},
	{field: "slurm.gpuType", cue: `slurm: gpuType: "probe"`, slurm: `[=:]probe:\d`},
	{field: "slurm.container", cue: `slurm: container: "docker"`, slurm: "docker run"},
	{field: "slurm.modules", cue: `slurm: modules: ["probe/1"]`, slurm: "module load probe/1"},
	{field: "slurm.conda", cue: `slurm: conda: "probe"`, slurm: "conda activate probe"},
	{field: "slurm.venv", cue: `slurm: venv: "/probe"`, slurm: "source /probe/bin/activate"},
	{field: "slurm.env.*", cue: `slurm: env: ON_HOST: "probe"`, slurm: "ON_HOST=probe"},
	{field: "slurm.setup", cue: `slurm: setup: "probe-host-setup"`, slurm: "probe-host-setup"},
	{field: "slurm.directives.*", cue: `slurm: directives: reservation: "probe"`, slurm: "--reservation=probe"},
	{field: "slurm.srunArgs", cue: `slurm: srunArgs: ["--label"]`, slurm: "--label"},
	{field: "slurm.containerArgs", cue: `slurm: containerArgs: ["--probe-container"]`, slurm: "--probe-container"},
}

// unprobed are the fields that choose the output or are only checked, and so leave no value in it.
var unprobed = []string{"target", "image", "parallel", "batch", "helm"}
