package workload

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/yamldoc"
)

// Operator describes how the Kubernetes operator of a workload assigns ranks to its pods.
type Operator struct {
	// RankVariable is the name of the variable that contains a pod's node rank.
	RankVariable string
	// RankPrerequisite, if set, is the suggested change to a job whose pods lack RankVariable.
	RankPrerequisite string
	// IsSingleWorld is set if the operator ranks the pods of all groups together, starting
	// with the first group, and sets WORLD_SIZE for a launcher in each pod.
	IsSingleWorld bool
	// IsGeneralPurpose is set if the pods may be independent runs, or may not train.
	IsGeneralPurpose bool
}

// Pod is the Kubernetes-specific part of a Group.
type Pod struct {
	// Template is the pod template. A number or quantity that is a placeholder is zero in it.
	Template corev1.PodTemplateSpec
	// Containers correspond to Template.Spec.Containers. Main is the index of the training container.
	Containers []PodContainer
	Main       int
	// Node is the YAML of the template, and Object that of the entire job. For Helm values Object is the document and Node
	// is nil.
	Node, Object *yamldoc.Node
	// Incomplete is set if a template, a runtime or a chart may add to the pod.
	Incomplete bool
	// HasStopCondition is set if a deadline, or the success of other pods, terminates the pod.
	HasStopCondition bool
}

// PodContainer is the YAML of a container, with its environment and its commands.
type PodContainer struct {
	Node     *yamldoc.Node
	Env      Env // the operator's variables included
	Commands []*Command
}

// GetMainContainer returns the training container.
func (p *Pod) GetMainContainer() (corev1.Container, PodContainer) {
	if p.Main >= len(p.Containers) {
		return corev1.Container{}, PodContainer{}
	}
	return p.Template.Spec.Containers[p.Main], p.Containers[p.Main]
}

// Pos returns the position of the training container.
func (p *Pod) Pos() source.Span {
	_, container := p.GetMainContainer()
	if name := container.Node.Get("name"); name != nil {
		return name.Pos()
	}
	return container.Node.Pos()
}

// FindResourceRequest returns the first nonzero request or limit of the training container whose name satisfies match.
func (p *Pod) FindResourceRequest(match func(name string) bool) *yamldoc.Node {
	_, container := p.GetMainContainer()
	resources := cmp.Or(container.Node.Get("resources"), container.Node.Get("resourcesPerNode"))
	for _, section := range []string{"requests", "limits"} {
		for name, amount := range resources.Get(section).Fields() {
			if match(name) && amount.Text != "0" {
				return amount
			}
		}
	}
	return nil
}
