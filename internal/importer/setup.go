package importer

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/target/start"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// classifier determines the disposition of the statements around the launch. A statement becomes a field, or is
// omitted, only if no retained statement can observe the difference. It iterates in reverse order, so that the variables
// read by retained statements are known.
type classifier struct {
	*converter
	// fields are the variables that become job fields, in reverse order.
	fields []variableField
	// hostInputs is the set of variables that retained statements expand without a default. Build exports such an entry
	// of env before slurm.setup.
	hostInputs map[string]bool
	// precedesOpaque is true if a later retained statement on the same host may read any exported variable, and
	// precedesUnknownCode if it may also read the unexported ones.
	precedesOpaque, precedesUnknownCode bool
	// taskExports start run.setup. They set the launch's variables that slurm.setup must not observe.
	taskExports   []string
	omittedPrints []source.Span
}

// variableField is a variable in env or slurm.env.
type variableField struct {
	workload.Variable
	word     word.Word
	isOnHost bool
}

// convertStatements converts c.scripts to env, workdir, modules and setup. env has the variables that a pod's command sets
// before any script.
func (c *converter) convertStatements(env workload.Env) {
	s := &classifier{converter: c, hostInputs: map[string]bool{}}
	for _, script := range c.scripts {
		for _, statement := range script.before {
			if statement.isDeferred {
				c.requireVariables(statement.Reads)
			}
		}
	}
	var nodeLines, hostLines []string
	for i, script := range slices.Backward(c.scripts) {
		if !script.isBatchScript {
			nodeLines = append(s.buildSetupLines(script), nodeLines...)
			continue
		}
		if i+1 < len(c.scripts) && !c.scripts[i+1].isBatchScript {
			s.precedesOpaque, s.precedesUnknownCode, s.hostInputs = false, false, map[string]bool{}
		}
		if i == 0 {
			s.convertActivation(script.before)
		}
		hostLines = append(s.buildSetupLines(script), hostLines...)
	}
	for _, v := range slices.Backward(env) {
		if !c.isDerived(v.Name) {
			s.fields = append(s.fields, variableField{v, c.translateValue(v.Value), false})
		}
	}
	slices.Reverse(s.fields)
	c.setVariables(s.fields)
	c.setLines(slices.Concat(s.taskExports, c.pathSetupLines, nodeLines), "run", "setup")
	c.setLines(hostLines, "slurm", "setup")
	s.reportChanges()
}

// setLines sets the field at path to lines: a list for two or three single-line statements, otherwise one string.
func (c *converter) setLines(lines []string, path ...string) {
	switch {
	case len(lines) == 0:
	case len(lines) == 1 || len(lines) > 3 || strings.Contains(strings.Join(lines, ""), "\n"):
		c.setField(newString(strings.Join(lines, "\n")), path...)
	default:
		c.setField(mapToList(lines, newString), path...)
	}
}

func (c *converter) requireVariables(names []string) {
	for _, name := range names {
		c.requiredVariables[name] = true
	}
}

// requireCodeInputs marks the variables that the shell code reads as required.
func (c *converter) requireCodeInputs(code string) {
	if file, err := syntax.NewParser().Parse(strings.NewReader(code), ""); err == nil {
		c.requireVariables(analyzeUsage(file).Reads)
	}
}

func (s *classifier) buildSetupLines(script *script) []string {
	launchWords := make([]word.Word, len(script.launchEnv))
	for i, v := range script.launchEnv {
		if !s.isDerived(v.Name) {
			launchWords[i] = s.translateAssignment(v.Name, v.Value)
		}
	}
	trap := s.buildExitTrap(script)
	s.requireCodeInputs(strings.Join(script.hoistedLines, "\n"))
	isLast := len(trap)+len(script.hoistedLines) == 0
	// A trap may run any program after the last statement.
	s.precedesOpaque = s.precedesOpaque || script.launch.substitutesProgram ||
		slices.ContainsFunc(script.before, func(st *statement) bool { return slices.Contains(st.Calls, "trap") })
	for i, statement := range slices.Backward(script.before) {
		if statement.disposition == undecided {
			statement.disposition = s.classifyStatement(script, i, isLast)
		}
		if statement.disposition == retained {
			s.retainStatement(statement)
			isLast = false
		}
	}
	lines := slices.Concat(s.formatRetainedStatements(script), script.hoistedLines)
	for i, v := range script.launchEnv {
		// Each node exports env after slurm.setup, but before run.setup.
		isUnobserved := script.isLastOnHost && !s.isSpawnerVariable(v.Name) || !script.isBatchScript && len(lines) == 0
		switch {
		case s.isDerived(v.Name):
		case s.isCredential(v.Name) || isUnobserved && !s.requiredVariables[v.Name] && s.countLaunchAssignments(v.Name) == 1:
			s.fields = append(s.fields, variableField{v, launchWords[i], false})
		case script.isLastOnHost && !s.isSpawnerVariable(v.Name):
			s.taskExports = append(s.taskExports, s.formatExport(v.Name, launchWords[i]))
		default:
			lines = append(lines, s.formatExport(v.Name, launchWords[i]))
		}
	}
	if !script.isBatchScript {
		s.checkNodeVariables(script)
		return lines
	}
	return slices.Concat(s.buildPositionalSetup(script), lines, s.buildNodeExports(script), trap)
}

