package driver

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile"
	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/framework"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/source"
)

// findUntypedField returns the first field whose text can make the output differ from the typed fields. A job without one
// is not read back, which keeps sweeps fast.
func findUntypedField(j *compile.Job) (ref job.FieldRef, exists bool) {
	p, hasPolicy := j.Plan, j.HasPolicy()
	p.Root.Walk(func(path job.Path, field *job.Field) bool {
		if len(path) == 1 {
			return field.Name == "run" || field.Name == "env" || field.Name == "resources" && p.Scheduler == scheduler.Kubernetes || field.Name == string(p.Scheduler) ||
				field.Name == "kubernetes" && p.Scheduler == scheduler.None || field.Name == "helm" && j.UsesExternalChart() ||
				field.Name == "hardware" && hasPolicy && field.Origin == job.FromJob
		}
		if !exists && field.Kind > job.List && (isUntyped(path, field) || hasPolicy && mayBypassPolicy(path, field)) {
			ref, exists = p.At(path...), true
		}
		return !exists
	})
	return ref, exists
}

// checkedVariables are the variables that a job may set, and that a rule or the policy reads.
var checkedVariables = []string{"CUDA_VISIBLE_DEVICES", slurm.ImageVariable}

// isUntyped reports whether the rules must check field, the scalar at path.
func isUntyped(path job.Path, field *job.Field) bool {
	if path[0] == "env" || path[1] == "env" {
		name := path[min(slices.Index(path, "env")+1, len(path)-1)]
		return slices.Contains(checkedVariables, name) || strings.HasPrefix(name, "SLURM_")
	}
	switch path[1] {
	case "setup", "shell", "pod", "spec", "command", "launcherArgs", "directives", "srunArgs", "containerArgs", "values":
		return true
	case "shm", "devices":
		return path[0] == "resources"
	case "processesPerNode":
		return field.Origin != job.Derived
	case "launcher": // The program starts its own processes, which may not be those that the operator announces.
		return field.Text == launcher.None.Name
	case "flags":
		return len(path) > 2 && isCheckedArgument(path[2]) || strings.Contains(field.Text, "tcp://")
	case "args":
		return isCheckedArgument(field.Text)
	}
	return false
}

// isCheckedArgument reports whether argument, which may include its value, specifies a count, an address or a file of counts.
func isCheckedArgument(argument string) bool {
	name, _, _ := strings.Cut(argument, "=")
	return framework.IsCountArgument(name) || source.ContainsAny(argument, "parallel", "global", "nodes", "devices", "gpus", "deepspeed", "rank", "tcp://")
}

// mayBypassPolicy reports whether field, the scalar at path, may set a workload.Property.
func mayBypassPolicy(path job.Path, field *job.Field) bool {
	switch path[1] {
	case "labels", "annotations":
		return kube.IsPropertyLabel(field.Name)
	case "wrapper":
		return true
	}
	return path[0] == "hardware" && field.Origin == job.FromJob
}
