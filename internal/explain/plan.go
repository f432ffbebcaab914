package explain

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target/start"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// describePlan describes a compiled job. The rendezvous and the user's arguments come from w, which is read back from
// the output and may be nil. The values of p override those of w.
func describePlan(p *plan.Plan, w *workload.Workload, masker *secret.Masker) *Job {
	source, trainers, j := p.Job, p.GetTrainers(), describeOutput(p, w, masker)
	j.Name, j.Key, j.File, j.Target = source.Name, p.Key, p.File.Name, source.Target
	j.Nodes, j.GPUsPerNode, j.GPUs = Count(source.Nodes), Count(source.GPUsPerNode), Count(source.GPUs)
	if e := source.Elastic; e != nil {
		j.Elastic = &Elastic{Count(e.MinNodes), Count(e.MaxNodes)}
	}
	if source.Hardware != nil && source.GPUs > 0 {
		j.GPUModel = source.Hardware.GPUModel
	}
	if trainers.Fabric != nil {
		j.Fabric = trainers.Fabric.Name
	}
	if trainers.HasLauncher() && !p.Job.UsesExternalChart() {
		j.Launcher = trainers.Launcher.Name
	}
	// With a driver process or without a launcher, the program determines the rank count.
	startsRanks := trainers.Launcher.LaunchMode != workload.PerNode || trainers.Command.Spawns && trainers.HasLauncher()
	specifiesSizes := p.At("parallel").IsSpecified() || p.At("batch").IsSpecified() && j.Parallel == unknownParallel
	if startsRanks || j.Ranks == Unknown && (specifiesSizes || p.At("run", "processesPerNode").IsSpecified()) {
		j.ProcessesPerNode, j.Ranks = Count(trainers.ProcessesPerNode), Count(trainers.GetRankCount())
	}
	if sizes := source.Parallel; specifiesSizes && j.Ranks == Count(trainers.GetRankCount()) {
		j.Parallel = Parallel{
			Tensor: Count(sizes.Tensor), Context: Count(sizes.Context), Data: Count(sizes.Data), Pipeline: Count(sizes.Pipeline),
			Expert: Count(sizes.Expert), expertTensor: Count(sizes.Tensor),
		}
	}
	if p.At("batch").IsSpecified() && j.Parallel.Data == Count(source.Parallel.Data) {
		j.Batch = convertBatch(source.Batch)
	}
	if !p.Job.UsesExternalChart() {
		j.Commands = listCommands(p)
	}
	return j
}

func newUnknownJob() *Job {
	return &Job{ProcessesPerNode: Unknown, Ranks: Unknown, Parallel: unknownParallel, Batch: unknownBatch}
}

func describeOutput(p *plan.Plan, w *workload.Workload, masker *secret.Masker) *Job {
	if p.Scheduler == scheduler.Local {
		j := newUnknownJob()
		j.Rendezvous.Address = "this machine"
		return j
	}
	if w == nil {
		return newUnknownJob()
	}
	j := describeWorkload(w, masker)
	// Notes and Values refer to lines of the output, which the user cannot open.
	j.Notes, j.Values = nil, nil
	if p.GetTrainers().Launcher.RunsDriver {
		j.ProcessesPerNode, j.Ranks = Unknown, Unknown // the driver process is not a rank
	}
	return j
}

// listCommands returns the user's part of the start script, preceded by the command that distributes it to the nodes, if
// any.
func listCommands(p *plan.Plan) []Command {
	trainers := p.GetTrainers()
	run, launch := p.Job.Run, trainers.Command
	var lines []string
	if run.Workdir != nil {
		lines = append(lines, "cd "+start.ExpandHome(run.Workdir.Word).Shell())
	}
	program := formatWords(slices.Concat(trainers.Launch.Wrapper, launch.Launcher, launch.Program))
	switch {
	case run.Shell != "":
		program = run.Shell
	case trainers.UsesEntrypoint:
		program = formatWords(trainers.Launch.Program, "<the image's entrypoint>")
	}
	userCommand := Command{eachNode, strings.TrimRight(start.JoinLines(slices.Concat(lines, trainers.Setup, launch.Prelude, []string{program})), "\n")}
	if trainers.Launcher.LaunchMode != workload.PerNode {
		userCommand.Where = eachProcess
	}
	if launch.Distributor == nil {
		return []Command{userCommand}
	}
	return []Command{{firstNode, formatWords(launch.Distributor.Words) + " <what each process runs>"}, userCommand}
}

func formatWords(words []word.Word, previous ...string) string {
	for _, w := range words {
		previous = append(previous, w.Shell())
	}
	return formatCommandLine(previous)
}
