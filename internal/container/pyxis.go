package container

import "trainc.dev/trainc/internal/cmdline"

// Pyxis is the Slurm plugin that runs each task in Enroot. Its options are those of sbatch and srun.
var Pyxis = &Runtime{
	Name: "pyxis",
	Options: &cmdline.Table{Definitions: []cmdline.Definition{
		{Role: Image, Options: "container-image="},
		{Role: Mount, Options: "container-mounts="},
		{Role: Env, Options: "container-env="},
		{Options: `container-entrypoint container-entrypoint-log container-mount-home container-name= container-readonly
			container-remap-root container-save= container-unshare= container-workdir= container-writable no-container-entrypoint
			no-container-mount-home no-container-remap-root`},
	}},
}
