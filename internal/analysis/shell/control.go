package shell

import (
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
)

// evalStatements evaluates stmts sequentially, and returns the last exit status.
func (s *shell) evalStatements(stmts []*syntax.Stmt, topLevel bool) status {
	last := succeeded
	for i, stmt := range stmts {
		if s.flow != flowNext {
			break
		}
		if topLevel {
			s.commandTemplate.Statement, s.commandTemplate.StatementPos = s.getSourceText(stmt), s.getSpan(stmt)
			s.commandTemplate.InOrList = strings.Contains(s.commandTemplate.Statement, "||")
			s.commandTemplate.InInfiniteLoop = strings.HasPrefix(s.commandTemplate.Statement, "while") && isInfiniteLoop(s.commandTemplate.Statement)
		}
		if i > 0 {
			s.checkContinuation(stmts[i-1], stmt, last)
		}
		s.propagateFailure(stmt, last)
		last = s.evalStatement(stmt)
	}
	return last
}

// withContext runs body in a copy of the context that change has modified.
func (s *shell) withContext(change func(*context), body func() status) status {
	outer := s.context
	change(&s.context)
	exitStatus := body()
	s.context = outer
	return exitStatus
}

func (s *shell) evalStatement(stmt *syntax.Stmt) status {
	if !s.enterLevel() {
		return status{}
	}
	defer s.leaveLevel()
	var exitStatus status
	if isComparison(stmt) && s.host.TestsLocalRank(s.execContext, s.getSourceText(stmt)) {
		s.commandTemplate.ByLocalRank = true
	}
	s.testsNodeRank = s.testsNodeRank || isComparison(stmt) && s.usesNodeRank(stmt)
	switch {
	case stmt.Background:
		exitStatus = s.runSubshell(func(sub *shell) status {
			sub.commandTemplate.Background = true
			return sub.evalRedirected(stmt)
		})
		s.backgroundSteps = append(s.backgroundSteps, exitStatus.steps...)
		return succeeded
	case len(stmt.Redirs) > 0:
		exitStatus = s.evalRedirected(stmt)
	default:
		exitStatus = s.evalCommand(stmt.Cmd)
	}
	if stmt.Negated {
		return status{succeeds: exitStatus.succeeds.not()}
	}
	return exitStatus
}

func (s *shell) evalCommand(command syntax.Command) status {
	switch x := command.(type) {
	case *syntax.CallExpr:
		return s.evalCall(x)
	case *syntax.DeclClause:
		return s.evalDeclaration(x)
	case *syntax.Block:
		return s.evalStatements(x.Stmts, false)
	case *syntax.Subshell:
		return s.runSubshell(func(sub *shell) status { return sub.evalStatements(x.Stmts, false) })
	case *syntax.BinaryCmd:
		if x.Op == syntax.Pipe || x.Op == syntax.PipeAll {
			return s.evalPipeline(x)
		}
		return s.evalAndOr(x)
	case *syntax.IfClause:
		return s.evalIf(x)
	case *syntax.CaseClause:
		s.testsNodeRank = s.usesNodeRank(x.Word)
		return s.evalCaseItems(s.expandWord(x.Word), x.Items)
	case *syntax.ForClause:
		return s.evalFor(x)
	case *syntax.WhileClause:
		return s.evalUnboundedLoop(x, slices.Concat(x.Cond, x.Do))
	case *syntax.FuncDecl:
		if x.Name != nil {
			s.functions[x.Name.Value] = function{x.Body, s.source}
		}
	case *syntax.TestClause:
		return status{succeeds: s.evalTest(x.X)}
	case *syntax.ArithmCmd:
		return status{succeeds: compareValues(s.evalArithmetic(x.X), "-ne", newLiteral("0"))}
	case *syntax.LetClause:
		for _, expr := range x.Exprs {
			s.evalLet(expr)
		}
	case *syntax.TimeClause:
		if x.Stmt != nil {
			return s.evalStatement(x.Stmt)
		}
	}
	return status{}
}

func (s *shell) runSubshell(body func(*shell) status) status {
	sub := &shell{Evaluator: s.Evaluator, state: s.cloneState(), context: s.context, parent: s.parent}
	sub.locals = nil
	return sub.getExitStatus(body(sub))
}

// captureOutput runs body in a subshell, and returns its standard output.
func (s *shell) captureOutput(body func(*shell) status) (value, status) {
	output := value{}
	exitStatus := s.runSubshell(func(sub *shell) status {
		sub.stdout, sub.commandTemplate.Captured = &output, true
		return body(sub)
	})
	return output, exitStatus
}

