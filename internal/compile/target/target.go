// Package target renders a plan in each output format. A target either supports a field or reports it; it never drops
// one.
package target

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/workload"
)

// Target is one output format.
type Target struct {
	Name        string
	Scheduler   scheduler.Name
	LaunchModes []workload.LaunchMode // that it supports
	write       func(*plan.Plan) (Output, diag.List)
}

var (
	// perNodeModes is for targets on which a process cannot spawn processes on another node.
	perNodeModes = []workload.LaunchMode{workload.PerNode, workload.PerProcess}
	allModes     = []workload.LaunchMode{workload.PerNode, workload.PerProcess, workload.Once}
)

// All lists the targets.
var All = []Target{
	{string(kube.JobSet.Source), scheduler.Kubernetes, perNodeModes, writeJobSet},
	{string(kube.PyTorchJob.Source), scheduler.Kubernetes, perNodeModes, writePyTorchJob},
	{string(kube.HelmValues.Source), scheduler.Kubernetes, perNodeModes, writeHelm},
	{string(kube.TrainJob.Source), scheduler.Kubernetes, perNodeModes, writeTrainJob},
	{string(kube.Volcano.Source), scheduler.Kubernetes, perNodeModes, writeVolcano},
	{"sbatch", scheduler.Slurm, allModes, writeSbatch},
	{"local", scheduler.Local, perNodeModes, writeLocal},
}

// Write renders p. The output is valid only if the diagnostics contain no error.
func (t Target) Write(p *plan.Plan) (Output, diag.List) {
	for _, role := range p.Roles {
		if !slices.Contains(t.LaunchModes, role.Launcher.LaunchMode) {
			return Output{}, diag.List{p.NewUnsupportedFieldError(role.Ref.At("run", "launcher"), "%s starts once, and needs Slurm to spawn ranks on the other nodes", role.Launcher.Name).
				WithSuggestion(`use the sbatch target, or the launcher "direct", which also starts one process for each GPU`)}
		}
	}
	output, diagnostics := t.write(p)
	output.render = t.write
	return output, diagnostics
}

// Lookup returns the target with name, ignoring case.
func Lookup(name string) (Target, bool) {
	if i := slices.IndexFunc(All, func(t Target) bool { return strings.EqualFold(t.Name, name) }); i >= 0 {
		return All[i], true
	}
	return Target{}, false
}

// ListNames returns the name of each target.
func ListNames() []string {
	names := make([]string, len(All))
	for i, t := range All {
		names[i] = t.Name
	}
	return names
}

// rejectElastic reports elastic as unsupported, for targets with a fixed node count.
func rejectElastic(p *plan.Plan) diag.List {
	if p.GetTrainers().Elastic == nil {
		return nil
	}
	return diag.List{p.NewUnsupportedFieldError(p.At("elastic"), "its node count is fixed").WithSuggestion("use the pytorchjob target, or set nodes")}
}

// rejectResume reports resume as unsupported, for operators that cannot distinguish a planned termination from a
// failure.
func rejectResume(p *plan.Plan, reason string) diag.List {
	if p.Resume == nil {
		return nil
	}
	return diag.List{p.NewUnsupportedFieldError(p.At("resume"), "%s", reason).WithSuggestion("use the jobset target")}
}
