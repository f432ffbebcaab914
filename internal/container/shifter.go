package container

import "trainc.dev/trainc/internal/cmdline"

// Shifter is NERSC's runtime.
var Shifter = &Runtime{
	Name:     "shifter",
	Programs: []string{"shifter"},
	Options: &cmdline.Table{Definitions: []cmdline.Definition{
		{Role: Image, Options: "--image="},
		{Role: Entrypoint, Options: "--entrypoint?"},
		{Role: Env, Options: "--env/-e="},
		{Role: CleanEnv, Options: "--clearenv/-E"},
		{Options: "--verbose/-v"},
	}},
}
