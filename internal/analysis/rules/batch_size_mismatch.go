package rules

import (
	"slices"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/sizing"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

func checkBatchSize(_ *workload.Workload, step *workload.Step) diag.List {
	c, worldSize := step.Counts, step.WorldSize()
	sizes, specified := getParallelSizes(c)
	specified = append(specified, listSpecifiedValues(c.Micro, c.Accumulation, c.Global)...)
	// A parallel size in a configuration file would change the data-parallel size.
	mayBeConfigured := c.Partial && (c.Tensor.Value == nil || c.Pipeline.Value == nil)
	if worldSize.PositiveInt() == 0 || c.Global.Value == nil || mayBeConfigured || slices.ContainsFunc(specified, func(v symbolic.Value) bool { return v.PositiveInt() == 0 }) {
		return nil
	}
	parallel, mismatch := sizes.Resolve(worldSize.PositiveInt())
	if mismatch != nil {
		return nil
	}
	batch := sizing.Batch{Micro: c.Micro.Value.PositiveInt(), Accumulation: c.Accumulation.Value.PositiveInt(), Global: c.Global.Value.PositiveInt()}
	if _, mismatch = batch.Resolve(parallel.Data); mismatch == nil {
		return nil
	}
	return workload.DowngradeOnDefault(downgradeIf(c.Partial, newMismatchDiagnostic(diag.BatchSizeMismatch, mismatch, c.Global, step)), append(specified, worldSize)...)
}
