package slurm

import (
	"fmt"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/container"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// Allocation is the job in which a script runs.
type Allocation struct {
	context         workload.ExecContext // of srun without options
	request         Request
	options         []workload.Option
	overridesExport bool // the script refers to SLURM_EXPORT_ENV
}

// NewAllocation returns the job that options, those of sbatch, request for script.
func NewAllocation(options []workload.Option, script string) *Allocation {
	request := ReadRequest(options)
	context := request.ResolveAllocation()
	context.Group = &workload.Group{Nodes: context.Nodes, MinNodes: request.MinNodes, MaxNodes: request.MaxNodes, GPUs: context.GPUs}
	// With --nodes, Slurm selects that many of the listed nodes.
	if listed := countListedNodes(options); request.Nodes == nil && request.MaxNodes == nil && listed.PositiveInt() > context.Nodes.PositiveInt() {
		context.Group.PeakNodes = listed
	}
	if request.Tasks != nil || request.TasksPerNode != nil {
		context.Group.TasksPerNode = context.TasksPerNode
	}
	return &Allocation{context, request, options, strings.Contains(script, "SLURM_EXPORT_ENV")}
}

// GetName returns the value of --job-name, or nil.
func (a *Allocation) GetName() symbolic.Value {
	name, _ := workload.FindLastOption(a.options, "job-name")
	return name.Value
}

// ResolveBatchShell returns the context of the script, and the variables that --export sets.
func (a *Allocation) ResolveBatchShell() (*workload.ExecContext, workload.Env) {
	context := workload.NewSingleTaskContext(workload.BatchShell, &a.context)
	if context.GPUs == nil && a.context.Nodes == nil {
		context.GPUs = a.request.TotalGPUs // an upper bound
	}
	return context, ParseExportOption(a.options)
}

// ResolveStep returns the context, the environment and the command of each task that srunArgv starts.
func (a *Allocation) ResolveStep(srunArgv []symbolic.Value, env workload.Env) (*workload.ExecContext, workload.Env, []symbolic.Value, diag.List) {
	options, argv, unknownWord, diagnostics := ParseStep(srunArgv[1:])
	request := ReadRequest(addTaskCountOption(env, options))
	context := request.ResolveStep(a.context)
	context.Spawner, context.Pos, context.Options = workload.Srun, srunArgv[0].Pos(), options
	if nodeFilter, ok := workload.FindLastOption(options, "nodelist", "exclude"); ok && request.Nodes == nil && context.Tasks.PositiveInt() != 1 {
		context.Nodes, context.Tasks = symbolic.Symbol(symbolic.JobWide, "...", nodeFilter.Pos), nil
	}
	if unknownWord != nil {
		for _, count := range []*symbolic.Value{&context.Nodes, &context.Tasks, &context.TasksPerNode, &context.GPUs} {
			*count = count.Map(func(p *symbolic.Part) { p.Default = strings.Trim(unknownWord.String(), "${}") })
		}
	}
	context.Properties = ListStepProperties(slices.Concat(Srun.ReadEnvOptions(env), options))
	nodeList, _ := workload.FindLastOption(options, "nodelist")
	context.IsOnFirstNode = context.Nodes.PositiveInt() == 1 && nodeList.Value.Has(symbolic.FirstHost)
	if image, ok := container.Pyxis.FindOption(slices.Concat(a.options, options), container.Image); ok {
		context.Container = &workload.Container{Runtime: container.Pyxis.Name, Image: image.Value}
	}
	return &context, a.getTaskEnv(env, options), argv, slices.DeleteFunc(diagnostics, func(d diag.Diagnostic) bool {
		return d.Severity != diag.Error && d.Suggestion == ""
	})
}

// ParseStep parses the arguments of srun. unknownWord is the last word among the options whose text is unknown, or nil.
func ParseStep(args []symbolic.Value) (options []workload.Option, argv []symbolic.Value, unknownWord symbolic.Value, diagnostics diag.List) {
	options, argv, diagnostics = Srun.Parse(args)
	// Unknown words before the program are assumed to be options, which may change any count.
	for len(argv) > 1 && argv[0].Pattern() == symbolic.Placeholder && !cmdline.IsScriptName(argv[1]) {
		more, rest, unknown := Srun.Parse(argv[1:])
		if len(unknown) > 0 || len(rest) == 0 || rest[0].PositiveInt() > 0 { // argv[0] is the program.
			break
		}
		unknownWord, options, argv = argv[0], append(options, more...), rest
	}
	return options, argv, unknownWord, diagnostics
}

// addTaskCountOption appends --ntasks to options if env sets SLURM_NTASKS and options specify no size.
func addTaskCountOption(env workload.Env, options []workload.Option) []workload.Option {
	_, hasSize := workload.FindLastOption(options, "ntasks", "ntasks-per-node", "nodes")
	if tasks := env.Get("SLURM_NTASKS"); tasks != nil && !hasSize {
		return append(slices.Clip(options), workload.Option{Name: "ntasks", Value: tasks})
	}
	return options
}

// getTaskEnv returns the variables of env that srun propagates to a task, and those that options set.
func (a *Allocation) getTaskEnv(env workload.Env, options []workload.Option) workload.Env {
	export, _ := workload.FindLastOption(options, "export")
	// srun inherits sbatch's --export through SLURM_EXPORT_ENV, which the script may override.
	if export.Value == nil && !a.overridesExport {
		export, _ = workload.FindLastOption(a.options, "export")
	}
	if list, known := export.Value.KnownText(); known && !strings.Contains(strings.ToUpper(list), "ALL") {
		names := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == '=' })
		env = slices.DeleteFunc(env, func(v workload.Variable) bool { return !slices.Contains(names, v.Name) })
	}
	return slices.Concat(env, ParseExportOption(options))
}

