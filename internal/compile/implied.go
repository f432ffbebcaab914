package compile

import (
	"strconv"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/scheduler"
)

// collectImpliedValues returns the effective values that differ from the job's fields: trainc's defaults, and values that
// another typed field overrides. A profile's rules apply to these too. The driver validates pass-throughs, in the output.
func collectImpliedValues(p *plan.Plan) *job.Field {
	j, trainers, values := p.Job, p.GetTrainers(), &job.Field{}
	setValue := func(cause *job.Field, kind job.Kind, text string, path ...string) {
		values = values.With(path, &job.Field{Kind: kind, Text: text, Origin: job.Derived, Cause: cause})
	}
	setDefault := func(cause *job.Field, kind job.Kind, text string, path ...string) {
		if j.Root.Get(path...) == nil {
			setValue(cause, kind, text, path...)
		}
	}
	if j.Run.Shell == "" && !trainers.UsesEntrypoint {
		setDefault(nil, job.String, trainers.Launcher.Name, "run", "launcher")
	}
	if maxNodeCount := trainers.GetMaxNodeCount(); maxNodeCount > j.Nodes {
		cause := j.Root.Get("elastic", "maxNodes")
		setValue(cause, job.Number, strconv.Itoa(maxNodeCount), "nodes")
		setValue(cause, job.Number, strconv.Itoa(maxNodeCount*j.GPUsPerNode), "gpus")
	}
	if cpus := trainers.Resources.CPUs; cpus != 0 && p.Scheduler != scheduler.Local {
		setDefault(nil, job.Number, cpus.String(), "resources", "cpus")
	}
	if memory := trainers.Resources.Memory; !memory.IsZero() && p.Scheduler != scheduler.Local {
		setDefault(nil, job.String, memory.String(), "resources", "memory")
	}
	for _, variable := range trainers.Env {
		text, _ := variable.Value.Text()
		effective, overridden := variable.Ref.Field(), j.Root.Get("env", variable.Name)
		if overridden != nil && overridden.Origin == job.FromProfile && effective.Origin == job.FromJob && text != overridden.Text {
			setValue(effective, job.String, text, "env", variable.Name)
		}
	}
	if p.Scheduler == scheduler.Slurm && j.Image != "" {
		setDefault(j.Root.Get("image"), job.String, trainers.GetContainerRuntime(), "slurm", "container")
	}
	if p.Scheduler == scheduler.Slurm && j.Slurm.GPURequest == "none" && !j.Slurm.Exclusive {
		setValue(j.Root.Get("slurm", "gpuRequest"), job.Bool, "true", "slurm", "exclusive")
	}
	return values
}
