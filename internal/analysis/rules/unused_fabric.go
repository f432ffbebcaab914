package rules

import (
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/workload"
)

func checkUnusedFabric(w *workload.Workload) diag.List {
	nodeCount := 0
	for _, group := range w.Groups {
		if group.GPUs.PositiveInt() > 0 {
			nodeCount += group.Nodes.PositiveInt()
		}
	}
	if nodeCount < 2 {
		return nil
	}
	var diagnostics diag.List
	for _, group := range w.Groups {
		if group.GPUs.PositiveInt() > 0 {
			diagnostics.Add(checkGroupFabric(w, group)...)
		}
	}
	return diagnostics
}

func checkGroupFabric(w *workload.Workload, group *workload.Group) diag.List {
	var hardware workload.Hardware
	if w.Hardware != nil {
		hardware = *w.Hardware
	}
	fabric := hardware.Fabric
	var env workload.Env
	if pod := group.Pod; pod != nil {
		mainContainer, container := pod.GetMainContainer()
		env = container.Env
		hasDevice := pod.FindResourceRequest(func(name string) bool { return isRDMADevice(name) || name == fabric.Device }) != nil
		if fabric.Name == "" && pod.FindResourceRequest(isRDMADevice) != nil {
			fabric.Name = "RDMA"
		}
		// A privileged container can access the host's devices without a resource request.
		if fabric.Device != "" && !hasDevice && !isPrivileged(mainContainer.SecurityContext) && !pod.Incomplete && len(pod.Template.Spec.ResourceClaims) == 0 {
			return diag.List{diag.UnusedFabric.Warnf(group.GPUs.Pos(), "the pods do not request the fabric of %s, so NCCL falls back to TCP", hardware.Profile).
				WithSuggestion("add %s to the container's limits", fabric.Device)}
		}
	}
	// A script may override the env of the container.
	for _, step := range w.Steps {
		if step.Context != nil && step.Context.Group == group {
			env = step.Env
		}
	}
	for _, name := range workload.TransportVariables {
		if value := env.Get(name); fabric.IsDisabledBy(name, value.Pattern()) && !value.DependsOnDefault() {
			return diag.List{diag.UnusedFabric.Warnf(value.Pos(), "%s=%s makes NCCL use TCP, though the nodes have %s", name, value, fabric.Name).
				WithSuggestion("remove the setting")}
		}
	}
	return nil
}
