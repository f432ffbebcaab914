package launcher

import (
	"fmt"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// Torchrun is PyTorch's launcher. Its options are rendered with underscores, which every release accepts.
var Torchrun = &Launcher{
	Name:       "torchrun",
	LaunchMode: workload.PerNode,
	Commands: [][]string{
		{"torchrun"},
		{"python", "-m", "torch.distributed.run"},
		{"python", "-m", "torch.distributed.launch"},
	},
	Package:   "torch",
	EnvPrefix: "PET_",
	Resolve:   resolveTorchrun,
	Render:    renderTorchrun,
	Options: &cmdline.Table{AllowsPrefixes: true, AllowsUnderscores: true, Definitions: []cmdline.Definition{
		{Role: workload.Nodes, Options: "--nnodes="},
		{Role: workload.ProcessesPerNode, Options: "--nproc_per_node="},
		{Role: workload.NodeRank, Options: "--node_rank="},
		{Role: workload.Address, Options: "--master_addr="},
		{Role: workload.Port, Options: "--master_port="},
		{Role: workload.Endpoint, Options: "--rdzv_endpoint="},
		{Role: workload.Backend, Options: "--rdzv_backend="},
		{Role: workload.RendezvousID, Options: "--rdzv_id="},
		{Role: workload.Standalone, Options: "--standalone"},
		{Role: workload.Module, Options: "--module/-m"},
		{Role: workload.Executable, Options: "--no_python"},
		{Options: `--rdzv_conf= --max_restarts= --monitor_interval= --start_method= --role= --log_dir=
			--redirects/-r= --tee/-t= --local_addr= --local_ranks_filter= --logs_specs= --event_log_handler=
			--numa_binding= --signals_to_handle= --shutdown_timeout= --duplicate_stdout_filters=
			--duplicate_stderr_filters= --run_path --virtual_local_rank --use_env`},
	}},
}

func resolveTorchrun(in *Invocation) {
	in.RunsPython = !in.HasRole(workload.Executable)
	in.PassesLocalRank = in.Command[len(in.Command)-1].Is("torch.distributed.launch") && !in.hasOption("use_env")
	r := in.resolveRendezvous()
	if in.Incomplete {
		in.resolveCounts(nil)
		return
	}
	in.resolveCounts(symbolic.Derive(1))
	if r.Port.Value == nil && r.Host.Has(symbolic.Unknown, symbolic.Input) {
		return // The unknown address may include a port.
	}
	switch defaults := &r.Defaults; {
	case r.Kind == workload.StaticRendezvous:
		defaults.Backend, defaults.Host, defaults.Port, defaults.NodeRank = "static", "127.0.0.1", "29500", "0"
		if r.Address.Role == workload.Endpoint && r.Port.Value == nil && !r.Host.Has(symbolic.Unset) {
			r.Defect = new(diag.BrokenRendezvous.Errorf(r.Address.Locate(in.Pos), "a static rendezvous needs a port in its endpoint").
				WithSuggestion("add :29500, or pass --rdzv_backend=c10d"))
		}
	case r.Backend.Is("c10d"):
		defaults.Backend, defaults.Host, defaults.Port = "c10d", "localhost", "29400"
	}
}

// renderTorchrun uses a static rendezvous for a fixed node count, because c10d infers
// the hosting node from host names, and hangs if it infers the wrong one.
func renderTorchrun(l *Launcher, request Request) Command {
	flags := l.RenderStaticOptions(request)
	if elastic := request.Elastic; elastic != nil {
		flags = []word.Word{
			l.formatOption(workload.Nodes, word.Literal(fmt.Sprintf("%d:%d", elastic.MinNodes, elastic.MaxNodes))),
			l.formatCount(workload.ProcessesPerNode, request.ProcessesPerNode),
			l.formatOption(workload.Backend, word.Literal("c10d")),
			l.formatOption(workload.Endpoint, address.Append(port.Prefixed(":"))),
			l.formatOption(workload.RendezvousID, word.Variable("JOB_NAME")),
			word.Literal(fmt.Sprintf("--max_restarts=%d", elastic.Restarts)),
		}
	}
	command := l.renderCommand(request, flags)
	command.Substitutes, command.WaitsForPeers = true, true
	return command
}
