package importer

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// script is one shell script in the call chain that leads to the launch.
type script struct {
	before, after []*statement
	launch        *statement // starts the next script, or the launcher
	at            workload.ScriptOffset
	isBatchScript bool // false for a script that runs in a task or a container
	isLastOnHost  bool // a batch script that starts no other batch script

	inexactNode  syntax.Node  // the first inexact node of the launch, or nil
	launchEnv    workload.Env // the variables that are set for the launch alone
	hoistedLines []string     // evaluate expansions of the launch, after the retained statements
	omitsPrints  *bool        // caches classifier.omitsPrints
}

// findLaunchCall returns the simple command in s.launch that starts the launch, or nil.
func (s *script) findLaunchCall() (call *syntax.CallExpr) {
	syntax.Walk(s.launch.Stmt, func(n syntax.Node) bool {
		if expression, ok := n.(*syntax.CallExpr); ok && getOffset(expression.Pos()) == s.at.Offset {
			call = expression
		}
		return true
	})
	return call
}

func (s *script) getStatements() []*statement {
	return slices.Concat(s.before, []*statement{s.launch}, s.after)
}

// readScripts sets c.scripts to the call chain that leads to the offset at, outermost script first, and traces it. A
// verbatim strategy copies the inner scripts, so it reads only the outermost one.
func (c *converter) readScripts(at workload.ScriptOffset) {
	var chain []workload.ScriptOffset
	for ; at.Script != nil; at = at.Script.Caller {
		chain = slices.Insert(chain, 0, at)
	}
	if c.isVerbatim {
		chain = chain[:min(1, len(chain))]
	}
	functions := map[string]bool{}
	for depth, at := range chain {
		all := listStatements(at, functions)
		i := slices.IndexFunc(all, func(s *statement) bool { return s.containsOffset(at) })
		execContext := c.getCommandChain(at)[0].Context
		isBatchScript := execContext.Spawner == workload.BatchShell && execContext.Container == nil
		if depth > 0 && isBatchScript {
			c.scripts[depth-1].isLastOnHost = false
		}
		c.scripts = append(c.scripts, &script{before: all[:i], launch: all[i], after: all[i+1:], at: at, isBatchScript: isBatchScript, isLastOnHost: isBatchScript})
		for _, s := range all {
			c.readDefaults(s.Stmt, at.Script.Text)
		}
	}
	c.traceScripts()
	c.checkShadowedInputs()
}

func (c *converter) readDefaults(stmt *syntax.Stmt, text *symbolic.Index) {
	syntax.Walk(stmt, func(n syntax.Node) bool {
		if p, ok := n.(*syntax.ParamExp); ok && p.Param != nil && p.Exp != nil && strings.ContainsAny(p.Exp.Op.String(), "-=") {
			defaultText := ""
			if w := p.Exp.Word; w != nil {
				defaultText = text.Slice(getOffset(w.Pos()), getOffset(w.End())).String()
			}
			c.variableDefaults[p.Param.Value] = append(c.variableDefaults[p.Param.Value], defaultText)
		}
		return true
	})
}

// getCommandChain returns the command at the offset at and those that it starts in turn, such as srun, env, bash.
func (in *input) getCommandChain(at workload.ScriptOffset) []*workload.Command {
	return in.commands[at]
}

// getCallerCommands returns the command chain that starts the shell of s.
func (c *converter) getCallerCommands(s *script) []*workload.Command {
	if caller := s.at.Script.Caller; caller.Script != nil || c.group.Pod == nil {
		return c.getCommandChain(caller)
	}
	return c.getContainerCommands()
}

// getContainerCommands returns the commands of the training container that no script contains.
func (c *converter) getContainerCommands() []*workload.Command {
	_, trainer := c.group.Pod.GetMainContainer()
	return slices.DeleteFunc(slices.Clone(trainer.Commands), func(command *workload.Command) bool { return command.Location.Script != nil })
}

