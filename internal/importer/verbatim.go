package importer

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// convertSrunVerbatim copies the command that srun starts to the job as shell code.
func (c *converter) convertSrunVerbatim(commands []*workload.Command) {
	host := c.scripts[0]
	c.checkLaunch(host)
	i := slices.IndexFunc(commands, func(command *workload.Command) bool { return command.Context.Spawner == workload.Srun })
	switch {
	case i < 0:
		c.requireExactLaunch(host, host.launch.endOffset)
		c.reject(c.step.Pos, "the script uses srun, but not for this command", "")
		return
	case i > 1 && !commands[0].Argv[0].Is("exec"):
		c.reject(commands[0].Pos, "a job cannot represent this wrapper around srun", "start srun directly")
		return
	}
	c.setSrunArgs(commands)
	task := commands[i]
	if tasks := c.getStepTasksPerNode().PositiveInt(); tasks > 1 {
		c.launcher = launcher.Direct
		c.setProcessesPerNode(tasks)
	} else if c.step.Launch != nil {
		c.setProcessesPerNode(c.step.ProcessesPerNode().PositiveInt())
	}
	c.changesDirectory = true // the copied code may run cd
	var code string
	switch {
	case c.defersExpansion:
		code = c.deferCommand(task.Argv[0])
	case len(task.Argv) == 3 && task.Name() == "bash" && task.Argv[1].Is("-c") && !c.mayUndergoSplitting(task.Argv[2]):
		c.requireExactLaunch(host, host.launch.endOffset)
		code = c.preserveErrorMode(c.formatShellCode(task.Argv[2]), nil)
	default:
		code = c.copyCommand(task.Argv[0])
	}
	c.setShell(code)
	if file, err := syntax.NewParser().Parse(strings.NewReader(code), ""); err == nil {
		// The assignment of a derived variable would otherwise be omitted.
		c.requireVariables(slices.DeleteFunc(analyzeUsage(file).Reads, func(name string) bool { return !c.isDerived(name) }))
	}
	c.convertStatements(nil)
}

// setShell writes code to run.shell, or to run.command if a launcher runs it once for each process.
func (c *converter) setShell(code string) {
	if code = strings.TrimSpace(code); c.launcher != launcher.None {
		c.setField(newString(c.launcher.Name), "run", "launcher").setField(newList(newString("bash"), newString("-c"), newString(code)), "run", "command")
	} else {
		c.setField(newString(code), "run", "shell")
	}
}

// preserveErrorMode prepends a set command to code if it ran in another error mode in the input. argv is the invocation
// of its shell.
func (c *converter) preserveErrorMode(code string, argv []symbolic.Value) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(code), "")
	if c.launcher == launcher.Direct || err != nil || len(file.Stmts) == 0 {
		return code
	}
	mode, hasPipeline := errorMode{}.applyCommand(argv), false
	if first := splitWords(getNodeText(file.Stmts[0], code)); isErrorModeCommand(first) {
		mode = mode.applyCommand(first)
	}
	for _, stmt := range file.Stmts {
		e := analyzeEffects(stmt, code, map[string]bool{})
		hasPipeline = hasPipeline || e.hasPipeline || e.runsUnknownCode
	}
	_, isCall := file.Stmts[0].Cmd.(*syntax.CallExpr)
	// errexit does not affect a single program, but it does affect the body of a function or a sourced file.
	runsFunction := c.step != nil && slices.ContainsFunc(c.getCommandChain(c.step.Location), func(command *workload.Command) bool { return command.Internal })
	mode.errexit = mode.errexit || isCall && len(file.Stmts) == 1 && !hasPipeline && !runsFunction
	hasPipeline = hasPipeline || runsFunction
	mode.pipefail = mode.pipefail || !hasPipeline
	return strings.Join(append(generatedErrorMode.formatChange(mode), strings.TrimLeft(code, "\n")), "\n")
}

// convertScriptVerbatim copies an entire single-node script without srun to run.shell.
func (c *converter) convertScriptVerbatim() {
	if c.getCount("nodes") > 1 {
		c.reject(c.step.Pos, "the script has several nodes, but does not start the launch with srun", "start the launch with one srun, at the top level")
		return
	}
	c.setField(newNumber(1), "nodes")
	at := c.step.Location
	for at.Script.Caller.Script != nil {
		at = at.Script.Caller
	}
	text := at.Script.Text
	c.readScripts(at)
	code := c.preserveErrorMode(c.formatShellCode(text.Slice(getOffset(at.Script.Statements[0].Pos()), len(text.Text))), c.getShebangArgv())
	for _, statement := range c.scripts[0].getStatements() {
		c.requireVariables(statement.Reads)
	}
	if c.step.Launch != nil {
		c.setProcessesPerNode(c.step.ProcessesPerNode().PositiveInt())
	}
	c.setShell(strings.Join(append(c.buildPositionalSetup(c.scripts[0]), code), "\n"))
}

