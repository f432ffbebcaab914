package rules

import (
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/workload"
)

// checkDirectiveValues checks the values of directives. Their reader reports lines that it cannot split.
func checkDirectiveValues(w *workload.Workload) (diagnostics diag.List) {
	program := "sbatch"
	if w.Source == workload.Interactive {
		program = "Slurm"
	}
	for _, option := range w.Directives {
		text, known := option.Value.KnownText()
		if !known {
			continue
		}
		pos, err := option.Locate(w.Pos), slurm.CheckValue(option.Name, text)
		switch {
		case strings.Contains(text, "$") && option.Name != "wrap" && option.Name != "comment":
			isRejected := err != nil || strings.HasPrefix(option.Name, "gpus") || option.Name == "gres"
			diagnostics.Add(downgradeIf(!isRejected, diag.InvalidDirective.Errorf(pos, "%s expands no variables, so --%s gets a literal $", program, option.Name).
				WithSuggestion("write the value out, or pass the option on sbatch's command line")))
		case strings.HasPrefix(text, "~") && (option.Name == "output" || option.Name == "error" || option.Name == "chdir"):
			diagnostics.Add(diag.InvalidDirective.Warnf(pos, "%s does not expand ~, so this names a directory called ~", program).WithSuggestion("write the full path"))
		case err != nil && !isTemplatePlaceholder(text):
			diagnostics.Add(workload.DowngradeOnDefault(diag.InvalidDirective.Errorf(pos, "%s rejects this --%s: %v", program, option.Name, err), option.Value)...)
		}
	}
	_, hasSizeOption := workload.FindLastOption(w.Directives, "nodes", "ntasks", "ntasks-per-node", "gpus")
	if option, ok := workload.FindLastOption(w.Directives, "gpus-per-task"); ok && !hasSizeOption && w.Source != workload.Interactive && len(w.Skipped) == 0 {
		diagnostics.Add(diag.InvalidDirective.Warnf(option.Pos, "sbatch rejects --gpus-per-task without a number of tasks").
			WithSuggestion("add #SBATCH --ntasks, unless sbatch is always given it"))
	}
	for _, pair := range [][2]string{
		{"mem", "mem-per-cpu"}, {"mem", "mem-per-gpu"}, {"mem-per-cpu", "mem-per-gpu"}, {"cpus-per-task", "cpus-per-gpu"},
		{"ntasks-per-gpu", "gpus-per-task"}, {"ntasks-per-gpu", "ntasks-per-node"},
	} {
		first, hasFirst := workload.FindLastOption(w.Directives, pair[0])
		if second, hasSecond := workload.FindLastOption(w.Directives, pair[1]); hasFirst && hasSecond {
			diagnostics.Add(diag.InvalidDirective.Errorf(second.Pos, "%s rejects --%s together with --%s", program, second.Name, first.Name).
				WithNote(first.Pos, "the other is here").WithSuggestion("keep one of the two"))
		}
	}
	return diagnostics
}

// isTemplatePlaceholder reports whether a value looks like HH:MM:SS, {nodes} or @MEM@, and so is not meant to be submitted as it is.
func isTemplatePlaceholder(text string) bool {
	return !strings.ContainsAny(text, "0123456789") || strings.ContainsAny(text, "{}[]?*") || strings.Contains(strings.ToUpper(text), "XX")
}
