package script

import (
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/framework"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// recordStep adds p to the steps of the workload if it may be a training program.
func (h *host) recordStep(p *shell.Process) shell.Result {
	name := p.Name()
	if p.Substituted || h.IsUtilityCommand(name) || strings.HasPrefix(name, "-") {
		return shell.Result{}
	}
	step := &workload.Step{Command: p.Command, Wrapper: p.Wrapper, Env: p.Env(), CommandCount: len(h.w.Commands)}
	readConfig := func(path symbolic.Value) ([]workload.Option, bool) { return h.readConfig(p, path) }
	words, diagnostics := launcher.ResolveStep(step, readConfig)
	h.Diagnostics.Add(diagnostics...)
	if launch := step.Launch; launch == nil {
		step.Rendezvous = workload.NewEnvRendezvous(step.Env)
	} else {
		step.Module = launch.HasRole(workload.Module)
		words = skipEnvAssignments(words)
		h.resolveNodeRank(step)
		if launch.Incomplete {
			h.MarkUnresolved(launch.Pos, "some settings of %s are not in this file", launch.Name)
		}
	}
	if len(words) > 0 && launcher.IsPython(words[0]) {
		n := launcher.CountInterpreterWords(words)
		step.Interpreter, words = words[:n], words[n:]
		if step.Module = len(words) > 1 && words[0].Is("-m"); step.Module {
			words = words[1:]
		}
		if step.Launch == nil && (len(words) == 0 || cmdline.IsOption(words[0]) || words[0].Is("-", "pip", "venv", "ensurepip", "setup.py")) {
			return shell.Result{}
		}
	}
	if len(words) > 0 {
		step.Program, step.Args = words[0], words[1:]
	}
	framework.ResolveCounts(step, readConfig)
	step.JoinedCommand = h.findJoinedCommand(step)
	h.w.Steps = append(h.w.Steps, step)
	if step.IsOpaque() {
		h.MarkUnresolved(p.Pos, "what it launches is decided in %s", path.Base(words[findScriptIndex(words)].String()))
	}
	return shell.Result{Steps: []*workload.Step{step}}
}

// skipEnvAssignments returns the command in "env NAME=VALUE... COMMAND", and otherwise words.
func skipEnvAssignments(words []symbolic.Value) []symbolic.Value {
	if len(words) == 0 || !words[0].Is("env") {
		return words
	}
	i := 1 + slices.IndexFunc(words[1:], func(word symbolic.Value) bool { return !strings.Contains(word.Pattern(), "=") })
	if cmdline.IsOption(words[i]) {
		return words
	}
	return words[i:]
}

// findScriptIndex returns the index of the script in "bash -x run.sh", and otherwise 0.
func findScriptIndex(words []symbolic.Value) int {
	if !shell.IsShell(words[0].Pattern()) {
		return 0
	}
	return 1 + slices.IndexFunc(words[1:], func(word symbolic.Value) bool { return !cmdline.IsOption(word) })
}