func (c *converter) formatExport(name string, value word.Word) string {
	return "export " + name + "=" + c.replaceParameters(value).Shell()
}

func (c *converter) countLaunchAssignments(name string) (count int) {
	for _, script := range c.scripts {
		for _, v := range script.launchEnv {
			if v.Name == name {
				count++
			}
		}
	}
	return count
}

// buildNodeExports returns the line that exports the batch shell's variables which the nodes expand, or nil.
func (s *classifier) buildNodeExports(script *script) []string {
	isAssigned, runsUnknownCode := map[string]bool{}, false
	for _, statement := range script.before {
		runsUnknownCode = runsUnknownCode || statement.runsUnknownCode
		for _, name := range statement.assigned {
			isAssigned[name] = isAssigned[name] || statement.disposition == retained
		}
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(s.nodeVariables)), func(name string) bool {
		mayBeSourced := runsUnknownCode && !s.isAssigned(name) && !isLoginVariable(name) && !s.isDerived(name) && !s.isCredential(name) && !s.isHoisted(name)
		return s.getVariable(name).isExported || !isAssigned[name] && !mayBeSourced
	})
	if len(names) == 0 {
		return nil
	}
	s.warnf(script.launch.getSpan(), "slurm.setup now exports %s, so that the nodes can expand the launch", diag.JoinWords(names, "and"))
	return []string{"export " + strings.Join(names, " ")}
}

// checkNodeVariables rejects setup lines that read a variable which the job does not set on a node, or sets to a
// different value.
func (s *classifier) checkNodeVariables(script *script) {
	for _, name := range slices.Sorted(maps.Keys(s.requiredVariables)) {
		isUnavailable := s.isDerived(name) && s.findPodVariable(name) != nil && !s.isProvided(name) && !slices.Contains(job.RunTimeVariables, name) && s.workload.Source == kube.JobSet.Source
		hasChangedMeaning := name == "WORLD_SIZE" && s.workload.Source == kube.PyTorchJob.Source && !s.isAssigned(name) && s.getCount("gpusPerNode") > 1 &&
			s.launcher.Commands != nil
		if shell.IsArgumentParameter(name) || isUnavailable || hasChangedMeaning {
			s.reject(script.launch.getSpan(), "the commands before the launch read $"+name+", whose value the job does not preserve", "")
		}
	}
}

// retainStatement records what statement, which stays in the job, requires of the earlier statements.
func (s *classifier) retainStatement(statement *statement) {
	s.requireVariables(slices.Concat(statement.Reads, statement.assigned, statement.Exports))
	for _, name := range statement.ListInputs() {
		s.hostInputs[name] = true
	}
	s.precedesOpaque = s.precedesOpaque || statement.isOpaque()
	s.precedesUnknownCode = s.precedesUnknownCode || statement.runsUnknownCode
}

func (c *converter) formatStatement(s *statement) string {
	end := s.endOffset
	if s.Semicolon.IsValid() && !s.Background && getOffset(s.Semicolon)+1 == end {
		end--
	}
	return strings.TrimSpace(c.formatShellCode(s.script.Text.Slice(s.startOffset, end)))
}

