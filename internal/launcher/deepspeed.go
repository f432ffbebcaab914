package launcher

import (
	"fmt"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// DeepSpeed is DeepSpeed's launcher. With --no_ssh it runs on each node.
// Otherwise it runs once, and connects to the nodes in a host file.
var DeepSpeed = &Launcher{
	Name:           "deepspeed",
	LaunchMode:     workload.PerNode,
	Commands:       [][]string{{"deepspeed"}, {"python", "-m", "deepspeed.launcher.runner"}},
	Package:        "deepspeed",
	Resolve:        resolveDeepSpeed,
	Render:         renderDeepSpeed,
	DerivedOptions: []string{"--elastic_training", "--min_elastic_nodes", "--max_elastic_nodes"},
	Options: &cmdline.Table{AllowsPrefixes: true, AllowsUnderscores: true, Definitions: []cmdline.Definition{
		{Role: workload.Nodes, Options: "--num_nodes="},
		{Role: workload.ProcessesPerNode, Options: "--num_gpus= --num_accelerators="},
		{Role: workload.NodeRank, Options: "--node_rank="},
		{Role: workload.Address, Options: "--master_addr="},
		{Role: workload.Port, Options: "--master_port="},
		{Role: workload.Hosts, Options: "--hostfile/-H= --include/-i= --exclude/-e="},
		{Role: workload.Transport, Options: "--no_ssh --launcher="},
		{Role: workload.Module, Options: "--module"},
		{Role: workload.Executable, Options: "--no_python"},
		{Options: `--launcher_args= --min_elastic_nodes= --max_elastic_nodes= --autotuning= --bind_core_list=
			--enable_each_rank_log= --ssh_port= --venv_script= --log_level= --no_local_rank --no_ssh_check
			--force_multi --save_pid --elastic_training --bind_cores_to_rank --quiet/-q`},
	}},
}

func resolveDeepSpeed(in *Invocation) {
	in.RunsPython, in.PassesLocalRank = !in.HasRole(workload.Executable), !in.hasOption("no_local_rank")
	if !in.hasOption("no_ssh") {
		in.Mode = workload.Once
	}
	hosts := in.Get(workload.Hosts).Value
	in.LacksHosts = !in.Incomplete && (!in.HasRole(workload.Hosts) || hosts.Is("/dev/null", "") || strings.HasPrefix(hosts.Pattern(), "localhost"))
	var defaultProcesses symbolic.Value
	switch {
	case strings.HasPrefix(hosts.Pattern(), "localhost:") && !hosts.Has(symbolic.Unknown, symbolic.Input, symbolic.JobWide) && !in.hasOption("exclude"):
		defaultProcesses = symbolic.Derive(strings.Count(hosts.Pattern(), ",")+1, hosts) // --include localhost:0,1
	case !in.Incomplete && hosts == nil && in.Step.Env.Get("CUDA_VISIBLE_DEVICES") == nil:
		defaultProcesses = in.Step.GPUs()
	}
	in.resolveCounts(defaultProcesses)
	in.resolveRendezvous().InfersAddress = true
}

// renderDeepSpeed generates arbitrary host names: with --no_ssh, only the numbers of hosts and slots are read.
func renderDeepSpeed(l *Launcher, request Request) Command {
	if request.SharesGPUs {
		request = restoreVisibleDevices(l, request)
	}
	command := l.renderCommand(request, []word.Word{
		word.Literal(l.Options.GetName(workload.Transport)), l.formatOption(workload.Hosts, word.Variable("hostfile")),
		l.formatCount(workload.Nodes, request.Nodes), l.formatCount(workload.ProcessesPerNode, request.ProcessesPerNode),
		l.formatOption(workload.NodeRank, nodeRank), l.formatOption(workload.Address, address), l.formatOption(workload.Port, port),
		word.Literal("--no_local_rank"), // The job does not specify a --local_rank argument.
	})
	command.Prelude = []string{
		"hostfile=$(mktemp)",
		fmt.Sprintf(`seq -f 'node%%g slots=%d' %d >"$hostfile"`, request.ProcessesPerNode, request.Nodes),
	}
	return command
}

// restoreVisibleDevices starts the program through env, because DeepSpeed replaces CUDA_VISIBLE_DEVICES by 0, 1, ...
// Its --include accepts no UUIDs.
func restoreVisibleDevices(l *Launcher, request Request) Request {
	const name = "CUDA_VISIBLE_DEVICES"
	devices := word.Word{{Variable: name, HasDefault: true, Default: word.Literal(formatDeviceIndexes(request.GPUsPerNode))}}
	request.Program = slices.Concat([]word.Word{word.Literal("env"), devices.Prefixed(name + "=")}, renderProgram(l, request).Launcher, request.Program)
	request.Kind = workload.Executable
	return request
}
