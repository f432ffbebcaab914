package explain

import (
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/driver"
	"trainc.dev/trainc/internal/scheduler"
)

// hardwarePaths are the hardware fields that are listed, in addition to its environment variables.
var hardwarePaths = [][]string{{"gpus"}, {"gpuModel"}, {"cpus"}, {"memory"}, {"fabric", "name"}}

// defaultDerivations describes the source of a derived value that has no Cause field.
var defaultDerivations = map[string]string{
	"name": "the file's name or the key", "nodes": "trainc's default", "gpusPerNode": "hardware.gpus",
	"gpus": "nodes and gpusPerNode", "run.processesPerNode": "gpusPerNode",
}

// listValues lists the values that take effect, each with its origin.
func listValues(p *plan.Plan, flags driver.Options) []Value {
	var values []Value
	if flags.Profile != "" {
		values = append(values, Value{Name: "profile", Value: flags.Profile, Origin: FromFlag, From: "--profile"})
	}
	addValue := func(path job.Path, field *job.Field) {
		if field.HasValue() && field.Kind > job.List {
			values = append(values, describeField(path, field, flags.Tags))
		}
	}
	p.Root.Walk(func(path job.Path, field *job.Field) bool {
		if !takesEffect(p, path, field) {
			return false
		}
		addValue(path, field)
		return true
	})
	for _, path := range hardwarePaths {
		at := p.At("hardware").At(path...)
		addValue(at.Path, at.Field())
	}
	for _, variable := range p.GetTrainers().Env {
		if variable.IsFromHardware() {
			addValue(job.Path{"env", variable.Name}, variable.Ref.Field())
			addValue(job.Path{"env", variable.Name, "expand"}, variable.Ref.At("expand").Field())
		}
	}
	return append(values, listDefaultResources(p)...)
}

func takesEffect(p *plan.Plan, path job.Path, field *job.Field) bool {
	switch section := path[0]; section {
	case "hardware", "defaults":
		return false
	case "profile":
		return field.Kind != job.Struct
	case "helm":
		return p.Job.Target == section
	case string(scheduler.Kubernetes), string(scheduler.Slurm):
		return p.Scheduler == scheduler.None || string(p.Scheduler) == section
	case "volumes":
		return len(path) != 2 || slices.ContainsFunc(p.Job.Mounts, func(m job.Entry[job.Volume]) bool { return m.Value.Volume == field.Name })
	case "parallel":
		// A size that trainc defaults to 1 may have another value in the program.
		return p.At(section).IsSpecified() && (field.Origin != job.Derived || field.Text != "1" || field.Name == "data")
	}
	return true
}

func describeField(path job.Path, field *job.Field, tags []string) Value {
	pos := field.Pos()
	v := Value{Name: path.String(), Value: field.Text, Origin: FromJob}
	if field.Kind == job.Null {
		v.Value = "null"
	}
	switch tag := findTag(field.Value, tags); {
	case field.Origin == job.Derived:
		v.Origin, v.From, pos = Derived, defaultDerivations[v.Name], field.Cause.Pos()
		if field.Cause != nil {
			v.From = field.Cause.Name
		}
	case field.Origin == job.FromFlag:
		v.Origin, v.From = FromFlag, "--"+field.Name
	case tag != "":
		v.Origin, v.From = FromFlag, "-t "+tag
	case job.IsBuiltIn(pos):
		v.Origin = BuiltIn
	case field.Origin != job.FromJob:
		v.Origin = FromSite
	}
	v.File, v.Line = pos.FileName(), pos.Line()
	return v
}

// findTag returns the -t flag that set a value, or the field that it refers to.
func findTag(value cue.Value, tags []string) string {
	if len(tags) == 0 || !value.Exists() {
		return ""
	}
	for _, candidate := range []cue.Value{value, cue.Dereference(value)} {
		attribute := candidate.Attribute("tag")
		name, err := attribute.String(0)
		if err == nil && slices.ContainsFunc(tags, func(tag string) bool { return strings.HasPrefix(tag, name+"=") }) {
			return name
		}
	}
	return ""
}

// listDefaultResources lists the resources that default to the job's share of a node.
func listDefaultResources(p *plan.Plan) []Value {
	var values []Value
	for _, resource := range []struct {
		name, value string
		isSet       bool
	}{
		{"cpus", p.GetTrainers().Resources.CPUs.String(), p.GetTrainers().Resources.CPUs != 0},
		{"memory", p.GetTrainers().Resources.Memory.String(), !p.GetTrainers().Resources.Memory.IsZero()},
	} {
		at, cause := p.At("resources", resource.name), p.At("hardware", resource.name)
		if pos := cause.Field().Pos(); resource.isSet && !at.IsSpecified() && cause.IsSpecified() {
			values = append(values, Value{at.String(), resource.value, Derived, cause.String(), pos.FileName(), pos.Line()})
		}
	}
	return values
}