// ParseExportOption returns the variables that --export=NAME=VALUE,... sets.
func ParseExportOption(options []workload.Option) (env workload.Env) {
	export, _ := workload.FindLastOption(options, "export")
	for list := export.Value; list != nil; {
		var entry symbolic.Value
		entry, list, _ = list.Cut(",")
		if name, v, assigns := entry.Cut("="); assigns {
			env = append(env, workload.Variable{Name: name.String(), Value: v, Pos: name.Pos()})
		}
	}
	return env
}

// Getenv returns the value of the Slurm variable name in the given context.
func (a *Allocation) Getenv(context *workload.ExecContext, name string) symbolic.Value {
	inTask := context.Spawner == workload.Srun
	step := &a.context
	if inTask {
		step = context
	}
	unset, unknown := symbolic.NewVariable(symbolic.Unset, name), symbolic.NewVariable(symbolic.JobWide, name)
	// resolveCount returns count. If count is nil and an alternative is specified, the command line of sbatch probably does
	// not add it.
	resolveCount := func(count symbolic.Value, alternatives ...symbolic.Value) symbolic.Value {
		switch {
		case count.PositiveInt() > 0:
			return count.Map(func(p *symbolic.Part) { p.Pos, p.Variable = source.Span{}, "" })
		case count == nil && slices.ContainsFunc(alternatives, func(v symbolic.Value) bool { return v != nil }):
			return unset
		}
		return unknown
	}
	getRank := func(kind symbolic.Kind) symbolic.Value {
		if context.Spawner == workload.BatchShell {
			return symbolic.Value{{Text: "0", ExpandedEarly: name}}
		}
		return symbolic.NewVariable(kind, name)
	}
	if c := context.Container; c != nil && c.Isolated {
		return unset
	}
	r := a.request
	switch strings.TrimPrefix(name, "SLURM_") {
	case "NODEID":
		return getRank(symbolic.NodeRank)
	case "PROCID":
		return getRank(symbolic.TaskRank)
	case "LOCALID":
		return getRank(symbolic.LocalRank)
	case "SLURMD_NODENAME":
		return symbolic.NewVariable(context.GetHostKind(), name)
	case "JOB_NODELIST", "NODELIST":
		return symbolic.NewVariable(symbolic.HostRange, name)
	case "JOB_NUM_NODES":
		return resolveCount(a.context.Nodes)
	case "NNODES":
		return resolveCount(step.Nodes)
	case "NTASKS", "NPROCS":
		if inTask || r.Tasks != nil || r.TasksPerNode != nil || r.TasksPerGPU != nil || r.GPUsPerTask != nil {
			return resolveCount(step.Tasks)
		}
		return resolveCount(nil, r.Nodes)
	case "NTASKS_PER_NODE":
		if stepCount := ReadRequest(context.Options).TasksPerNode; stepCount != nil {
			return resolveCount(stepCount)
		}
		return resolveCount(r.TasksPerNode, r.Nodes, r.Tasks)
	case "TASKS_PER_NODE":
		if tasksPerNode, nodes := step.TasksPerNode.PositiveInt(), step.Nodes.PositiveInt(); tasksPerNode > 0 && nodes > 1 {
			return symbolic.Text(fmt.Sprintf("%d(x%d)", tasksPerNode, nodes), source.Span{})
		} else if nodes == 1 {
			return resolveCount(step.TasksPerNode)
		}
		return unknown
	case "GPUS_ON_NODE":
		return resolveCount(step.GPUs)
	case "GPUS_PER_NODE", "GPUS", "GPUS_PER_TASK":
		option, ok := workload.FindLastOption(slices.Concat(a.options, context.Options), GetRequiredOption(name))
		if text, known := option.Value.KnownText(); ok && known {
			return symbolic.Text(text, source.Span{}).DerivedFrom(resolveCount(option.Value)) // with its type, if it has one
		} else if ok {
			return unknown
		}
		return resolveCount(nil, r.Gres, r.GPUsPerNode, r.GPUsPerTask, r.TotalGPUs)
	case "JOB_ID", "JOBID", "JOB_NAME", "SUBMIT_DIR":
		return unknown
	}
	if strings.HasPrefix(name, "SLURM_STEP_") && !inTask {
		return unset
	}
	return symbolic.Value{{Kind: symbolic.Input, Text: "$" + name, Expected: IsVariable(name)}}
}
