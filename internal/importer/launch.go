package importer

import (
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// selectTrainingStep sets c.step to the step with the highest score; the others become setup. It returns a step that
// ties with it, which indicates a second job, or nil.
func (c *converter) selectTrainingStep() (competingStep *workload.Step) {
	score := func(step *workload.Step) int {
		score := 0
		if step.Launch != nil {
			score += 4
		}
		if step.Context.Spawner == workload.Srun {
			score += 2
		}
		if !step.IsOpaque() {
			score++
		}
		return score
	}
	for _, step := range c.workload.Steps {
		// A launcher that build cannot render is imported as an opaque program.
		if step.Launch != nil && launcher.Lookup(step.Launch.Name) == nil {
			*step = workload.Step{Command: step.Command, Env: step.Env, Wrapper: step.Wrapper, Program: step.Argv[0], Args: step.Argv[1:]}
		}
		switch {
		case step.Context.Group != c.group:
		case c.step != nil && (step.Launch != nil && c.step.Launch != nil || score(step) == score(c.step)):
			c.step, competingStep = step, c.step
		case c.step == nil || score(step) > score(c.step):
			c.step, competingStep = step, nil
		}
	}
	c.assignCredentialVariables()
	return competingStep
}

// convertLaunch converts c.step to the fields of run.
func (c *converter) convertLaunch() {
	step := c.step
	if step.Program == nil || step.Program.Pattern() == symbolic.Placeholder && step.Launch == nil && step.Interpreter == nil {
		c.reject(step.Pos, "the program that this command runs is unknown", "")
		return
	}
	for i, script := range c.scripts {
		c.checkLaunch(script)
		c.requireExactLaunch(script, script.launch.endOffset)
		c.checkEnvOptions(c.getCommandChain(script.at))
		if i+1 < len(c.scripts) {
			c.checkNestedShell(c.getCommandChain(script.at))
		}
	}
	run := invocation{wrapper: c.translateArguments(step.Wrapper), interpreter: c.translateArguments(step.Interpreter)}
	if step.Launch != nil {
		c.convertLauncherFlags(&run)
	}
	if step.Module {
		run.kind = workload.Module
	}
	arguments := append([]symbolic.Value{step.Program}, step.Args...)
	for _, arg := range arguments {
		if arg.String() == "$@" && c.group.Pod == nil {
			p := c.internAllArguments(arg.Pos())
			p.isSplit = true
			run.program = append(run.program, word.Literal(splitMarker+p.getFieldName()))
		} else {
			run.program = append(run.program, c.translateArguments([]symbolic.Value{c.substituteNodeCount(arg)})...)
		}
	}
	if len(run.program) == 0 {
		c.reject(step.Pos, "the program that this command runs is unknown", "")
		return
	}
	c.setRun(run)
}

// substituteNodeCount replaces the value in arg with a reference to nodes if arg passes the node count to the program.
func (c *converter) substituteNodeCount(arg symbolic.Value) symbolic.Value {
	nodes := c.step.Counts.Nodes.Value
	if len(nodes) != 1 || !nodes[0].Pos.IsValid() || nodes.PositiveInt() == 0 || nodes.PositiveInt() != c.getCount("nodes") {
		return arg
	}
	name, value, hasEquals := arg.Cut("=")
	if !hasEquals {
		name, value = nil, arg
	}
	if !value.ProvablyEqual(nodes) || value.Pos() != nodes.Pos() || nodes[0].Variable != "" {
		return arg
	}
	if hasEquals {
		name = name.Append(symbolic.Text("=", arg.Pos()))
	}
	return slices.Concat(name, symbolic.Text(formatReference("nodes"), value.Pos()))
}

// convertLauncherFlags adds the launcher's flags to run, except those that trainc derives.
func (c *converter) convertLauncherFlags(run *invocation) {
	launch := c.step.Launch
	wordCount := len(launch.Command) + len(c.step.Interpreter) + 1 + len(c.step.Args)
	for _, setting := range launch.Settings {
		wordCount += len(setting.Words)
		switch {
		case setting.Role == workload.Executable:
			run.kind = workload.Executable
		case setting.Role == workload.Hosts && setting.Origin == workload.FromFlag:
			c.warnf(setting.Pos, "%s is omitted, since the job runs on all allocated nodes", setting.Name)
		case setting.Role == workload.Backend && !setting.Value.Is("static", "c10d"):
			c.warnf(setting.Pos, "the rendezvous is now on the first node, and no longer uses the backend %s", setting.Value)
		case setting.Origin == workload.FromFlag && !c.isGeneratedFlag(setting.Name, setting.Role):
			run.launcherArgs = append(run.launcherArgs, c.translateArguments(setting.Words)...)
		}
	}
	if unparsedCount := len(c.step.Argv) - wordCount; unparsedCount > 1 || unparsedCount == 1 &&
		!slices.ContainsFunc(c.step.Argv, func(v symbolic.Value) bool { return v.Is("--") }) {
		c.reject(launch.Pos, "some flags of "+launch.Name+" are not in this file", "")
	}
	if command := launch.Command[0]; strings.Contains(command.Pattern(), "/") {
		if c.job.Get("run", "wrapper") != nil {
			c.reject(launch.Pos, "the launcher is started by its path inside the container, which a job cannot specify", "")
		}
		directory := c.formatShellCode(command.Slice(0, strings.LastIndex(command.Pattern(), "/")))
		c.pathSetupLines = []string{`export PATH="` + strings.Replace(directory, "~/", "$HOME/", 1) + `:$PATH"`}
	}
	if launch.PassesLocalRank {
		c.warnf(launch.Pos, "the program no longer receives a --local_rank argument, so it must read LOCAL_RANK")
	}
}

// isGeneratedFlag reports whether trainc generates the launcher flag name, or makes it redundant.
func (c *converter) isGeneratedFlag(name string, role cmdline.Role) bool {
	switch name = strings.ReplaceAll(strings.TrimLeft(name, "-"), "-", "_"); name {
	case "use_env", "no_local_rank", "map_by", "rank_by":
		return true
	case "max_restarts":
		return c.job.Get("elastic") != nil
	}
	return launcher.IsDerived(role)
}

// selectLauncher sets c.launcher and run.processesPerNode.
func (c *converter) selectLauncher() {
	step := c.step
	processes := c.getStepTasksPerNode()
	switch hasRanks := step.Env.Get("RANK") != nil && step.Env.Get("WORLD_SIZE") != nil; {
	case step.Launch != nil:
		c.launcher, processes = launcher.Lookup(step.Launch.Name), step.ProcessesPerNode()
		if processes == nil && c.launcher == launcher.MPIRun {
			processes = c.getTasksPerNode()
		}
		c.recordSizeVariables()
	case processes.PositiveInt() > 1, hasRanks && !step.IsOpaque():
		c.launcher = launcher.Direct
	}
	if c.launcher != launcher.None || c.workload.Source == kube.PyTorchJob.Source {
		c.setProcessesPerNode(processes.PositiveInt())
	}
}

// setProcessesPerNode sets run.processesPerNode to n unless n equals gpusPerNode. If vet reports a larger n as an error,
// the default repairs it.
func (c *converter) setProcessesPerNode(n int) {
	isReported := slices.ContainsFunc(c.diagnostics, func(d diag.Diagnostic) bool {
		return d.Rule == diag.GPUCountMismatch || d.Rule == diag.TaskCountMismatch
	})
	gpus, isCPUJob := c.getCount("gpusPerNode"), c.getText("gpusPerNode") == "0"
	if n > 0 && n < gpus || isCPUJob && n > 1 || gpus > 0 && n > gpus && !isReported {
		c.setField(newNumber(n), "run", "processesPerNode")
	}
}

// recordSizeVariables records the variables that supply the launcher's node and process counts.
func (c *converter) recordSizeVariables() {
	for role, field := range map[cmdline.Role]string{workload.Nodes: "nodes", workload.ProcessesPerNode: "gpusPerNode"} {
		if v := c.step.Launch.Get(role).Value; len(v) == 1 && v[0].Variable != "" && v[0].Variable != "WORLD_SIZE" {
			c.sizeVariables[v[0].Variable] = field
		}
	}
}

// setPort sets run.port if the input has a constant port. env is the environment of the launch.
func (c *converter) setPort(env workload.Env) {
	var port symbolic.Value
	for _, v := range env {
		if v.Name == "MASTER_PORT" && v.Pos.IsValid() {
			port = v.Value
		}
	}
	if port == nil {
		port = c.getLastAssignment("MASTER_PORT")
	}
	if c.step != nil && c.step.Launch != nil && !c.isVerbatim {
		if flag := c.step.Launch.Get(workload.Port); flag.Value != nil && flag.Origin == workload.FromFlag &&
			flag.Value[0].Variable != "MASTER_PORT" {
			port = flag.Value
		} else if endpoint := c.step.Launch.Get(workload.Endpoint); endpoint.Origin == workload.FromFlag {
			if _, after, hasPort := endpoint.Value.Cut(":"); hasPort && after[0].Variable != "MASTER_PORT" {
				port = after
			}
		}
	}
	const podDefault = 29500
	if n := port.PositiveInt(); n >= 1024 && n <= 65535 {
		if c.port = port.String(); n != podDefault || c.group.Pod == nil {
			c.setField(newNumber(n), "run", "port")
		}
	}
}

// invocation is a command line without the arguments that trainc derives.
type invocation struct {
	wrapper, launcherArgs []word.Word
	interpreter           []word.Word
	kind                  cmdline.Role // Module, Executable, or Other for a Python file
	program               []word.Word  // the program and its arguments
}

func (c *converter) setRun(run invocation) {
	if c.launcher != launcher.Torchrun {
		c.setField(newString(c.launcher.Name), "run", "launcher")
	}
	c.appendItems(mapToList(run.wrapper, convertWord), "run", "wrapper")
	c.appendItems(mapToList(run.launcherArgs, convertWord), "run", "launcherArgs")
	if c.launcher == launcher.Torchrun || c.launcher == launcher.Accelerate && c.getCount("nodes")*c.getCount("gpusPerNode") != 1 {
		run.program = c.unescapeTemplates(run.program)
	}
	program, arguments := run.program[0], run.program[1:]
	name, isLiteral := program.Text()
	runsPython := c.step.Launch != nil && c.step.Launch.RunsPython
	isDefaultInterpreter := len(run.interpreter) > 0 && c.isDefaultPython(run.interpreter) && run.kind != workload.Executable
	switch {
	case (runsPython || isDefaultInterpreter) && run.kind == workload.Module && isLiteral:
		c.setField(newString(name), "run", "module")
	case (runsPython || isDefaultInterpreter) && run.kind != workload.Module:
		c.setField(convertPathWord(program), "run", "script")
	default:
		command := run.interpreter
		if run.kind == workload.Module {
			command = append(command, word.Literal("-m"))
		}
		rest := slices.IndexFunc(arguments, func(w word.Word) bool { return parseFlagName(w) != "" || hasSplitMarker(w) })
		if rest < 0 || len(run.interpreter) == 0 && isShellName(name) {
			rest = len(arguments)
		}
		c.setField(mapToList(slices.Concat(command, []word.Word{program}, arguments[:rest]), convertArgument), "run", "command")
		arguments = arguments[rest:]
	}
	c.setArguments(arguments)
}

// isDefaultPython reports whether interpreter is equivalent to the generated "python3 -u".
func (c *converter) isDefaultPython(interpreter []word.Word) bool {
	var line []string
	for _, w := range interpreter {
		line = append(line, w.Shell())
	}
	return slices.Contains([]string{"python", "python3", "python -u", "python3 -u"}, strings.Join(line, " "))
}

// unescapeTemplates replaces $$ with $ in words, as the launcher's template expansion does.
func (c *converter) unescapeTemplates(words []word.Word) []word.Word {
	for _, w := range words {
		for i, piece := range w {
			if strings.Contains(piece.Text, "${local_rank}") {
				c.reject(c.step.Pos, "an argument contains ${local_rank}, which the launcher substitutes", "")
			}
			w[i].Text = strings.ReplaceAll(piece.Text, "$$", "$")
		}
	}
	return words
}

func isShellName(program string) bool { return strings.HasSuffix(path.Base(program), "sh") }
