package framework

import (
	"fmt"

	"trainc.dev/trainc/internal/launcher"
)

// LLaMAFactory describes llamafactory-cli, which passes NNODES, NODE_RANK, MASTER_ADDR and MASTER_PORT to torchrun.
var LLaMAFactory = &Framework{
	Commands: [][]string{{"llamafactory-cli", "train"}, {"lmf", "train"}, {"python", "-m", "llamafactory.cli", "train"}, {"python3", "-m", "llamafactory.cli", "train"}},
	Configure: func(request launcher.Request, command *launcher.Command) bool {
		// Without FORCE_TORCHRUN, nodes with one GPU each train alone.
		command.Prelude = []string{fmt.Sprintf("export NPROC_PER_NODE=%d FORCE_TORCHRUN=1", request.ProcessesPerNode)}
		return true
	},
}