func (s *shell) evalPipeline(x *syntax.BinaryCmd) status {
	output, left := s.captureOutput(func(sub *shell) status { return sub.evalStatement(x.X) })
	right := s.runSubshell(func(sub *shell) status {
		sub.stdin = output
		return sub.evalStatement(x.Y)
	})
	if _, isCached := s.readsPipeStatus[s.source]; !isCached {
		s.readsPipeStatus[s.source] = strings.Contains(s.source.Text, "PIPESTATUS")
	}
	if s.pipefail || s.readsPipeStatus[s.source] {
		return status{steps: slices.Concat(left.steps, right.steps)}
	}
	markFailureMasked(left.steps, s.getSpan(x.Y), "a pipeline has the status of its last command, unless pipefail is set")
	return right
}

func (s *shell) evalAndOr(x *syntax.BinaryCmd) status {
	left := s.evalStatement(x.X)
	if s.flow != flowNext {
		return left
	}
	runRight, skip := func() status { return s.evalStatement(x.Y) }, func() status { return status{succeeds: left.succeeds} }
	if x.Op == syntax.OrStmt {
		right := s.evalBranches(left.succeeds.not(), runRight, skip)
		if s.ignoresFailure(x.Y) {
			markFailureMasked(left.listSteps(), s.getSpan(x.Y), "after a failure this command runs, and succeeds")
		}
		return status{succeeds: left.succeeds.or(right.succeeds), steps: right.steps}
	}
	// The left operand of && is assumed to succeed unless it is a test, so "cd work && train" is a sequence.
	runsRight := left.succeeds
	if runsRight == maybe && !isTest(x.X) {
		runsRight = yes
	}
	right := s.evalBranches(runsRight, runRight, skip)
	return status{succeeds: left.succeeds.and(right.succeeds), steps: right.steps, errexitExempt: slices.Concat(left.listSteps(), right.errexitExempt)}
}

// usesNodeRank reports whether node names a variable that contains the rank of the node or the task.
func (s *shell) usesNodeRank(node syntax.Node) bool {
	for _, name := range strings.FieldsFunc(s.getSourceText(node), func(r rune) bool { return r != '_' && !unicode.IsUpper(r) && !unicode.IsLower(r) }) {
		if s.lookupVariable(name).getFirst().Has(symbolic.NodeRank, symbolic.TaskRank) {
			return true
		}
	}
	return false
}

func isComparison(stmt *syntax.Stmt) bool {
	switch stmt.Cmd.(type) {
	case *syntax.CallExpr, *syntax.TestClause, *syntax.ArithmCmd:
		return isTest(stmt)
	}
	return false
}

func isTest(stmt *syntax.Stmt) bool {
	switch x := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		return len(x.Args) > 0 && slices.Contains([]string{"[", "test", "grep", "command", "which", "type"}, x.Args[0].Lit())
	case *syntax.BinaryCmd:
		return isTest(x.Y) || x.Op == syntax.AndStmt && isTest(x.X)
	case *syntax.DeclClause:
		return false
	}
	return true
}

func (s *shell) evalIf(x *syntax.IfClause) status {
	if x == nil {
		return succeeded
	}
	if x.Else != nil { // a chain of elif nests too
		if !s.enterLevel() {
			return status{}
		}
		defer s.leaveLevel()
	}
	return s.evalBranches(s.evalStatements(x.Cond, false).succeeds,
		func() status { return s.evalStatements(x.Then, false) },
		func() status { return s.evalIf(x.Else) })
}

func (s *shell) evalCaseItems(subject value, items []*syntax.CaseItem) status {
	if len(items) == 0 || !s.enterLevel() {
		return succeeded
	}
	defer s.leaveLevel()
	matches := no
	for _, pattern := range items[0].Patterns {
		matches = matches.or(s.matchPattern(subject, pattern))
	}
	return s.evalBranches(matches,
		func() status { return s.evalStatements(items[0].Stmts, false) },
		func() status { return s.evalCaseItems(subject, items[1:]) })
}

