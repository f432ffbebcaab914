package target

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target/pod"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
)

type jobSetSpec struct {
	FailurePolicy  *jobSetFailurePolicy `json:"failurePolicy,omitempty"`
	ReplicatedJobs []replicatedJob      `json:"replicatedJobs"`
}

type jobSetFailurePolicy struct {
	MaxRestarts     int          `json:"maxRestarts"`
	RestartStrategy string       `json:"restartStrategy,omitempty"`
	Rules           []jobSetRule `json:"rules,omitempty"`
}

type jobSetRule struct {
	Name    string   `json:"name"`
	Action  string   `json:"action"`
	Reasons []string `json:"onJobFailureReasons,omitempty"`
}

type podFailurePolicy struct {
	Rules []podFailureRule `json:"rules"`
}

type podFailureRule struct {
	Action     string         `json:"action"`
	Conditions []podCondition `json:"onPodConditions,omitempty"`
	ExitCodes  *podExitCodes  `json:"onExitCodes,omitempty"`
}

type podExitCodes struct {
	ContainerName string `json:"containerName"`
	Operator      string `json:"operator"`
	Values        []int  `json:"values"`
}

type podCondition struct {
	Type   corev1.PodConditionType `json:"type"`
	Status corev1.ConditionStatus  `json:"status"`
}

type replicatedJob struct {
	Name     string `json:"name"`
	Replicas int    `json:"replicas"`
	Template struct {
		Spec indexedJob `json:"spec"`
	} `json:"template"`
}

type indexedJob struct {
	CompletionMode        string                 `json:"completionMode"`
	Completions           int                    `json:"completions"`
	Parallelism           int                    `json:"parallelism"`
	BackoffLimit          int                    `json:"backoffLimit"`
	ActiveDeadlineSeconds int64                  `json:"activeDeadlineSeconds,omitempty"`
	PodFailurePolicy      *podFailurePolicy      `json:"podFailurePolicy,omitempty"`
	Template              corev1.PodTemplateSpec `json:"template"`
}

const jobSetPodPath = "spec.replicatedJobs.0.template.spec.template"

var jobSetFields = specFields{
	settable: []string{
		"activeDeadlineSeconds", "coordinator", "failurePolicy", "managedBy", "network", "scheduling", "startupPolicy",
		"successPolicy", "suspend", "ttlSecondsAfterFinished", "volumeClaimPolicies",
	},
	derived: []job.Path{
		{"replicatedJobs"}, {"failurePolicy", "maxRestarts"}, {"network", "subdomain"}, {"network", "enableDNSHostnames"},
	},
}

func writeJobSet(p *plan.Plan) (Output, diag.List) {
	jobSet, diagnostics := buildJobSet(p)
	output, renderDiagnostics := renderManifest(p, jobSet, jobSetPodPath)
	return output, append(diagnostics, renderDiagnostics...)
}

// newJobSetOperator returns the operator for the pods of the replicated job named role, in the JobSet named name.
func newJobSetOperator(trainers *plan.Role, name, role string) pod.Operator {
	return pod.Operator{ObjectName: name, UIDAnnotation: kube.JobSetUID, Env: []corev1.EnvVar{
		pod.NewAnnotationEnvVar("NODE_RANK", "batch.kubernetes.io/job-completion-index"),
		pod.NewEnvVar("MASTER_ADDR", fmt.Sprintf("%s-%s-0-0.%[1]s", name, role)),
		pod.NewEnvVar("MASTER_PORT", pod.GetPort(trainers)),
		pod.NewAnnotationEnvVar("RESTART_COUNT", "jobset.sigs.k8s.io/restart-attempt"),
	}}
}

