package plan

import (
	"cmp"
	"slices"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/framework"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

func (r *Role) resolveRun() {
	j, run := r.Job, r.Run
	r.UsesEntrypoint = run.Command != nil && len(run.Command) == 0
	r.Launcher = launcher.Torchrun
	if run.Shell != "" || r.UsesEntrypoint {
		r.Launcher = launcher.None
	}
	r.Launcher = cmp.Or(launcher.Lookup(run.Launcher), r.Launcher)
	if !r.checkExactlyOne(r.Ref.At("run"), "script", "module", "command", "shell") {
		return
	}
	r.Launch = launcher.Request{
		Nodes: r.NodeCount, ProcessesPerNode: r.ProcessesPerNode, GPUsPerNode: r.GPUsPerNode, OneMachine: r.Scheduler == scheduler.Local,
		Extra: r.MarkWords(r.Ref.At("run", "launcherArgs"), run.LauncherArgs...), Wrapper: r.MarkWords(r.Ref.At("run", "wrapper"), run.Wrapper...),
	}
	if r.Elastic != nil {
		r.Launch.Elastic = &launcher.Elastic{MinNodes: r.Elastic.MinNodes, MaxNodes: r.Elastic.MaxNodes, Restarts: j.Retries}
	}
	r.programRef = r.Ref.At("run", "command")
	switch {
	case run.Script != nil:
		r.programRef = r.Ref.At("run", "script")
		r.Launch.Program = r.MarkWords(r.programRef, *run.Script)
	case run.Module != "":
		r.programRef = r.Ref.At("run", "module")
		r.Launch.Kind, r.Launch.Program = workload.Module, r.MarkWords(r.programRef, job.Text{Word: word.Literal(run.Module)})
	case run.Shell != "":
		r.programRef = r.Ref.At("run", "shell")
		r.rejectLauncherFields("run.shell runs unchanged", "put it into the script", "args", "flags", "wrapper")
		return
	case r.UsesEntrypoint:
		r.rejectLauncherFields("the image's entrypoint runs unchanged", "specify the program in run.command", "wrapper", "setup")
	default:
		r.Launch.Kind, r.Launch.Program = workload.Executable, r.MarkWords(r.programRef, run.Command...)
	}
	r.selectFramework()
	r.checkProgram()
	r.checkArgumentWords()
	r.checkLauncherArgs()
	r.Launch.Program = slices.Concat(r.Launch.Program, r.MarkWords(r.Ref.At("run", "args"), run.Args...), r.formatFlags(run.Flags))
	if r.Elastic != nil && r.Launcher != launcher.Torchrun && r.Launcher != launcher.None {
		r.diagnostics.Add(r.At("elastic").Errorf(diag.UnsupportedField, "the %s launcher does not support elastic: it needs a fixed rank for each node", r.Launcher.Name).
			WithSuggestion("use the torchrun launcher, or a fixed number of nodes"))
	}
}

// selectFramework omits the launcher if run.command starts its own ranks. With the launcher "none", the user configures it.
func (r *Role) selectFramework() {
	if r.Launch.Kind != workload.Executable || r.Run.Launcher == launcher.None.Name {
		return
	}
	var start int
	if r.framework, start = framework.MatchCommand(r.Launch.Program); r.framework != nil {
		r.Launch.Wrapper, r.Launch.Program = slices.Concat(r.Launch.Wrapper, r.Launch.Program[:start]), r.Launch.Program[start:]
		r.rejectLauncherFields("run.command starts its own ranks", "specify the training module in run.module")
	}
}

// resolveCommand must run after resolveResources, because some launchers take the CPU count.
func (r *Role) resolveCommand() {
	r.Launch.CPUsPerNode = int(r.Resources.CPUs / job.OneCPU)
	r.Launch.Port, r.Launch.SharesGPUs = r.Run.Port, r.mayShareGPUs()
	r.Command = r.Launcher.Render(r.Launcher, r.Launch)
	if owner := r.Command.PortOwner; owner != "" {
		r.diagnostics.Add(r.Ref.At("run", "port").Errorf(diag.InvalidField, "the %s launcher uses port %d for %s", r.Launcher.Name, r.Run.Port, owner).
			WithSuggestion("remove run.port, or choose another port"))
	}
	if innerLauncher := launcher.MatchWords(r.Launch.Program); innerLauncher != nil && innerLauncher.LaunchMode == workload.PerNode {
		r.Command.Spawns = true
	}
	if r.framework == nil {
		return
	}
	r.Command.Spawns, r.Command.Unreachable = true, "the framework's command does not forward signals to its ranks"
	if !r.framework.Configure(r.Launch, &r.Command) || r.Elastic != nil {
		r.diagnostics.Add(r.programRef.Errorf(diag.InvalidField, "trainc passes a fixed size and rendezvous to this command, so neither its arguments nor elastic can set them").
			WithSuggestion(`remove them, or set run.launcher to "none" to pass them yourself`))
	}
}

// mayShareGPUs reports whether a node's processes may see GPUs that are not theirs. Slurm hides those only if the site
// constrains devices.
func (r *Role) mayShareGPUs() bool {
	j := r.Job
	isEntireNode := j.Slurm.Exclusive || j.Slurm.GPURequest == "none" || j.Hardware != nil && j.Hardware.GPUs == r.GPUsPerNode
	return r.GPUsPerNode > 0 && (r.Scheduler == scheduler.Local || r.Scheduler == scheduler.Slurm && !isEntireNode)
}
