package slurm

import (
	"slices"
	"strings"
)

// ListVariables returns the names that Slurm may give to the variables of a job or a task.
func ListVariables() []string {
	names := strings.Fields(`ARRAY_JOB_ID ARRAY_TASK_COUNT ARRAY_TASK_ID ARRAY_TASK_MAX ARRAY_TASK_MIN ARRAY_TASK_STEP
		CLUSTER_NAME CONF CPUS_ON_NODE CPUS_PER_GPU CPUS_PER_TASK EXPORT_ENV GPUS GPUS_ON_NODE GPUS_PER_NODE GPUS_PER_SOCKET
		GPUS_PER_TASK GTIDS HET_SIZE JOBID JOB_ACCOUNT JOB_CPUS_PER_NODE JOB_END_TIME JOB_GID JOB_GPUS JOB_ID JOB_NAME
		JOB_NODELIST JOB_NUM_NODES JOB_PARTITION JOB_QOS JOB_START_TIME JOB_UID JOB_USER LAUNCH_NODE_IPADDR LOCALID
		MEM_PER_CPU MEM_PER_GPU MEM_PER_NODE NNODES NODEID NODELIST NPROCS NTASKS NTASKS_PER_CORE NTASKS_PER_GPU
		NTASKS_PER_NODE NTASKS_PER_SOCKET PROCID RESTART_COUNT SRUN_COMM_HOST SRUN_COMM_PORT STEPID STEP_GPUS STEP_ID
		STEP_NODELIST STEP_NUM_NODES STEP_NUM_TASKS STEP_RESV_PORTS STEP_TASKS_PER_NODE SUBMIT_DIR SUBMIT_HOST
		TASKS_PER_NODE TASK_PID THREADS_PER_CORE TRES_PER_TASK`)
	for i, name := range names {
		names[i] = "SLURM_" + name
	}
	return names
}

// IsVariable reports whether Slurm may set the variable.
func IsVariable(name string) bool {
	name, _, _ = strings.Cut(name, "_HET_GROUP_")
	return slices.Contains(ListVariables(), name)
}

// GetRequiredOption returns the option without which Slurm leaves a variable unset, or "".
func GetRequiredOption(variable string) string {
	return map[string]string{
		"SLURM_GPUS": "gpus", "SLURM_GPUS_PER_NODE": "gpus-per-node", "SLURM_GPUS_PER_TASK": "gpus-per-task",
		"SLURM_NTASKS": "ntasks", "SLURM_NPROCS": "ntasks", "SLURM_NTASKS_PER_NODE": "ntasks-per-node",
	}[variable]
}
