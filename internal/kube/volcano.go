package kube

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// Volcano describes the Job of batch.volcano.sh.
var Volcano = &Kind{
	Source: "volcano", Name: "Job", APIVersion: "batch.volcano.sh/v1alpha1", Keywords: []string{"batch.volcano.sh/"},
	Operator:   workload.Operator{RankVariable: "RANK"},
	DeriveName: func(role Role) (string, string) { return "host name", role.formatLastReplica(role.Pods) },
	Read:       readVolcano,
}

type volcanoSpec struct {
	SchedulerName, Queue, PriorityClassName string
	MinAvailable, MinSuccess, MaxRetry      int32
	TTLSecondsAfterFinished                 int32 `json:"ttlSecondsAfterFinished"`
	Plugins                                 map[string][]string
	Policies, Volumes                       []yamldoc.Any
	Tasks                                   []struct {
		Name                             string
		Replicas, MinAvailable, MaxRetry int32
		Policies                         []yamldoc.Any
		Template                         yamldoc.Any
	}
}

// volcanoJob is a Volcano Job. Its plugins determine the injected variables.
type volcanoJob struct {
	*Job
	plugins  map[string][]string
	tasks    *yamldoc.Node
	podCount symbolic.Value
}

func readVolcano(j *Job) {
	var spec volcanoSpec
	j.decodeNode(j.Spec, &spec)
	v := volcanoJob{Job: j, plugins: spec.Plugins, tasks: j.requireField(j.Spec, "tasks", "the job has no pods")}
	for _, task := range v.tasks.Items() {
		v.podCount = addCounts(v.podCount, readTaskReplicas(task))
	}
	if minimum := readCount(j.Spec, "minAvailable", nil); v.podCount.PositiveInt() > 0 && minimum.PositiveInt() > v.podCount.PositiveInt() && !v.tasks.IsIncomplete() {
		j.Diagnostics.Add(diag.NodeCountMismatch.Errorf(minimum.Pos(), "minAvailable is %s, but the tasks have %s, so Volcano rejects the job",
			minimum, diag.FormatCount(v.podCount.PositiveInt(), "pod")))
	}
	for _, task := range v.tasks.Items() {
		if !readTaskReplicas(task).Is("0") {
			v.addTask(task)
		}
	}
}

func readTaskReplicas(task *yamldoc.Node) symbolic.Value {
	return readCount(task, "replicas", symbolic.Symbol(symbolic.Unknown, "replicas", task.Pos()))
}

func (v volcanoJob) addTask(task *yamldoc.Node) {
	name := task.Get("name")
	podSet := PodSet{Group: newGroup(name.String(), readTaskReplicas(task), name, task), Template: v.requireField(task, "template", "no pod is defined")}
	podSet.stopped = v.Spec.Contains(func(n *yamldoc.Node) bool { return n.Text == "CompleteJob" }) && len(v.tasks.Items()) > 1
	v.checkDNSLabel(name)
	if !name.IsPlaceholder() {
		v.checkName(Role{Name: name.String(), Pods: podSet.Group.Nodes.PositiveInt()})
		podSet.Group.Address = v.formatTaskAddress(name.String())
	}
	if v.usesPlugin("env") {
		index := newGroupIndex("$VC_TASK_INDEX", podSet.Group.Pos)
		podSet.injectVariable("VC_TASK_INDEX", index)
		podSet.injectVariable("VK_TASK_INDEX", index)
	}
	if v.usesPlugin("svc") || v.usesPlugin("pytorch") {
		v.injectHosts(&podSet)
	}
	if v.usesPlugin("pytorch") {
		v.injectPyTorch(&podSet)
	}
	v.addPodSet(podSet)
}

func (v volcanoJob) usesPlugin(plugin string) bool {
	_, used := v.plugins[plugin]
	return used
}

// formatTaskAddress returns the address of a task's first pod, or "".
func (v volcanoJob) formatTaskAddress(task string) string {
	return v.formatAddress("-" + task + "-0." + v.LiteralName)
}

func (v volcanoJob) injectHosts(podSet *PodSet) {
	for _, task := range v.tasks.Items() {
		prefix := "VC_" + strings.ToUpper(strings.ReplaceAll(task.Get("name").String(), "-", "_"))
		podSet.injectVariable(prefix+"_NUM", readTaskReplicas(task))
		podSet.injectVariable(prefix+"_HOSTS", symbolic.Symbol(symbolic.JobWide, "$"+prefix+"_HOSTS", podSet.Group.Pos))
	}
}

func (v volcanoJob) injectPyTorch(podSet *PodSet) {
	getOption := func(name, fallback string) string {
		i := slices.IndexFunc(v.plugins["pytorch"], func(arg string) bool { return strings.HasPrefix(arg, name) })
		if i < 0 {
			return fallback
		}
		return strings.TrimPrefix(v.plugins["pytorch"][i], name)
	}
	masterName, workerName := getOption("--master=", "master"), getOption("--worker=", "worker")
	master, worker := v.tasks.FindByName(masterName), v.tasks.FindByName(workerName)
	if master == nil {
		return
	}
	worldSize := readTaskReplicas(master)
	if worker != nil {
		worldSize = addCounts(readTaskReplicas(worker), worldSize)
	}
	pos := v.Spec.Get("plugins", "pytorch").Pos()
	podSet.injectVariable("MASTER_ADDR", v.newFirstHost(v.formatTaskAddress(masterName)))
	podSet.injectVariable("MASTER_PORT", symbolic.Text(getOption("--port=", "23456"), pos))
	podSet.injectVariable("WORLD_SIZE", worldSize)
	if podSet.Group.Name == masterName || podSet.Group.Name == workerName {
		podSet.injectVariable("RANK", symbolic.Symbol(symbolic.NodeRank, "$RANK", pos))
	}
}
