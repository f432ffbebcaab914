package script

import (
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// ReadContainerCommand evaluates argv, the command of each pod of group after Kubernetes' $(VAR) expansion. It adds the
// steps, commands and unresolved constructs to w, and returns the shell diagnostics. env includes the operator's
// variables; any other is an Input, because the image may set it.
//
// env holds the operator's variables too. Any other variable is an Input,
// since the image may set it. With no argv, the image's entrypoint is a gap.
func ReadContainerCommand(w *workload.Workload, group *workload.Group, argv []symbolic.Value, env workload.Env) diag.List {
	h := newHost(w, nil)
	if len(argv) == 0 {
		h.MarkUnresolved(group.Pos, "the image's entrypoint decides what runs")
	}
	h.Exec(&workload.ExecContext{
		Spawner: workload.Kubelet, Pos: group.Pos, Group: group,
		Nodes: group.Nodes, Tasks: group.Nodes, TasksPerNode: symbolic.Derive(1), GPUs: group.GPUs,
	}, env, argv)
	return h.Diagnostics
}
