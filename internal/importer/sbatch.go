package importer

import (
	"cmp"
	"slices"

	"trainc.dev/trainc/internal/container"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

func (c *converter) convertSbatch() {
	c.hasShell = true
	competingStep := c.selectTrainingStep()
	for _, unresolved := range c.workload.Unresolved {
		if !c.hasExternalDefinitionAt(unresolved.Pos) {
			c.reject(unresolved.Pos, unresolved.Text, "")
		}
	}
	if c.rejection != nil {
		return
	}
	c.setSlurmSize()
	c.setDirectives()
	usesSrun := slices.ContainsFunc(c.workload.Commands, func(command *workload.Command) bool {
		return command.Context.Spawner == workload.Srun && !command.Substituted || command.Context.Spawner == workload.Remote
	})
	switch {
	case c.step == nil:
		c.reject(c.workload.Pos, "the script starts no training program", "")
	case competingStep != nil && (usesSrun || !competingStep.Conditional && competingStep.Launch != nil):
		c.reject(competingStep.Pos, "the script has several steps, and a job has one launch", "move each step to a separate script")
		*c.rejection = c.rejection.WithNote(c.step.Pos, "another step is here")
	case c.isVerbatim && !usesSrun && (c.step.Launch == nil || c.step.Launch.Name != launcher.MPIRun.Name):
		c.convertScriptVerbatim()
	case competingStep != nil || !usesSrun && c.step.Launch == nil && slices.ContainsFunc(c.workload.Steps, func(step *workload.Step) bool { return step != c.step }):
		// Without srun or a launcher, any of the programs may be the one that uses the GPUs.
		c.reject(cmp.Or(competingStep, c.step).Pos, "the script has several steps", "")
	default:
		c.convertBatchLaunch()
	}
}

// hasExternalDefinitionAt reports whether the step at pos runs a script, or reads launcher settings, from another file.
// The job refers to the same file, so its content does not prevent the import.
func (c *converter) hasExternalDefinitionAt(pos source.Span) bool {
	return slices.ContainsFunc(c.workload.Steps, func(step *workload.Step) bool {
		return step.IsOpaque() && step.Pos == pos || step.Launch != nil && step.Launch.Incomplete && step.Launch.Pos == pos
	})
}

// getDirectives returns the #SBATCH options, including those that sbatch ignores because they follow a command.
func (c *converter) getDirectives() (options []workload.Option) {
	for _, skipped := range c.workload.Skipped {
		if _, isExplicit := workload.FindLastOption(c.workload.Directives, skipped.Name); skipped.Command.IsValid() && !isExplicit {
			options = append(options, skipped.Option)
		} else if slices.ContainsFunc(c.diagnostics, func(d diag.Diagnostic) bool {
			return d.Rule == diag.IgnoredDirective && d.Pos.Line() == skipped.Pos.Line()
		}) {
			c.warnf(skipped.Pos, "sbatch ignores this line, so it is omitted")
		}
	}
	return append(options, c.workload.Directives...)
}

func (c *converter) getTasksPerNode() symbolic.Value {
	return slurm.ReadRequest(c.getDirectives()).ResolveAllocation().TasksPerNode
}

// getStepTasksPerNode returns the number of tasks of c.step on each node, or nil if the input does not determine it.
func (c *converter) getStepTasksPerNode() symbolic.Value {
	if execContext := c.step.Context; execContext.TasksPerNode != nil || c.getText("nodes") != "1" {
		return execContext.TasksPerNode
	}
	return c.step.Context.Tasks
}

// maxInferredGPUs is the largest number of GPUs that import assumes to fit on one node.
const maxInferredGPUs = 8

func (c *converter) setSlurmSize() {
	group, options := c.group, c.getDirectives()
	nodes, gpus := group.Nodes, group.GPUs
	request := slurm.ReadRequest(options)
	var processesPerNode symbolic.Value // processes on each node
	if step := c.step; step != nil {
		if processesPerNode = step.Context.TasksPerNode; step.Launch != nil {
			processesPerNode = step.ProcessesPerNode()
		}
		if stepGPUs := step.Context.GPUs; gpus == nil {
			gpus = stepGPUs
		} else if stepGPUs.PositiveInt() > 0 && stepGPUs.PositiveInt() < gpus.PositiveInt() {
			c.warnf(step.Context.Pos, "this step uses %s of the %s GPUs on each node, so the job now requests only those", stepGPUs, gpus)
			gpus = stepGPUs
		}
	}
	switch {
	case group.MaxNodes != nil:
		c.reject(group.MaxNodes.Pos(), "--nodes is a range, but an sbatch job has a fixed node count", "set --nodes to one number")
	case nodes != nil:
		c.setField(c.convertCount(nodes, "nodes"), "nodes")
	case request.Tasks.PositiveInt() > 1 && gpus.PositiveInt() > 0 && request.Tasks.PositiveInt() > gpus.PositiveInt() && c.step != nil &&
		c.step.Context.Spawner == workload.Srun:
		c.reject(request.Tasks.Pos(), "the script sets --ntasks but not --nodes, so Slurm determines the node count", "add --nodes")
	case c.step != nil && c.step.Launch == nil && c.step.Context.TasksPerNode == nil && c.step.Context.Tasks.PositiveInt() > 1:
		tasks := c.step.Context.Tasks
		if tasks.PositiveInt()*request.GPUsPerTask.PositiveInt() > maxInferredGPUs {
			c.reject(tasks.Pos(), "the script sets --ntasks but not --nodes, so Slurm determines the node count", "add --nodes")
		}
		c.setField(newNumber(1), "nodes")
		c.warnf(tasks.Pos(), "the script sets no --nodes, so its %s tasks now run on one node", tasks)
	default:
		c.setField(newString(c.referenceParameter(parameter{name: "nodes", sourceText: "--nodes", pos: c.workload.Pos, defaultValue: newNumber(c.getDefaultNodeCount()), isCount: true})), "nodes")
	}
	_, isExclusive := workload.FindLastOption(options, "exclusive")
	switch {
	case gpus != nil:
		c.setField(c.convertCount(gpus, "gpusPerNode"), "gpusPerNode")
	case request.TotalGPUs != nil && nodes == nil:
		c.setField(c.convertCount(request.TotalGPUs, "gpusPerNode"), "gpusPerNode")
	case request.GPUsPerTask.PositiveInt() > 0 && nodes == nil:
		c.setField(newNumber(request.GPUsPerTask.PositiveInt()*max(1, request.Tasks.PositiveInt())), "gpusPerNode")
	case request.TotalGPUs != nil || request.GPUsPerTask != nil:
		c.reject(c.workload.Pos, "the script's GPU request does not determine gpusPerNode", "request the GPUs with --gpus-per-node")
	case isExclusive && processesPerNode.PositiveInt() > 1:
		c.setField(newNumber(processesPerNode.PositiveInt()), "gpusPerNode").setField(newString("none"), "slurm", "gpuRequest")
	default:
		c.setField(newNumber(0), "gpusPerNode")
		c.warnf(c.workload.Pos, "the script requests no GPUs, so gpusPerNode is 0; set it if the sbatch command line requested GPUs")
	}
}

// getDefaultNodeCount returns the default of nodes for a script without --nodes.
func (c *converter) getDefaultNodeCount() int {
	if c.step != nil && c.step.Launch != nil {
		return max(1, c.step.Launch.Nodes.PositiveInt())
	}
	return 1
}

// convertBatchLaunch converts a script that has exactly one launch.
func (c *converter) convertBatchLaunch() {
	step := c.step
	c.readScripts(step.Location)
	if !c.runsOnAllNodes() {
		c.reject(step.Pos, "this command runs on a subset of the nodes, or is started in a loop or over ssh", "start it on all nodes with one srun")
		return
	}
	c.checkStepSize()
	_, hasChdir := workload.FindLastOption(step.Context.Options, "chdir")
	c.startsInOtherDirectory = hasChdir || step.Context.Container != nil
	c.setPort(step.Env)
	if c.defersExpansion && step.Launch != nil && step.Launch.Name == launcher.MPIRun.Name && step.Context.Spawner == workload.BatchShell && step.Program != nil {
		c.convertDeferredMPIRun()
		return
	}
	if c.isVerbatim {
		c.convertSrunVerbatim(c.getCommandChain(c.scripts[0].at))
		return
	}
	c.selectLauncher()
	for _, script := range c.scripts {
		commands := c.getCommandChain(script.at)
		c.setSrunArgs(commands)
		i := findContainerCommand(commands)
		if i >= 0 && (!script.isBatchScript || c.usesWrapper || !c.setContainer(commands[i+1].Context.Container)) {
			c.setContainerWrapper(commands[i:], script)
		}
	}
	c.changesDirectory = c.changesDirectory || c.startsInOtherDirectory
	c.convertLaunch()
	c.convertStatements(nil)
	if requested := c.getTasksPerNode(); requested.PositiveInt() > 1 && step.Launch != nil && c.launcher != launcher.MPIRun &&
		slices.ContainsFunc([]string{"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_TASKS_PER_NODE", "SLURM_CPUS_PER_TASK"}, c.containsText) {
		c.warnf(requested.Pos(), "each node now has one task with all the CPUs, which changes the SLURM_ variables that the job reads")
	}
	c.selectProfile()
}

// runsOnAllNodes reports whether c.step runs on every node. A launcher without srun counts, since import repairs that.
func (c *converter) runsOnAllNodes() bool {
	execContext, nodeCount := c.step.Context, c.getCount("nodes")
	switch nodes := execContext.Nodes.PositiveInt(); {
	case execContext.Spawner == workload.Remote || c.step.Repeated:
		return false
	case nodes == 0 || nodes >= nodeCount:
		return true
	case execContext.Spawner == workload.Srun:
		return c.getDefaultNodeCount() >= nodeCount
	}
	return c.step.Launch != nil
}

// setContainerWrapper copies the container command line in commands[0] to run.wrapper.
func (c *converter) setContainerWrapper(commands []*workload.Command, enclosingScript *script) {
	if enclosingScript != c.scripts[len(c.scripts)-1] || len(commands[0].Argv) < len(commands[1].Argv) {
		c.reject(commands[0].Pos, "this container runs a nested script", "")
		return
	}
	words := commands[0].Argv[:len(commands[0].Argv)-len(commands[1].Argv)]
	c.appendItems(mapToList(c.translateArguments(words), convertWord), "run", "wrapper")
}

// findContainerCommand returns the index of the command that starts a container, or -1. pyxis has no command and is
// skipped.
func findContainerCommand(commands []*workload.Command) int {
	for i := 1; i < len(commands); i++ {
		if started := commands[i].Context.Container; started != commands[i-1].Context.Container && started != nil && started.Runtime != container.Pyxis.Name {
			return i - 1
		}
	}
	return -1
}
