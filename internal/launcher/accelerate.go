package launcher

import (
	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// Accelerate is Hugging Face's launcher. Its unlisted options accept one value.
var Accelerate = &Launcher{
	Name:       "accelerate",
	LaunchMode: workload.PerNode,
	Commands: [][]string{
		{"accelerate", "launch"},
		{"accelerate-launch"},
		{"python", "-m", "accelerate.commands.launch"},
	},
	Package: "accelerate",
	Resolve: resolveAccelerate,
	Render:  renderAccelerate,
	Options: &cmdline.Table{AllowsUnderscores: true, Definitions: []cmdline.Definition{
		{Role: workload.Nodes, Options: "--num_machines="},
		{Role: workload.Processes, Options: "--num_processes="},
		{Role: workload.NodeRank, Options: "--machine_rank="},
		{Role: workload.Address, Options: "--main_process_ip="},
		{Role: workload.Port, Options: "--main_process_port="},
		{Role: workload.Backend, Options: "--rdzv_backend="},
		{Role: workload.Transport, Options: "--deepspeed_multinode_launcher="},
		{Role: workload.Hosts, Options: "--deepspeed_hostfile="},
		{Role: workload.Config, Options: "--config_file="},
		{Role: workload.Module, Options: "--module/-m"},
		{Role: workload.Executable, Options: "--no_python"},
		{Role: workload.Strategy, Options: "--multi_gpu --use_deepspeed --use_fsdp --use_megatron_lm --cpu --tpu"},
		{Options: `--quiet/-q --debug --same_network --enable_cpu_affinity --ipex --use_xpu --downcast_bf16
			--dynamo_use_fullgraph --dynamo_use_dynamic --dynamo_use_regional_compilation
			--use_parallelism_config --tpu_cluster --no_tpu_cluster --tpu_use_sudo`},
	}},
}

func resolveAccelerate(in *Invocation) {
	readAccelerateConfig(in)
	in.RunsPython, in.UsesGPUs = !in.HasRole(workload.Executable), !in.hasOption("cpu")
	in.MayConfigureNodes = !in.HasRole(workload.Nodes)
	if in.hasOption("use_deepspeed") && !in.Get(workload.Transport).Value.Is("standard", "nossh") {
		in.Mode = workload.Once
		in.PerNodeSuggestion = "pass --deepspeed_multinode_launcher=standard, or it connects to the other nodes over ssh"
	}
	in.resolveCounts(nil)
	r := in.resolveRendezvous()
	if _, isKnown := r.Backend.KnownText(); isKnown && r.Kind == workload.DynamicRendezvous && in.hasOption("same_network") {
		r.Defect = new(diag.BrokenRendezvous.Errorf(in.Pos, "with --same_network, accelerate passes no endpoint to a c10d rendezvous").
			WithSuggestion("remove --same_network"))
	}
	total := in.Get(workload.Processes)
	if processes, machines := total.Value.PositiveInt(), in.Nodes.PositiveInt(); machines > 0 && processes%machines != 0 {
		d := diag.GPUCountMismatch.Errorf(total.Locate(in.Step.Pos), "%s cannot be shared evenly among %d machines",
			diag.FormatCount(processes, "process"), machines).
			WithNote(source.Span{}, "accelerate silently rounds down, and starts %d", processes/machines*machines).
			WithSuggestion("make %s the number of machines times the GPUs on each", total.Name)
		in.Diagnostics.Add(workload.DowngradeOnDefault(workload.AddOriginNote(d, total.Value), total.Value, in.Nodes)...)
	}
}

// readAccelerateConfig prepends the entries of --config_file to in.Settings.
func readAccelerateConfig(in *Invocation) {
	path := in.Get(workload.Config).Value
	if path == nil {
		// Without counts, the command depends on the default file in the user's home directory.
		in.Incomplete = in.Incomplete || in.Get(workload.Nodes).Value == nil && in.Get(workload.Processes).Value == nil
		return
	}
	entries, isReadable := in.ReadConfig(path)
	in.Incomplete = in.Incomplete || !isReadable
	var settings []workload.Setting
	for _, entry := range entries {
		spec, _ := in.Options.Lookup("--" + entry.Name)
		if entry.Name == "distributed_type" && entry.Value.Is("DEEPSPEED") && !in.HasRole(workload.Strategy) {
			entry.Name, spec.Role = "use_deepspeed", workload.Strategy
		}
		if spec.Role != workload.NoRole || entry.Name == "deepspeed_config_file" {
			settings = append(settings, workload.Setting{Option: entry, Role: spec.Role, Origin: workload.FromConfig})
		}
	}
	in.Settings = append(settings, in.Settings...)
}

func renderAccelerate(l *Launcher, request Request) Command {
	ranks := request.Nodes * request.ProcessesPerNode
	flags := []word.Word{
		l.formatCount(workload.Nodes, request.Nodes), l.formatCount(workload.Processes, ranks),
		l.formatOption(workload.NodeRank, nodeRank), l.formatOption(workload.Address, address), l.formatOption(workload.Port, port),
		l.formatOption(workload.Backend, word.Literal("static")),
	}
	// A strategy option overrides distributed_type in a configuration file. With
	// neither, accelerate starts one process without a rank on each node.
	strategy, config := l.findOption(request.Extra, workload.Strategy), l.findOption(request.Extra, workload.Config)
	if strategy == "" && config == "" && ranks > 1 {
		flags = append(flags, word.Literal("--multi_gpu"))
	}
	// DeepSpeed's default would connect to the other nodes over ssh, and write the environment to disk.
	if strategy == "--use_deepspeed" || strategy == "" && config != "" {
		flags = append(flags, l.formatOption(workload.Transport, word.Literal("standard")))
	}
	command := l.renderCommand(request, flags)
	command.Substitutes = ranks > 1 || strategy != ""
	command.WaitsForPeers = strategy != "--cpu" // the other strategies run torchrun's agent
	if !command.Substitutes || strategy == "--cpu" {
		command.Unreachable = "it starts a lone process without the variables that mark a worker"
	}
	return command
}
