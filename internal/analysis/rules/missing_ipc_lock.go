package rules

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/workload"
)

func checkMissingIPCLock(w *workload.Workload) diag.List {
	var diagnostics diag.List
	for _, group := range w.Groups {
		if group.Pod == nil || group.Pod.Incomplete {
			continue
		}
		mainContainer, _ := group.Pod.GetMainContainer()
		if device := group.Pod.FindResourceRequest(isRDMADevice); device != nil && !mayLockMemory(mainContainer.SecurityContext) {
			diagnostics.Add(diag.MissingIPCLock.Warnf(device.Key.Pos(), "the container has an RDMA device, but may not lock the memory that it needs").
				WithSuggestion("add IPC_LOCK to the container's securityContext.capabilities.add"))
		}
	}
	return diagnostics
}

// isRDMADevice excludes Amazon's EFA, whose node images remove the limit on locked memory.
func isRDMADevice(resource string) bool {
	return slices.ContainsFunc([]string{"rdma", "infiniband", "mlnx", "mellanox", "roce", "/hostdev"}, func(word string) bool {
		return strings.Contains(resource, word)
	})
}

func isPrivileged(context *corev1.SecurityContext) bool {
	return context != nil && context.Privileged != nil && *context.Privileged
}

func mayLockMemory(context *corev1.SecurityContext) bool {
	if isPrivileged(context) {
		return true
	}
	return context != nil && context.Capabilities != nil && slices.ContainsFunc(context.Capabilities.Add, func(c corev1.Capability) bool {
		return slices.Contains([]string{"IPC_LOCK", "ALL"}, strings.TrimPrefix(strings.ToUpper(string(c)), "CAP_"))
	})
}
