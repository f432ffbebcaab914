package rules

import (
	"cmp"
	"slices"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

func checkTaskCount(w *workload.Workload) diag.List {
	return slices.Concat(checkTaskRequests(w), forEachStep(checkLauncherPerTask)(w), forEachStep(checkProgramProcesses)(w), forEachStep(checkWorldSize)(w))
}

func checkTaskRequests(w *workload.Workload) diag.List {
	r := slurm.ReadRequest(w.Directives)
	tasks, perNodeCount, nodes := r.Tasks.PositiveInt(), r.TasksPerNode.PositiveInt(), r.Nodes.PositiveInt()
	switch {
	case tasks == 0 || nodes == 0:
	case perNodeCount > 0 && tasks != nodes*perNodeCount:
		d := diag.TaskCountMismatch.Errorf(r.Tasks.Pos(), "--ntasks is %d, but %s with %d each make %d",
			tasks, diag.FormatCount(nodes, "node"), perNodeCount, nodes*perNodeCount).WithSuggestion("--ntasks counts the whole job: remove it")
		// With fewer tasks, Slurm treats --ntasks-per-node as a maximum.
		return workload.DowngradeOnDefault(downgradeIf(tasks < nodes*perNodeCount, d), r.Tasks, r.Nodes, r.TasksPerNode)
	case tasks < nodes:
		d := diag.TaskCountMismatch.Warnf(r.Tasks.Pos(), "with %s, Slurm gives the job %s and not %d",
			diag.FormatCount(tasks, "task"), diag.FormatCount(tasks, "node"), nodes).WithSuggestion("--ntasks counts the whole job: use --ntasks-per-node")
		return workload.DowngradeOnDefault(d, r.Tasks, r.Nodes)
	}
	return nil
}

func checkLauncherPerTask(_ *workload.Workload, step *workload.Step) diag.List {
	l, context := step.Launch, step.Context
	if l == nil || context.Spawner != workload.Srun || step.ByLocalRank {
		return nil
	}
	perNodeCount := context.TasksPerNode
	if nodes := cmp.Or(context.Nodes.PositiveInt(), l.Nodes.PositiveInt()); perNodeCount.PositiveInt() == 0 && nodes > 0 {
		perNodeCount = symbolic.Derive((context.Tasks.PositiveInt()+nodes-1)/nodes, context.Tasks)
	}
	d := diag.TaskCountMismatch.Errorf(context.Pos, "srun starts %s %d times on a node, and each copy starts its own processes",
		l.Name, perNodeCount.PositiveInt()).
		WithNote(perNodeCount.Pos(), "the tasks are requested here").WithSuggestion("run one task on each node: --ntasks-per-node=1")
	switch {
	case context.Tasks.PositiveInt() > 1 && (l.UsesAllocation || !isPerNode(step) && perNodeCount.PositiveInt() < 2 && !l.Incomplete && !l.LacksHosts):
		d = diag.TaskCountMismatch.Errorf(context.Pos, "srun starts %s in every task, and each copy starts all the ranks", l.Name)
		if l.PerNodeSuggestion != "" {
			return diag.List{downgradeIf(true, d.WithSuggestion("%s", l.PerNodeSuggestion))}
		}
		return workload.DowngradeOnDefault(d.WithSuggestion("run %s without srun", l.Name), context.Tasks)
	case perNodeCount.PositiveInt() < 2:
		return nil
	case context.Tasks.PositiveInt() > 0 && l.Nodes.PositiveInt() == context.Tasks.PositiveInt() && context.GPUsPerTask != nil:
		return nil // Each task acts as a node with separate GPUs.
	}
	// With one process per launcher, the instances may be intended as the ranks.
	processes := step.ProcessesPerNode()
	isUncertain := processes.PositiveInt() == 1 && l.Nodes.PositiveInt() != context.Nodes.PositiveInt() || l.Incomplete && processes == nil
	return workload.DowngradeOnDefault(downgradeIf(isUncertain, d), perNodeCount)
}

// checkProgramProcesses compares the device count in the arguments of step with the processes per node.
func checkProgramProcesses(w *workload.Workload, step *workload.Step) diag.List {
	configured, r := step.Counts.Devices, slurm.ReadRequest(w.Directives)
	devices := configured.Value.PositiveInt()
	hasTaskRequest := r.Tasks != nil || r.TasksPerNode != nil
	actual, spawnerName := step.Context.TasksPerNode, "srun"
	switch l := step.Launch; {
	case l != nil && l.UsesAllocation:
		return checkTaskSlots(step, r)
	case l != nil:
		actual, spawnerName = step.ProcessesPerNode(), l.Name
	case step.IsOpaque() || w.Source != workload.Sbatch:
		return nil
	case step.Context.Spawner == workload.BatchShell:
		return checkUnusedTasks(w, step, r)
	case !step.Counts.RequiresDevices && actual.PositiveInt() == 1 && (configured.Name != "--devices" || step.Counts.Nodes.Name == ""):
		return nil // The program may spawn the other processes.
	}
	if devices == 0 || actual.PositiveInt() == 0 || devices == actual.PositiveInt() {
		return nil
	}
	d := diag.TaskCountMismatch.Errorf(configured.Locate(step.Pos), "%s is %d, but %s starts %s on a node",
		configured.Name, devices, spawnerName, diag.FormatCount(actual.PositiveInt(), "process")).
		WithNote(actual.Pos(), "Lightning starts no processes of its own here").WithSuggestion("start one process for each device")
	return workload.DowngradeOnDefault(downgradeIf(!step.Counts.RequiresDevices || step.Launch == nil && !hasTaskRequest, workload.AddOriginNote(d, configured.Value)), configured.Value, actual)
}

func checkTaskSlots(step *workload.Step, r slurm.Request) diag.List {
	ranks, slots := step.Launch.Get(workload.Processes), r.ResolveAllocation().Tasks
	if r.Tasks == nil && r.TasksPerNode == nil || slots.PositiveInt() == 0 || ranks.Value.PositiveInt() <= slots.PositiveInt() ||
		!step.Launch.RequiresTaskPerRank {
		return nil
	}
	d := diag.TaskCountMismatch.Warnf(ranks.Locate(step.Pos), "%s starts %d ranks, but the job has %s for them",
		step.Launch.Name, ranks.Value.PositiveInt(), diag.FormatCount(slots.PositiveInt(), "task"))
	return workload.DowngradeOnDefault(d.WithNote(slots.Pos(), "the tasks are requested here").WithSuggestion("request one task for each rank"), ranks.Value, slots)
}

// checkUnusedTasks finds a job with a task for each GPU, whose program is run only once.
func checkUnusedTasks(w *workload.Workload, step *workload.Step, r slurm.Request) diag.List {
	job := r.ResolveAllocation()
	tasks := job.TasksPerNode.PositiveInt()
	if tasks < 2 || tasks != job.GPUs.PositiveInt() || job.Nodes.PositiveInt() > 1 || len(w.Steps) > 1 || step.Background {
		return nil
	}
	d := diag.TaskCountMismatch.Errorf(step.Pos, "the job has %d tasks, one for each GPU, but this runs only once", tasks).
		WithNote(job.TasksPerNode.Pos(), "the tasks are requested here").WithSuggestion("start it with srun, or request one task")
	return workload.DowngradeOnDefault(downgradeIf(!step.Counts.RequiresDevices, d), job.TasksPerNode)
}

// checkWorldSize reports a WORLD_SIZE that equals neither the process count nor the GPU count. It is a warning, because
// the program may not read the variable.
func checkWorldSize(w *workload.Workload, step *workload.Step) diag.List {
	name, worldSize := "WORLD_SIZE", step.Env.Get("WORLD_SIZE")
	if configured := step.Counts.World; configured.Name != "" {
		name, worldSize = configured.Name, configured.Value
	}
	instanceCount := step.Context.Tasks.PositiveInt()
	if step.Context.Spawner == workload.Kubelet {
		instanceCount = countTotalNodes(w)
	}
	if !isDirect(step) || worldSize.PositiveInt() == 0 || instanceCount == 0 || worldSize.PositiveInt() == instanceCount || step.Background {
		return nil
	}
	// A single process per node may spawn one per GPU, unless the operator sets WORLD_SIZE for a launcher.
	maySpawn := step.Context.TasksPerNode.PositiveInt() == 1 && !w.Operator.IsSingleWorld
	if gpus := step.Context.GPUs.PositiveInt(); maySpawn && (gpus == 0 || worldSize.PositiveInt() == instanceCount*gpus) {
		return nil
	}
	d := diag.TaskCountMismatch.Warnf(step.Pos, "%s is %d, but the job starts %s of this program", name, worldSize.PositiveInt(), diag.FormatCount(instanceCount, "instance"))
	return workload.DowngradeOnDefault(workload.AddOriginNote(d, worldSize).WithSuggestion("start one process for each rank"), worldSize, step.Context.Tasks)
}
