package script

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// readSubmitter evaluates a script without directives, and adds the jobs that it submits or allocates.
func (f *file) readSubmitter(script symbolic.Value) {
	w := &workload.Workload{Source: workload.Submitter, Pos: script.Pos()}
	h := newHost(w, f)
	if !strings.Contains(f.Text, f.scheduler.SubmitCommand) {
		h.enclosingJob = f.scheduler.NewAllocation(nil, f.Text)
	}
	h.EvaluateScript(&workload.ExecContext{Spawner: workload.BatchShell, Group: &workload.Group{}}, nil, script)
	switch {
	case h.submitsJob:
		w.Steps = nil // They run on the submitting host, outside any job.
		f.workloads = slices.Insert(f.workloads, 0, w)
	case len(f.workloads) == 0:
		return
	default: // The evaluator records the commands of all jobs in w.
		for i, job := range f.workloads {
			job.Commands, job.Unresolved = w.Commands, w.Unresolved
			for _, step := range job.Steps {
				if i < len(f.workloads)-1 { // As within one job, only the failure of the last step must propagate.
					step.FailureMask = diag.Note{}
				}
			}
		}
		f.workloads[0].Operands, f.workloads[0].OtherRequests = w.Operands, append(f.workloads[0].OtherRequests, w.OtherRequests...)
	}
	f.collectDiagnostics(h)
}

// runSubmitCommand reads the job that p submits.
func (h *host) runSubmitCommand(p *shell.Process) {
	options, script, rest, diagnostics := h.scheduler.ParseSubmission(p.Argv, p.Env())
	h.Diagnostics.Add(diagnostics...)
	h.submitsJob = true
	if script == nil && len(rest) > 0 {
		script = p.File(rest[0])
	} else if script == nil {
		script = p.Stdin
	}
	hasScript := strings.Contains(script.Pattern(), "#!") || strings.Contains(script.Pattern(), h.scheduler.Marker)
	switch {
	case hasScript && len(h.file.workloads) < maxJobs:
		h.file.readJob(script, parseHeader(h.scheduler, script), options, p.Env())
	case hasScript:
		h.addOtherRequest(slices.Concat(parseHeader(h.scheduler, script).Options, options))
	case h.w.Source == workload.Submitter && h.w.Directives == nil:
		h.w.Directives = options
		h.applyAllocation(h.scheduler.NewAllocation(options, ""))
		h.MarkUnresolved(p.Pos, "it submits a job script that is elsewhere")
	default:
		h.addOtherRequest(options)
	}
}

func (h *host) addOtherRequest(options []workload.Option) {
	h.w.OtherRequests = append(h.w.OtherRequests, h.scheduler.NewAllocation(options, "").GetRequest())
}

// runAllocateCommand evaluates the command of p in the job that p allocates.
func (h *host) runAllocateCommand(p *shell.Process) shell.Result {
	options, _, argv, diagnostics := h.scheduler.ParseSubmission(p.Argv, p.Env())
	h.Diagnostics.Add(diagnostics...)
	return h.runInNewJob(p, options, func(context *workload.ExecContext) shell.Result { return p.Exec(context, p.Env(), argv) })
}

// runStandaloneStep evaluates p, a step command outside a known job. It allocates a job, unless the caller provides one.
func (h *host) runStandaloneStep(p *shell.Process) shell.Result {
	options, _, _, _ := h.scheduler.ParseSubmission(p.Argv, p.Env()) // runStepCommand reports the diagnostics
	return h.runInNewJob(p, options, func(*workload.ExecContext) shell.Result { return h.runStepCommand(p) })
}

// runInNewJob adds a workload for the job that p requests with options, and calls run within that job.
func (h *host) runInNewJob(p *shell.Process, options []workload.Option, run func(*workload.ExecContext) shell.Result) shell.Result {
	if h.job != nil || len(h.file.workloads) >= maxJobs {
		h.addOtherRequest(options)
		return shell.Result{}
	}
	defer func(w *workload.Workload, job scheduler.Allocation) { h.w, h.job = w, job }(h.w, h.job)
	h.w = &workload.Workload{Source: workload.Interactive, Pos: p.Pos, Directives: options}
	h.w.Pos.File, h.job = h.file.File, h.scheduler.NewAllocation(options, "")
	h.file.workloads = append(h.file.workloads, h.w)
	context, _ := h.applyAllocation(h.job)
	return run(context)
}
