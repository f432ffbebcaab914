package framework

import "trainc.dev/trainc/internal/workload"

// TorchDistributed describes the conventional arguments of a program that initializes torch.distributed directly.
var TorchDistributed = &Framework{SelectCount: selectTorchDistributedCount}

func selectTorchDistributedCount(counts *workload.Counts, key string) *workload.Option {
	switch key {
	case "nnodes":
		return &counts.Nodes
	case "world_size":
		return &counts.World
	}
	return nil
}
