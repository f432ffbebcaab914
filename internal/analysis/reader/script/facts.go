package script

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// resolveNodeRank records whether the node rank of step varies between nodes and between loop iterations.
func (h *host) resolveNodeRank(step *workload.Step) {
	if step.Context.Spawner != workload.Srun {
		return
	}
	rank, r, stepCommand := step.Launch.Get(workload.NodeRank), &step.Rendezvous, h.stepCommand
	isSinglePart := len(rank.Value) == 1
	isLiteralZero := rank.Value.Is("0") && (strings.Contains(step.Source, rank.Name+"=0") || strings.Contains(step.Source, rank.Name+" 0"))
	r.IsRankLoopInvariant = rank.Name == "" || isLiteralZero || isSinglePart && strings.HasPrefix(rank.Value[0].Variable, h.scheduler.VariablePrefix)

	containsRank := func(word symbolic.Value) bool {
		return slices.ContainsFunc(word, func(p symbolic.Part) bool { return p.Pos == rank.Value[0].Pos && p.Kind == rank.Value[0].Kind })
	}
	switch {
	case stepCommand.Context.Spawner != workload.BatchShell || step.Context.Nodes.PositiveInt() < 2:
	case rank.Origin == workload.FromFlag && stepCommand.Location == step.Location: // No shell runs between srun and step.
		r.SharedRank = workload.Certain
	case isSinglePart && rank.Value[0].Variable != "" && slices.ContainsFunc(stepCommand.Argv, containsRank):
		r.SharedRank = workload.Probable // The shell of each task may expand the text again.
	}
}

// findJoinedCommand returns the argument of step that is a command name at the start of a continuation line, or nil.
func (h *host) findJoinedCommand(step *workload.Step) symbolic.Value {
	for i := 1; i < len(step.Args) && !step.IsOpaque(); i++ {
		previous, arg := step.Args[i-1], step.Args[i]
		if cmdline.IsOption(arg) || cmdline.IsOption(previous) && !strings.Contains(previous.Pattern(), "=") {
			continue
		}
		isCommand := arg.Is("echo", "export", h.scheduler.StepCommand, "conda") || h.ClassifyCommand(arg.Pattern()) == shell.LauncherCommand
		if isCommand && strings.Contains(step.Source, "\\\n"+arg.String()+" ") {
			return arg
		}
	}
	return nil
}

// resolveEnvironmentFacts records how the batch script defines WORLD_SIZE and MASTER_ADDR.
func (h *host) resolveEnvironmentFacts() {
	w := h.w
	isAddressUsed := false
	for _, command := range w.Commands {
		if command.Assigns.Get("WORLD_SIZE") != nil && strings.Contains(command.Source, h.scheduler.TaskCountVariable) {
			w.IsWorldSizeTaskCount = true
		}
		if command.Assigns.Get("MASTER_ADDR") != nil {
			w.UnusedAddressPos = command.Pos
		} else if strings.Contains(command.Source, "MASTER_ADDR") && command.Name() != "echo" {
			isAddressUsed = true
		}
	}
	if isAddressUsed {
		w.UnusedAddressPos = source.Span{}
	}
}
