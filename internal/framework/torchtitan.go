package framework

import (
	"strings"

	"trainc.dev/trainc/internal/workload"
)

// TorchTitan describes torchtitan's overrides of its parallelism section.
var TorchTitan = &Framework{SelectCount: selectTorchTitanCount}

func selectTorchTitanCount(counts *workload.Counts, key string) *workload.Option {
	switch strings.TrimPrefix(key, "parallelism.") {
	case "tensor_parallel_degree":
		return &counts.Tensor
	case "pipeline_parallel_degree":
		return &counts.Pipeline
	case "context_parallel_degree":
		return &counts.Context
	}
	return nil
}
