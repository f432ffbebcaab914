package plan

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler"
)

// GetJobID returns the JOB_ID that is derived from the run id, or "" if there is no run id.
func (p *Plan) GetJobID() string {
	if p.Job.Build.RunID == "" {
		return ""
	}
	return p.Job.Name + "-" + p.Job.Build.RunID
}

// resolveRunID sets SetsRunID. A job that defines RUN_ID itself keeps its value.
func (p *Plan) resolveRunID() {
	definition, isDefined := p.findRunIDDefinition()
	switch build := p.Job.Build; {
	case isDefined && build.RunID != "":
		p.diagnostics.Add(definition.Errorf(diag.InvalidField, "--run-id sets RUN_ID, so the job cannot set it").WithSuggestion("remove one of the two"))
	case isDefined:
	case build.RunID == "" && build.JobCount > 1:
		p.diagnostics.Add(p.RequireRunID("RUN_ID", "the jobs of a file share it")...)
	default:
		p.SetsRunID = true
	}
}

func (p *Plan) findRunIDDefinition() (ref job.FieldRef, exists bool) {
	for _, role := range p.Roles {
		if i := slices.IndexFunc(role.Env, func(v Variable) bool { return v.Name == "RUN_ID" }); i >= 0 {
			return role.Env[i].Ref, true
		}
	}
	if _, isSecret := p.Job.Secrets.Get("RUN_ID"); isSecret {
		return p.At("secrets", "RUN_ID"), true
	}
	return p.findText(func(path job.Path, text string) bool {
		return text == "RUN_ID" && path[0] == string(scheduler.Kubernetes) && path[len(path)-1] == "name"
	})
}

// findText returns the first string that satisfies matches, of those that can reach the job's processes.
func (p *Plan) findText(matches func(path job.Path, text string) bool) (ref job.FieldRef, exists bool) {
	p.Root.Walk(func(path job.Path, field *job.Field) bool {
		if len(path) == 1 {
			return field.Name == "files" || p.isExpandableSection(field.Name)
		}
		if !exists && field.Kind == job.String && matches(path, field.Text) {
			ref, exists = p.At(slices.Clone(path)...), true
		}
		return !exists
	})
	return ref, exists
}

// getIDReferencePattern matches a reference in shell, in a pod spec, or in OmegaConf's ${oc.env:NAME}.
var getIDReferencePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\$[{(]?|env:)((?:JOB|RUN)_ID)\b`)
})

// findIDUse returns a field that reads variable, JOB_ID or RUN_ID, unless the job assigns that variable in shell.
func (p *Plan) findIDUse(variable string) (ref job.FieldRef, exists bool) {
	ref, isRead := p.findText(func(_ job.Path, text string) bool {
		return strings.Contains(text, variable) && slices.ContainsFunc(getIDReferencePattern().FindAllStringSubmatch(text, -1), func(match []string) bool {
			return match[1] == variable
		})
	})
	if !isRead {
		return ref, false
	}
	_, isAssigned := p.findText(func(path job.Path, text string) bool {
		return (path[1] == "setup" || path[1] == "shell") && slices.Contains(analyzeShell(text).Sets, variable)
	})
	return ref, !isAssigned
}

// UsesGeneratedID reports whether the job reads the JOB_ID that its scheduler generates, directly or as RUN_ID.
func (p *Plan) UsesGeneratedID() bool {
	_, usesJobID := p.findIDUse("JOB_ID")
	_, usesRunID := p.findIDUse("RUN_ID")
	return p.Job.Build.RunID == "" && (usesJobID || usesRunID && p.SetsRunID)
}

// RequireRunID returns an error if the job reads variable, JOB_ID or RUN_ID. reason states why only --run-id can provide it.
func (p *Plan) RequireRunID(variable, reason string) diag.List {
	ref, isUsed := p.findIDUse(variable)
	if !isUsed {
		return nil
	}
	d := ref.Errorf(diag.UnsupportedField, "%s uses %s, which needs --run-id: %s", ref, variable, reason).
		WithSuggestion("pass a new id for each run, as in --run-id $(date +%%Y%%m%%d-%%H%%M%%S); JOB_NAME is the same in every run")
	d.Cause = diag.MissingRunID
	return diag.List{d}
}
