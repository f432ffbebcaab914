package kube

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// MPIJob describes the MPIJob of Kubeflow's MPI operator. Its Launcher pod starts the ranks in the Worker pods.
var MPIJob = &Kind{
	Source: "mpijob", Name: "MPIJob", APIVersion: "kubeflow.org/v2beta1", SpecField: "mpiReplicaSpecs",
	Operator: workload.Operator{RankVariable: "OMPI_COMM_WORLD_RANK"},
	Read:     readMPIJob,
	Check:    resolveMPISteps,
}

func isMPIWorker(group *workload.Group) bool { return strings.EqualFold(group.Name, "Worker") }

func readMPIJob(j *Job) {
	for _, podSet := range j.listReplicaSpecs() {
		// A Worker only waits for the Launcher, and ends with it.
		if isMPIWorker(podSet.Group) {
			podSet.HasUnknownLaunch, podSet.stopped = true, true
		}
		j.addPodSet(podSet)
	}
}

// resolveMPISteps moves each launcher that connects to other nodes to the Worker pods. It removes the other steps,
// which run in the Launcher pod alone.
func resolveMPISteps(j *Job) {
	workerIndex := slices.IndexFunc(j.Groups, isMPIWorker)
	if workerIndex < 0 {
		return
	}
	workers := j.Groups[workerIndex]
	nodes := workers.Nodes
	if j.Spec.Get("runLauncherAsWorker").IsTrue() {
		nodes = addCounts(nodes, symbolic.Number(1, j.Pos))
	}
	j.Steps = slices.DeleteFunc(j.Steps, func(step *workload.Step) bool { return step.Launch == nil || step.Launch.Mode != workload.Once })
	for _, step := range j.Steps {
		context := *step.Context
		context.Group, context.Nodes, context.Tasks, context.GPUs = workers, nodes, nodes, workers.GPUs
		step.Context = &context
		checkMPISlots(j, step)
	}
}

// checkMPISlots reports more ranks than the operator's host file has slots. Only Open MPI rejects that.
func checkMPISlots(j *Job, step *workload.Step) {
	ranks := step.Launch.Get(workload.Processes)
	slots := workload.MultiplyCounts(step.Context.Nodes, readCount(j.Spec, "slotsPerWorker", symbolic.Number(1, j.Pos))).PositiveInt()
	isOpenMPI := slices.Contains([]string{"", "OpenMPI"}, j.Spec.Get("mpiImplementation").String())
	if isOpenMPI && step.Launch.RequiresTaskPerRank && !step.Launch.Incomplete && slots > 0 && ranks.Value.PositiveInt() > slots {
		j.Diagnostics.Add(diag.TaskCountMismatch.Warnf(ranks.Locate(step.Pos), "%s starts %d ranks, but the workers have %s",
			step.Launch.Name, ranks.Value.PositiveInt(), diag.FormatCount(slots, "slot")).WithSuggestion("set slotsPerWorker to the ranks in each pod"))
	}
}
