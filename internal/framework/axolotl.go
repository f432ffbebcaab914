package framework

import (
	"slices"

	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/word"
)

// Axolotl describes `axolotl train`, whose default launcher lets each node train alone.
var Axolotl = &Framework{
	Commands: [][]string{{"axolotl", "train"}},
	Configure: func(request launcher.Request, command *launcher.Command) bool {
		program := command.Program
		command.Program = slices.Concat(program, word.Literals("--launcher", "torchrun", "--"), launcher.Torchrun.RenderStaticOptions(request))
		return !hasOption(program, "--launcher")
	},
}
