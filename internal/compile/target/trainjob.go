package target

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target/pod"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
)

// trainJobSpec follows the schema of Kubeflow Trainer 2.2 and later.
type trainJobSpec struct {
	RuntimeRef struct {
		Name string `json:"name"`
	} `json:"runtimeRef"`
	Trainer        trainer        `json:"trainer"`
	RuntimePatches []runtimePatch `json:"runtimePatches"`
}

type trainer struct {
	Image          string                      `json:"image"`
	NumNodes       int                         `json:"numNodes"`
	NumProcPerNode int                         `json:"numProcPerNode"`
	Resources      corev1.ResourceRequirements `json:"resourcesPerNode,omitzero"`
	Env            []corev1.EnvVar             `json:"env"`
	Command        []string                    `json:"command,omitempty"`
	Args           []string                    `json:"args,omitempty"`
}

type runtimePatch struct {
	Manager string `json:"manager"`
	Runtime struct {
		Template struct {
			Spec struct {
				ReplicatedJobs []replicatedJobPatch `json:"replicatedJobs"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"trainingRuntimeSpec"`
}

type replicatedJobPatch struct {
	Name     string `json:"name"`
	Template struct {
		Spec struct {
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"spec"`
	} `json:"template"`
}

const (
	// trainJobRole is the name of both the replicated job and the container in Trainer's built-in runtimes.
	trainJobRole       = "node"
	trainJobPodPath    = "spec.runtimePatches.0.trainingRuntimeSpec.template.spec.replicatedJobs.0.template.spec.template"
	trainJobSuggestion = "use the jobset target, as Trainer itself converts a TrainJob to a JobSet"
)

var trainJobFields = specFields{
	settable: []string{"activeDeadlineSeconds", "initializer", "managedBy", "runtimeRef", "suspend"},
	derived:  []job.Path{{"trainer"}, {"runtimePatches"}},
}

// The fields that a TrainJob can set on its pods and on their training container.
var (
	trainJobPodFields = strings.Fields(`affinity containers imagePullSecrets nodeSelector
		schedulingGates securityContext serviceAccountName tolerations volumes`)
	// trainJobNewerPodFields are rejected or dropped by Trainer 2.2.
	trainJobNewerPodFields  = strings.Fields("resourceClaims schedulerName terminationGracePeriodSeconds")
	trainJobContainerFields = strings.Fields("name image env resources securityContext volumeMounts")
)

// writeTrainJob splits the pod between the trainer and a patch to the runtime.
func writeTrainJob(p *plan.Plan) (Output, diag.List) {
	trainers := p.GetTrainers()
	name, nameDiagnostics := resolveObjectName(p, kube.TrainJob, kube.Role{Name: trainJobRole, Pods: trainers.NodeCount})
	operator := newJobSetOperator(trainers, name, trainJobRole)
	operator.Timer = pod.TotalTimeout // a runtime patch has no deadline, and that of a TrainJob includes the wait for nodes
	template, diagnostics := pod.Build(trainers, operator)
	training := template.Spec.Containers[0]
	spec := trainJobSpec{
		Trainer:        trainer{training.Image, trainers.NodeCount, trainers.ProcessesPerNode, training.Resources, training.Env, training.Command, training.Args},
		RuntimePatches: []runtimePatch{{Manager: job.Module + "/build"}},
	}
	spec.RuntimeRef.Name = "torch-distributed"
	template.Spec.RestartPolicy = ""
	template.Spec.Containers = []corev1.Container{{Name: trainJobRole, VolumeMounts: training.VolumeMounts, SecurityContext: training.SecurityContext}}
	jobPatch := replicatedJobPatch{Name: trainJobRole}
	jobPatch.Template.Spec.Template = template
	spec.RuntimePatches[0].Runtime.Template.Spec.ReplicatedJobs = []replicatedJobPatch{jobPatch}

	output, renderDiagnostics := renderManifest(p, object[trainJobSpec]{"trainer.kubeflow.org/v1alpha1", "TrainJob", operator.BuildObjectMeta(p), spec}, trainJobPodPath)
	// checkRuntimePatch accepts only the training container, whose fields are split between three nodes.
	containerRef := p.At("kubernetes", "pod", "spec", "containers").Item(0)
	output.passThroughs[trainJobPodPath+".spec.containers.0"] = containerRef
	output.passThroughs["spec.trainer"] = containerRef
	output.passThroughs["spec.trainer.resourcesPerNode"] = containerRef.At("resources")
	return output, slices.Concat(
		diagnostics, renderDiagnostics, rejectElastic(p), rejectResume(p, "the runtime controls restarts"), trainJobFields.checkSpec(p), checkRuntimePatch(p),
		nameDiagnostics,
	)
}

// checkRuntimePatch rejects each field that a runtime patch cannot express.
func checkRuntimePatch(p *plan.Plan) diag.List {
	var diagnostics diag.List
	j, trainers := p.Job, p.GetTrainers()
	reject := func(ref job.FieldRef, reason string) {
		diagnostics.Add(p.NewUnsupportedFieldError(ref, "%s", reason).WithSuggestion(trainJobSuggestion))
	}
	rejectOtherFields := func(ref job.FieldRef, allowed []string) {
		for _, field := range cmp.Or(ref.Field(), &job.Field{}).Fields {
			if slices.Contains(trainJobNewerPodFields, field.Name) {
				diagnostics.Add(p.NewUnsupportedFieldError(ref.At(field.Name), "a runtime patch of Trainer 2.2 has no such field").
					WithSuggestion("set it in a runtime that kubernetes.spec.runtimeRef names, or use the jobset target"))
			} else if !slices.Contains(allowed, field.Name) {
				reject(ref.At(field.Name), "a runtime patch has no such field")
			}
		}
	}
	const noContainersReason = "a runtime patch cannot add a container"
	if ref := p.At("retries"); j.Retries > 0 || ref.IsSpecified() && ref.Field().Origin == job.FromJob {
		reject(ref, "the runtime controls restarts")
	}
	if j.Kubernetes.Priority != "" && j.Kubernetes.Queue == "" {
		diagnostics.Add(p.NewUnsupportedFieldError(p.At("kubernetes", "priority"), "a runtime patch cannot set a PriorityClass").
			WithSuggestion("set kubernetes.queue, and use one of Kueue's priority classes"))
	}
	if trainers.UsesEntrypoint && trainers.Run.Workdir != nil {
		reject(trainers.Ref.At("run", "workdir"), "a runtime patch cannot set the working directory of an entrypoint")
	}
	if len(j.Downloads) > 0 {
		reject(p.At("downloads"), noContainersReason+" for the copy")
	}
	subject := "the hardware"
	if trainers.Fabric != nil {
		subject = trainers.Fabric.Name
	}
	if slices.ContainsFunc(trainers.ListPodSettings(), func(settings *job.PodSettings) bool { return len(settings.Sidecars) > 0 }) {
		reject(p.At("profile"), subject+" needs a sidecar, and "+noContainersReason)
	}
	if slices.ContainsFunc(trainers.ListPodSettings(), func(settings *job.PodSettings) bool { return len(settings.Claims) > 0 }) {
		reject(p.At("profile"), subject+" needs a resource claim, which Trainer accepts only behind a feature gate")
	}
	for _, ref := range listUnknownPodFields(p) {
		// The training container's fields are moved, and rejectOtherFields reports those at its top level.
		if len(ref.Path) > 6 && ref.Path[3] == "containers" {
			reject(ref, "a runtime patch has no such field")
		}
	}
	spec := p.At("kubernetes", "pod", "spec")
	rejectOtherFields(spec, trainJobPodFields)
	for i, container := range cmp.Or(spec.At("containers").Field(), &job.Field{}).Fields {
		ref := spec.At("containers").Item(i)
		if name := container.Get("name"); name != nil && name.Text != pod.ContainerName {
			reject(ref, noContainersReason)
		} else if rejectOtherFields(ref, trainJobContainerFields); ref.At("resources", "claims").IsSpecified() {
			reject(ref.At("resources", "claims"), "the trainer's resources do not support claims")
		}
	}
	return diagnostics
}
