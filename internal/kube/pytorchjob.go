package kube

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// PyTorchJob describes the PyTorchJob of Kubeflow's training operator, version 1.7 and later.
var PyTorchJob = &Kind{
	Source: "pytorchjob", Name: "PyTorchJob", APIVersion: "kubeflow.org/v1", SpecField: "pytorchReplicaSpecs",
	Operator: workload.Operator{
		RankVariable:     "RANK",
		RankPrerequisite: "add a Master or an elasticPolicy, without which the operator sets no rank",
		IsSingleWorld:    true,
	},
	DeriveName: func(role Role) (string, string) { return "Service name", role.formatLastReplica(role.Pods) },
	Read:       readPyTorchJob,
	Check:      func(j *Job) { newPyTorchJob(j).checkWithoutLauncher() },
}

type pyTorchJobSpec struct {
	PytorchReplicaSpecs map[string]struct {
		Replicas      int32
		RestartPolicy string
		Template      yamldoc.Any
	}
	NprocPerNode  string
	ElasticPolicy struct {
		MinReplicas, MaxReplicas, NProcPerNode, MaxRestarts, RdzvPort int32
		RdzvBackend, RdzvHost                                         string
		RdzvID                                                        string `json:"rdzvId"`
		Standalone                                                    bool
		RdzvConf, Metrics                                             []yamldoc.Any
	}
	RunPolicy struct {
		CleanPodPolicy, ManagedBy           string
		ActiveDeadlineSeconds, BackoffLimit int64
		TTLSecondsAfterFinished             int32 `json:"ttlSecondsAfterFinished"`
		Suspend                             bool
		SchedulingPolicy                    yamldoc.Any
	}
}

// pyTorchJob is a Job with its Master and Worker replica specs.
type pyTorchJob struct {
	*Job
	master, worker, elastic  *yamldoc.Node
	masterCount, workerCount symbolic.Value // nil for an absent role
}

func newPyTorchJob(j *Job) pyTorchJob {
	p := pyTorchJob{Job: j, elastic: j.Spec.Get("elasticPolicy")}
	for name, spec := range j.Spec.Get("pytorchReplicaSpecs").Fields() {
		replicas := readCount(spec, "replicas", symbolic.Number(1, spec.Pos()))
		switch {
		case strings.EqualFold(name, "Master"):
			p.master, p.masterCount = spec, replicas
		case strings.EqualFold(name, "Worker"):
			p.worker, p.workerCount = spec, replicas
		}
	}
	return p
}

func readPyTorchJob(j *Job) {
	j.decodeNode(j.Spec, new(pyTorchJobSpec))
	p := newPyTorchJob(j)
	for name, spec := range j.requireField(j.Spec, "pytorchReplicaSpecs", "the job has no pods").Fields() {
		if !strings.EqualFold(name, "Master") && !strings.EqualFold(name, "Worker") && !spec.Key.IsPlaceholder() {
			j.Diagnostics.Add(diag.InvalidField.Errorf(spec.Pos(), "a PyTorchJob has no role %q", name).
				WithSuggestion("%s", diag.SuggestChoice(name, []string{"Master", "Worker"})))
			j.MarkUnresolved(spec.Pos(), "a role is unknown")
		}
	}
	if j.Spec.IsIncomplete() {
		j.MarkUnresolved(j.Spec.Pos(), "a template determines the content of spec")
	}
	p.addReplicaSpec(p.master, p.masterCount)
	p.addReplicaSpec(p.worker, p.workerCount)
	p.checkReplicas()
	p.checkProcesses()
}

func (p pyTorchJob) addReplicaSpec(spec *yamldoc.Node, replicas symbolic.Value) {
	if spec == nil || replicas.Is("0") {
		return
	}
	name := strings.ToLower(spec.Key.Text)
	podSet := PodSet{Group: newGroup(spec.Key.Text, replicas, spec), Template: p.requireField(spec, "template", "no pod is defined")}
	podSet.Group.Address = p.formatAddress("-" + name + "-0")
	// The operator deletes running pods only if cleanPodPolicy is All or Running.
	cleansPods := slices.Contains([]string{"All", "Running"}, p.Spec.Get("runPolicy", "cleanPodPolicy").String())
	podSet.stopped = cleansPods && (p.Spec.Get("runPolicy", "activeDeadlineSeconds") != nil || spec == p.worker && p.master != nil)
	podSet.Labels = map[string]symbolic.Value{
		"training.kubeflow.org/job-name":      p.Name,
		"training.kubeflow.org/replica-index": newGroupIndex("the replica's index", podSet.Group.Pos),
	}
	p.injectEnv(&podSet)
	p.checkName(Role{Name: name, Pods: replicas.PositiveInt()})
	p.checkContainerName(podSet.Template.Get("spec", "containers"))
	p.checkOverriddenEnv(podSet)
	p.checkChoice(spec.Get("restartPolicy"), "OnFailure", "Never", "Always", "ExitCode")
	p.addPodSet(podSet)
	if podSet.Group.GPUs.PositiveInt() > 0 {
		p.checkRunPolicy(spec)
	}
}

