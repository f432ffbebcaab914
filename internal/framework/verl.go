package framework

// Verl describes verl, whose driver waits for trainer.nnodes nodes of a Ray cluster.
var Verl = &Framework{Resolve: func(p *Program) {
	p.Counts.GPUs = p.findArgument("trainer.n_gpus_per_node")
	// With rollout.nnodes, the trainers use only a part of the cluster.
	if nodes := p.findArgument("trainer.nnodes"); nodes.Name != "" && p.findArgument("rollout.nnodes").Name == "" {
		p.Counts.Nodes, p.Counts.RequiresNodes = nodes, true
	}
}}
