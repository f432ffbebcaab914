package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/workload"
)

// tristate is a boolean that may be unknown.
type tristate int

const (
	maybe tristate = iota
	yes
	no
)

func toTristate(b bool) tristate {
	if b {
		return yes
	}
	return no
}

func (t tristate) not() tristate { return [...]tristate{maybe: maybe, yes: no, no: yes}[t] }

func (t tristate) and(u tristate) tristate {
	switch {
	case t == no || u == no:
		return no
	case t == yes:
		return u
	}
	return maybe
}

func (t tristate) or(u tristate) tristate { return t.not().and(u.not()).not() }

// status is the exit status of a statement.
type status struct {
	succeeds tristate
	// steps are those whose failure makes the status a failure.
	steps []*workload.Step
	// errexitExempt are such steps to the left of &&, whose failure does not trigger set -e.
	errexitExempt []*workload.Step
}

var succeeded = status{succeeds: yes}

func (exitStatus status) listSteps() []*workload.Step {
	return slices.Concat(exitStatus.steps, exitStatus.errexitExempt)
}

// controlFlow is the transfer of control after a statement.
type controlFlow int

const (
	flowNext controlFlow = iota
	flowContinue
	flowBreak
	flowReturn
	flowExit
)

// getExitStatus returns the status with which the shell exits.
func (s *shell) getExitStatus(last status) status {
	return status{succeeds: last.succeeds, steps: slices.Concat(s.fatalSteps, last.listSteps())}
}

// propagateFailure records whether a failure of the steps in exitStatus ends the shell, or is masked by next.
func (s *shell) propagateFailure(next *syntax.Stmt, exitStatus status) {
	if len(exitStatus.steps)+len(exitStatus.errexitExempt) == 0 {
		return
	}
	// A line of options after a missing backslash fails too, and has a separate diagnostic.
	if s.trapsErrors || s.handlesStatus(next) || strings.HasPrefix(s.getSourceText(next), "-") {
		s.fatalSteps = append(s.fatalSteps, exitStatus.listSteps()...)
		return
	}
	if s.errexit {
		s.fatalSteps, exitStatus.steps = append(s.fatalSteps, exitStatus.steps...), nil
	}
	markFailureMasked(exitStatus.listSteps(), s.getSpan(next), "the script continues with this command, and exits with the status of its last command")
}

// handlesStatus reports whether stmt uses the previous exit status, other than to print it.
func (s *shell) handlesStatus(stmt *syntax.Stmt) bool {
	text := s.getSourceText(stmt)
	if text == "exit" || text == "return" {
		return true
	}
	return source.ContainsAny(text, "$?", "${?}", "PIPESTATUS") && !strings.HasPrefix(text, "echo ")
}

// ignoresFailure reports whether stmt, the right operand of ||, is a no-op or only prints a message.
func (s *shell) ignoresFailure(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && slices.Contains([]string{"true", ":", "echo"}, call.Args[0].Lit()) &&
		(len(stmt.Redirs) == 0 || !strings.Contains(s.getSourceText(stmt), "$?"))
}

func markFailureMasked(steps []*workload.Step, pos source.Span, reason string) {
	for _, step := range steps {
		step.FailureMask = diag.Note{Pos: pos, Text: reason}
	}
}
