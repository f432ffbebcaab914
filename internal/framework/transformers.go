package framework

// Transformers describes Hugging Face's Trainer. Its batch sizes are constrained only by a DeepSpeed configuration.
var Transformers = &Framework{Resolve: resolveTransformers}

func resolveTransformers(p *Program) {
	p.autoMicro, p.autoAccumulation = p.findArgument("per_device_train_batch_size"), p.findArgument("gradient_accumulation_steps")
}
