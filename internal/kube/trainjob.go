package kube

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// TrainJob describes the TrainJob of Kubeflow Trainer, whose runtime creates a JobSet.
var TrainJob = &Kind{
	Source: "trainjob", Name: "TrainJob", APIVersion: "trainer.kubeflow.org/v1alpha1", SpecField: "runtimeRef",
	Operator:   workload.Operator{RankVariable: completionIndexVariable},
	DeriveName: deriveJobSetName,
	Read:       readTrainJob,
}

type trainer struct {
	Image            string
	Command, Args    []string
	Env              []corev1.EnvVar
	NumNodes         int32
	NumProcPerNode   intstr.IntOrString
	ResourcesPerNode corev1.ResourceRequirements
}

// readTrainJob reads spec.trainer. The pod template is in the runtime object, so only the trainer container is known.
func readTrainJob(j *Job) {
	runtime := j.requireField(j.Spec, "runtimeRef", "the job has no runtime").Get("name")
	node := j.Spec.Get("trainer")
	var t trainer
	j.decodeNode(node, &t)
	j.checkResources(node.Get("resourcesPerNode"), t.ResourcesPerNode)

	nodes := readCount(node, "numNodes", symbolic.Symbol(symbolic.Unknown, "the runtime's nodes", j.Pos))
	podSet := PodSet{Group: &workload.Group{Name: "node", Pos: j.Pos, Nodes: nodes, GPUs: readGPUCount(node.Get("resourcesPerNode"))}}
	if podSet.Group.GPUs == nil {
		podSet.Group.GPUs = symbolic.Symbol(symbolic.Unknown, "the runtime's GPUs", j.Pos)
	}
	podSet.Group.Address = j.formatPodAddress("node", 0, 0)
	pod := &workload.Pod{Object: j.Object, Incomplete: true, HasStopCondition: j.Spec.Get("activeDeadlineSeconds") != nil}
	pod.Template.Spec.Containers = []corev1.Container{{
		Name: "node", Image: t.Image, Command: t.Command, Args: t.Args, Env: t.Env, Resources: t.ResourcesPerNode,
	}}
	pod.Containers = []workload.PodContainer{{Node: node}}
	podSet.Group.Pod = pod
	j.checkName(Role{Name: "node", Pods: nodes.PositiveInt()})

	rank := symbolic.Symbol(symbolic.NodeRank, "$"+completionIndexVariable, j.Pos)
	podSet.Labels = map[string]symbolic.Value{completionIndex: rank}
	podSet.DefaultEnv = workload.Env{{Name: completionIndexVariable, Value: rank}}
	// The torchtune runtimes define their command, and a custom runtime may too.
	if name := runtime.String(); !strings.Contains(name, "torch") || strings.Contains(name, "torchtune") || node == nil {
		j.MarkUnresolved(j.Pos, "the runtime determines how the job is launched")
		podSet.HasUnknownLaunch = true
	} else {
		injectTorchRuntimeEnv(j, &podSet, node)
	}
	j.Groups, j.PodSets = []*workload.Group{podSet.Group}, []PodSet{podSet}
}

// injectTorchRuntimeEnv adds the variables that a torch runtime derives from node, the value of spec.trainer.
func injectTorchRuntimeEnv(j *Job, podSet *PodSet, node *yamldoc.Node) {
	processCount := ReadScalar(node.Get("numProcPerNode"))
	if processCount == nil {
		processCount = symbolic.Text("auto", j.Pos)
	}
	podSet.injectVariable("PET_NNODES", podSet.Group.Nodes)
	podSet.injectVariable("PET_NPROC_PER_NODE", processCount)
	podSet.injectVariable("PET_NODE_RANK", podSet.Labels[completionIndex])
	podSet.injectVariable("PET_MASTER_ADDR", j.newFirstHost(podSet.Group.Address))
	podSet.injectVariable("PET_MASTER_PORT", symbolic.Number(29500, j.Pos))
	for _, variable := range podSet.InjectedEnv {
		if explicit := node.Get("env").FindByName(variable.Name); explicit != nil {
			j.rejectField(explicit.Get("name"), "the runtime sets %s, and rejects a job that sets it too", variable.Name)
		}
	}
}
