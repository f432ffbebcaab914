package kube

import (
	"slices"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// acceleratorKeywords are substrings of the resource names of GPUs and other accelerators.
var acceleratorKeywords = []string{".com/gpu", "nvidia.com/mig-", "google.com/tpu", "aws.amazon.com/neuron", "habana.ai/gaudi", "gpu.intel.com/"}

// BarePod describes a Pod without a controller. It is read only if it requests accelerators.
var BarePod = &Kind{
	Source: "pod", Name: "Pod", APIVersion: "v1", Keywords: acceleratorKeywords,
	Operator: unrankedOperator,
	Read:     readBarePod,
	Check:    resolveExternalPeers,
}

// requestsAccelerators reports whether a container in spec, the spec of a pod, requests an accelerator.
func requestsAccelerators(spec *yamldoc.Node) bool {
	return slices.ContainsFunc(spec.Get("containers").Items(), func(container *yamldoc.Node) bool {
		return readGPUCount(container.Get("resources")) != nil || container.Get("resources").Contains(isAcceleratorResource)
	})
}

// isAcceleratorResource reports whether the key of n is the resource name of an accelerator.
func isAcceleratorResource(n *yamldoc.Node) bool {
	return source.ContainsAny(n.Key.String(), acceleratorKeywords...)
}

func readBarePod(j *Job) {
	if !requestsAccelerators(j.Spec) {
		j.Diagnostics = nil
		return
	}
	// A Pod that waits indefinitely is for interactive use.
	j.addPodSet(PodSet{Group: &workload.Group{Nodes: symbolic.Number(1, j.Pos), Pos: j.Pos}, Template: j.Object, stopped: true})
}

// resolveExternalPeers removes the node count of each step that expects other nodes, since those are separate objects.
func resolveExternalPeers(j *Job) {
	for _, step := range j.Steps {
		step.Counts.Nodes, step.Counts.World = workload.Option{}, workload.Option{}
		if l := step.Launch; l == nil {
			step.Env = slices.DeleteFunc(slices.Clone(step.Env), func(v workload.Variable) bool { return v.Name == "WORLD_SIZE" })
		} else if l.MaxNodes != nil && !l.MaxNodes.Is("1") {
			l.Nodes, l.MinNodes, l.MaxNodes = nil, nil, nil
			j.MarkUnresolved(l.Pos, "the other nodes of "+l.Name+" are separate objects")
		}
	}
}
