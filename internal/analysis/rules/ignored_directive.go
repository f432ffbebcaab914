package rules

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/workload"
)

func checkIgnoredDirectives(w *workload.Workload) (diagnostics diag.List) {
	var late []workload.SkippedDirective
	for _, skipped := range w.Skipped {
		_, isRespecified := workload.FindLastOption(w.Directives, listEquivalentOptions(skipped.Name)...)
		isCommentedOut := strings.HasPrefix(skipped.Prefix, "# ") // often intentional
		switch {
		case skipped.Command.IsValid():
			late = append(late, skipped)
		case !isRespecified && (isCountOption(skipped.Name) || !isCommentedOut):
			diagnostics.Add(downgradeIf(!isCountOption(skipped.Name) || isCommentedOut,
				diag.IgnoredDirective.Errorf(skipped.Pos, "sbatch treats this line as a comment, so --%s has no effect", skipped.Name).
					WithSuggestion("start the line with exactly %s", slurm.Marker)))
		}
	}
	diagnostics.Add(checkOverriddenDirectives(w.Directives)...)
	if len(late) == 0 {
		return diagnostics
	}
	first := late[0]
	d := diag.IgnoredDirective.Errorf(first.Pos, "sbatch never reads this directive")
	if len(late) > 1 {
		d.Message += ", nor those after it"
	}
	isSignificant := slices.ContainsFunc(late, func(skipped workload.SkippedDirective) bool {
		_, isRespecified := workload.FindLastOption(w.Directives, skipped.Name)
		return !isRespecified && (isCountOption(skipped.Name) ||
			slices.Contains([]string{"time", "partition", "account", "mem", "cpus-per-task", "array", "constraint"}, skipped.Name))
	})
	diagnostics.Add(downgradeIf(!isSignificant, d.WithNote(first.Command, "it stops at the first command").WithSuggestion("move the directives above that command")))
	return diagnostics
}

// checkOverriddenDirectives finds a count that a later directive replaces. Two --gres lines do not add up.
func checkOverriddenDirectives(directives []workload.Option) (diagnostics diag.List) {
	earlier := map[string]workload.Option{}
	for _, option := range directives {
		first, repeated := earlier[option.Name]
		// An option on the command line of sbatch precedes the header in the file, and overrides it intentionally.
		if repeated && isCountOption(option.Name) && first.Pos.Line() < option.Pos.Line() && first.Value.String() != option.Value.String() {
			diagnostics.Add(diag.IgnoredDirective.Warnf(first.Pos, "--%s is given again, and only the last applies", first.Name).
				WithNote(option.Pos, "this one takes precedence"))
		}
		earlier[option.Name] = option
	}
	return diagnostics
}

func isCountOption(option string) bool { return len(listEquivalentOptions(option)) > 1 }

// listEquivalentOptions returns the options that specify the same count as option, including option.
func listEquivalentOptions(option string) []string {
	for _, equivalents := range [][]string{
		{"nodes", "nodelist"},
		{"ntasks", "ntasks-per-node", "ntasks-per-gpu"},
		{"gres", "gpus", "gpus-per-node", "gpus-per-task"},
	} {
		if slices.Contains(equivalents, option) {
			return equivalents
		}
	}
	return []string{option}
}
