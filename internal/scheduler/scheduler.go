// Package scheduler names the schedulers, and describes those that run batch scripts.
package scheduler

import (
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// Name identifies a family of targets, and the section of a job that configures them.
type Name string

// The scheduler names. With None, only the scheduler-independent fields of a job are resolved and checked.
const (
	None       Name = ""
	Kubernetes Name = "kubernetes"
	Slurm      Name = "slurm"
	Local      Name = "local"
)

// Batch describes a scheduler whose jobs are shell scripts with directives.
type Batch struct {
	Source workload.Source
	Marker string // the prefix of a directive line
	// SubmitCommand submits a script, AllocateCommand runs a command in a new job, StepCommand starts tasks in a job, and
	// Utilities query or control jobs.
	SubmitCommand, AllocateCommand, StepCommand string
	Utilities                                   []string
	// VariablePrefix starts the name of each variable that the scheduler sets.
	VariablePrefix, LocalRankVariable, TaskCountVariable string

	// ParseDirective parses the text after Marker. isSeparator is set if the line starts another allocation.
	ParseDirective func(line symbolic.Value) (options []workload.Option, isSeparator bool, diagnostics diag.List)
	// ParseSubmission parses argv, which starts with one of the three commands, and the options in env. inline is the script, if an option contains it.
	ParseSubmission func(argv []symbolic.Value, env workload.Env) (options []workload.Option, inline symbolic.Value, operands []symbolic.Value, diagnostics diag.List)
	// NewAllocation returns the job that options request for script.
	NewAllocation func(options []workload.Option, script string) Allocation
	// PrintsHostList reports whether argv prints the job's host names, one per line.
	PrintsHostList func(argv []symbolic.Value) bool
}

// Allocation is a running job, as its script observes it.
type Allocation interface {
	GetName() symbolic.Value
	GetRequest() workload.Request
	// ResolveBatchShell returns the context of the script, and the variables that the job's options set.
	ResolveBatchShell() (*workload.ExecContext, workload.Env)
	// ResolveStep returns the context, the environment and the command of each task of StepCommand, which argv starts with.
	ResolveStep(argv []symbolic.Value, env workload.Env) (*workload.ExecContext, workload.Env, []symbolic.Value, diag.List)
	// Getenv returns the value in context of a variable whose name starts with VariablePrefix.
	Getenv(context *workload.ExecContext, name string) symbolic.Value
}

// All lists the batch schedulers.
var All = []*Batch{SlurmBatch}

// Header is the directives before the first command of a script.
type Header struct {
	Options []workload.Option
	// End is the offset of the first command.
	End int
	// Separators are the indexes in Options at which the further allocations of a heterogeneous job start.
	Separators  []int
	Diagnostics diag.List
}

// ParseHeader parses the directives before the first command of script.
func (b *Batch) ParseHeader(script *symbolic.Index) Header {
	var header Header
	for line := range strings.Lines(script.Text) {
		if trimmed := strings.TrimSpace(line); trimmed != "" && trimmed[0] != '#' {
			break
		}
		if strings.HasPrefix(line, b.Marker) {
			options, isSeparator, diagnostics := b.ParseDirective(script.Slice(header.End+len(b.Marker), header.End+len(line)))
			header.Options = append(header.Options, options...)
			if isSeparator {
				header.Separators = append(header.Separators, len(header.Options))
			}
			header.Diagnostics.Add(diagnostics...)
		}
		header.End += len(line)
	}
	return header
}
