package importer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// variable is what the scripts do with one variable, up to the statement that is being traced.
type variable struct {
	value           symbolic.Value // of the last assignment; nil unless that is a plain one
	assignmentCount int
	isExported      bool
	isExact         bool
	script          *script // the first one that assigns it
	isRead          bool
	isArray         bool
	// needsStatement is true if an assignment is an array, or is not plain. Such a variable may have attributes.
	needsStatement bool
	// generation is trace.generation at the last assignment.
	generation int
}

// trace is the state of a forward pass over the scripts that lead to the launch.
type trace struct {
	variables map[string]*variable
	// generation counts the statements that run unknown code, each of which invalidates all earlier assignments.
	generation int
	// directoryChangeEnd is the offset in the file after the last statement that may change the working directory.
	directoryChangeEnd uint32
	// branchVariables is the set of the variables that the launch reads directly, and whose value depends on a branch.
	branchVariables map[string]bool
	// symbols is the set of the offsets in the file at which the evaluator produced a symbol.
	symbols map[uint32]bool
	// origins maps the offset of a symbol to the first variable that contains it.
	origins map[uint32]string
	// homePrefixes is the set of the offsets of the tildes that expand to $HOME.
	homePrefixes map[uint32]bool
	// launchExpansions maps the offset of a symbol in a launch statement to its expansion.
	launchExpansions map[uint32]*hoistedExpansion

	altersExpansion, exportsAll bool
	// argumentCount is the index of the last numbered argument that the script reads, and shiftCount is the number
	// that it has removed, or -1 if that is unknown.
	argumentCount, shiftCount int
}

// hoistedExpansion is an expansion in a launch statement, such as $(date), that a setup line evaluates.
type hoistedExpansion struct {
	script *script
	code   symbolic.Value
	name   string // of the variable that receives the value; empty until it is used
}

func (t *trace) getVariable(name string) *variable {
	if t.variables[name] == nil {
		t.variables[name] = &variable{isExact: true}
	}
	return t.variables[name]
}

func (t *trace) countAssignments(name string) int { return t.getVariable(name).assignmentCount }

func (t *trace) isAssigned(name string) bool { return t.countAssignments(name) > 0 }

// traceScripts records the variables of c.scripts, and the exactness and the error mode of each statement.
func (c *converter) traceScripts() {
	for _, command := range c.workload.Commands {
		values := slices.Clone(command.Argv)
		for _, v := range command.Assigns {
			values = append(values, v.Value)
		}
		for _, part := range slices.Concat(values...) {
			if !part.IsText() && part.Kind != symbolic.Input && part.Pos.IsValid() {
				c.symbols[part.Pos.Start] = true
			}
		}
	}
	followsOpaque := false
	for i, script := range c.scripts {
		mode := c.getInitialErrorMode(script)
		followsOpaque = followsOpaque && script.isBatchScript == c.scripts[i-1].isBatchScript
		for _, s := range script.before {
			s.followsOpaque, s.followsUnknownCode, s.errorMode = followsOpaque, c.generation > 0, mode
			c.traceStatement(script, s)
			followsOpaque, mode = followsOpaque || s.isOpaque(), mode.applyCommand(c.getArgv(s))
		}
		script.launch.errorMode, script.launch.followsUnknownCode = mode, c.generation > 0
		c.traceLaunch(script)
	}
	for _, script := range c.scripts {
		for _, s := range script.after {
			for _, name := range s.assigned {
				c.getVariable(name).assignmentCount++
			}
		}
	}
}

func (c *converter) traceStatement(script *script, s *statement) {
	c.traceArguments(script, s)
	// export expands all of its arguments before it assigns any, unlike the evaluator.
	readsOwnAssignment := len(s.Exports) > 1 && slices.ContainsFunc(s.Reads, func(name string) bool { return slices.Contains(s.assigned, name) })
	s.isExact = c.findInexactNode(script, s) == nil && !readsOwnAssignment
	if s.runsUnknownCode {
		c.generation++
	}
	if s.runsUnknownCode || slices.Contains(s.Calls, "cd") || slices.Contains(s.Calls, "pushd") || slices.Contains(s.Calls, "popd") {
		c.directoryChangeEnd = s.script.Text.Pos(s.endOffset-1, s.endOffset).End
		c.changesDirectory = c.changesDirectory || script != c.scripts[0]
	}
	c.altersExpansion, c.exportsAll = c.altersExpansion || s.altersExpansion, c.exportsAll || s.exportsAll
	assigns := map[string]symbolic.Value{}
	if commands := c.getCommandChain(s.getLocation()); s.isPlainAssignment && len(commands) > 0 {
		for _, v := range commands[0].Assigns {
			assigns[v.Name] = v.Value
		}
		if argv := commands[0].Argv; len(argv) == 2 && argv[0].Is(":") {
			assigns[s.assigned[0]] = argv[1]
		}
	}
	isArray := strings.Contains(s.getSourceText(), "=(") || strings.Contains(s.getSourceText(), "]=")
	for _, name := range s.assigned {
		v := c.getVariable(name)
		s.followsRead = s.followsRead || v.isRead
		c.countAssignment(name, script, s.getSpan())
		v.value, v.generation = assigns[name], c.generation
		v.isExact = s.isExact && (v.value != nil || s.readsHereDocument) && (v.isExact || !v.needsStatement)
		v.needsStatement, v.isArray = v.needsStatement || !s.isPlainAssignment || s.readsHereDocument || isArray, v.isArray || isArray
		for _, part := range v.value {
			if !part.IsText() && c.origins[part.Pos.Start] == "" && !isArray {
				c.origins[part.Pos.Start] = name
			}
		}
	}
	for _, name := range s.Exports {
		c.getVariable(name).isExported = true
	}
	for _, name := range s.Reads {
		c.getVariable(name).isRead = true
	}
}

