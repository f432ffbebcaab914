package rules

import (
	"slices"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/sizing"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

func checkParallelism(_ *workload.Workload, step *workload.Step) diag.List {
	c, worldSize := step.Counts, step.WorldSize()
	if diagnostics := slices.Concat(checkDivisibility(c.Heads, c.Tensor), checkDivisibility(c.Experts, c.Expert)); diagnostics != nil || worldSize.PositiveInt() == 0 {
		return diagnostics
	}
	sizes, specified := getParallelSizes(c)
	_, mismatch := sizes.Resolve(worldSize.PositiveInt())
	if mismatch == nil {
		return nil
	}
	option := map[string]workload.Option{
		"tensor": c.Tensor, "pipeline": c.Pipeline, "context": c.Context, "expert": c.Expert, "expert tensor": c.ExpertTensor,
	}[mismatch.Field]
	return workload.DowngradeOnDefault(newMismatchDiagnostic(diag.ParallelismMismatch, mismatch, option, step), append(specified, worldSize)...)
}

// checkDivisibility reports a value of parts that is not divisible by the value of ranks.
func checkDivisibility(parts, ranks workload.Option) diag.List {
	if ranks.Value.PositiveInt() == 0 || parts.Value.PositiveInt()%ranks.Value.PositiveInt() == 0 {
		return nil
	}
	d := diag.ParallelismMismatch.Errorf(ranks.Locate(ranks.Pos), "%s is %s, which does not divide the %s of %s", ranks.Name, ranks.Value, parts.Value, parts.Name)
	return workload.DowngradeOnDefault(workload.AddOriginNote(d, ranks.Value), parts.Value, ranks.Value)
}

// getParallelSizes returns the known parallel sizes in c, and all specified values.
func getParallelSizes(c workload.Counts) (sizing.Parallel, []symbolic.Value) {
	sizes := sizing.Parallel{
		Tensor: c.Tensor.Value.PositiveInt(), Pipeline: c.Pipeline.Value.PositiveInt(), Context: c.Context.Value.PositiveInt(),
		Expert: c.Expert.Value.PositiveInt(), ExpertTensor: c.ExpertTensor.Value.PositiveInt(),
	}
	if sizes.ExpertTensor == 0 && (c.ExpertTensor.Value != nil || c.Partial) {
		sizes.ExpertTensor = 1 // the minimum
	}
	return sizes, listSpecifiedValues(c.Tensor, c.Pipeline, c.Context, c.Expert, c.ExpertTensor)
}

func listSpecifiedValues(options ...workload.Option) (values []symbolic.Value) {
	for _, option := range slices.DeleteFunc(options, func(o workload.Option) bool { return o.Value == nil }) {
		values = append(values, option.Value)
	}
	return values
}

func newMismatchDiagnostic(rule diag.Rule, mismatch *sizing.Mismatch, option workload.Option, step *workload.Step) diag.Diagnostic {
	worldSize := step.WorldSize()
	return workload.AddOriginNote(rule.Errorf(option.Locate(step.Pos), "%s", mismatch.Message), option.Value).
		WithNote(step.Pos, "this starts %s", diag.FormatCount(worldSize.PositiveInt(), "rank")).WithSuggestion("%s", mismatch.Suggestion)
}
