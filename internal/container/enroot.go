package container

import "trainc.dev/trainc/internal/cmdline"

// Enroot is NVIDIA's unprivileged runtime, started directly and not through Pyxis.
var Enroot = &Runtime{
	Name:        "enroot",
	Programs:    []string{"enroot"},
	Subcommands: []string{"start"},
	Options: &cmdline.Table{Definitions: []cmdline.Definition{
		{Role: Env, Options: "--env/-e="},
		{Options: "--root/-r --rw/-w"},
	}},
}
