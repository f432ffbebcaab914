package rules

import (
	"slices"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

func checkNeverCompletes(w *workload.Workload) diag.List {
	var diagnostics diag.List
	for _, group := range w.Groups {
		pod := group.Pod
		if pod == nil || pod.HasStopCondition || group.GPUs.PositiveInt() == 0 {
			continue
		}
		for i, container := range pod.Containers {
			if commandIndex := slices.IndexFunc(container.Commands, isInfiniteWait); commandIndex >= 0 {
				diagnostics.Add(newInfiniteWaitWarning(container.Commands[commandIndex], group, i == pod.Main))
			}
		}
	}
	return diagnostics
}

func newInfiniteWaitWarning(command *workload.Command, group *workload.Group, isMain bool) diag.Diagnostic {
	d := diag.NeverCompletes.Warnf(command.Pos, "this never returns, so %s in each pod cannot be released until the job is deleted", diag.FormatCount(group.GPUs.PositiveInt(), "GPU"))
	if isMain {
		return d.WithSuggestion("remove it, or give the job a deadline")
	}
	return d.WithSuggestion("move this container to initContainers with restartPolicy: Always, so that it ends with the training")
}

// isInfiniteWait excludes a conditional wait, which workers use to wait for a launcher.
func isInfiniteWait(c *workload.Command) bool {
	if c.Conditional || c.Background {
		return false
	}
	hasArgument := func(words ...string) bool {
		return slices.ContainsFunc(c.Argv, func(word symbolic.Value) bool { return word.Is(words...) })
	}
	return c.Name() == "sleep" && (hasArgument("infinity", "inf") || c.InInfiniteLoop) || c.Name() == "tail" && hasArgument("-f", "-F") && hasArgument("/dev/null")
}
