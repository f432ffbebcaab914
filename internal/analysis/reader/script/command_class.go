package script

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/workload"
)

// ClassifyCommand implements shell.Host.
func (h *host) ClassifyCommand(name string) shell.CommandClass {
	if slices.Contains(h.scheduler.Utilities, name) {
		return shell.SchedulerUtility
	}
	if name == strings.TrimPrefix(h.scheduler.Marker, "#") {
		return shell.DirectiveKeyword
	}
	if l := launcher.FindByProgram(name); l != nil && l.Package != "" && l.Package != name {
		return shell.LauncherCommand
	} else if l != nil {
		return shell.LauncherOrPackage
	}
	return shell.OtherCommand
}

// TestsLocalRank implements shell.Host.
func (h *host) TestsLocalRank(execContext *workload.ExecContext, condition string) bool {
	return execContext.Spawner == workload.Srun && strings.Contains(condition, h.scheduler.LocalRankVariable)
}
