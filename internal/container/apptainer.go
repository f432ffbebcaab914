package container

import "trainc.dev/trainc/internal/cmdline"

// Apptainer, formerly Singularity, passes the host's variables and devices to the container by default.
var Apptainer = &Runtime{
	Name:        "apptainer",
	Programs:    []string{"apptainer", "singularity"},
	Subcommands: []string{"exec", "run"},
	EnvPrefixes: []string{"APPTAINERENV_", "SINGULARITYENV_"},
	Options: &cmdline.Table{Definitions: []cmdline.Definition{
		{Role: Mount, Options: "--bind/-B/--volume="},
		{Role: Env, Options: "--env="},
		{Role: CleanEnv, Options: "--cleanenv/-e --containall/-C --compat"},
		{Options: `--nv --rocm --nvccli --contain/-c --writable/-w --writable-tmpfs --no-home --fakeroot/-f
			--no-eval --userns/-u --ipc/-i --pid/-p --net/-n --no-init --no-umask --sharens --unsquash`},
	}},
}
