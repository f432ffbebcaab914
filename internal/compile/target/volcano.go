package target

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target/pod"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
)

type volcanoSpec struct {
	SchedulerName     string `json:"schedulerName"`
	Queue             string `json:"queue,omitempty"`
	PriorityClassName string `json:"priorityClassName,omitempty"`
	MinAvailable      int    `json:"minAvailable"`
	MaxRetry          int    `json:"maxRetry"`
	Plugins           struct {
		Service []string `json:"svc"`
	} `json:"plugins"`
	Policies []volcanoPolicy `json:"policies"`
	Tasks    []volcanoTask   `json:"tasks"`
}

type volcanoPolicy struct {
	Events []string `json:"events"`
	Action string   `json:"action"`
}

type volcanoTask struct {
	Name     string                 `json:"name"`
	Replicas int                    `json:"replicas"`
	Template corev1.PodTemplateSpec `json:"template"`
}

var volcanoFields = specFields{
	settable: []string{"networkTopology", "plugins", "runningEstimate", "schedulerName", "ttlSecondsAfterFinished", "volumes"},
	derived: []job.Path{
		{"tasks"}, {"minAvailable"}, {"minSuccess"}, {"maxRetry"}, {"policies"}, {"queue"}, {"priorityClassName"},
		{"plugins", "pytorch"},
	},
}

// writeVolcano renders one task whose pods are gang-scheduled and restarted together.
func writeVolcano(p *plan.Plan) (Output, diag.List) {
	j, trainers := p.Job, p.GetTrainers()
	name, nameDiagnostics := resolveObjectName(p, kube.Volcano, kube.Role{Name: trainers.Name, Pods: trainers.NodeCount})
	// The name of the pod group is NAME-UID.
	operator := pod.Operator{ObjectName: name, UIDAnnotation: "scheduling.k8s.io/group-name", HasQueues: true, Env: []corev1.EnvVar{
		pod.NewAnnotationEnvVar("NODE_RANK", "volcano.sh/task-index"),
		pod.NewEnvVar("MASTER_ADDR", name+"-"+trainers.Name+"-0."+name),
		pod.NewEnvVar("MASTER_PORT", pod.GetPort(trainers)),
		pod.NewAnnotationEnvVar("RESTART_COUNT", "volcano.sh/job-retry-count"),
	}}
	template, diagnostics := pod.Build(trainers, operator)
	onFailure := "TerminateJob" // which keeps the failed pod, and its log
	if j.Retries > 0 {
		onFailure = "RestartJob" // which keeps the failed pod only when no retry is left
	}
	spec := volcanoSpec{
		SchedulerName: "volcano", Queue: j.Kubernetes.Queue, PriorityClassName: j.Kubernetes.Priority,
		MinAvailable: trainers.NodeCount,
		MaxRetry:     j.Retries + 1, // the job fails when the restart count reaches maxRetry
		Policies:     []volcanoPolicy{{[]string{"PodFailed", "PodEvicted"}, onFailure}},
		Tasks:        []volcanoTask{{trainers.Name, trainers.NodeCount, template}},
	}
	spec.Plugins.Service = []string{"--publish-not-ready-addresses=true"}
	output, renderDiagnostics := renderManifest(p, object[volcanoSpec]{"batch.volcano.sh/v1alpha1", "Job", operator.BuildObjectMeta(p), spec}, "spec.tasks.0.template")
	return output, slices.Concat(
		diagnostics, renderDiagnostics, rejectElastic(p), rejectResume(p, "Volcano counts every restart as a retry"), volcanoFields.checkSpec(p),
		nameDiagnostics,
	)
}
