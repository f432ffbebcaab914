package framework

import (
	"path"
	"strings"

	"trainc.dev/trainc/internal/workload"
)

// Megatron describes Megatron-LM and its forks. NeMo uses the same names, with a prefix.
var Megatron = &Framework{SelectCount: selectMegatronCount, Resolve: resolveMegatron}

func selectMegatronCount(counts *workload.Counts, key string) *workload.Option {
	// Any other prefix belongs to a second model or to a data set.
	for _, prefix := range []string{"model.", "trainer.strategy.", "data."} {
		key = strings.TrimPrefix(key, prefix)
	}
	switch key {
	case "tensor_model_parallel_size", "model_parallel_size":
		return &counts.Tensor
	case "pipeline_model_parallel_size":
		return &counts.Pipeline
	case "context_parallel_size", "ds_sequence_parallel_size":
		return &counts.Context
	case "expert_model_parallel_size":
		return &counts.Expert
	case "expert_tensor_parallel_size":
		return &counts.ExpertTensor
	case "num_attention_heads":
		return &counts.Heads
	case "num_experts", "num_moe_experts":
		return &counts.Experts
	case "micro_batch_size":
		return &counts.Micro
	case "global_batch_size":
		return &counts.Global
	}
	return nil
}

// resolveMegatron clears Counts.Partial for Megatron, which reads all sizes from its command line.
func resolveMegatron(p *Program) {
	isMegatron := p.Counts.Tensor.Name != "" || p.Counts.Pipeline.Name != "" || strings.HasPrefix(path.Base(p.Program.Pattern()), "pretrain_")
	if isMegatron && !p.usesOverrides {
		p.Counts.Partial = false
	}
}
