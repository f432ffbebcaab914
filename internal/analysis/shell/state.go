package shell

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// state is the data that is copied for each branch and subshell.
type state struct {
	variables       map[string]*variable
	functions       map[string]function
	params          array
	shiftCount      int
	assignmentCount int // counts assignments, to keep the environment in order
	// hasUnknownAssignments is set once an unreadable sourced file or an eval may have set any variable.
	hasUnknownAssignments bool
	// workingDirectory is relative to the initial one, unless isDirectoryUnknown is set.
	workingDirectory   string
	isDirectoryUnknown bool

	errexit, pipefail, allexport, trapsErrors bool
	trace                                     source.Span
}

// A variable is immutable, so that branches can share it.
type variable struct {
	array
	exported bool
	// inherited is set if the script has only exported or tested it.
	inherited       bool
	pos             source.Span
	assignmentIndex int
}

// array contains the elements of a variable. A scalar has one.
type array struct {
	items        []value
	isIncomplete bool // an unknown number of elements may follow
}

type function struct {
	body   *syntax.Stmt
	source *symbolic.Index
}

func (s *shell) cloneState() state {
	s.ConsumeBudget((len(s.variables) + len(s.functions)) / 16)
	forked := s.state
	forked.variables, forked.functions = maps.Clone(s.variables), maps.Clone(s.functions)
	return forked
}

func (s *shell) setVariable(name string, v value, pos source.Span) {
	s.setArray(name, array{items: []value{v}}, pos)
}

func (s *shell) setArray(name string, a array, pos source.Span) {
	old := s.variables[name]
	s.assignmentCount++
	s.variables[name] = &variable{array: a, exported: s.allexport || old != nil && old.exported, pos: pos, assignmentIndex: s.assignmentCount}
}

func (s *shell) invalidateVariable(name string, pos source.Span) {
	s.setArray(name, array{[]value{symbolic.Symbol(symbolic.Unknown, "$"+name, pos)}, true}, pos)
}

func (s *shell) exportVariable(name string) {
	exported := variable{inherited: true}
	if old := s.variables[name]; old != nil {
		exported = *old
	}
	exported.exported = true
	s.variables[name] = &exported
}

// markExpected records that the script tests the variable name, so its caller may set it.
func (s *shell) markExpected(name string) {
	if s.variables[name] == nil {
		s.variables[name] = &variable{inherited: true}
	}
}

// lookupVariable returns the elements of the variable name, from the shell or the host. Otherwise it returns an Input or
// an Unset value.
func (s *shell) lookupVariable(name string) array {
	local := s.variables[name]
	if local != nil && !local.inherited {
		return local.array
	}
	if v := s.host.Getenv(s.execContext, name); v != nil {
		return array{items: []value{v}}
	}
	input := symbolic.Part{Kind: symbolic.Input, Text: "$" + name, Expected: local != nil || s.hasUnknownAssignments || isPredefined(name)}
	for outer := s.parent; outer != nil && !input.Expected; outer = outer.parent {
		unexported := outer.variables[name]
		input.Expected = outer.hasUnknownAssignments || unexported != nil && (unexported.inherited || unexported.getFirst().Has(symbolic.Input))
		if unexported != nil && !input.Expected {
			return array{items: []value{symbolic.Symbol(symbolic.Unset, input.Text, source.Span{}).DerivedFrom(clearPositions(unexported.getFirst()))}}
		}
	}
	return array{items: []value{{input}}, isIncomplete: true}
}

func clearPositions(v value) value { return v.Map(func(p *symbolic.Part) { p.Pos = source.Span{} }) }

// isPredefined reports whether bash or a login sets the variable.
func isPredefined(name string) bool {
	return strings.HasPrefix(name, "BASH") || slices.Contains([]string{"HOME", "USER", "PATH", "PWD", "UID", "EUID", "PPID",
		"SECONDS", "LINENO", "SHLVL", "OPTIND", "EPOCHSECONDS", "PIPESTATUS", "REPLY", "_"}, name)
}

// newParameters returns words as positional parameters. They are incomplete if they include the job's "$@".
func newParameters(words []value) array {
	return array{words, slices.ContainsFunc(words, func(v value) bool { return v.String() == "$@" })}
}

