// Package pod builds the pod template that every Kubernetes target shares.
package pod

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/diag"
)

// ContainerName is the name of the training container. The PyTorchJob operator requires this name.
const ContainerName = "pytorch"

// Operator specifies how the controller of one kind provides the rank and the rendezvous endpoint to a pod.
type Operator struct {
	// ObjectName is the name of the object that owns the pods.
	ObjectName string
	// UIDAnnotation is the pod annotation that contains the owner's uid, or "" if there is none.
	UIDAnnotation string
	// Env lists the run-time variables that the pod spec can set.
	Env []corev1.EnvVar
	// Prologue is shell code that sets the remaining run-time variables.
	Prologue []string
	// Timer is the mechanism that enforces the job's time limit.
	Timer Timer
	Ports []corev1.ContainerPort
	// HasQueues is set if the operator has built-in queues, so that Kueue is not used.
	HasQueues bool
	// HasTwoPodSets is set if the object repeats the template for a leader pod.
	HasTwoPodSets bool
}

func (o Operator) setsKueueLabels(p *plan.Plan) bool {
	return p.Job.Kubernetes.Queue != "" && !o.HasQueues
}

// GetPort returns the rendezvous port. Each pod has its own network namespace, so a fixed default cannot conflict.
func GetPort(p *plan.Role) int { return cmp.Or(p.Run.Port, 29500) }

type templateBuilder struct {
	*plan.Role
	operator    Operator
	template    corev1.PodTemplateSpec
	container   corev1.Container
	diagnostics diag.List

	downloadVolumes []string // the names of the volumes that download sidecars write
}

// Build returns the pod template of role.
func Build(role *plan.Role, operator Operator) (corev1.PodTemplateSpec, diag.List) {
	b := &templateBuilder{Role: role, operator: operator, container: corev1.Container{Name: ContainerName, Image: role.Image, Ports: operator.Ports}}
	b.template.Spec.RestartPolicy = corev1.RestartPolicyNever
	b.diagnostics = CheckImage(role)
	b.setProgram()
	b.setResources()
	b.addHardware()
	b.addPlacement()
	b.addVolumes()
	b.addDownloads()
	b.addTimer()
	b.template.Spec.Containers = []corev1.Container{b.container}
	b.mergePassThrough()
	b.checkDownloadReaders()
	return b.template, b.diagnostics
}

// CheckImage reports an image that Kubernetes cannot pull.
func CheckImage(role *plan.Role) diag.List {
	switch ref, image := role.Ref.At("image"), role.Image; {
	case image == "":
		return diag.List{ref.Errorf(diag.InvalidField, "the %s target needs an image", role.Job.Target).
			WithSuggestion(`add one, as in image: "registry.example.com/train:1.4"`)}
	case role.IsImageFile() || strings.ContainsAny(image, `#"\`):
		return diag.List{role.NewUnsupportedFieldError(ref, "Kubernetes pulls images from a registry").
			WithSuggestion(`write it as "registry.example.com/train:1.4", which Slurm also accepts`)}
	}
	return nil
}

func (b *templateBuilder) setResources() {
	resources := b.Resources
	requests, limits := corev1.ResourceList{}, corev1.ResourceList{}
	// CPUs get no limit, which would only throttle the data loaders.
	if resources.CPUs != 0 {
		requests[corev1.ResourceCPU] = *resources.CPUs.Quantity()
	}
	if !resources.Memory.IsZero() {
		requests[corev1.ResourceMemory], limits[corev1.ResourceMemory] = resources.Memory.Quantity, resources.MemoryLimit.Quantity
	}
	if b.GPUsPerNode > 0 {
		limits[corev1.ResourceName(b.GetGPUResource())] = newCountQuantity(b.GPUsPerNode)
	}
	for _, device := range resources.Devices {
		if !strings.Contains(device.Key, "/") || content.IsLabelKey(device.Key) != nil {
			b.diagnostics.Add(b.NewUnsupportedFieldError(b.Ref.At("resources", "devices", device.Key), "a Kubernetes device name has the form vendor.example/name"))
		}
		limits[corev1.ResourceName(device.Key)] = newCountQuantity(device.Value)
	}
	b.container.Resources = corev1.ResourceRequirements{Requests: requests, Limits: limits}
}

func newCountQuantity(count int) resource.Quantity {
	return *resource.NewQuantity(int64(count), resource.DecimalSI)
}

func (b *templateBuilder) addHardware() {
	spec := &b.template.Spec
	if b.GPUsPerNode > 0 {
		spec.Tolerations = []corev1.Toleration{{Key: b.GetGPUResource(), Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}}
	}
	var capabilities []corev1.Capability
	for _, settings := range b.ListPodSettings() {
		setEntries(&spec.NodeSelector, settings.NodeSelector)
		setEntries(&b.template.Annotations, settings.Annotations)
		spec.Tolerations = append(spec.Tolerations, settings.Tolerations...)
		spec.Volumes = append(spec.Volumes, settings.Volumes...)
		b.container.VolumeMounts = append(b.container.VolumeMounts, settings.VolumeMounts...)
		capabilities = append(capabilities, settings.Capabilities...)
		for _, claim := range settings.Claims {
			spec.ResourceClaims = append(spec.ResourceClaims, corev1.PodResourceClaim{Name: claim.Key, ResourceClaimTemplateName: &claim.Value})
			b.container.Resources.Claims = append(b.container.Resources.Claims, corev1.ResourceClaim{Name: claim.Key})
		}
		for _, sidecar := range settings.Sidecars {
			// As a regular container, the sidecar would prevent the job from completing.
			restartAlways := corev1.ContainerRestartPolicyAlways
			sidecar.RestartPolicy = &restartAlways
			spec.InitContainers = append(spec.InitContainers, sidecar)
		}
	}
	if len(capabilities) > 0 {
		b.container.SecurityContext = &corev1.SecurityContext{Capabilities: &corev1.Capabilities{Add: capabilities}}
	}
}

func setEntries(destination *map[string]string, entries job.Map[job.Scalar]) {
	for _, entry := range entries {
		setEntry(destination, entry.Key, string(entry.Value))
	}
}

func setEntry(destination *map[string]string, key, value string) {
	if *destination == nil {
		*destination = map[string]string{}
	}
	(*destination)[key] = value
}

func (b *templateBuilder) addPlacement() {
	settings, spec := b.Job.Kubernetes, &b.template.Spec
	// Istio's proxy would intercept traffic between ranks, and keep running after they exit.
	setEntry(&b.template.Labels, "sidecar.istio.io/inject", "false")
	setEntries(&b.template.Labels, settings.Labels)
	maps.DeleteFunc(b.template.Labels, func(key, _ string) bool { return strings.HasPrefix(key, plan.KueuePrefix) })
	setEntries(&b.template.Annotations, settings.Annotations)
	setEntries(&spec.NodeSelector, settings.NodeSelector)
	for _, toleration := range settings.Tolerations {
		if !slices.Contains(spec.Tolerations, toleration) {
			spec.Tolerations = append(spec.Tolerations, toleration)
		}
	}
	spec.ServiceAccountName = settings.ServiceAccount
	for _, name := range settings.ImagePullSecrets {
		if secret := (corev1.LocalObjectReference{Name: name}); !slices.Contains(spec.ImagePullSecrets, secret) {
			spec.ImagePullSecrets = append(spec.ImagePullSecrets, secret)
		}
	}
	if !b.operator.setsKueueLabels(b.Plan) {
		spec.PriorityClassName = settings.Priority
	}
	b.addTopology()
	b.checkMetadata()
}