// evalBranches evaluates the branch that condition selects, or both branches if condition is maybe.
func (s *shell) evalBranches(condition tristate, thenBranch, elseBranch func() status) status {
	isByNodeRank := s.testsNodeRank || s.commandTemplate.ByNodeRank
	s.testsNodeRank = false
	switch {
	case s.flow != flowNext:
		return status{}
	case condition == yes:
		return thenBranch()
	case condition == no:
		return elseBranch()
	}
	type branchResult struct {
		status
		state      state
		flow       controlFlow
		startsStep bool
	}
	before, outputPartCount := s.state, s.countOutputParts()
	evalBranch := func(body func() status) branchResult {
		s.state, s.flow = before, flowNext
		s.state = s.cloneState()
		steps := len(s.workload.Steps)
		exitStatus := s.withContext(func(c *context) { c.commandTemplate.Conditional, c.commandTemplate.ByNodeRank = true, isByNodeRank }, body)
		return branchResult{exitStatus, s.state, s.flow, len(s.workload.Steps) > steps}
	}
	a, b := evalBranch(thenBranch), evalBranch(elseBranch)
	if s.countOutputParts() != outputPartCount {
		*s.stdout = newUnknown(*s.stdout)
	}
	if a.flow > b.flow {
		a, b = b, a
	}
	s.state, s.flow = a.state, a.flow
	if b.flow < flowExit {
		s.mergeState(b.state)
	}
	s.commandTemplate.ByNodeRank = s.commandTemplate.ByNodeRank || isByNodeRank && b.flow > a.flow
	// If one branch starts a step and then exits, the subsequent statements are conditional.
	if b.flow > a.flow && (b.startsStep || b.flow < flowExit) {
		s.commandTemplate.Conditional = true
	}
	return status{steps: slices.Concat(a.steps, b.steps), errexitExempt: slices.Concat(a.errexitExempt, b.errexitExempt)}
}

func (s *shell) countOutputParts() int {
	if s.stdout == nil {
		return 0
	}
	return len(*s.stdout)
}

func (s *shell) evalFor(x *syntax.ForClause) status {
	iterator, ok := x.Loop.(*syntax.WordIter)
	if !ok || !iterator.InPos.IsValid() {
		return s.evalUnboundedLoop(x, x.Do)
	}
	items := s.expandFields(iterator.Items)
	s.checkQuotedHostList(iterator.Items, items)
	if len(items) > maxUnrolledIterations || slices.ContainsFunc(items, hasUnknownWordCount) {
		return s.evalUnboundedLoop(x, x.Do)
	}
	return s.withContext(func(c *context) { c.commandTemplate.Repeated = c.commandTemplate.Repeated || len(items) > 1 }, func() (last status) {
		for _, item := range items {
			s.setVariable(iterator.Name.Value, item, s.getSpan(iterator.Name))
			if last = s.evalStatements(x.Do, false); !s.endIteration() {
				break
			}
		}
		return last
	})
}

// hasUnknownWordCount reports whether word may expand to any number of words.
func hasUnknownWordCount(word value) bool {
	return word.Has(symbolic.Unknown, symbolic.Input, symbolic.HostList) || source.ContainsAny(word.Pattern(), "*", "?", "{")
}

// endIteration resets the control flow after an iteration, and reports whether the loop continues.
func (s *shell) endIteration() bool {
	flow := s.flow
	if flow <= flowBreak {
		s.flow = flowNext
	}
	return flow < flowBreak
}

// evalUnboundedLoop evaluates body once. Each variable that loop assigns is unknown before and after the iteration.
func (s *shell) evalUnboundedLoop(loop syntax.Node, body []*syntax.Stmt) status {
	invalidateAssigned := func() {
		syntax.Walk(loop, func(node syntax.Node) bool {
			if name := getAssignedName(node); name != "" {
				s.invalidateVariable(name, s.getSpan(node))
			}
			return s.ConsumeBudget(1)
		})
	}
	invalidateAssigned()
	exitStatus := s.withContext(func(c *context) { c.commandTemplate.Repeated = true }, func() status { return s.evalStatements(body, false) })
	s.flow = flowNext
	invalidateAssigned()
	if s.countOutputParts() > 0 {
		*s.stdout = newUnknown(*s.stdout)
	}
	return status{steps: exitStatus.steps}
}

// getAssignedName returns the name of the variable that a node changes, or "".
func getAssignedName(node syntax.Node) string {
	switch x := node.(type) {
	case *syntax.Assign:
		if x.Name != nil && !x.Naked {
			return x.Name.Value
		}
	case *syntax.WordIter:
		return x.Name.Value
	case *syntax.UnaryArithm:
		if x.Op == syntax.Inc || x.Op == syntax.Dec {
			return getVariableName(x.X)
		}
	case *syntax.BinaryArithm:
		if _, assigns := parseAssignOperator(x.Op); assigns {
			return getVariableName(x.X)
		}
	}
	return ""
}

func isInfiniteLoop(statement string) bool {
	words := strings.Fields(strings.ReplaceAll(statement, ";", " "))
	return len(words) > 2 && words[0] == "while" && (words[1] == "true" || words[1] == ":") &&
		!slices.Contains(words, "break") && !slices.Contains(words, "exit")
}
