package plan

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/word"
)

// resolveSetup orders the setup lines: the hardware's, the scheduler's, then run.setup.
func (r *Role) resolveSetup() {
	addSetup := func(section job.FieldRef, texts []string) {
		r.Setup = append(r.Setup, r.MarkShell(section.At("setup"), texts...)...)
	}
	for _, section := range r.hardwareSections {
		if r.Scheduler == scheduler.Kubernetes && section.Kubernetes != nil {
			if script := section.Kubernetes.NCCLScript; script != "" {
				r.sourceNCCLScript(script)
			}
			addSetup(section.ref.At("kubernetes"), section.Kubernetes.Setup)
		} else if r.Scheduler == scheduler.Slurm && section.Slurm != nil {
			addSetup(section.ref.At("slurm"), section.Slurm.Setup)
		}
	}
	if r.Scheduler == scheduler.Kubernetes {
		addSetup(r.At("kubernetes"), r.Job.Kubernetes.Setup)
	}
	addSetup(r.Ref.At("run"), r.Run.Setup)
}

// sourceNCCLScript adds setup lines that source script, and then restore the job's NCCL_ variables.
func (r *Role) sourceNCCLScript(script string) {
	r.Setup = append(r.Setup, "source "+word.Literal(script).Shell())
	for _, entry := range slices.Concat(r.Job.Env, r.Job.Kubernetes.Env) {
		switch {
		case !strings.HasPrefix(entry.Key, "NCCL_"):
		case entry.Value == nil:
			r.Setup = append(r.Setup, "unset "+entry.Key)
		default:
			r.Setup = append(r.Setup, "export "+entry.Key+"="+entry.Value.Shell())
		}
	}
}

// checkSetupTerminated rejects setup whose last command continues on the next line: the job would succeed without
// training.
func (p *Plan) checkSetupTerminated() {
	for _, section := range []string{"run", string(p.Scheduler)} {
		ref := p.At(section, "setup")
		field := ref.Field()
		if field == nil {
			continue
		}
		lines := []string{field.Text}
		for i, item := range field.Fields {
			lines, ref = append(lines, item.Text), p.At(section, "setup").Item(i)
		}
		if isIncompleteCommand(strings.TrimRight(strings.Join(lines, "\n"), "\n")) {
			p.diagnostics.Add(ref.Errorf(diag.BrokenScript, "%s.setup ends in an incomplete command, which would continue into the generated lines", section).
				WithSuggestion(`remove the \, | or && at its end, or close its heredoc`))
		}
	}
}

// isIncompleteCommand reports whether a line after script would continue its last command.
func isIncompleteCommand(script string) bool {
	if lastLine := script[strings.LastIndex(script, "\n")+1:]; strings.Contains(" "+lastLine, " #") {
		script = strings.TrimRight(script, `\`) // unlike bash, the parser continues a line from a comment
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script+"\nnext\n"), "")
	if err != nil {
		return shell.HasUnclosedHeredoc(script) // the readers report other syntax errors
	}
	return int(file.Stmts[len(file.Stmts)-1].Pos().Offset()) < len(script)
}
