package container

import "trainc.dev/trainc/internal/cmdline"

// Docker also describes the runtimes that accept its command line.
var Docker = &Runtime{
	Name:        "docker",
	Programs:    []string{"docker", "podman", "nvidia-docker"},
	Subcommands: []string{"run"},
	IsolatesEnv: true,
	Options: &cmdline.Table{Definitions: []cmdline.Definition{
		{Role: Entrypoint, Options: "--entrypoint="},
		{Role: Mount, Options: "--volume/-v="},
		{Role: Env, Options: "--env/-e="},
		{Role: EnvFile, Options: "--env-file= --env-host"},
		{Options: "--rm --interactive/-i --tty/-t --detach/-d -it -ti -itd -dit --init --privileged --read-only -P"},
	}},
}
