package compile

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// Unit is the part of a compiled job that Link needs. It does not retain the plan.
type Unit struct {
	Output       target.Output
	destinations []destination
}

// Link checks the units of one file against each other, and appends the result to diagnostics. If there is no error, it
// replaces the elements of a job array by one output, which is the last.
func Link(units []Unit, diagnostics diag.List) ([]target.Output, diag.List) {
	outputs := make([]target.Output, len(units))
	var elements []*target.ArrayElement
	for i, unit := range units {
		if outputs[i] = unit.Output; unit.Output.ArrayElement != nil {
			elements = append(elements, unit.Output.ArrayElement)
		}
	}
	diagnostics = slices.Concat(diagnostics, CheckNames(outputs), checkDestinations(units))
	if elements == nil || diagnostics.HasErrors() {
		return outputs, diagnostics
	}
	array, arrayDiagnostics := target.JoinArray(elements)
	array.Pos, array.JobFile = elements[0].Pos, outputs[0].JobFile
	outputs = append(slices.DeleteFunc(outputs, func(output target.Output) bool { return output.ArrayElement != nil }), array)
	return outputs, slices.Concat(diagnostics, arrayDiagnostics, CheckNames(outputs))
}

// CheckNames reports outputs that have the same name, and would replace each other on a cluster or in a directory.
func CheckNames(outputs []target.Output) diag.List {
	var diagnostics diag.List
	firstPositions := map[string]source.Span{}
	for _, output := range outputs {
		name := strings.ToLower(output.Name) // some file systems are case-insensitive
		if firstPos, exists := firstPositions[name]; exists && name != "" {
			d := diag.InvalidName.Errorf(output.Pos, "two jobs have the name %q", output.Name)
			if firstPos != output.Pos {
				d = d.WithNote(firstPos, "the other job is here")
			}
			diagnostics.Add(d.WithSuggestion("give each job a distinct name; in a sweep, omit name, which defaults to the key"))
		} else {
			firstPositions[name] = output.Pos
		}
	}
	return diagnostics
}

// destination is a plan.Destination that does not retain the job.
type destination struct {
	plan.Destination
	pos source.Span
}

func listDestinations(p *plan.Plan) []destination {
	var destinations []destination
	for _, d := range p.ListDestinations() {
		pos := d.Ref.Locate(diag.Diagnostic{}).Pos
		d.Ref = job.FieldRef{}
		destinations = append(destinations, destination{d, pos})
	}
	return destinations
}

// checkDestinations reports the jobs that share a log, or write different text to one file. It reports each field once.
func checkDestinations(units []Unit) diag.List {
	type writer struct {
		destination
		jobName string
	}
	var diagnostics diag.List
	firstWriters, isReported := map[string]writer{}, map[source.Span]bool{}
	for _, unit := range units {
		for _, d := range unit.destinations {
			first, exists := firstWriters[d.Key]
			if !exists {
				firstWriters[d.Key] = writer{d, unit.Output.Name}
			} else if first.jobName != unit.Output.Name && (d.IsLog || first.Text != d.Text) && !isReported[d.pos] {
				isReported[d.pos], d.IsUncertain = true, d.IsUncertain || first.IsUncertain
				diagnostics.Add(d.newConflictDiagnostic(first.jobName, unit.Output.Name))
			}
		}
	}
	return diagnostics
}

func (d destination) newConflictDiagnostic(jobName, otherJobName string) diag.Diagnostic {
	if d.IsLog {
		return diag.InvalidField.Errorf(d.pos, "the jobs %q and %q share the log %s, so their lines would be mixed or overwritten", jobName, otherJobName, d.Path).
			WithSuggestion("put %%j, the job id, into the path, or %%A_%%a for an array")
	}
	diagnostic := diag.InvalidField.Errorf(d.pos, "the jobs %q and %q write different text to %s, so one may read the other's", jobName, otherJobName, d.Path).
		WithSuggestion(`put the job's name into the path, as in name: string, files: "/tmp/\(name).json": ...`)
	if d.IsUncertain {
		diagnostic.Severity = diag.Warning
	}
	return diagnostic
}
