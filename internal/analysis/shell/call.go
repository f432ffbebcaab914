package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// recordCommand adds a command to the workload.
func (s *shell) recordCommand(node syntax.Node, argv []value) *workload.Command {
	if script := s.commandTemplate.Location.Script; script != nil && script.Text == s.source {
		s.commandTemplate.Location.Offset = getStartOffset(node)
	}
	command := s.commandTemplate
	command.Pos, command.Source, command.Argv = s.getSpan(node), s.getSourceText(node), argv
	command.Context, command.Trace = s.execContext, s.trace
	command.InShell, command.IsExport = true, strings.HasPrefix(command.Source, "export ")
	s.ConsumeBudget(4)
	s.workload.Commands = append(s.workload.Commands, &command)
	return &command
}

func (s *shell) evalCall(x *syntax.CallExpr) status {
	argv := s.expandFields(x.Args)
	for len(argv) > 0 && argv[0].Has(symbolic.Unset) && argv[0].Is("") {
		argv = argv[1:]
	}
	saved := map[string]*variable{}
	var assigned []workload.Variable
	for _, a := range x.Assigns {
		if _, seen := saved[a.Name.Value]; !seen {
			saved[a.Name.Value] = s.variables[a.Name.Value]
		}
		if assigned = append(assigned, s.evalAssign(a)); len(argv) > 0 {
			s.exportVariable(a.Name.Value)
		}
	}
	command := s.recordCommand(x, argv)
	command.Assigns = assigned
	s.checkCall(x, command)
	if len(argv) == 0 {
		return status{}
	}
	defer s.restoreVariables(saved)
	name := argv[0].Pattern()
	command.Internal = s.functions[name].body != nil || slices.Contains([]string{":", "[", "test", "echo", "printf", "export", "eval", "read"}, name)
	return s.dispatchCommand(command, argv)
}

// dispatchCommand runs a function, a builtin or a program.
func (s *shell) dispatchCommand(command *workload.Command, argv []value) status {
	name, args := argv[0].Pattern(), argv[1:]
	if f, ok := s.functions[name]; ok {
		return s.callFunction(f, args)
	}
	switch name {
	case ":", "true":
	case "false":
		return status{succeeds: no}
	case "[", "test":
		return status{succeeds: s.evalTestArguments(slices.DeleteFunc(slices.Clone(args), func(v value) bool { return v.Is("]") }))}
	case "exit", "return", "break", "continue":
		s.flow = map[string]controlFlow{"exit": flowExit, "return": flowReturn, "break": flowBreak, "continue": flowContinue}[name]
		return status{}
	case "set":
		if rest := s.setOptions(args); len(rest) > 0 {
			s.params, s.shiftCount = array{rest, slices.ContainsFunc(rest, hasUnknownWordCount)}, 0
		}
	case "shift":
		n := 1
		if len(args) > 0 {
			n = args[0].PositiveInt()
		}
		s.params.items, s.shiftCount = s.params.items[min(n, len(s.params.items)):], s.shiftCount+n
	case "unset":
		s.unsetVariables(args)
	case "export": // the name results from an expansion, as in $SETUP
		for _, word := range args {
			s.exportWord(word)
		}
	case "read", "mapfile", "readarray":
		s.evalRead(args, name != "read")
		return status{}
	case "wait":
		if len(args) == 0 {
			markFailureMasked(s.backgroundSteps, command.Pos, "wait without a process id succeeds even if a background process fails")
		}
		s.backgroundSteps = nil
		return status{}
	case "getopts":
		s.hasUnknownAssignments = true
		return status{}
	case "trap":
		s.trapsErrors = s.trapsErrors || slices.ContainsFunc(args, func(v value) bool { return v.Is("ERR") })
	case "eval":
		return s.evalText(s.joinWords(args, " "))
	case "source", ".":
		return s.sourceFile(args)
	case "cd", "pushd", "popd":
		s.changeDirectory(args)
		return s.startProgram(command, argv)
	case "exec":
		for len(args) > 0 && args[0].Is("--") {
			args = args[1:]
		}
		if len(args) == 0 {
			return succeeded
		}
		exitStatus := s.startProgram(command, args)
		s.flow = flowExit
		return exitStatus
	default:
		return s.startProgram(command, argv)
	}
	return succeeded
}

func (s *shell) startProgram(command *workload.Command, argv []value) status {
	process := *command
	process.Argv = argv
	return s.runProcess(&Process{Command: &process, Stdin: s.stdin, shell: s})
}

func (s *shell) callFunction(f function, args []value) status {
	if slices.Contains(s.callStack, f.body) { // a recursive call is not evaluated
		s.writeOutput(newUnknown(nil))
		return status{}
	}
	params, shiftCount, locals := s.params, s.shiftCount, map[string]*variable{}
	s.params, s.shiftCount = newParameters(args), 0
	exitStatus := s.withContext(func(c *context) {
		c.source, c.locals, c.callStack = f.source, locals, append(slices.Clip(c.callStack), f.body)
	}, func() status { return s.evalStatement(f.body) })
	s.params, s.shiftCount = params, shiftCount
	s.restoreVariables(locals)
	if s.flow != flowExit {
		s.flow = flowNext
	}
	exitStatus.succeeds = maybe
	return exitStatus
}

func (s *shell) evalText(script value) status {
	if script.Pattern() == symbolic.Placeholder {
		s.hasUnknownAssignments = s.hasUnknownAssignments || !isActivation(script.String())
		return status{}
	}
	return s.evalScript(script, false)
}

// setOptions applies the options of set or bash, and returns the words after them.
func (s *shell) setOptions(args []value) []value {
	for ; len(args) > 0; args = args[1:] {
		word := args[0]
		text := word.Pattern()
		if text == "--" {
			return args[1:]
		}
		if len(text) < 2 || text[0] != '-' && text[0] != '+' {
			break
		}
		if text[1] == '-' {
			continue
		}
		for _, letter := range text[1:] {
			name := string(letter)
			if letter == 'o' && len(args) > 1 {
				args = args[1:]
				name = args[0].Pattern()
			}
			s.setOption(name, text[0] == '-', word)
		}
	}
	return args
}

func (s *shell) setOption(name string, on bool, word value) {
	switch name {
	case "e", "errexit":
		s.errexit = on
	case "pipefail":
		s.pipefail = on
	case "a", "allexport":
		s.allexport = on
	case "x", "xtrace":
		if s.trace = word.Pos(); !on {
			s.trace = source.Span{}
		}
	}
}
