package rules

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// checkUnsetVariables reports each unset variable once, at its most significant use.
func checkUnsetVariables(w *workload.Workload) (diagnostics diag.List) {
	reported := map[string]bool{}
	check := func(v symbolic.Value, use string, isUncertain bool) {
		for _, p := range v {
			name := strings.TrimPrefix(p.Text, "$")
			fromCaller := p.Kind == symbolic.Input && !p.Expected && p.Variable == name
			if (p.Kind == symbolic.Unset || fromCaller) && !reported[name] && len(reported) < maxSteps {
				reported[name] = true
				d := diag.UnsetVariable.Errorf(p.Pos, "%s needs $%s, which is not set", use, name)
				diagnostics.Add(workload.DowngradeOnDefault(downgradeIf(isUncertain || fromCaller, explainUnset(w, d, name, fromCaller)), symbolic.Value{p})...)
			}
		}
	}
	for _, step := range w.Steps {
		for _, option := range slices.Concat(listLaunchCounts(step), listSchedulerCounts(step.Context.Options)) {
			check(option.Value, option.Name, step.Conditional)
		}
		c := step.Counts
		for _, option := range []workload.Option{c.Nodes, c.Devices, c.Tensor, c.Pipeline, c.Context, c.Expert, c.Micro, c.Global} {
			check(option.Value, option.Name, step.Conditional)
		}
	}
	for _, option := range listSchedulerCounts(w.Directives) {
		check(option.Value, option.Name, false)
	}
	// The remaining uses are warnings, because the program may not read them.
	for _, step := range w.Steps {
		for _, name := range []string{"WORLD_SIZE", "RANK", "LOCAL_RANK", "MASTER_ADDR", "MASTER_PORT"} {
			if isDirect(step) {
				check(step.Env.Get(name), name, true)
			}
		}
	}
	diagnostics.Add(checkAddressExport(w)...)
	for _, operand := range w.Operands {
		check(symbolic.Value{operand}, "this arithmetic", true)
	}
	return diagnostics
}

// checkAddressExport reports a MASTER_ADDR that is assigned but not exported to the tasks.
func checkAddressExport(w *workload.Workload) diag.List {
	i := slices.IndexFunc(w.Steps, isDirect)
	if i < 0 || !w.UnusedAddressPos.IsValid() || w.Steps[i].Context.Tasks.PositiveInt() == 1 || w.Steps[i].Env.Get("MASTER_ADDR") != nil {
		return nil
	}
	return diag.List{diag.UnsetVariable.Warnf(w.UnusedAddressPos, "MASTER_ADDR is not exported, so the tasks do not get it").WithSuggestion("export it")}
}

// listLaunchCounts returns the counts, ranks and addresses on a launcher's command line.
func listLaunchCounts(step *workload.Step) (options []workload.Option) {
	if step.Launch == nil {
		return nil
	}
	for _, role := range []cmdline.Role{
		workload.Nodes, workload.ProcessesPerNode, workload.Processes, workload.NodeRank, workload.Address, workload.Port, workload.Endpoint,
	} {
		options = append(options, step.Launch.Get(role).Option)
	}
	return options
}

func listSchedulerCounts(options []workload.Option) (counts []workload.Option) {
	for _, option := range options {
		if isCountOption(option.Name) {
			option.Name = "--" + option.Name
			counts = append(counts, option)
		}
	}
	return counts
}

func explainUnset(w *workload.Workload, d diag.Diagnostic, name string, fromCaller bool) diag.Diagnostic {
	var names []string
	for _, command := range w.Commands {
		for _, v := range command.Assigns {
			if names = append(names, v.Name); v.Name == name && fromCaller {
				return d.WithNote(v.Pos, "it is set here, which comes too late or in another shell")
			} else if v.Name == name {
				return d.WithNote(v.Pos, "it is set here, but does not reach the shell that expands it").
					WithSuggestion("export %s, and pass it into any container", name)
			}
		}
	}
	option := slurm.GetRequiredOption(name)
	switch {
	case w.Source == workload.Sbatch && option != "" && strings.HasPrefix(option, "gpus"):
		return d.WithNote(source.Span{}, "Slurm sets it only for --%s", option).WithSuggestion("use $SLURM_GPUS_ON_NODE, or request GPUs with --%s", option)
	case w.Source == workload.Sbatch && option != "":
		return d.WithSuggestion("add #SBATCH --%s, without which Slurm does not set it", option)
	case !fromCaller:
		return d.WithNote(source.Span{}, "Slurm sets it only inside the tasks of srun, and outside any Docker container")
	case w.Source == workload.Sbatch || w.Source == workload.Submitter:
		d = d.WithNote(source.Span{}, "nothing in the file sets it, so it must come from the caller's environment")
		names = append(names, slurm.ListVariables()...)
	default:
		d = d.WithNote(source.Span{}, "neither the pod nor its operator sets it, so it must come from the image")
	}
	if i := slices.IndexFunc(names, func(other string) bool { return strings.HasSuffix(other, "_"+name) }); i >= 0 {
		return d.WithSuggestion("did you mean $%s?", names[i])
	}
	if nearest := diag.FindNearest(name, names); nearest != "" && nearest != name {
		return d.WithSuggestion("did you mean $%s?", nearest)
	}
	return d.WithSuggestion("set it, or require it with ${%s:?}", name)
}