// readProcessCount returns spec.nprocPerNode, elasticPolicy.nProcPerNode, or nil.
func (p pyTorchJob) readProcessCount() symbolic.Value {
	if n := p.Spec.Get("nprocPerNode"); n != nil {
		return ReadScalar(n)
	}
	return readCount(p.elastic, "nProcPerNode", nil)
}

func (p pyTorchJob) injectEnv(podSet *PodSet) {
	podCount, processCount := addCounts(p.workerCount, p.masterCount), p.readProcessCount()
	podSet.injectVariable("PYTHONUNBUFFERED", symbolic.Number(1, p.Pos))
	if p.master != nil {
		worldSize := podCount
		if processCount.PositiveInt() > 0 || processCount.Has(symbolic.Input) {
			worldSize = multiplyCounts(processCount, podCount)
		}
		rank := symbolic.Symbol(symbolic.NodeRank, "$RANK", podSet.Group.Pos)
		for _, prefix := range []string{"", "PET_"} {
			podSet.injectVariable(prefix+"MASTER_ADDR", p.newFirstHost(p.formatAddress("-master-0")))
			podSet.injectVariable(prefix+"MASTER_PORT", p.readPort(p.master))
		}
		podSet.injectVariable("WORLD_SIZE", worldSize)
		podSet.injectVariable("RANK", rank)
		podSet.injectVariable("PET_NODE_RANK", rank)
	}
	if processCount == nil {
		processCount = symbolic.Text("auto", p.Pos)
	}
	podSet.injectVariable("PET_NPROC_PER_NODE", processCount)
	if p.elastic == nil {
		podSet.injectVariable("PET_NNODES", podCount)
	} else {
		p.injectElastic(podSet)
	}
}

func (p pyTorchJob) injectElastic(podSet *PodSet) {
	pos := p.elastic.Pos()
	minimum, maximum := p.readElasticRange()
	if p.master == nil {
		podSet.Group.MinNodes, podSet.Group.MaxNodes = minimum, maximum
	}
	host, backend := ReadScalar(p.elastic.Get("rdzvHost")), ReadScalar(p.elastic.Get("rdzvBackend"))
	if host == nil {
		host = p.newFirstHost(p.formatAddress("-worker-0"))
	}
	if backend == nil {
		backend = symbolic.Text("c10d", pos)
	}
	colon := symbolic.Text(":", pos)
	if minimum != nil {
		podSet.injectVariable("PET_NNODES", slices.Concat(minimum, colon, maximum))
	}
	podSet.injectVariable("PET_RDZV_ENDPOINT", slices.Concat(host, colon, readCount(p.elastic, "rdzvPort", p.readPort(p.worker))))
	podSet.injectVariable("PET_RDZV_BACKEND", backend)
	podSet.injectVariable("PET_RDZV_ID", ReadScalar(p.elastic.Get("rdzvId")))
	podSet.injectVariable("PET_MAX_RESTARTS", readCount(p.elastic, "maxRestarts", nil))
}

// readElasticRange returns minReplicas and maxReplicas. Each defaults to the other, and then to the Worker count.
func (p pyTorchJob) readElasticRange() (minimum, maximum symbolic.Value) {
	minimum = readCount(p.elastic, "minReplicas", readCount(p.elastic, "maxReplicas", p.workerCount))
	return minimum, readCount(p.elastic, "maxReplicas", minimum)
}

func (p pyTorchJob) readPort(spec *yamldoc.Node) symbolic.Value {
	ports := spec.Get("template", "spec", "containers").FindByName("pytorch").Get("ports")
	return readCount(ports.FindByName("pytorchjob-port"), "containerPort", symbolic.Number(23456, p.Pos))
}