// countAssignment records an assignment at pos in script. It rejects the strategy if an outer script also assigns the
// variable, since the job has one scope for both.
func (c *converter) countAssignment(name string, script *script, pos source.Span) {
	v := c.getVariable(name)
	if v.script = cmp.Or(v.script, script); v.script != script && !c.isDerived(name) {
		c.reject(pos, "both this shell and the one that starts it assign "+name, "")
	}
	v.assignmentCount++
	v.isExported = v.isExported || c.findPodVariable(name) != nil
}

// traceArguments tracks the positional parameters of the outermost script, which become tags.
func (c *converter) traceArguments(script *script, s *statement) {
	switch argv := c.getArgv(s); {
	case len(argv) == 1 && argv[0].Is("shift") && c.shiftCount >= 0:
		c.shiftCount++
	case len(argv) == 2 && argv[0].Is("shift") && c.shiftCount >= 0 && argv[1].PositiveInt() > 0:
		c.shiftCount += argv[1].PositiveInt()
	case s.setsArguments:
		c.shiftCount = -1
	case script == c.scripts[0]:
		for _, name := range s.Reads {
			if index, err := strconv.Atoi(name); err == nil && isPositionalParameter(name) {
				c.argumentCount = max(c.argumentCount, index+max(c.shiftCount, 0))
			}
		}
	}
}

func (c *converter) traceLaunch(script *script) {
	c.traceArguments(script, script.launch)
	c.traceBranchVariables(script)
	script.inexactNode = c.findInexactNode(script, script.launch)
	script.launchEnv = c.listLaunchVariables(c.getCommandChain(script.at))
	for _, v := range script.launchEnv {
		c.countAssignment(v.Name, script, v.Pos)
		c.getVariable(v.Name).value = v.Value
	}
}

// traceBranchVariables finds the variables of the launch that the evaluator represents by one symbol with their name. A
// variable with several words is excluded, since the evaluator keeps the prefix that its branches share.
func (c *converter) traceBranchVariables(script *script) {
	for _, p := range slices.Concat(c.getCommandChain(script.at)[0].Argv...) {
		name := strings.TrimPrefix(p.Text, "$")
		if p.Kind == symbolic.Unknown && c.isAssigned(name) && !c.getVariable(name).isArray && slices.Contains(script.launch.Reads, name) &&
			!slices.Contains(script.launch.assigned, name) && !slices.ContainsFunc(c.assignments[name], func(v symbolic.Value) bool { return strings.Contains(v.Pattern(), " ") }) {
			c.branchVariables[name] = true
		}
	}
}

// listLaunchVariables returns the variables that commands set for the launch alone: as a prefix assignment, through env,
// or in srun's --export. The command that a verbatim strategy copies sets its own.
func (c *converter) listLaunchVariables(commands []*workload.Command) (env workload.Env) {
	for i, command := range commands {
		if i > 0 && command.Context.Spawner == workload.Srun && commands[i-1].Context != command.Context {
			env = append(env, slurm.ParseExportOption(command.Context.Options)...)
			if c.isVerbatim {
				break
			}
		}
		env = append(env, command.Assigns...)
		if command.Name() == "env" && i+1 < len(commands) {
			for _, arg := range command.Argv[1:max(1, len(command.Argv)-len(commands[i+1].Argv))] {
				if name, value, isAssignment := arg.Cut("="); isAssignment {
					env = append(env, workload.Variable{Name: name.String(), Value: value, Pos: name.Pos()})
				}
			}
		}
	}
	return env
}
