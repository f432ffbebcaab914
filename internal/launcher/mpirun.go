package launcher

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// MPIRun is Open MPI's launcher. It detects the nodes of a Slurm allocation.
var MPIRun = &Launcher{
	Name:              "mpirun",
	LaunchMode:        workload.Once,
	Commands:          [][]string{{"mpirun"}, {"mpiexec"}},
	HasSimilarOptions: true,
	Resolve:           resolveMPIRun,
	Render:            renderMPIRun,
	DerivedOptions:    []string{"--map-by", "-map-by", "--rank-by", "-rank-by"},
	Options: &cmdline.Table{AllowsUnderscores: true, Definitions: []cmdline.Definition{
		{Role: workload.Processes, Options: "-np/--np/-n/--n/-c="},
		{Role: workload.ProcessesPerNode, Options: "-N/-npernode/--npernode/-ppn/--ppn="},
		{Role: workload.Hosts, Options: "--hostfile/-hostfile/--machinefile/-machinefile/--host/-host/-H="},
		{Options: `--mca/-mca== --gmca/-gmca== --prtemca== --pmixmca== -genv== -env== -x= --map-by/-map-by=
			--bind-to/-bind-to= --rank-by/-rank-by= --wdir/-wdir= --prefix= --output-filename= --timeout=
			--allow-run-as-root --bynode/-bynode --oversubscribe/-oversubscribe --tag-output/-tag-output --report-bindings
			--display-map --display-allocation --timestamp-output --use-hwthread-cpus --verbose/-v --quiet/-q`},
	}},
}

func resolveMPIRun(in *Invocation) {
	for i, setting := range in.Settings {
		if mapping, ok := strings.CutPrefix(setting.Value.Pattern(), "ppr:"); ok && strings.Contains(mapping, ":node") {
			_, rest, _ := setting.Value.Cut(":")
			in.Settings[i].Value, _, _ = rest.Cut(":")
			in.Settings[i].Role = workload.ProcessesPerNode
		}
	}
	in.UsesAllocation = true
	in.RequiresTaskPerRank = !in.hasOption("oversubscribe") && !in.HasRole(workload.Hosts)
	in.resolveCounts(nil)
	resolveMPIPlacement(in)
	in.resolveRendezvous()
}

// resolveMPIPlacement corrects the even distribution that resolveCounts assumes. By default, Open MPI fills the slots of
// one node before it uses the next, and a slot is a task of the allocation.
func resolveMPIPlacement(in *Invocation) {
	group, total := in.Step.Context.Group, in.Get(workload.Processes).Value
	if in.Step.Context.Spawner != workload.BatchShell || group.Nodes.PositiveInt() < 2 || total.PositiveInt() == 0 ||
		in.HasRole(workload.ProcessesPerNode) || in.HasRole(workload.Hosts) {
		return
	}
	mapping := ""
	for _, setting := range in.Settings {
		if key := cmdline.NormalizeKey(setting.Name); key == "map_by" {
			mapping = strings.ToLower(setting.Value.Pattern())
		} else if key == "bynode" {
			mapping = "node"
		}
	}
	ranks, nodes, slots := total.PositiveInt(), group.Nodes.PositiveInt(), group.TasksPerNode.PositiveInt()
	object, modifiers, _ := strings.Cut(mapping, ":")
	fillsNodes := slices.Contains([]string{"", "slot", "core", "hwthread", "socket", "package", "numa"}, object) && !strings.Contains(modifiers, "pe=")
	switch {
	case object == "node" || strings.Contains(modifiers, "span") || slots > 0 && ranks >= slots*nodes:
	case slots > 0 && fillsNodes && !in.Incomplete:
		in.ProcessesPerNode = symbolic.Derive(min(ranks, slots), total, group.TasksPerNode)
		in.SpreadSuggestion = fmt.Sprintf("%s fills the %d tasks of one node first: add --map-by ppr:%d:node", in.Name, slots, (ranks+nodes-1)/nodes)
	case ranks <= nodes*group.GPUs.PositiveInt() || group.GPUs == nil:
		in.ProcessesPerNode = nil // With more ranks than GPUs, the average remains as a lower bound for the first node.
	}
}

func renderMPIRun(l *Launcher, request Request) Command {
	words := word.Literals(l.Name, l.Options.GetName(workload.Processes), strconv.Itoa(request.Nodes*request.ProcessesPerNode),
		"--map-by", fmt.Sprintf("ppr:%d:node", request.ProcessesPerNode))
	if !slices.ContainsFunc(request.Extra, func(w word.Word) bool { return strings.Contains(w.Shell(), "-bind-to") }) {
		// By default a rank and its data loaders may be bound to one core.
		words = append(words, word.Literals("--bind-to", "none")...)
	}
	command := renderProgram(l, request)
	command.Distributor = &Distributor{append(words, request.Extra...), "$OMPI_COMM_WORLD_RANK", "$OMPI_COMM_WORLD_LOCAL_RANK"}
	return command
}