// findCommandWords returns the words of the batch script's launch from the one that expands to first, the name of the
// program. It requires that the earlier words, which become fields, are exact.
func (c *converter) findCommandWords(first symbolic.Value) (words []*syntax.Word, text symbolic.Value) {
	host := c.scripts[0]
	call, index, start := host.findLaunchCall(), host.at.Script.Text, first[0].Pos.Start
	i := -1
	if call != nil {
		i = slices.IndexFunc(call.Args, func(w *syntax.Word) bool {
			pos, reads := index.Pos(getOffset(w.Pos()), getOffset(w.End())), analyzeUsage(w).Reads
			if pos.Start <= start && start < pos.End {
				return true
			}
			return len(reads) > 0 && strings.HasPrefix(strings.TrimPrefix(getNodeText(w, index.Text), `"`), "$") && len(c.assignments[reads[0]]) > 0 &&
				strings.HasPrefix(strings.TrimSpace(c.assignments[reads[0]][0].String()), first.String())
		})
	}
	if i < 1 {
		c.reject(first.Pos(), "the launch depends on a value that import cannot resolve", "write the command literally after srun's options")
		return nil, nil
	}
	c.requireExactLaunch(host, getOffset(call.Args[i].Pos()))
	return call.Args[i:], index.Slice(getOffset(call.Args[i].Pos()), getOffset(call.End()))
}

// copyCommand returns code that makes each node expand the command whose first word is first. It rejects the strategy
// unless the result is the same as in the batch shell.
func (c *converter) copyCommand(first symbolic.Value) string {
	words, text := c.findCommandWords(first)
	isPortable := !c.startsInOtherDirectory && !c.altersExpansion && len(c.scripts[0].launchEnv) == 0
	for _, w := range words {
		syntax.Walk(w, func(n syntax.Node) bool {
			switch n.(type) {
			case *syntax.CmdSubst, *syntax.ProcSubst:
				isPortable = false
			}
			return true
		})
		isPortable = isPortable && !slices.ContainsFunc(analyzeUsage(w).Reads, func(name string) bool { return !c.isInheritedByNodes(name) })
	}
	if !isPortable {
		c.rejectInexactValue(first.Pos())
	}
	return "exec " + c.formatShellCode(text)
}

// isInheritedByNodes reports whether the variable name has the same value on each node as in the batch shell.
func (c *converter) isInheritedByNodes(name string) bool {
	switch v := c.getVariable(name); {
	case name == "HOME" || strings.HasPrefix(name, "SLURM_JOB") || strings.HasPrefix(name, "SLURM_ARRAY") || name == "SLURM_NNODES":
		return true
	case !syntax.ValidName(name) || isShellVariable(name) || strings.HasPrefix(name, "SLURM") || strings.HasSuffix(name, "_VISIBLE_DEVICES"):
		return false
	case c.isDerived(name):
		return c.isProvided(name) && name != "NODE_RANK"
	case v.assignmentCount == 0:
		return c.generation == 0
	default:
		return v.isExported && !v.needsStatement
	}
}

// deferCommand makes the batch shell expand the command whose first word is first, and returns the code that executes
// the result. This supports any expansion, and commands that the script constructs conditionally.
func (c *converter) deferCommand(first symbolic.Value) string {
	const name = "LAUNCH_COMMAND"
	host := c.scripts[0]
	_, text := c.findCommandWords(first)
	c.hoistedNames[name] = true
	host.hoistedLines = append(host.hoistedLines, name+"=$(printf '%q ' "+c.formatShellCode(text)+")", "export "+name)
	return `eval "unset ` + name + `; exec $` + name + `"`
}

// convertDeferredMPIRun uses mpirun as the launcher, and makes the batch shell expand the command of its ranks.
func (c *converter) convertDeferredMPIRun() {
	var run invocation
	c.checkLaunch(c.scripts[0])
	c.selectLauncher()
	c.convertLauncherFlags(&run)
	c.appendItems(mapToList(run.launcherArgs, convertWord), "run", "launcherArgs")
	c.setShell(c.deferCommand(append(slices.Clip(c.step.Interpreter), c.step.Program)[0]))
	c.convertStatements(nil)
}
