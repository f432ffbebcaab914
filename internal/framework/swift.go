package framework

import (
	"fmt"

	"trainc.dev/trainc/internal/launcher"
)

// Swift describes ms-swift, which passes NNODES, NODE_RANK, MASTER_ADDR and MASTER_PORT to torchrun.
var Swift = &Framework{
	Commands: [][]string{{"swift", "sft"}, {"swift", "pt"}, {"swift", "rlhf"}, {"swift", "infer"}, {"megatron"}},
	Configure: func(request launcher.Request, command *launcher.Command) bool {
		command.Prelude = []string{fmt.Sprintf("export NPROC_PER_NODE=%d", request.ProcessesPerNode)}
		return true
	},
}