// buildJobSet builds one Job that fails with its first failed pod, so that a retry restarts every rank.
func buildJobSet(p *plan.Plan) (object[jobSetSpec], diag.List) {
	j, trainers := p.Job, p.GetTrainers()
	name, nameDiagnostics := resolveObjectName(p, kube.JobSet, kube.Role{Name: trainers.Name, Pods: trainers.NodeCount})
	operator := newJobSetOperator(trainers, name, trainers.Name)
	spec := jobSetSpec{ReplicatedJobs: []replicatedJob{{Name: trainers.Name, Replicas: 1}}}
	workers := &spec.ReplicatedJobs[0].Template.Spec
	*workers = indexedJob{CompletionMode: "Indexed", Completions: trainers.NodeCount, Parallelism: trainers.NodeCount}
	var derived []job.Path
	if p.Resume != nil {
		spec.FailurePolicy = configureResume(p, workers, &operator)
		derived = []job.Path{{"failurePolicy", "rules"}, {"failurePolicy", "restartStrategy"}}
	} else if j.Retries > 0 {
		spec.FailurePolicy = &jobSetFailurePolicy{MaxRestarts: j.Retries}
	}
	var diagnostics diag.List
	workers.Template, diagnostics = pod.Build(trainers, operator)
	return object[jobSetSpec]{"jobset.x-k8s.io/v1alpha2", "JobSet", operator.BuildObjectMeta(p), spec}, slices.Concat(
		diagnostics, rejectElastic(p), checkQueuedResume(p), jobSetFields.checkSpec(p, derived...), nameDiagnostics,
	)
}

// configureResume returns the policy that restarts workers after a time limit or an eviction, and adapts workers and
// operator to it. A JobSet has one restart counter. It limits the resumes, or else the retries if the job has any.
func configureResume(p *plan.Plan, workers *indexedJob, operator *pod.Operator) *jobSetFailurePolicy {
	// BlockingRecreate prevents a new pod from reading a checkpoint that an old pod is still writing.
	policy, retries := &jobSetFailurePolicy{RestartStrategy: "BlockingRecreate"}, p.Job.Retries
	evictionRule := podFailureRule{Action: "FailJob", Conditions: []podCondition{{corev1.DisruptionTarget, corev1.ConditionTrue}}}
	workers.PodFailurePolicy = &podFailurePolicy{[]podFailureRule{evictionRule}}
	if retries == 0 {
		// The Job's deadline signals the workers of all pods at once.
		operator.Timer, workers.ActiveDeadlineSeconds = pod.ObjectDeadline, p.GetSecondsUntilSignal()
		policy.MaxRestarts = p.Resume.Max
		policy.Rules = []jobSetRule{{"resume", "RestartJobSet", []string{"DeadlineExceeded", "PodFailurePolicy"}}, {Name: "failure", Action: "FailJobSet"}}
		return policy
	}
	// Only the start script can limit the resumes, so only an attempt in which it ran may end in one.
	// RESTART_COUNT is the sum of resumes and retries.
	operator.Prologue = []string{fmt.Sprintf(`((RESTART_COUNT <= %d)) || { echo "%s" >&2; exit 1; }`, p.Resume.Max+retries, resumeLimitMessage)}
	policy.MaxRestarts = retries
	policy.Rules = []jobSetRule{{"resume", "RestartJobSetAndIgnoreMaxRestarts", []string{"PodFailurePolicy"}}}
	if p.GetTimeLimit().IsLimited() {
		checkpointRule := podFailureRule{Action: "FailJob", ExitCodes: &podExitCodes{pod.ContainerName, "In", []int{pod.ResumeExitStatus}}}
		workers.PodFailurePolicy.Rules = append(workers.PodFailurePolicy.Rules, checkpointRule)
		// Pods that get no node fail the attempt after the duration of all resumes.
		workers.ActiveDeadlineSeconds = p.GetTimeLimit().Seconds() * int64(p.Resume.Max+1)
	}
	return policy
}

// checkQueuedResume rejects RESTART_COUNT where it cannot indicate a resume: Kueue preempts by suspending the JobSet.
func checkQueuedResume(p *plan.Plan) diag.List {
	if p.Resume == nil || !p.UsesKueue() {
		return nil
	}
	return rejectRestartCount(p, "a JobSet does not count a preemption by Kueue as a restart", "look for a checkpoint instead")
}
