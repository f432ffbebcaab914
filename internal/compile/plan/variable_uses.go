package plan

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// VariableUse is a field that reads a variable at run time.
type VariableUse struct {
	Variable  string
	Ref       job.FieldRef
	IsInShell bool // in setup or shell, rather than in an expand
}

// ListVariableUses returns the variable references that have no default value.
func (p *Plan) ListVariableUses() []VariableUse {
	var uses []VariableUse
	p.Root.Walk(func(path job.Path, field *job.Field) bool {
		switch {
		case len(path) == 1:
			return p.isExpandableSection(field.Name)
		case field.Kind != job.String:
			return field.Name != "pod" && field.Name != "spec" || len(path) > 2
		case field.Name == "expand" && len(path) > 2:
			for _, piece := range word.Parse(field.Text).Variables() {
				if !piece.HasDefault {
					uses = append(uses, VariableUse{piece.Variable, p.At(path...), false})
				}
			}
		case path[0] != "env" && (path[1] == "setup" || path[1] == "shell"):
			for _, name := range analyzeShell(field.Text).ListInputs() {
				uses = append(uses, VariableUse{name, p.At(path...), true})
			}
		}
		return false
	})
	return uses
}

// isExpandableSection reports whether section can contain an expand that applies to this scheduler.
func (p *Plan) isExpandableSection(section string) bool {
	return slices.Contains([]string{"run", "env", "mounts", "secrets", string(p.Scheduler)}, section)
}

// analyzeShell returns the names that script sets, reads and calls.
func analyzeShell(script string) shell.Usage {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return shell.Usage{} // reported when the output is read back
	}
	return shell.AnalyzeUsage(file)
}

// NewUnavailableVariableError returns the error for a use of a variable that the target does not provide.
func (p *Plan) NewUnavailableVariableError(use VariableUse, reason string) diag.Diagnostic {
	return use.Ref.Errorf(diag.UnsupportedField, "%s uses %s, which the %s target does not provide: %s",
		use.Ref, use.Variable, cmp.Or(p.Job.Target, "job's"), reason)
}

func (r *Role) checkVariableUse() {
	isInEnv := NewNameSet(r.Env)
	for _, use := range r.ListVariableUses() {
		if isInEnv[use.Variable] {
			continue
		}
		section, field := use.Ref.Path[0], use.Ref.Path[1]
		_, isSecret := r.Job.Secrets.Get(use.Variable)
		isArgument := !use.IsInShell && (section == "run" && field != "workdir" || section == string(scheduler.Slurm) && strings.HasSuffix(field, "Args"))
		isPerProcess := isArgument && section == "run" && field != "launcherArgs" && r.Launcher.LaunchMode != workload.PerNode
		switch elastic := r.Elastic; {
		case isSecret && isArgument:
			r.diagnostics.Add(use.Ref.Warnf(diag.ExposedSecret, "%s is passed as an argument, which anyone on the node can read in the process list", use.Variable).
				WithSuggestion("let the program read it from its environment"))
		case elastic != nil && use.Variable == "NODE_RANK":
			r.diagnostics.Add(r.NewUnavailableVariableError(use, "elastic rendezvous assigns ranks only after the launcher starts").
				WithSuggestion("read GROUP_RANK in the program, or use a fixed number of nodes"))
		case elastic != nil && use.Variable == "NNODES" && elastic.MinNodes < elastic.MaxNodes:
			r.diagnostics.Add(r.NewUnavailableVariableError(use, "an elastic job's size changes while it runs").
				WithSuggestion("read GROUP_WORLD_SIZE in the program, or use a fixed number of nodes"))
		case slices.Contains(RankVariables, use.Variable) && !use.IsInShell && !isPerProcess:
			r.diagnostics.Add(r.NewUnavailableVariableError(use, "it is set for each process, after this text is expanded").
				WithSuggestion("let the program read it; for the job's size, declare gpus: int and use that"))
		case (r.Scheduler == scheduler.Kubernetes || r.Scheduler == scheduler.Local) && strings.HasPrefix(use.Variable, "SLURM_"):
			r.diagnostics.Add(r.NewUnavailableVariableError(use, "only Slurm sets it").WithSuggestion("use one of %s", diag.JoinWords(job.RunTimeVariables, "or")))
		}
	}
}
