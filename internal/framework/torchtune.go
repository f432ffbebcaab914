package framework

import (
	"slices"

	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/word"
)

// Torchtune describes `tune run`, which accepts torchrun's options before the recipe.
var Torchtune = &Framework{Commands: [][]string{{"tune", "run"}}, Configure: configureTorchtune}

func configureTorchtune(request launcher.Request, command *launcher.Command) bool {
	program := command.Program
	// A single-device recipe rejects every option.
	if request.Nodes*request.ProcessesPerNode > 1 {
		// Without an endpoint, tune forces --standalone.
		endpoint := word.Variable("MASTER_ADDR").Append(word.Variable("MASTER_PORT").Prefixed(":")).Prefixed("--rdzv_endpoint=")
		command.Program = slices.Concat(program[:2], launcher.Torchrun.RenderStaticOptions(request), []word.Word{endpoint}, program[2:])
	}
	return !hasOption(program[2:min(3, len(program))], "-")
}
