package driver

import (
	"slices"
	"sync"

	"trainc.dev/trainc/internal/analysis/reader"
	"trainc.dev/trainc/internal/analysis/rules"
	"trainc.dev/trainc/internal/compile"
	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// outputChecker checks a job's output as if it were hand-written. That covers the text that bypasses the typed fields:
// shell code, pass-throughs and program arguments.
type outputChecker struct {
	job         *compile.Job
	getReadBack func() readBack // cached
	// programs is nil if the arguments of the program are not checked.
	programs *reader.ProgramResolver
}

// readBack is a rendering of a job, and the result of reading it.
type readBack struct {
	reader.Result
	plan   *plan.Plan
	output target.Output
	file   *source.File
	// isApproximate is set if output differs from what a scheduler receives.
	isApproximate bool
}

func newOutputChecker(j *compile.Job) outputChecker {
	return outputChecker{job: j, getReadBack: sync.OnceValue(func() readBack {
		r := readBack{plan: j.Plan, output: j.Unit.Output, isApproximate: !hasScheduler(j.Plan) || j.UsesExternalChart()}
		if !hasScheduler(j.Plan) || j.Target == "helm" { // no reader supports the output; trainc's chart renders a JobSet
			r.plan, r.output = j.RenderSubstitute()
		}
		r.file, r.Result = readOutput(r.plan, r.output)
		return r
	})}
}

func hasScheduler(p *plan.Plan) bool {
	return p.Scheduler == scheduler.Kubernetes || p.Scheduler == scheduler.Slurm
}

func readOutput(p *plan.Plan, output target.Output) (*source.File, reader.Result) {
	// The text is not decoded, so that its offsets are those of the source map.
	file := &source.File{Name: p.File.Name + output.Extension, Text: string(output.Text)}
	return file, reader.ReadFile(file)
}

// getScheduledWorkload returns the workload that a scheduler receives, or nil.
func (c outputChecker) getScheduledWorkload() *workload.Workload {
	var result reader.Result
	if c.job.UsesExternalChart() {
		_, result = readOutput(c.job.Plan, c.job.Unit.Output)
	} else if hasScheduler(c.job.Plan) {
		result = c.getReadBack().Result
	}
	return append(result.Workloads, nil)[0]
}

// checkOutput returns the diagnostics of the output at their positions in the job file, except those that repeat one of reported.
func (c outputChecker) checkOutput(reported diag.List) diag.List {
	untypedField, hasUntypedField := findUntypedField(c.job)
	if !hasUntypedField {
		untypedField, hasUntypedField = c.findReadableProgram()
	}
	if !hasUntypedField {
		return nil
	}
	readBacks := []readBack{c.getReadBack()}
	if c.job.UsesExternalChart() {
		readBacks = append(readBacks, c.readChartValues())
	}
	var mapped diag.List
	for _, r := range readBacks {
		diagnostics := slices.Clone(r.Diagnostics)
		for i, w := range r.Workloads {
			diagnostics.Add(c.checkWorkload(w, i > 0)...)
		}
		if len(diagnostics) > 0 {
			mapper := diagnosticMapper{r, r.output.BuildSourceMap(r.plan), c.job.Plan.Scheduler, untypedField, slices.Concat(reported, mapped)}
			mapped.Add(mapper.mapDiagnostics(diagnostics)...)
		}
	}
	return mapped
}

// readChartValues reads the values that the job writes for an external chart. Only the properties of an unknown chart are read.
func (c outputChecker) readChartValues() readBack {
	r := readBack{plan: c.job.Plan, output: c.job.Unit.Output}
	if r.file, r.Result = readOutput(r.plan, r.output); len(r.Workloads) > 0 && len(r.Workloads[0].Groups) > 0 {
		return r
	}
	w := &workload.Workload{Source: kube.HelmValues.Source, Pos: r.file.LocateStart()}
	for document := range yamldoc.Split(r.file) {
		root, _ := document.Parse() // trainc wrote the text
		w.Properties = kube.ListProperties(root)
	}
	r.Workloads = []*workload.Workload{w}
	return r
}

// checkWorkload applies the rules and the job's profile to w. isNested is set if the job's shell code submits w, which
// then has its own partition and size.
func (c outputChecker) checkWorkload(w *workload.Workload, isNested bool) diag.List {
	markSecrets(w, c.job.Job)
	if c.programs != nil {
		c.programs.ResolveArguments(w, c.job.Plan.File)
	}
	hasPolicy := c.job.HasPolicy() && c.job.Plan.Scheduler != scheduler.Local
	profile := siteProfile{c.job.GetProfile(), "the profile's node"}
	if hasPolicy && isNested && profile.Profile != nil {
		return profile.checkWorkload(w)
	}
	if hasScheduler(c.job.Plan) {
		w.Hardware = c.job.Hardware.ToWorkload(profile.name)
	}
	diagnostics := rules.Check(w)
	if !hasPolicy {
		return diagnostics
	}
	c.addRemovedProperties(w)
	requests := []workload.Request{w.Request}
	if profile.Profile != nil {
		diagnostics.Add(profile.checkOtherRequests(w)...)
	} else {
		requests = append(requests, w.OtherRequests...)
	}
	for _, request := range requests {
		request.Properties = slices.Clone(request.Properties)
		for i, property := range request.Properties {
			request.Properties[i].IsFallback = property.IsFallback && !c.specifiesDeadline(property)
		}
		request.AddProperty(workload.Partition, request.Partition)
		diagnostics.Add(validateRequest(request, c.job, w.Hardware)...)
	}
	return diagnostics
}

// addRemovedProperties adds the value that applies where kubernetes.pod removes a field of the pod, as null does.
func (c outputChecker) addRemovedProperties(w *workload.Workload) {
	addDefault := func(name workload.PropertyName, podField, text string) {
		isAbsent := !slices.ContainsFunc(w.Properties, func(p workload.Property) bool { return p.Name == name && !p.Value.Is("") })
		if isAbsent && c.job.Plan.Scheduler == scheduler.Kubernetes && c.job.At("kubernetes", "pod", "spec", podField).IsSpecified() {
			w.AddProperty(name, symbolic.Text(text, w.Pos))
		}
	}
	addDefault(workload.TimeLimit, "activeDeadlineSeconds", "unlimited")
	addDefault(workload.ServiceAccount, "serviceAccountName", "default")
}

// specifiesDeadline reports whether limit is from a pass-through, and not derived from the job's time.
func (c outputChecker) specifiesDeadline(limit workload.Property) (isSpecified bool) {
	c.job.Root.Walk(func(path job.Path, field *job.Field) bool {
		isSpecified = isSpecified || field.Name == "activeDeadlineSeconds" && limit.Value.Is(field.Text+"s")
		return path[0] == "kubernetes"
	})
	return isSpecified
}

// findReadableProgram returns the field that names the job's program, if the repository has its argument parser.
func (c outputChecker) findReadableProgram() (ref job.FieldRef, exists bool) {
	p, workingDirectory := c.job.Plan, ""
	if field := p.At("run", "workdir").Field(); field != nil {
		workingDirectory = field.Text
	}
	for _, name := range []string{"script", "module"} {
		ref = p.At("run", name)
		if field := ref.Field(); field != nil && c.programs != nil {
			return ref, c.programs.HasProgram(p.File, workingDirectory, field.Text, name == "module")
		}
	}
	return ref, false
}

// markSecrets marks the references to j's secrets in w, since the output does not show which variables are secrets.
func markSecrets(w *workload.Workload, j *job.Job) {
	for _, command := range w.Commands {
		for i, arg := range command.Argv {
			command.Argv[i] = arg.Map(func(part *symbolic.Part) {
				if _, isSecret := j.Secrets.Get(part.Variable); isSecret && part.Secret == "" {
					part.Secret, part.SecretPos = part.Variable, command.Pos
				}
			})
		}
	}
}
