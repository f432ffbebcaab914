package plan

import (
	"cmp"
	"strings"
	"time"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
)

const (
	defaultGrace      = job.Duration(5 * time.Minute)
	defaultMaxResumes = 10
)

func (p *Plan) resolveResume() {
	specified, ref := p.Job.Resume, p.At("resume")
	if specified == nil {
		return
	}
	p.Resume = &job.Resume{
		Signal: cmp.Or(strings.TrimPrefix(specified.Signal, "SIG"), "USR1"),
		Grace:  cmp.Or(specified.Grace, defaultGrace),
		Max:    cmp.Or(specified.Max, defaultMaxResumes),
	}
	switch grace := p.Resume.Grace; {
	case grace == job.Unlimited:
		p.diagnostics.Add(ref.At("grace").Errorf(diag.InvalidField, "resume.grace must be finite").WithSuggestion(`set it to the duration of a checkpoint, as in "5m"`))
	case p.GetTimeLimit().IsLimited() && grace >= p.GetTimeLimit():
		p.diagnostics.Add(ref.At("grace").Errorf(diag.InvalidField, "resume.grace is %v, which is not less than the time limit of %v", time.Duration(grace), time.Duration(p.GetTimeLimit())).
			WithSuggestion("raise time, or lower resume.grace"))
	}
	switch trainers := p.GetTrainers(); {
	case trainers.Run.Shell != "" || trainers.UsesEntrypoint:
		p.diagnostics.Add(ref.Errorf(diag.UnsupportedField, "resume cannot identify the worker processes of run.shell or of an image's entrypoint").
			WithSuggestion("specify the program in run.script, run.module or run.command, and move other lines to run.setup"))
	case trainers.Command.Unreachable != "":
		p.diagnostics.Add(ref.Errorf(diag.UnsupportedField, "the %s launcher does not support resume: %s", trainers.Launcher.Name, trainers.Command.Unreachable).
			WithSuggestion("use the torchrun or direct launcher, or save at intervals and use retries"))
	}
}

// GetSecondsUntilSignal returns the seconds from the start of an attempt to its first signal, or 0 for no limit.
func (p *Plan) GetSecondsUntilSignal() int64 {
	switch {
	case !p.GetTimeLimit().IsLimited():
		return 0
	case p.Resume == nil:
		return p.GetTimeLimit().Seconds()
	}
	return (p.GetTimeLimit() - p.Resume.Grace).Seconds()
}
