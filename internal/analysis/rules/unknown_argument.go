package rules

import (
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/workload"
)

// checkProgramArguments does not use forEachStep, for which one correct branch excuses the others.
func checkProgramArguments(w *workload.Workload) (diagnostics diag.List) {
	for _, step := range w.Steps {
		diagnostics.Add(reportArgumentMismatches(step)...)
	}
	return diagnostics
}

func reportArgumentMismatches(step *workload.Step) (diagnostics diag.List) {
	for _, mismatch := range step.ArgumentMismatches {
		if mismatch.Uncertainty != "" && !mismatch.IsNearMiss {
			continue
		}
		pos := mismatch.Value.Pos()
		if !pos.IsValid() {
			pos = step.Program.Pos()
		}
		d := diag.UnknownArgument.Errorf(pos, "%s", mismatch.Message).WithNote(mismatch.Definition.Pos, "%s", mismatch.Definition.Text)
		d.Suggestion = mismatch.Suggestion
		if mismatch.Uncertainty != "" {
			d.Severity = diag.Warning
			d = d.WithNote(source.Span{}, "this is not certain: %s", mismatch.Uncertainty)
		}
		diagnostics.Add(workload.DowngradeOnDefault(downgradeIf(step.Conditional, d), mismatch.Value, step.Program)...)
	}
	return diagnostics
}
