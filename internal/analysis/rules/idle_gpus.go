package rules

import (
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/sizing"
	"trainc.dev/trainc/internal/workload"
)

func checkIdleGPUs(w *workload.Workload, step *workload.Step) diag.List {
	gpus, processes, spawnerName := step.GPUs(), step.ProcessesPerNode(), "srun"
	var option workload.Option
	switch {
	case step.Launch != nil:
		// A single MPI rank per node is usually another launcher.
		if step.Context.TasksPerNode.PositiveInt() != 1 || step.Launch.UsesAllocation && (processes.PositiveInt() == 1 || step.Interpreter == nil) {
			return nil
		}
		option, spawnerName = step.Launch.GetProcessCount().Option, step.Launch.Name
		if l, nodes := step.Launch, step.Context.Group.Nodes.PositiveInt(); l.SpreadSuggestion != "" && processes.PositiveInt() <= gpus.PositiveInt() {
			// The ranks that remain for the last node.
			if remaining := l.WorldSize.PositiveInt() - processes.PositiveInt()*(nodes-1); remaining < gpus.PositiveInt() && len(w.Steps) == 1 {
				d := diag.IdleGPUs.Warnf(option.Locate(step.Pos), "%s starts %s on the last node, which has %d GPUs", l.Name, diag.FormatCount(max(remaining, 0), "process"), gpus.PositiveInt())
				return diag.List{d.WithNote(gpus.Pos(), "the GPUs are requested here").WithSuggestion("start %d processes in all, or request fewer GPUs", gpus.PositiveInt()*nodes)}
			}
		}
	case step.Context.GPUsPerTask != nil:
	case step.Counts.RequiresDevices:
		option, processes, spawnerName = step.Counts.Devices, step.Counts.Devices.Value, "the program"
	case isDirect(step) && step.Context.Spawner == workload.Srun && isTaskPerRank(w, step):
		processes = step.Context.TasksPerNode
		option.Value = processes
	}
	n := processes.PositiveInt()
	// Another step may use the remaining GPUs.
	if sizing.GetOccupancy(n, gpus.PositiveInt()) != sizing.Undersubscribed || step.Background || hasOtherStep(w, step, func(other *workload.Step) bool {
		return other.Context.Group == step.Context.Group && (other.Background || other.ProcessesPerNode().PositiveInt() > n)
	}) {
		return nil
	}
	d := diag.IdleGPUs.Warnf(option.Locate(step.Pos), "%s starts %s on a %s that has %d GPUs", spawnerName, diag.FormatCount(n, "process"), getNodeNoun(step), gpus.PositiveInt())
	d = workload.AddOriginNote(d, option.Value).WithNote(gpus.Pos(), "the GPUs are requested here")
	if step.Launch != nil && step.Launch.GetProcessCount().Role == workload.Processes && step.Launch.Nodes.PositiveInt() > 1 {
		return workload.DowngradeOnDefault(d.WithSuggestion("%s counts all machines together: make it %d", option.Name, gpus.PositiveInt()*step.Launch.Nodes.PositiveInt()), processes, gpus)
	}
	return workload.DowngradeOnDefault(d.WithSuggestion("start %d processes on each %s, or request fewer GPUs", gpus.PositiveInt(), getNodeNoun(step)), processes, gpus)
}

// isTaskPerRank reports whether each task of step is one rank with one GPU. A single task may use all GPUs.
func isTaskPerRank(w *workload.Workload, step *workload.Step) bool {
	isWorldSizeTaskCount := step.Env.Get("WORLD_SIZE").PositiveInt() == step.Context.Tasks.PositiveInt() && w.IsWorldSizeTaskCount
	return step.Context.TasksPerNode.PositiveInt() > 1 || isWorldSizeTaskCount || step.Counts.Tensor.Name != "" && !step.Counts.Partial
}
