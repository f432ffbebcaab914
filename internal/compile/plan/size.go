package plan

import (
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/sizing"
)

func (r *Role) checkSize() {
	j := r.Job
	if j.Hardware != nil && r.GPUsPerNode > j.Hardware.GPUs {
		d := r.newExceedsHardwareError(r.Ref.At("gpusPerNode"), diag.FormatCount(r.GPUsPerNode, "GPU"), j.Hardware.GPUs, "gpus")
		r.diagnostics.Add(d.WithSuggestion("set gpusPerNode to at most %d, and increase nodes", j.Hardware.GPUs))
	}
	ref, processes := r.Ref.At("run", "processesPerNode"), r.ProcessesPerNode
	switch occupancy := sizing.GetOccupancy(processes, r.GPUsPerNode); {
	case occupancy == sizing.Oversubscribed:
		r.diagnostics.Add(ref.Errorf(diag.GPUCountMismatch, "%s on each node would share %s", diag.FormatCount(processes, "process"), diag.FormatCount(r.GPUsPerNode, "GPU")).
			WithSuggestion("omit processesPerNode, which defaults to one process per GPU"))
	case occupancy == sizing.Undersubscribed && processes > 1: // a single process can use all GPUs
		r.diagnostics.Add(ref.Warnf(diag.IdleGPUs, "%s on each node leave %d of its %d GPUs idle", diag.FormatCount(processes, "process"), r.GPUsPerNode-processes, r.GPUsPerNode).
			WithSuggestion("omit processesPerNode, or lower gpusPerNode"))
	}
	if r.Elastic != nil {
		r.checkElastic()
	}
}

func (r *Role) checkElastic() {
	j, minNodes, maxNodes := r.Job, r.Elastic.MinNodes, r.Elastic.MaxNodes
	if minNodes > maxNodes {
		r.diagnostics.Add(r.At("elastic", "minNodes").Errorf(diag.InvalidField, "elastic.minNodes is %d, above maxNodes of %d", minNodes, maxNodes))
		return
	}
	if r.NodeCount < minNodes || r.NodeCount > maxNodes {
		r.diagnostics.Add(r.Ref.At("nodes").Errorf(diag.GPUCountMismatch, "the job starts on %s, outside its elastic range of %d to %d", diag.FormatCount(r.NodeCount, "node"), minNodes, maxNodes).
			WithSuggestion("omit nodes and gpus to start the job on maxNodes"))
		return
	}
	// Parallel sizes that divide the rank counts of two consecutive node counts divide one node's, and so every node
	// count's.
	parallelSizes := j.Parallel
	parallelSizes.Data, parallelSizes.ExpertTensor = 0, 0
	for nodes := minNodes; nodes <= min(minNodes+1, maxNodes); nodes++ {
		if _, mismatch := parallelSizes.Resolve(nodes * r.ProcessesPerNode); mismatch != nil {
			r.diagnostics.Add(r.At("parallel", mismatch.Field).Errorf(diag.ParallelismMismatch, "on %s, %s", diag.FormatCount(nodes, "node"), mismatch.Message).
				WithSuggestion("an elastic job may run at any size in its range, so each parallel group must fit in one node"))
			return
		}
	}
}
