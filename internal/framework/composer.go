package framework

import (
	"fmt"

	"trainc.dev/trainc/internal/launcher"
)

// Composer describes MosaicML's launcher, which reads NODE_RANK, MASTER_ADDR and MASTER_PORT.
var Composer = &Framework{
	Commands: [][]string{{"composer"}},
	Configure: func(request launcher.Request, command *launcher.Command) bool {
		command.Prelude = []string{fmt.Sprintf("export LOCAL_WORLD_SIZE=%d WORLD_SIZE=%d", request.ProcessesPerNode, request.Nodes*request.ProcessesPerNode)}
		return !hasOption(command.Program[1:min(2, len(command.Program))], "-n", "--nproc", "--world_size", "--node_rank", "--master_")
	},
}