// classifyStatement returns the disposition of script.before[i]. isLast is true if no later statement is retained.
func (s *classifier) classifyStatement(script *script, i int, isLast bool) disposition {
	statement := script.before[i]
	argv := s.getArgv(statement)
	switch {
	case isErrorModeCommand(argv) || len(argv) == 1 && argv[0].Is("clear"):
		return converted
	case statement.getSourceText() == start.JobIDCheck: // build generates it again
		return converted
	case statement.isPlainAssignment:
		return s.classifyAssignment(script, statement)
	case statement.isAssignmentOnly() && !slices.ContainsFunc(statement.getAssignedNames(), func(name string) bool { return !s.isReplaced(name, script) }):
		return converted
	case len(argv) > 0 && argv[0].Is("shift") && !s.requiresArguments() && !s.precedesUnknownCode:
		return converted
	case statement.isPrintOnly() && s.omitsPrints(script):
		s.omittedPrints = append(s.omittedPrints, statement.getSpan())
		return converted
	case len(argv) == 2 && argv[0].Is("cd") && s.job.Get("run", "workdir") == nil && s.canBecomeWorkdir(script, i, isLast):
		if directory, ok := s.translateStaticArgument(statement, argv[1]); ok && !argv[1].Is("-") {
			s.setField(convertPathWord(directory), "run", "workdir")
			return converted
		}
	}
	return retained
}

// omitsPrints reports whether a statement of script only prints a variable that the job would not otherwise assign. If
// so, all print statements of the script are omitted, since the others would lack context.
func (s *classifier) omitsPrints(script *script) bool {
	if script.omitsPrints == nil {
		script.omitsPrints = new(slices.ContainsFunc(script.before, func(st *statement) bool {
			return st.isPrintOnly() && slices.ContainsFunc(st.Reads, func(name string) bool {
				return (s.isAssigned(name) || shell.IsArgumentParameter(name)) && !s.isProvided(name) || s.isCredential(name)
			})
		}))
	}
	return *script.omitsPrints
}

// canBecomeWorkdir reports whether the cd at script.before[i] has the same effect if each node runs it before run.setup.
func (s *classifier) canBecomeWorkdir(script *script, i int, isLast bool) bool {
	if script.isBatchScript {
		return isLast && script.isLastOnHost && s.step.Context.Container == nil && s.job.Get("slurm", "srunArgs") == nil && s.launcher != launcher.MPIRun
	}
	return (script == s.scripts[0] || len(s.scripts) == 2 && s.scripts[0].isBatchScript) &&
		!slices.ContainsFunc(script.before[:i], func(st *statement) bool {
			return (!st.isPlainAssignment || st.dependsOnDirectory()) && !isErrorModeCommand(s.getArgv(st))
		})
}

func (s *classifier) reportChanges() {
	for _, v := range s.fields {
		if s.containsLaunchArguments(v.Variable) {
			s.warnf(v.Pos, "%s is still exported, but no longer affects the launch; remove it from env unless the program reads it", v.Name)
		}
	}
	if len(s.omittedPrints) > 0 {
		slices.SortFunc(s.omittedPrints, func(a, b source.Span) int { return a.Line() - b.Line() })
		var lines []string
		for _, pos := range s.omittedPrints {
			lines = append(lines, strconv.Itoa(pos.Line()))
		}
		s.warnf(s.omittedPrints[0], "lines that only print are omitted: %s", diag.JoinWords(slices.Compact(lines), "and"))
	}
	for _, script := range s.scripts {
		if i := slices.IndexFunc(script.before, func(st *statement) bool {
			return st.disposition == converted && !st.errorMode.errexit && !st.isInAndList && (st.isOpaque() && !st.isAssignmentOnly() && !st.callsOnly("clear") || slices.Contains(st.Calls, "cd"))
		}); i >= 0 {
			s.warnf(script.before[i].getSpan(), "repaired: the job now stops if it cannot activate its environment or enter its directory")
			break
		}
	}
}

// containsLaunchArguments reports whether v contains several words of the launch command, as in export CMD="train.py
// --fast".
func (s *classifier) containsLaunchArguments(v workload.Variable) bool {
	words := strings.Fields(v.Value.Pattern())
	return !s.isVerbatim && len(words) > 1 && slices.ContainsFunc(s.step.Argv, func(arg symbolic.Value) bool {
		return arg[len(arg)-1].Variable == v.Name || arg.Pattern() == words[1] && arg[0].Variable != ""
	}) && !slices.ContainsFunc(s.step.Argv, v.Value.ProvablyEqual)
}