func (a array) getFirst() value {
	if len(a.items) == 0 {
		return newEmpty()
	}
	return a.items[0]
}

// collectEnvironment returns the exported variables in the order of their assignment.
func (s *shell) collectEnvironment() workload.Env {
	s.ConsumeBudget(len(s.variables) / 8)
	var env workload.Env
	for name, v := range s.variables {
		if v.exported && !v.inherited && len(v.items) > 0 {
			env = append(env, workload.Variable{Name: name, Value: v.getFirst(), Pos: v.pos})
		}
	}
	slices.SortFunc(env, func(a, b workload.Variable) int {
		return cmp.Or(cmp.Compare(s.variables[a.Name].assignmentIndex, s.variables[b.Name].assignmentIndex), cmp.Compare(a.Name, b.Name))
	})
	return env
}

// mergeState joins other, the state after another branch, into s.state.
func (s *shell) mergeState(other state) {
	for name, otherVariable := range other.variables {
		if s.variables[name] != otherVariable {
			s.variables[name] = s.mergeVariable(name, s.variables[name], otherVariable)
		}
	}
	for name, currentVariable := range s.variables {
		if other.variables[name] == nil {
			s.variables[name] = s.mergeVariable(name, nil, currentVariable)
		}
	}
	maps.Copy(s.functions, other.functions)
	if s.shiftCount != other.shiftCount || len(s.params.items) != len(other.params.items) {
		s.params = array{isIncomplete: true}
	}
	s.assignmentCount = max(s.assignmentCount, other.assignmentCount)
	s.hasUnknownAssignments = s.hasUnknownAssignments || other.hasUnknownAssignments
	s.isDirectoryUnknown = s.isDirectoryUnknown || other.isDirectoryUnknown || s.workingDirectory != other.workingDirectory
	s.errexit, s.pipefail = s.errexit || other.errexit, s.pipefail || other.pipefail
	s.trapsErrors = s.trapsErrors || other.trapsErrors
	if s.trace != other.trace {
		s.trace = source.Span{} // conditional tracing is intentional
	}
}

// mergeVariable joins a and b, the values of the variable name in two branches. It keeps their common prefix, since
// scripts often append to a command in a branch.
func (s *shell) mergeVariable(name string, a, b *variable) *variable {
	if a == nil && b.inherited {
		return b
	}
	if a == nil {
		a = &variable{inherited: true}
	}
	merged := *b
	merged.exported, merged.inherited = a.exported || b.exported, a.inherited && b.inherited
	s.ConsumeBudget(len(b.items)/8 + len(b.getFirst())/8)
	prefixLength := countCommonPrefix(a.items, b.items, value.ProvablyEqual)
	if prefixLength == len(a.items) && prefixLength == len(b.items) && a.inherited == b.inherited {
		return &merged
	}
	rest := symbolic.Symbol(symbolic.Unknown, "$"+name, b.pos)
	if len(a.items) == 1 && len(b.items) == 1 {
		x, y := a.items[0], b.items[0]
		n := countCommonPrefix(x, y, func(p, q symbolic.Part) bool { return p.Kind == q.Kind && p.Text == q.Text })
		isPrefixKnown := slices.ContainsFunc(x[:n], func(p symbolic.Part) bool { return p.IsText() && strings.TrimSpace(p.Text) != "" })
		if isPrefixKnown && (endsWord(x[n:]) && endsWord(y[n:]) || strings.HasSuffix(x[n-1].Text, " ")) {
			// The variable's name would display the prefix twice.
			rest = slices.Concat(x[:n], newLiteral(" "), symbolic.Symbol(symbolic.Unknown, "${...}", b.pos))
		}
	}
	merged.array = array{append(slices.Clip(b.items[:prefixLength]), rest), true}
	return &merged
}

func endsWord(rest value) bool { return len(rest) == 0 || strings.HasPrefix(rest.Pattern(), " ") }

func countCommonPrefix[T any](a, b []T, equal func(T, T) bool) int {
	n := 0
	for n < min(len(a), len(b)) && equal(a[n], b[n]) {
		n++
	}
	return n
}