// getArgv returns the words of s if it is a simple command without assignments or redirections, or nil.
func (c *converter) getArgv(s *statement) []symbolic.Value {
	if call, ok := s.Cmd.(*syntax.CallExpr); ok && len(call.Assigns)+len(s.Redirs) == 0 && !s.Background {
		if commands := c.getCommandChain(s.getLocation()); len(commands) > 0 {
			return commands[0].Argv
		}
	}
	return nil
}

// checkLaunch rejects a launch that depends on its enclosing statement, and warns about omitted redirections and pipes.
func (c *converter) checkLaunch(s *script) {
	stmt := s.launch.Stmt
	for {
		for _, r := range stmt.Redirs {
			if pos := s.at.Script.Text.Pos(getOffset(r.Pos()), getOffset(r.End())); shell.IsFileOutput(r) {
				c.warnf(pos, "the output now goes to the job's log, not to this file")
			} else if strings.Contains(r.Op.String(), "<") {
				c.reject(pos, "the launch reads its standard input from the script", "")
			}
		}
		if stmt.Background {
			c.warnf(s.launch.getSpan(), "the launch now runs in the foreground, so a trap runs only once it ends")
		}
		switch command := stmt.Cmd.(type) {
		case *syntax.TimeClause:
			stmt = command.Stmt
			continue
		case *syntax.BinaryCmd:
			if rightUsage := analyzeUsage(command.Y); getOffset(command.Y.Pos()) > s.at.Offset && rightUsage.callsOnly("tee echo exit true") {
				c.warnf(s.at.Script.Text.Pos(getOffset(command.OpPos), getOffset(command.End())), "this command is omitted: the job's log has the output, and a failed launch fails the job")
				stmt = command.X
				continue
			}
		case *syntax.CallExpr:
			first := c.getCommandChain(s.at)[0]
			if stmt.Negated || first.Internal && first.Name() != "eval" || first.Argv[0].Is("source", ".") {
				break
			}
			if first.Name() != "eval" || !slices.ContainsFunc(first.Argv, func(v symbolic.Value) bool { return strings.ContainsAny(v.Pattern(), ";&|><$`~") }) {
				return
			}
		}
		c.reject(s.launch.getSpan(), "the launch is inside a condition, a loop, a function or a pipeline", "move the launch to the top level of the script")
		return
	}
}

// checkNestedShell rejects commands that start the next script in a way that job fields cannot represent.
func (c *converter) checkNestedShell(commands []*workload.Command) {
	for i, command := range commands {
		name := command.Name()
		isLogin := shell.IsShell(name) && len(command.Argv) > 1 &&
			slices.ContainsFunc(command.Argv[1:len(command.Argv)-1], func(v symbolic.Value) bool {
				return v.Is("--login") || len(v.Pattern()) < 7 && strings.HasPrefix(v.Pattern(), "-") && strings.ContainsAny(v.Pattern(), "li")
			})
		startsContainer := i+1 < len(commands) && commands[i+1].Context.Container != command.Context.Container
		isScriptFile := i+1 == len(commands) && !slices.ContainsFunc(command.Argv, func(v symbolic.Value) bool {
			return strings.HasPrefix(v.Pattern(), "-") && strings.Contains(v.Pattern(), "c")
		})
		if isLogin || isScriptFile || !shell.IsShell(name) && !startsContainer && !slices.Contains([]string{"srun", "exec", "env", "eval"}, name) {
			c.reject(command.Pos, "a job cannot represent this wrapper or login shell around the launch", "")
		}
	}
}

// checkEnvOptions rejects an env command with options, such as -u, in commands.
func (c *converter) checkEnvOptions(commands []*workload.Command) {
	for _, command := range commands {
		if command.Name() == "env" && len(command.Argv) > 1 && strings.HasPrefix(command.Argv[1].Pattern(), "-") {
			c.reject(command.Pos, "a job cannot represent the options of env", "")
		}
	}
}
