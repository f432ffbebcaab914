// Package compile converts a job file to text: it loads each job, resolves it to a plan, and renders that for a target.
package compile

import (
	"fmt"

	"trainc.dev/trainc/internal/compile/load"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/source"
)

// Open evaluates a job file, and selects the job with the key jobKey unless that is empty. On failure it returns nil, with
// diagnostics for the file or an error for an invalid flag.
func Open(file *source.File, options load.Options, jobKey string) (*load.File, diag.List, error) {
	if options.Target != "" {
		t, ok := target.Lookup(options.Target)
		if !ok {
			return nil, nil, fmt.Errorf("there is no target %q; %s", options.Target, diag.SuggestChoice(options.Target, target.ListNames()))
		}
		options.Target = t.Name
	}
	options.Schedulers = map[string]string{}
	for _, t := range target.All {
		options.Schedulers[t.Name] = string(t.Scheduler)
	}
	loaded, diagnostics, err := load.Open(file, options)
	if loaded != nil && jobKey != "" {
		if err := loaded.Select(jobKey); err != nil {
			return nil, nil, err
		}
	}
	return loaded, diagnostics, err
}

// Job is a job during compilation.
type Job struct {
	*load.LoadedJob
	Plan *plan.Plan
	Unit Unit
}

// Resolve resolves loaded to a plan for its target, and validates the plan against the profile.
func Resolve(loaded *load.LoadedJob, requiresTarget bool) (*Job, diag.List) {
	t, hasTarget := target.Lookup(loaded.Target)
	p, diagnostics := plan.Resolve(loaded.Job, t.Scheduler)
	if loaded.HasPolicy() && !diagnostics.HasErrors() {
		diagnostics.Add(loaded.ValidateOverrides(collectImpliedValues(p))...)
	}
	if !hasTarget && requiresTarget {
		diagnostics.Add(p.At("target").Errorf(diag.InvalidField, "target is not set").
			WithSuggestion("set target in the job, or pass --target: %s", diag.JoinWords(target.ListNames(), "or")))
	}
	output := target.Output{Name: loaded.Name, Pos: p.At("name").Locate(diag.Diagnostic{}).Pos}
	return &Job{loaded, p, Unit{Output: output}}, diagnostics
}

// Render writes the job's text to j.Unit, if the job has a target.
func (j *Job) Render() diag.List {
	t, hasTarget := target.Lookup(j.Target)
	if !hasTarget {
		return nil
	}
	output, diagnostics := t.Write(j.Plan)
	output.Name, output.Pos, output.JobFile = j.Name, j.Unit.Output.Pos, j.Plan.File.Name
	j.Unit = Unit{output, listDestinations(j.Plan)}
	return diagnostics
}

// RenderSubstitute renders the job as a JobSet or an sbatch script instead of for its target. It discards the
// diagnostics, since the job need not support the substitute.
func (j *Job) RenderSubstitute() (*plan.Plan, target.Output) {
	name := "sbatch"
	if j.Plan.Scheduler == scheduler.Kubernetes || j.Kubernetes.Pod != nil {
		name = "jobset"
	}
	t, _ := target.Lookup(name)
	p, _ := plan.Resolve(j.Job, t.Scheduler)
	output, _ := t.Write(p)
	return p, output
}
