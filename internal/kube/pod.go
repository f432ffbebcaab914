package kube

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// PodSet is a pod template and its replica count, with what the operator adds to each pod.
type PodSet struct {
	Group    *workload.Group
	Template *yamldoc.Node // nil if the template is in another object
	// InjectedEnv overrides the env of a container. DefaultEnv applies only to variables that env does not set.
	InjectedEnv, DefaultEnv workload.Env
	// Labels are the labels and annotations that the operator sets, which a fieldRef can read.
	Labels map[string]symbolic.Value
	// HasUnknownLaunch is set if another object may replace the command of the main container.
	HasUnknownLaunch bool

	// indexLimits are the exclusive upper bounds of the indexes in a pod's host name, with 0 for unknown.
	// The default is one index, below Group.Nodes.
	indexLimits []int
	stopped     bool // see workload.Pod.HasStopCondition
}

// HasPod reports whether indexes, the numbers in a host name, may identify a pod of the set.
func (podSet PodSet) HasPod(indexes []int) bool {
	limits := podSet.indexLimits
	if limits == nil {
		limits = []int{podSet.Group.Nodes.PositiveInt()}
	}
	return slices.EqualFunc(indexes, limits, func(index, limit int) bool { return limit == 0 || index < limit })
}

func (podSet *PodSet) injectVariable(name string, value symbolic.Value) {
	if value != nil {
		podSet.InjectedEnv = append(podSet.InjectedEnv, workload.Variable{Name: name, Value: value})
	}
}

// addPodSet reads a pod template into a group of the job.
func (j *Job) addPodSet(podSet PodSet) {
	spec := podSet.Template.Get("spec")
	pod := &workload.Pod{Node: podSet.Template, Object: j.Object, Incomplete: podSet.Template.IsIncomplete() || spec.Contains(isPlaceholderSection)}
	pod.HasStopCondition = podSet.stopped || spec.Get("activeDeadlineSeconds") != nil
	podSet.Group.Pod = pod
	j.Groups, j.PodSets = append(j.Groups, podSet.Group), append(j.PodSets, podSet)
	if n, _ := podSet.Group.Nodes.Int(); n < 0 {
		j.Diagnostics.Add(diag.InvalidField.Errorf(podSet.Group.Nodes.Pos(), "a pod count cannot be negative"))
	}
	if podSet.Template == j.Object { // a Pod, whose metadata is validated as that of the job
		j.decodeNode(spec, &pod.Template.Spec)
	} else {
		j.decodeNode(podSet.Template, &pod.Template)
		j.checkLabels(podSet.Template.Get("metadata", "labels"))
	}

	containers := j.requireField(j.requireField(podSet.Template, "spec", "no pod is defined"), "containers", "Kubernetes rejects the pod").Items()
	if len(containers) == 0 || len(containers) != len(pod.Template.Spec.Containers) {
		j.MarkUnresolved(podSet.Group.Pos, "the pod's containers are unknown")
		return
	}
	pod.Main = findMainContainer(containers)
	podSet.Group.GPUs = readGPUCount(containers[pod.Main].Get("resources"))
	if podSet.Group.GPUs == nil && (containers[pod.Main].IsIncomplete() || spec.Get("resourceClaims") != nil) {
		podSet.Group.GPUs = symbolic.Symbol(symbolic.Unknown, "the pod's GPUs", containers[pod.Main].Pos())
	}
	j.checkPod(pod)
	for _, container := range containers {
		pod.Containers = append(pod.Containers, workload.PodContainer{Node: container})
	}
}

// isPlaceholderSection reports a placeholder where mounts, volumes or privileges would be.
func isPlaceholderSection(n *yamldoc.Node) bool {
	return n.IsPlaceholder() && slices.Contains([]string{"volumes", "volumeMounts", "securityContext", "mountPath"}, n.Key.String())
}

// findMainContainer returns the index of the first container with GPUs, else of the one named pytorch, else 0.
func findMainContainer(containers []*yamldoc.Node) int {
	gpuContainerIndex := slices.IndexFunc(containers, func(c *yamldoc.Node) bool {
		gpuCount := readGPUCount(c.Get("resources"))
		return gpuCount != nil && !gpuCount.Is("0")
	})
	if gpuContainerIndex >= 0 {
		return gpuContainerIndex
	}
	return max(0, slices.IndexFunc(containers, func(c *yamldoc.Node) bool { return c.Get("name").String() == "pytorch" }))
}

