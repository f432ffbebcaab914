package plan

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/framework"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// programSize is a field of parallel or batch, and the program's argument for the same size.
type programSize struct {
	name     string
	value    int
	argument workload.Option
}

// checkProgramSizes compares nodes, parallel and batch with the program's arguments, since trainc does not pass them itself.
func (r *Role) checkProgramSizes() {
	hasNodeCount := slices.ContainsFunc(r.Launch.Program, func(w word.Word) bool { return len(w) > 0 && strings.Contains(w[0].Text, "node") })
	if !hasNodeCount && !r.At("parallel").IsSpecified() && !r.At("batch").IsSpecified() {
		return
	}
	counts, parallel, batch := framework.ReadSizes(launcher.ToValues(r.Launch.Program)), r.Job.Parallel, r.Job.Batch
	if nodes := counts.Nodes.Value.PositiveInt(); counts.RequiresNodes && nodes > 0 && nodes != r.NodeCount {
		r.diagnostics.Add(r.findArgument(counts.Nodes.Name).Errorf(diag.NodeCountMismatch, "%s is %d, but the job has %s", counts.Nodes.Name, nodes, diag.FormatCount(r.NodeCount, "node")).
			WithSuggestion("refer to the job's nodes field in the argument"))
	}
	if gpus := counts.GPUs.Value.PositiveInt(); gpus > r.GPUsPerNode {
		r.diagnostics.Add(r.findArgument(counts.GPUs.Name).Errorf(diag.GPUCountMismatch, "%s is %d, but gpusPerNode is %d", counts.GPUs.Name, gpus, r.GPUsPerNode).
			WithSuggestion("refer to the job's gpusPerNode field in the argument"))
	}
	r.checkSection(diag.ParallelismMismatch, "parallel", false, []programSize{
		{"tensor", parallel.Tensor, counts.Tensor}, {"pipeline", parallel.Pipeline, counts.Pipeline},
		{"context", parallel.Context, counts.Context}, {"expert", parallel.Expert, counts.Expert},
	})
	sizes := []programSize{{"micro", batch.Micro, counts.Micro}, {"accumulation", batch.Accumulation, counts.Accumulation}, {"global", batch.Global, counts.Global}}
	unspecified := slices.DeleteFunc(slices.Clone(sizes), func(size programSize) bool { return r.isWritten("batch", size.name) })
	r.checkSection(diag.BatchSizeMismatch, "batch", len(unspecified) == 1, sizes)
}

// isWritten reports whether the job file sets the field at path.
func (r *Role) isWritten(path ...string) bool {
	field := r.At(path...).Field()
	return field != nil && field.Origin == job.FromJob
}

// checkSection checks the sizes that the job sets in section, or all of them if isDetermined.
func (r *Role) checkSection(rule diag.Rule, section string, isDetermined bool, sizes []programSize) {
	var needsPassing, isPassed bool
	for _, size := range sizes {
		actual, isWritten := size.argument.Value.PositiveInt(), r.isWritten(section, size.name)
		if actual > 0 && actual != size.value && (isWritten || isDetermined) {
			r.diagnostics.Add(r.findArgument(size.argument.Name).Errorf(rule, "%s is %d, but %s.%s is %d", size.argument.Name, actual, section, size.name, size.value).
				WithNote(r.At(section, size.name).Locate(diag.Diagnostic{}).Pos, "%s.%s is determined here", section, size.name).
				WithSuggestion("set the size once, and refer to %s.%s in the argument", section, size.name))
		}
		needsPassing = needsPassing || isWritten && size.value > 1
		isPassed = isPassed || size.argument.Name != "" || size.value > 1 && r.mentionsNumber(size.value)
	}
	if needsPassing && !isPassed {
		r.diagnostics.Add(r.At(section).Warnf(rule, "nothing passes the sizes in %s to the program, so it runs with its own defaults", section).
			WithSuggestion(`refer to them in run.flags, as in "--%s": %s.%[1]s`, sizes[0].name, section))
	}
}

// findArgument returns the entry of run.flags for the argument name, or else run.
func (r *Role) findArgument(name string) job.FieldRef {
	for _, ref := range []job.FieldRef{r.Ref.At("run", "flags", name), r.Ref.At("run", "flags", name+"="), r.Ref.At("run", "args")} {
		if ref.IsSpecified() {
			return ref
		}
	}
	return r.programRef
}

// mentionsNumber reports whether number occurs in a value that reaches the program.
func (r *Role) mentionsNumber(number int) (isMentioned bool) {
	text := strconv.Itoa(number)
	r.Root.Walk(func(path job.Path, field *job.Field) bool {
		if len(path) == 1 {
			return slices.Contains([]string{"run", "env", "files", "helm", string(r.Scheduler)}, field.Name)
		}
		isMentioned = isMentioned || field.Origin != job.Derived && slices.Contains(strings.FieldsFunc(field.Text, func(char rune) bool { return !unicode.IsDigit(char) }), text)
		return !isMentioned
	})
	return isMentioned
}
