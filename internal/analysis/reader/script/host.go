package script

import (
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/container"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// host implements shell.Host for a cluster.
type host struct {
	*shell.Evaluator
	w         *workload.Workload
	scheduler *scheduler.Batch
	file      *file                // nil in a pod
	job       scheduler.Allocation // nil outside a batch job
	// enclosingJob, if set, is the unknown job in which the caller may run a script without directives.
	enclosingJob scheduler.Allocation
	submitsJob   bool
	stepCommand  *workload.Command // the scheduler's step command that is being evaluated, or nil
}

func newHost(w *workload.Workload, f *file) *host {
	h := &host{w: w, file: f, scheduler: scheduler.SlurmBatch}
	h.Evaluator = shell.New(w, h)
	if f != nil {
		h.scheduler, h.ScriptFile = f.scheduler, f.File
	}
	return h
}

// Getenv implements shell.Host.
func (h *host) Getenv(execContext *workload.ExecContext, name string) symbolic.Value {
	switch {
	case name == "RANDOM" || name == "SRANDOM":
		return symbolic.NewVariable(getRandomKind(execContext), name)
	case name == "HOSTNAME":
		return symbolic.NewVariable(execContext.GetHostKind(), name)
	case h.job != nil && strings.HasPrefix(name, h.scheduler.VariablePrefix):
		return h.job.Getenv(execContext, name)
	case h.enclosingJob != nil && strings.HasPrefix(name, h.scheduler.VariablePrefix):
		return h.enclosingJob.Getenv(execContext, name)
	}
	return nil
}

// getRandomKind returns the symbolic kind of a random value that is generated in execContext.
func getRandomKind(execContext *workload.ExecContext) symbolic.Kind {
	if execContext.Spawner == workload.BatchShell {
		return symbolic.JobWide
	}
	return symbolic.PerTask
}

// Run implements shell.Host.
func (h *host) Run(p *shell.Process) shell.Result {
	name, args := p.Name(), p.Argv[1:]
	newOutput := func(kind symbolic.Kind) shell.Result {
		return shell.Result{Output: symbolic.Symbol(kind, p.Source, p.Pos)}
	}
	switch {
	case name == h.scheduler.StepCommand && h.job != nil:
		return h.runStepCommand(p)
	case name == h.scheduler.StepCommand && h.file != nil:
		return h.runStandaloneStep(p)
	case name == h.scheduler.AllocateCommand && h.file != nil:
		return h.runAllocateCommand(p)
	case name == h.scheduler.SubmitCommand && h.file != nil:
		h.runSubmitCommand(p)
		return shell.Result{}
	case name == "ssh":
		return h.runSSH(p)
	case name == "hostname":
		return newOutput(p.Context.GetHostKind())
	case isRandom(p):
		return newOutput(getRandomKind(p.Context))
	case h.scheduler.PrintsHostList(p.Argv):
		return newOutput(symbolic.HostList)
	case name == "getent" && len(args) == 2 && len(args[1]) == 1 && args[1].Has(symbolic.FirstHost, symbolic.OtherHost, symbolic.CurrentHost):
		return newOutput(args[1][0].Kind)
	}
	if runtime := container.FindByProgram(name); runtime != nil {
		return h.runContainer(p, runtime)
	}
	if n := h.countWrapperWords(p.Argv); n > 0 {
		return p.Unwrap(n)
	}
	return h.recordStep(p)
}

// isRandom reports whether p prints a nondeterministic value: a random number, a nanosecond timestamp or a free port.
func isRandom(p *shell.Process) bool {
	name, last := p.Name(), p.Argv[len(p.Argv)-1].Pattern()
	return name == "uuidgen" || name == "shuf" && len(p.Argv) > 1 || name == "date" && strings.Contains(last, "%N") ||
		launcher.IsPython(p.Argv[0]) && strings.Contains(last, "getsockname()")
}

// runStepCommand runs a command in each task of the scheduler's step command p.
func (h *host) runStepCommand(p *shell.Process) shell.Result {
	context, env, argv, diagnostics := h.job.ResolveStep(p.Argv, p.Env())
	h.Diagnostics.Add(diagnostics...)
	h.w.Properties = append(h.w.Properties, context.Properties...)
	defer func(outer *workload.Command) { h.stepCommand = outer }(h.stepCommand)
	h.stepCommand = p.Command
	return p.Exec(context, env, argv)
}

// runContainer runs the command of the container that p starts, if it starts one.
func (h *host) runContainer(p *shell.Process, runtime *container.Runtime) shell.Result {
	started, argv := runtime.ParseCommand(p.Argv, func(words []symbolic.Value) bool {
		return isInterpreterOrLauncher(words) || cmdline.IsScriptName(words[0])
	})
	if started == nil {
		return shell.Result{}
	}
	if h.file != nil {
		h.w.AddProperty(workload.Image, started.Image)
	}
	if len(argv) == 0 {
		h.MarkUnresolved(p.Pos, "the image's entrypoint decides what runs")
		return h.recordStep(p)
	}
	context := *p.Context
	context.Container = started
	return p.Exec(&context, runtime.ResolveEnv(started, p.Env(), p.Getenv), argv)
}

func isInterpreterOrLauncher(argv []symbolic.Value) bool {
	l, _ := launcher.MatchCommand(argv)
	return l != nil || launcher.IsPython(argv[0]) || shell.IsShell(argv[0].Pattern())
}

var sshOptions = &cmdline.Table{AllowsClusters: true, Definitions: []cmdline.Definition{{
	Options: "4 6 A a C f G g K k M N n q s T t V v X x Y y B= b= c= D= E= e= F= I= i= J= L= l= m= O= o= P= p= Q= R= S= W= w=",
}}}

// runSSH runs the remote command of p on an unknown host.
func (h *host) runSSH(p *shell.Process) shell.Result {
	options, args := cmdline.Parser{Table: sshOptions}.Parse(p.Argv[1:])
	if len(args) < 2 {
		return shell.Result{}
	}
	var line symbolic.Value
	for _, word := range args[1:] {
		line = append(append(line, word...), symbolic.Part{Text: " "})
	}
	p.Background = p.Background || slices.ContainsFunc(options, func(m cmdline.Match) bool { return m.Name == "-f" })
	execContext := workload.NewSingleTaskContext(workload.Remote, p.Context)
	execContext.Pos = p.Pos
	return p.Exec(execContext, p.Env(), []symbolic.Value{symbolic.Text("sh", p.Pos), symbolic.Text("-c", p.Pos), line})
}

// countWrapperWords counts the words of a wrapper at the start of argv, such as "uv run" or "timeout 1h".
func (h *host) countWrapperWords(argv []symbolic.Value) int {
	name := path.Base(argv[0].Pattern())
	isWrapper := launcher.IsWrapper(argv)
	// An unknown word before a known program is probably a wrapper or empty.
	if !isWrapper && name != symbolic.Placeholder {
		return 0
	}
	for i := 1; i < len(argv); i++ {
		next := path.Base(argv[i].Pattern())
		if isInterpreterOrLauncher(argv[i:]) || next == h.scheduler.StepCommand || next == h.scheduler.AllocateCommand || next == h.scheduler.SubmitCommand || next == "env" {
			return i
		}
		if !isWrapper && next != symbolic.Placeholder {
			break
		}
	}
	return 0
}
