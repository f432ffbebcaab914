package rules

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/sizing"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

func checkGPUCount(w *workload.Workload) diag.List {
	return slices.Concat(checkGPURequests(w), forEachStep(checkProcessesPerGPU)(w), forEachStep(checkStepGPUs)(w))
}

func checkGPURequests(w *workload.Workload) diag.List {
	r := slurm.ReadRequest(w.Directives)
	gres, perNodeCount, total, perTask := r.Gres.PositiveInt(), r.GPUsPerNode.PositiveInt(), r.TotalGPUs.PositiveInt(), r.GPUsPerTask.PositiveInt()
	nodes, perNode, tasks := r.Nodes.PositiveInt(), max(gres, perNodeCount), r.TasksPerNode.PositiveInt()
	var d diag.Diagnostic
	switch rule := diag.GPUCountMismatch; {
	case gres > 0 && perNodeCount > 0 && gres != perNodeCount:
		d = rule.Errorf(r.GPUsPerNode.Pos(), "--gpus-per-node is %d, but --gres requests %d", perNodeCount, gres).
			WithNote(r.Gres.Pos(), "the job is allocated this many, and srun requests the other count").WithSuggestion("keep one of the two")
		d = downgradeIf(perNodeCount < gres, d)
	case total > 0 && perNode > 0 && nodes > 0 && total != nodes*perNode:
		d = rule.Errorf(r.TotalGPUs.Pos(), "--gpus is %d, but %s with %d each have %d", total, diag.FormatCount(nodes, "node"), perNode, nodes*perNode).
			WithSuggestion("--gpus counts the whole job: remove it")
	case total > 0 && nodes > 0 && total%nodes != 0:
		d = rule.Errorf(r.TotalGPUs.Pos(), "%s cannot be shared evenly among %d nodes", diag.FormatCount(total, "GPU"), nodes).
			WithSuggestion("--gpus counts the whole job: use --gpus-per-node")
		d = downgradeIf(total > nodes, d)
	case perTask > 0 && perNode > 0 && tasks > 0 && perTask*tasks != perNode:
		d = rule.Errorf(r.GPUsPerTask.Pos(), "%s with %s each need %d on a node, but the job requests %d",
			diag.FormatCount(tasks, "task"), diag.FormatCount(perTask, "GPU"), perTask*tasks, perNode).WithSuggestion("keep one of the two GPU counts")
	default:
		return nil
	}
	return workload.DowngradeOnDefault(d, r.Nodes, r.TasksPerNode, r.Gres, r.GPUsPerNode, r.GPUsPerTask, r.TotalGPUs)
}

// getVisibleGPUs returns the GPUs that one copy of a step can use, and what limits them.
func getVisibleGPUs(w *workload.Workload, step *workload.Step) (gpus symbolic.Value, reason string) {
	gpus, reason = step.GPUs(), "the GPUs are requested here"
	devices := step.Env.Get("CUDA_VISIBLE_DEVICES")
	setInTask := func(c *workload.Command) bool {
		return c.Context == step.Context && c.Assigns.Get("CUDA_VISIBLE_DEVICES") != nil
	}
	// srun overwrites CUDA_VISIBLE_DEVICES in each task.
	if list, known := devices.KnownText(); known && list != "" && (step.Context.Spawner != workload.Srun || slices.ContainsFunc(w.Commands, setInTask)) {
		if n := len(strings.FieldsFunc(list, func(r rune) bool { return r == ',' })); n < gpus.PositiveInt() || gpus == nil {
			return symbolic.Derive(n, devices), "CUDA_VISIBLE_DEVICES excludes the others"
		}
	}
	return gpus, reason
}

func checkProcessesPerGPU(w *workload.Workload, step *workload.Step) diag.List {
	gpus, reason := getVisibleGPUs(w, step)
	suggestion := "start one process for each GPU"
	report := func(option workload.Option, processes symbolic.Value, spawnerName string, isUncertain bool) diag.List {
		if sizing.GetOccupancy(processes.PositiveInt(), gpus.PositiveInt()) != sizing.Oversubscribed {
			return nil
		}
		d := diag.GPUCountMismatch.Errorf(option.Locate(step.Pos), "%s starts %d processes on a %s that has %s",
			spawnerName, processes.PositiveInt(), getNodeNoun(step), diag.FormatCount(gpus.PositiveInt(), "GPU"))
		d = workload.AddOriginNote(d, option.Value).WithNote(gpus.Pos(), "%s", reason).WithSuggestion("%s", suggestion)
		return workload.DowngradeOnDefault(downgradeIf(isUncertain, d), processes, gpus)
	}
	switch l := step.Launch; {
	case l != nil && l.UsesGPUs:
		isUncertain := l.UsesAllocation || l.MayConfigureNodes && step.Context.Group.Nodes.PositiveInt() != 1
		if l.SpreadSuggestion != "" && l.WorldSize.PositiveInt() <= gpus.PositiveInt()*step.Context.Group.Nodes.PositiveInt() {
			// The job has a GPU for each rank, so the ranks are not meant to share one.
			isUncertain, suggestion = false, l.SpreadSuggestion
		}
		return report(l.GetProcessCount().Option, step.ProcessesPerNode(), l.Name, isUncertain)
	case l == nil && step.Counts.Devices.Name != "" && step.Context.GPUsPerTask == nil:
		return report(step.Counts.Devices, step.Counts.Devices.Value, "the program", !step.Counts.RequiresDevices)
	case isDirect(step) && step.Context.Spawner == workload.Srun && step.Context.GPUsPerTask == nil && slurm.ReadRequest(w.Directives).TasksPerGPU == nil:
		return report(workload.Option{Value: step.Context.TasksPerNode}, step.Context.TasksPerNode, "srun", true)
	}
	return nil
}

func checkStepGPUs(_ *workload.Workload, step *workload.Step) diag.List {
	requested, allocated := step.Context.GPUs, step.Context.Group.GPUs
	if step.Context.Spawner != workload.Srun || allocated.PositiveInt() == 0 || requested.PositiveInt() <= allocated.PositiveInt() {
		return nil
	}
	return workload.DowngradeOnDefault(diag.GPUCountMismatch.Errorf(step.Context.Pos, "srun requests %d GPUs on a node, but the job has %d", requested.PositiveInt(), allocated.PositiveInt()).
		WithNote(allocated.Pos(), "the GPUs are requested here"), requested, allocated)
}
