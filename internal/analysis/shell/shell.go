// Package shell evaluates bash scripts symbolically, without executing them.
//
// A value that is known only at run time is symbolic, and keeps its source position through variables and nested shells.
// If a condition is undecidable, both branches are evaluated, and the variables that differ between them become unknown.
package shell

import (
	"fmt"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/limit"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

type value = symbolic.Value

// The evaluation limits. A value that exceeds one is unknown, and the workload is marked as unresolved.
const (
	maxDepth              = limit.MaxDepth // of nested statements, calls and shells
	maxValueBytes         = 1 << 20        // bytes in one value
	maxParts              = 1 << 13        // symbolic.Parts in one value
	maxUnrolledIterations = 16             // loop iterations that are evaluated individually
	baseCost              = 1 << 18        // statements, and parts of values, in one file
	maxSizeCost           = 1 << 22        // added to baseCost, at most, for the size of a large script
)

// Host provides the environment and the external programs to an Evaluator.
type Host interface {
	// Getenv returns the value of name, which the script has not set, or nil if the host does not define it.
	Getenv(execContext *workload.ExecContext, name string) symbolic.Value
	// Run evaluates a program that is neither a shell nor a text filter.
	Run(*Process) Result
	// ClassifyCommand returns the class of a command name that belongs to a scheduler or a launcher.
	ClassifyCommand(name string) CommandClass
	// TestsLocalRank reports whether condition, the source text of a comparison, depends on the local rank of a task in execContext.
	TestsLocalRank(execContext *workload.ExecContext, condition string) bool
}

// CommandClass is what a Host knows about a command name.
type CommandClass int

// The command classes.
const (
	OtherCommand      CommandClass = iota
	SchedulerUtility               // queries or controls jobs, and starts no training process
	DirectiveKeyword               // follows # in a scheduler directive, and is not a command
	LauncherCommand                // starts the training processes
	LauncherOrPackage              // a launcher whose name is also that of a Python package or module
)

// Result is the outcome of a program.
type Result struct {
	Output symbolic.Value // nil if unknown
	// Steps are those whose failure makes the program fail.
	Steps []*workload.Step
}

// Evaluator adds the commands of scripts to a workload.
type Evaluator struct {
	// Diagnostics are the errors and warnings in the script.
	Diagnostics diag.List
	// Err is set if the nesting of the script exceeds maxDepth.
	Err error
	// ScriptFile is the file from whose repository sourced files are read. It is nil in a pod, whose files are the image's.
	ScriptFile *source.File

	workload *workload.Workload
	host     Host
	files    map[string]value // the content of the files that the script has written, by path
	// sourcedFiles are the files that are being sourced, outermost first.
	sourcedFiles []*source.File
	// readsPipeStatus caches, for each script, whether it mentions PIPESTATUS.
	readsPipeStatus map[*symbolic.Index]bool
	depth           int
	cost, maxCost   int
}

// New returns an evaluator for the scripts of w.
func New(w *workload.Workload, host Host) *Evaluator {
	return &Evaluator{workload: w, host: host, files: map[string]value{}, readsPipeStatus: map[*symbolic.Index]bool{}, maxCost: baseCost}
}

// EvaluateScript evaluates script with unknown positional parameters.
func (e *Evaluator) EvaluateScript(execContext *workload.ExecContext, env workload.Env, script symbolic.Value) {
	for _, p := range script {
		e.maxCost = min(e.maxCost+len(p.Text), baseCost+maxSizeCost)
	}
	s := e.newShell(execContext, env)
	s.params.isIncomplete = true
	s.runScript(script)
}

// Exec evaluates a command that is started without a shell.
func (e *Evaluator) Exec(execContext *workload.ExecContext, env workload.Env, argv []symbolic.Value) {
	p := Process{Command: &workload.Command{Context: execContext}, shell: e.newShell(execContext, nil)}
	p.Exec(execContext, env, argv)
}

// MarkUnresolved records the reason why the steps of the workload may be incomplete.
func (e *Evaluator) MarkUnresolved(pos source.Span, format string, args ...any) {
	if note := (diag.Note{Pos: pos, Text: fmt.Sprintf(format, args...)}); len(e.workload.Unresolved) < maxDepth && !slices.Contains(e.workload.Unresolved, note) {
		e.workload.Unresolved = append(e.workload.Unresolved, note)
	}
}

// ConsumeBudget adds amount to the evaluation cost, and reports whether the total is within e.maxCost.
func (e *Evaluator) ConsumeBudget(amount int) bool {
	if e.cost <= e.maxCost && e.cost+amount > e.maxCost {
		e.MarkUnresolved(e.workload.Pos, "the script exceeds the evaluation limit")
	}
	e.cost += amount
	return e.cost <= e.maxCost
}

// enterLevel increments the nesting depth if the limits allow it. If it returns true, the caller must call leaveLevel.
func (e *Evaluator) enterLevel() bool {
	if e.depth >= maxDepth {
		e.reportDepthLimit()
		return false
	}
	if !e.ConsumeBudget(1) {
		return false
	}
	e.depth++
	return true
}

func (e *Evaluator) leaveLevel() { e.depth-- }

func (e *Evaluator) reportDepthLimit() {
	e.Err = errTooDeep
	e.MarkUnresolved(e.workload.Pos, "%v", e.Err)
}

// shell is one running shell.
type shell struct {
	*Evaluator
	state
	context
	parent *shell // the shell that started this one; its unexported variables are not inherited
	flow   controlFlow
	// testsNodeRank is set from a comparison of the node's rank until the branch that depends on it.
	testsNodeRank bool
	// fatalSteps are the steps whose failure would already have ended the shell.
	fatalSteps []*workload.Step
	// backgroundSteps are the steps that it has started in the background since the last wait.
	backgroundSteps []*workload.Step
}

// context is the data that a statement inherits from the enclosing statements.
type context struct {
	execContext *workload.ExecContext
	source      *symbolic.Index
	// commandTemplate has the Statement and the flags of subsequent commands.
	commandTemplate workload.Command
	stdin           value
	stdout          *value // nil for the job's log
	locals          map[string]*variable
	callStack       []*syntax.Stmt // the bodies of the active functions
}

func (e *Evaluator) newShell(execContext *workload.ExecContext, env workload.Env) *shell {
	s := &shell{Evaluator: e, execContext: execContext}
	s.variables, s.functions = make(map[string]*variable, len(env)), map[string]function{}
	e.ConsumeBudget(len(env) / 8)
	for _, v := range env {
		s.setVariable(v.Name, v.Value, v.Pos)
		s.exportVariable(v.Name)
	}
	return s
}

// runScript evaluates script, and returns the exit status of the shell.
func (s *shell) runScript(script value) status {
	return s.getExitStatus(s.evalScript(script, true))
}

// evalScript evaluates script in this shell. isTopLevel is false for the text of eval or source.
func (s *shell) evalScript(script value, isTopLevel bool) status {
	if !s.enterLevel() {
		return status{}
	}
	defer s.leaveLevel()
	defer func(outer context) { s.context = outer }(s.context)
	s.source = script.Index()
	stmts := s.parseScript(script)
	if isTopLevel {
		s.commandTemplate.Location = workload.ScriptOffset{Script: &workload.Script{Text: s.source, Statements: stmts, Caller: s.commandTemplate.Location}}
	}
	return s.evalStatements(stmts, isTopLevel)
}

// writeOutput sends text to the standard output.
func (s *shell) writeOutput(text value) {
	if s.stdout != nil {
		*s.stdout = s.concatValues(*s.stdout, text)
	}
}

// concatValues joins values, within the limits.
func (e *Evaluator) concatValues(values ...value) value {
	parts, size := 0, 0
	for _, v := range values {
		if parts += len(v); parts > maxParts || !e.ConsumeBudget(len(v)/2) {
			return newUnknown(v)
		}
		for _, p := range v {
			size += len(p.Text)
		}
	}
	if size > maxValueBytes || !e.ConsumeBudget(size>>8) {
		return newUnknown(values[0])
	}
	if parts == 0 {
		return newEmpty()
	}
	if last := values[len(values)-1]; len(last) == parts {
		return slices.Clip(last)
	}
	return slices.Concat(values...)
}

func newEmpty() value { return newLiteral("") }

func newLiteral(text string) value { return symbolic.Text(text, source.Span{}) }

// newUnknown returns an unknown value with the span of original.
func newUnknown(original value) value {
	return symbolic.Symbol(symbolic.Unknown, "...", original.Pos())
}
