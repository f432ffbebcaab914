package shell

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// Process is a program that a script starts.
type Process struct {
	*workload.Command
	Stdin symbolic.Value // nil if unknown
	// Wrapper contains the words that Unwrap removed.
	Wrapper []symbolic.Value
	shell   *shell
}

// Env returns the variables that the script exports to the program.
func (p *Process) Env() workload.Env { return p.shell.collectEnvironment() }

// Getenv returns the variable name from the program's environment, including the host's variables.
func (p *Process) Getenv(name string) symbolic.Value {
	return p.shell.newChildShell(p.Context, p.Env()).lookupVariable(name).getFirst()
}

// File returns what the script has written to a path, or nil.
func (p *Process) File(path symbolic.Value) symbolic.Value {
	return p.shell.files[path.String()]
}

// Exec evaluates argv as a child process in execContext, with the environment env.
func (p *Process) Exec(execContext *workload.ExecContext, env workload.Env, argv []symbolic.Value) Result {
	if len(argv) == 0 || !p.shell.enterLevel() {
		return Result{}
	}
	defer p.shell.leaveLevel()
	command := *p.Command
	command.Argv, command.Context, command.Assigns, command.Trace = argv, execContext, nil, source.Span{}
	if pos := argv[0].Pos(); pos.IsValid() {
		command.Pos = pos
	}
	s, output := p.shell.newChildShell(execContext, env), value{}
	s.stdout = &output
	s.workload.Commands = append(s.workload.Commands, &command)
	s.checkProgram(&command)
	exitStatus := s.runProcess(&Process{Command: &command, Stdin: p.Stdin, Wrapper: p.Wrapper, shell: s})
	return Result{Output: output, Steps: exitStatus.listSteps()}
}

// Unwrap evaluates the program that follows a wrapper command of n words.
func (p *Process) Unwrap(n int) Result {
	inner := *p
	inner.Wrapper = slices.Concat(p.Wrapper, p.Argv[:n])
	return inner.Exec(p.Context, p.Env(), p.Argv[n:])
}

// newChildShell returns a new shell with only the given environment.
func (s *shell) newChildShell(execContext *workload.ExecContext, env workload.Env) *shell {
	child := s.newShell(execContext, env)
	child.callStack, child.workingDirectory, child.isDirectoryUnknown = s.callStack, s.workingDirectory, s.isDirectoryUnknown
	maps.Copy(child.functions, s.functions) // as after export -f
	s.ConsumeBudget(len(s.functions) / 16)
	child.parent, child.commandTemplate, child.stdin, child.stdout = s, s.commandTemplate, s.stdin, s.stdout
	return child
}

// IsShell reports whether program is a shell whose scripts this package evaluates.
func IsShell(program string) bool {
	return slices.Contains([]string{"bash", "sh", "dash", "zsh", "ksh", "ash"}, path.Base(program))
}

// runProcess evaluates shells, filters and env, and delegates other programs to the host.
func (s *shell) runProcess(p *Process) status {
	name, args := p.Name(), p.Argv[1:]
	if script := p.File(p.Argv[0]); script != nil {
		return s.runChild(s.newChildShell(s.execContext, p.Env()), script, args)
	}
	if IsShell(name) {
		if exitStatus, isEvaluated := s.runShell(p); isEvaluated {
			return exitStatus
		}
	}
	if output, ok := s.evalFilter(name, args, p.Stdin); ok {
		s.writeOutput(output)
		return status{}
	}
	var result Result
	if name == "env" {
		result = runEnv(p)
	} else {
		result = s.host.Run(p)
	}
	if result.Output == nil {
		result.Output = symbolic.Symbol(symbolic.Unknown, p.Source, p.Pos)
	}
	s.writeOutput(result.Output)
	return status{steps: result.Steps}
}

// runShell evaluates the script of bash -c, of the standard input, or of a file that was written earlier.
func (s *shell) runShell(p *Process) (exitStatus status, isEvaluated bool) {
	child := s.newChildShell(s.execContext, p.Env())
	args := child.setOptions(p.Argv[1:])
	hasInlineScript := slices.ContainsFunc(p.Argv[1:len(p.Argv)-len(args)], func(option value) bool {
		letters, isOption := strings.CutPrefix(option.Pattern(), "-")
		return isOption && !strings.HasPrefix(letters, "-") && strings.Contains(letters, "c")
	})
	switch {
	case hasInlineScript && len(args) > 0:
		if p.Source != "" { // the manifest reader checks the command field of a container
			s.checkInlineScript(args)
		}
		return s.runChild(child, args[0], args[min(2, len(args)):]), true
	case len(args) > 0 && p.File(args[0]) != nil:
		return s.runChild(child, p.File(args[0]), args[1:]), true
	case len(args) == 0 && p.Stdin != nil && p.Stdin.Pattern() != symbolic.Placeholder:
		child.stdin = nil
		return s.runChild(child, p.Stdin, nil), true
	}
	return status{}, false
}

func (s *shell) runChild(child *shell, script value, args []value) status {
	child.params = newParameters(args)
	return status{steps: child.runScript(script).steps}
}

// runEnv evaluates env NAME=VALUE... PROGRAM.
func runEnv(p *Process) Result {
	env := p.Env()
	for args := p.Argv[1:]; len(args) > 0; args = args[1:] {
		name, v, assigns := args[0].Cut("=")
		switch {
		case args[0].Is("-u") && len(args) > 1:
			args = args[1:]
			env = slices.DeleteFunc(env, func(v workload.Variable) bool { return args[0].Is(v.Name) })
		case strings.HasPrefix(args[0].Pattern(), "-"):
		case assigns && syntax.ValidName(name.Pattern()):
			env = append(env, workload.Variable{Name: name.String(), Value: v, Pos: name.Pos()})
		default:
			return p.Exec(p.Context, env, args)
		}
	}
	return Result{}
}
