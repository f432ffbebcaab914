package rules

import (
	"slices"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/workload"
)

// checkMaskedFailure checks the last training step of each group. Earlier steps are often health checks, or runs of a
// sweep whose failure is tolerated.
func checkMaskedFailure(w *workload.Workload) (diagnostics diag.List) {
	for _, group := range w.Groups {
		for _, step := range slices.Backward(w.Steps) {
			if step.Context.Group != group || step.Background && step.FailureMask.Text == "" || step.Launch == nil && !isDirect(step) && step.Context.Spawner != workload.Srun {
				continue
			}
			if step.FailureMask.Text != "" && !step.Repeated {
				pos := step.Pos
				if step.Context.Spawner == workload.Srun {
					pos = step.Context.Pos
				}
				diagnostics.Add(diag.MaskedFailure.Warnf(pos, "if this fails, the job still ends as a success").
					WithNote(step.FailureMask.Pos, "%s", step.FailureMask.Text).WithSuggestion("%s", suggestFailurePropagation(step)))
			}
			break
		}
	}
	return diagnostics
}

func suggestFailurePropagation(step *workload.Step) string {
	switch {
	case step.Background:
		return `keep its $! and wait for that: wait "$pid"`
	case step.InOrList:
		return "let the failure end the script: use set -eo pipefail, and || exit"
	}
	return "start the script with set -eo pipefail"
}
