package launcher

import "trainc.dev/trainc/internal/workload"

// JAX starts the program once for each process, so that jax.distributed.initialize needs no arguments.
var JAX = &Launcher{Name: "jax", LaunchMode: workload.PerProcess, Render: renderJAX}

func renderJAX(l *Launcher, request Request) Command {
	command := renderProgram(l, request)
	command.Prelude = []string{
		"export JAX_COORDINATOR_ADDRESS=$MASTER_ADDR:$MASTER_PORT",
		"# JAX has no variables of its own for the ranks, but it reads Slurm's.",
		"export SLURM_NTASKS=$WORLD_SIZE SLURM_PROCID=$RANK SLURM_LOCALID=$LOCAL_RANK",
		"export SLURM_JOB_ID=${SLURM_JOB_ID:-0} SLURM_STEP_NODELIST=${SLURM_STEP_NODELIST:-$MASTER_ADDR}",
	}
	if request.ProcessesPerNode == 1 && request.GPUsPerNode > 1 {
		// By default, JAX assigns one GPU to each process.
		command.Prelude = append(command.Prelude, "export JAX_LOCAL_DEVICE_IDS="+formatDeviceIndexes(request.GPUsPerNode))
	}
	return command
}
