// Package plan resolves a job into the input of a target, and checks the constraints that span several fields.
package plan

import (
	"fmt"
	"slices"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler"
)

// Plan is a job with all defaults and derived values resolved, for one scheduler.
type Plan struct {
	job.Source
	Job       *job.Job
	Scheduler scheduler.Name

	// Roles has the trainers first.
	Roles  []*Role
	Mounts []Mount
	Resume *job.Resume // with its defaults, or nil
	// SetsRunID is set if the target sets RUN_ID: to the run id, or else to JOB_ID.
	SetsRunID bool

	isTraced    bool
	diagnostics diag.List
}

// Resolve returns the plan of j for scheduler. The plan is valid only if the diagnostics contain no error.
func Resolve(j *job.Job, schedulerName scheduler.Name) (*Plan, diag.List) {
	p := &Plan{Source: j.Source, Job: j, Scheduler: schedulerName}
	p.resolvePlan()
	return p, p.diagnostics
}

func (p *Plan) resolvePlan() {
	p.checkTime()
	p.resolveMounts()
	p.Roles = []*Role{p.newTrainerRole()}
	for _, role := range p.Roles {
		role.resolveRole()
	}
	p.resolveResume()
	p.resolveRunID()
	p.checkUnexpandedVariables()
	p.checkSetupTerminated()
}

// GetTrainers returns the role that runs the training program.
func (p *Plan) GetTrainers() *Role { return p.Roles[0] }

// KueuePrefix is the prefix of Kueue's labels and annotations.
const KueuePrefix = "kueue.x-k8s.io/"

// UsesKueue reports whether Kueue admits the job. The volcano target has Volcano's queues.
func (p *Plan) UsesKueue() bool {
	_, hasLabel := p.Job.Kubernetes.Labels.Get(KueuePrefix + "queue-name")
	return p.Scheduler == scheduler.Kubernetes && (hasLabel || p.Job.Kubernetes.Queue != "" && p.Job.Target != "volcano")
}

// NewUnsupportedFieldError returns the error for a field that the target does not support. reason is a format for args.
func (p *Plan) NewUnsupportedFieldError(ref job.FieldRef, reason string, args ...any) diag.Diagnostic {
	return ref.Errorf(diag.UnsupportedField, "the %s target does not support %s: %s", p.Job.Target, ref, fmt.Sprintf(reason, args...))
}

// checkExactlyOne reports an error, and returns false, unless exactly one of names is specified under ref.
func (p *Plan) checkExactlyOne(ref job.FieldRef, names ...string) bool {
	specified := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !ref.At(name).IsSpecified() })
	switch {
	case len(specified) == 0:
		p.diagnostics.Add(ref.Errorf(diag.InvalidField, "%s needs one of %s", ref, diag.JoinWords(names, "or")))
	case len(specified) > 1:
		p.diagnostics.Add(ref.At(specified[1]).Errorf(diag.InvalidField, "%s has both %s and %s", ref, specified[0], specified[1]).WithSuggestion("keep one of them"))
	}
	return len(specified) == 1
}
