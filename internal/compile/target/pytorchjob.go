package target

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target/pod"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
)

type pyTorchJobSpec struct {
	NprocPerNode  string         `json:"nprocPerNode"`
	ElasticPolicy *elasticPolicy `json:"elasticPolicy,omitempty"`
	RunPolicy     runPolicy      `json:"runPolicy"`
	Replicas      struct {
		Master *replicaSpec `json:"Master,omitempty"`
		Worker *replicaSpec `json:"Worker,omitempty"`
	} `json:"pytorchReplicaSpecs"`
}

type elasticPolicy struct {
	RdzvBackend string `json:"rdzvBackend"`
	MinReplicas int    `json:"minReplicas"`
	MaxReplicas int    `json:"maxReplicas"`
}

type runPolicy struct {
	CleanPodPolicy string `json:"cleanPodPolicy"`
	BackoffLimit   int    `json:"backoffLimit"`
}

type replicaSpec struct {
	Replicas      int                    `json:"replicas"`
	RestartPolicy corev1.RestartPolicy   `json:"restartPolicy"`
	Template      corev1.PodTemplateSpec `json:"template"`
}

var pyTorchJobFields = specFields{
	settable: []string{"elasticPolicy", "runPolicy"},
	derived: []job.Path{
		{"pytorchReplicaSpecs"}, {"nprocPerNode"},
		{"elasticPolicy", "minReplicas"}, {"elasticPolicy", "maxReplicas"}, {"elasticPolicy", "nProcPerNode"},
		{"elasticPolicy", "rdzvBackend"}, {"elasticPolicy", "rdzvHost"}, {"elasticPolicy", "rdzvPort"},
		{"elasticPolicy", "rdzvId"}, {"elasticPolicy", "maxRestarts"}, {"elasticPolicy", "standalone"},
	},
}

func writePyTorchJob(p *plan.Plan) (Output, diag.List) {
	j, trainers := p.Job, p.GetTrainers()
	// With the default, None, pods would keep their GPUs allocated after the job has failed.
	spec := pyTorchJobSpec{NprocPerNode: strconv.Itoa(trainers.ProcessesPerNode), RunPolicy: runPolicy{CleanPodPolicy: "Running"}}
	role := kube.Role{Name: "Worker", Pods: trainers.GetMaxNodeCount()}
	if hasMaster(trainers) {
		role.Pods-- // the Master
	}
	name, nameDiagnostics := resolveObjectName(p, kube.PyTorchJob, role)
	operator := newPyTorchOperator(p, name)
	template, diagnostics := pod.Build(trainers, operator)
	newReplicaSpec := func(count int) *replicaSpec { return &replicaSpec{count, template.Spec.RestartPolicy, template} }
	if j.Retries > 0 {
		// The operator restarts containers one by one, and fails the job when their sum reaches the limit.
		template.Spec.RestartPolicy = corev1.RestartPolicyOnFailure
		spec.RunPolicy.BackoffLimit = j.Retries*trainers.GetMaxNodeCount() + 1
	}
	workerCount := trainers.NodeCount
	if hasMaster(trainers) {
		spec.Replicas.Master = newReplicaSpec(1)
		workerCount--
	}
	if workerCount > 0 {
		spec.Replicas.Worker = newReplicaSpec(workerCount)
	}
	if trainers.Elastic != nil {
		spec.ElasticPolicy = &elasticPolicy{"c10d", trainers.Elastic.MinNodes, trainers.Elastic.MaxNodes}
	}
	output, renderDiagnostics := renderManifest(p, object[pyTorchJobSpec]{"kubeflow.org/v1", "PyTorchJob", operator.BuildObjectMeta(p), spec},
		"spec.pytorchReplicaSpecs.Master.template", "spec.pytorchReplicaSpecs.Worker.template")
	return output, slices.Concat(diagnostics, renderDiagnostics, pyTorchJobFields.checkSpec(p), nameDiagnostics, checkPyTorchJob(p))
}

// hasMaster reports whether node 0 can be a Master. The job succeeds when its Master does, or else when all Workers do.
func hasMaster(trainers *plan.Role) bool {
	return trainers.Elastic == nil && (trainers.NodeCount == 1 || trainers.Command.WaitsForPeers)
}

// newPyTorchOperator relies on the operator for the address, port and rank, which it sets only if there is a Master.
func newPyTorchOperator(p *plan.Plan, name string) pod.Operator {
	trainers := p.GetTrainers()
	operator := pod.Operator{ObjectName: name, Ports: []corev1.ContainerPort{{Name: "pytorchjob-port", ContainerPort: int32(pod.GetPort(trainers))}}}
	if hasMaster(trainers) {
		operator.Prologue, operator.HasTwoPodSets = []string{"export NODE_RANK=$PET_NODE_RANK"}, trainers.NodeCount > 1
	} else {
		operator.Env = listWorkerEnv(trainers, name)
	}
	if p.Job.Retries > 0 {
		operator.Timer = pod.AttemptTimeout // the operator would replace a pod that has passed its deadline
	} else {
		operator.Env = append(operator.Env, pod.NewEnvVar("RESTART_COUNT", 0))
	}
	return operator
}

// listWorkerEnv returns the variables that the operator does not set in a job without a Master.
func listWorkerEnv(trainers *plan.Role, objectName string) []corev1.EnvVar {
	const indexLabel = "training.kubeflow.org/replica-index"
	address, port := objectName+"-worker-0", pod.GetPort(trainers)
	env := []corev1.EnvVar{pod.NewEnvVar("MASTER_ADDR", address), pod.NewEnvVar("MASTER_PORT", port)}
	if trainers.Elastic != nil {
		return env
	}
	env = append(env, pod.NewLabelEnvVar("NODE_RANK", indexLabel))
	if trainers.HasLauncher() {
		return env
	}
	// A program that starts its own ranks expects all variables of a PyTorchJob.
	for _, variable := range []corev1.EnvVar{
		pod.NewLabelEnvVar("RANK", indexLabel), pod.NewEnvVar("WORLD_SIZE", trainers.GetRankCount()),
		pod.NewLabelEnvVar("PET_NODE_RANK", indexLabel), pod.NewEnvVar("PET_MASTER_ADDR", address), pod.NewEnvVar("PET_MASTER_PORT", port),
	} {
		if !slices.ContainsFunc(trainers.Env, func(v plan.Variable) bool { return v.Name == variable.Name }) {
			env = append(env, variable)
		}
	}
	return env
}

func checkPyTorchJob(p *plan.Plan) diag.List {
	diagnostics := rejectResume(p, "the operator cannot restart the entire job")
	if p.Job.Retries > 0 {
		diagnostics.Add(rejectRestartCount(p, "the operator does not pass the restart count to containers", "use the jobset target")...)
	}
	if ref := p.At("kubernetes", "spec", "elasticPolicy"); ref.IsSpecified() && p.GetTrainers().Elastic == nil {
		diagnostics.Add(ref.Errorf(diag.InvalidField, "an elasticPolicy needs an elastic job").WithSuggestion("set elastic: {minNodes, maxNodes}"))
	}
	return diagnostics
}