// readGPUCount returns the GPU limit or request in resources, or nil.
func readGPUCount(resources *yamldoc.Node) symbolic.Value {
	for _, section := range []*yamldoc.Node{resources.Get("limits"), resources.Get("requests")} {
		if section.IsPlaceholder() {
			return symbolic.Symbol(symbolic.Unknown, section.Text, section.Pos())
		}
		for name := range section.Fields() {
			if strings.HasSuffix(name, "/gpu") {
				return readCount(section, name, nil)
			}
		}
	}
	if resources.IsPlaceholder() {
		return symbolic.Symbol(symbolic.Unknown, resources.Text, resources.Pos())
	}
	return nil
}

// checkPod reports the values in pod that have a valid type, but that the API server rejects.
func (j *Job) checkPod(pod *workload.Pod) {
	spec := pod.Node.Get("spec")
	volumeNames, hasKnownVolumes := CollectVolumeNames(pod.Template.Spec.Volumes), !pod.Incomplete && !j.hasVolumeClaim
	for _, volume := range spec.Get("volumes").Items() {
		hasKnownVolumes = hasKnownVolumes && !volume.Get("name").IsPlaceholder()
		j.checkDNSLabel(volume.Get("name"))
	}
	j.checkChoice(spec.Get("dnsPolicy"), "ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")
	decoded := slices.Concat(pod.Template.Spec.Containers, pod.Template.Spec.InitContainers)
	for i, container := range slices.Concat(spec.Get("containers").Items(), spec.Get("initContainers").Items()) {
		j.checkDNSLabel(container.Get("name"))
		j.checkResources(container.Get("resources"), decoded[i].Resources)
		j.checkChoice(container.Get("imagePullPolicy"), "Always", "IfNotPresent", "Never")
		if container.Get("image") == nil && !j.hasChartImage && container.Kind == yamldoc.Map && !container.IsIncomplete() { // The file may be a patch.
			j.Diagnostics.Add(diag.InvalidField.Warnf(container.Pos(), "the container has no image, so Kubernetes rejects the pod"))
		}
		if image := container.Get("image"); image.IsScalar() && image.Text == "" && !j.hasChartImage {
			j.rejectField(image, "the image is empty, so Kubernetes rejects the pod")
		}
		for _, variable := range container.Get("env").Items() {
			if variable.Get("value").String() != "" && variable.Get("valueFrom") != nil && !variable.IsIncomplete() {
				j.rejectField(variable.Get("valueFrom"), "%s has both value and valueFrom, so Kubernetes rejects the pod", variable.Get("name"))
			}
		}
		if hasKnownVolumes {
			j.checkMounts(container.Get("volumeMounts"), ValidateMounts(decoded[i], volumeNames))
		}
	}
}

func (j *Job) checkMounts(mounts *yamldoc.Node, violations []Violation) {
	diagnosticsByName := make(map[string]diag.Diagnostic, len(violations))
	for _, violation := range violations {
		diagnosticsByName[violation.Name] = violation.Diagnostic
	}
	for _, mount := range mounts.Items() {
		name := mount.Get("name")
		if d, isUndefined := diagnosticsByName[name.String()]; isUndefined && name.String() != "" && !name.IsPlaceholder() {
			d.Pos = name.Pos()
			j.Diagnostics.Add(d)
		}
	}
}

func (j *Job) checkResources(resources *yamldoc.Node, decoded corev1.ResourceRequirements) {
	if resources.IsIncomplete() || resources.Get("limits").IsPlaceholder() {
		return
	}
	for _, violation := range ValidateResources(decoded) {
		d, limit := violation.Diagnostic, resources.Get("limits", violation.Name)
		d.Pos = resources.Get(violation.Section, violation.Name).Pos()
		if violation.Section == "requests" && limit != nil {
			d = d.WithNote(limit.Pos(), "the limit is %s", limit)
		}
		if !limit.IsPlaceholder() {
			j.Diagnostics.Add(d)
		}
	}
}

// newGroup returns a group with the position of the first non-nil element of positionNodes.
func newGroup(name string, nodes symbolic.Value, positionNodes ...*yamldoc.Node) *workload.Group {
	return &workload.Group{Name: name, Nodes: nodes, Pos: cmp.Or(positionNodes...).Pos()}
}
