package python

import (
	"slices"

	"trainc.dev/trainc/internal/source"
)

// Limits on the interpretation of one program.
const (
	maxSteps   = 400_000
	maxModules = 150
	// maxModulesAfterParse bounds the search for a second parser, which otherwise reads all of the training code.
	maxModulesAfterParse = 8
	maxEvaluationDepth   = 1000
	// maxCallDepth applies to calls that receive no parser.
	maxCallDepth = 8
)

// budgetExceeded is the panic value that abandons an interpretation.
type budgetExceeded struct{}

// interpreter evaluates a program abstractly, along every path, until the path parses the command line or fails.
type interpreter struct {
	reader      *Reader
	searchPath  []string
	modules     map[string]*module // by qualified name; nil for one that the repository lacks
	imported    []importedName     // by every executed import statement, with absolute module names
	program     *program
	entry       *module
	argv        *commandLine
	flags       *optionSet             // absl's
	configStore map[string]*configNode // Hydra's, by group and name

	// isHalted is set while the current path has ended.
	isHalted bool
	// uncertainty is positive while the current statement runs only on some paths.
	uncertainty int
	// journal records assignments while uncertainty is positive, so that the next alternative starts without them.
	journal []assignment
	// initialization is the innermost one in progress, or nil.
	initialization *initialization

	stepCount, evaluationDepth, callDepth int
	moduleLimit                           int
}

// initialization is the execution of an imported module, a class body or a deferred value. What it creates is global.
type initialization struct{ isFinished bool }

type variable struct {
	scope *scope
	name  string
}

type assignment struct {
	variable
	previous value
	wasBound bool
}

// frame is the state of one call, class body or module body.
type frame struct {
	*interpreter
	scope    *scope
	function *function
	receiver value
	class    *class // the class whose body runs

	result    value
	hasResult bool
}

// exits is the set of ways in which the paths through a statement leave it. It is empty if all of them halt.
type exits uint8

const (
	exitNormally exits = 1 << iota
	exitByJump
	exitByReturn
)

func (in *interpreter) consume(stepCount int) {
	if in.stepCount += stepCount; in.stepCount > maxSteps || in.evaluationDepth > maxEvaluationDepth {
		panic(budgetExceeded{})
	}
}

func newScope(parent *scope, m *module) *scope {
	return &scope{variables: map[string]value{}, parent: parent, module: m}
}

func (in *interpreter) bind(s *scope, name string, v value) {
	if in.uncertainty > 0 {
		previous, wasBound := s.variables[name]
		in.journal = append(in.journal, assignment{variable{s, name}, previous, wasBound})
	}
	if s.variables[name] = v; isParser(v) && !slices.Contains(s.parsers, v) {
		in.consume(len(s.parsers))
		s.parsers = append(s.parsers, v)
	}
}

// runUnconditionally runs code whose effects persist on every path, such as an import.
func (in *interpreter) runUnconditionally(run func()) {
	uncertainty, journal, outer := in.uncertainty, in.journal, in.initialization
	in.uncertainty, in.journal, in.initialization = 0, nil, &initialization{}
	in.evaluationDepth++
	in.consume(1)
	run()
	in.evaluationDepth--
	in.initialization.isFinished = true
	in.uncertainty, in.journal, in.initialization = uncertainty, journal, outer
}

// branch runs each of alternatives from the current state, and merges the states of those that do not halt.
func (in *interpreter) branch(alternatives ...func() exits) (all exits) {
	if in.isHalted {
		return 0
	}
	start, survivorCount := len(in.journal), 0
	results := map[variable][]value{}
	in.uncertainty++
	for _, run := range alternatives {
		in.isHalted = false
		current := run()
		changes := in.rollBack(start)
		if all |= current; current != 0 {
			survivorCount++
			for changed, v := range changes {
				results[changed] = append(results[changed], v)
			}
		}
	}
	in.uncertainty--
	for changed, values := range results {
		if previous, isBound := changed.scope.variables[changed.name]; isBound && len(values) < survivorCount {
			values = append(values, previous)
		}
		merged := values[0]
		for _, v := range values[1:] {
			merged = merge(merged, v)
		}
		in.bind(changed.scope, changed.name, merged)
	}
	in.isHalted = all == 0
	return all
}

// rollBack undoes the assignments from journal[start], and returns the last value of each variable.
func (in *interpreter) rollBack(start int) map[variable]value {
	in.consume(len(in.journal) - start)
	changes := map[variable]value{}
	for _, change := range in.journal[start:] {
		changes[change.variable] = change.scope.variables[change.name]
	}
	for _, change := range slices.Backward(in.journal[start:]) {
		if change.scope.variables[change.name] = change.previous; !change.wasBound {
			delete(change.scope.variables, change.name)
		}
	}
	in.journal = in.journal[:start]
	return changes
}

// getExits returns how an expression or a simple statement ended.
func (in *interpreter) getExits() exits {
	if in.isHalted {
		return 0
	}
	return exitNormally
}

func (f *frame) locate(offset int32) source.Span {
	return f.scope.module.file.NewSpan(int(offset), int(offset))
}

func (f *frame) executeBlock(statements []*statement) exits {
	all, uncertainty := f.getExits(), f.uncertainty
	f.evaluationDepth++
	for _, s := range statements {
		if all&exitNormally == 0 {
			break
		}
		if all != exitNormally {
			f.uncertainty = uncertainty + 1 // some paths have left the block
		}
		all = all&^exitNormally | f.execute(s)
	}
	f.evaluationDepth--
	f.uncertainty, f.isHalted = uncertainty, all == 0
	return all
}

// prepareBlock returns an alternative for branch.
func (f *frame) prepareBlock(statements []*statement) func() exits {
	return func() exits { return f.executeBlock(statements) }
}

func (f *frame) execute(s *statement) exits {
	f.consume(1)
	switch s.kind {
	case expressionStatement:
		f.evaluate(s.value)
	case assignStatement:
		f.executeAssignment(s)
	case deleteStatement:
		f.assign(s.value, nil)
	case globalStatement:
		for _, name := range append([]*expression{s.value}, s.value.operands...) {
			f.scope.outerNames = append(f.scope.outerNames, name.text)
		}
	case importStatement:
		f.executeImport(s)
	case returnStatement:
		if f.setResult(f.evaluateOr(s.value, none{})); !f.isHalted {
			return exitByReturn
		}
	case raiseStatement:
		f.isHalted = true
	case jumpStatement:
		return exitByJump
	case ifStatement:
		switch isTrue, isKnown := getTruth(f.evaluate(s.value)); {
		case !isKnown:
			return f.branch(f.prepareBlock(s.body), f.prepareBlock(s.elseBody))
		case isTrue:
			return f.executeBlock(s.body)
		}
		return f.executeBlock(s.elseBody)
	case loopStatement:
		return f.executeLoop(s)
	case withStatement:
		return f.executeBlock(s.body)
	case tryStatement:
		return f.executeTry(s)
	case matchStatement:
		f.evaluate(s.value)
		alternatives := []func() exits{f.getExits}
		for _, clause := range s.clauses {
			alternatives = append(alternatives, f.prepareBlock(clause.body))
		}
		return f.branch(alternatives...)
	case functionStatement:
		f.defineFunction(s)
	case classStatement:
		f.assignName(s.name, &class{definition: s, parent: f.scope})
	}
	return f.getExits()
}

func (f *frame) setResult(result value) {
	if f.isHalted {
		return
	}
	if f.hasResult {
		result = merge(f.result, result)
	}
	f.result, f.hasResult = result, true
}

func (f *frame) executeAssignment(s *statement) {
	var assigned value
	switch {
	case s.value == nil:
	case s.value.kind == callExpression && len(s.targets) == 1 && s.targets[0].kind == nameExpression:
		assigned = f.deferIfPossible(func() value { return f.evaluate(s.value) })
	default:
		assigned = f.evaluate(s.value)
	}
	if f.class != nil && s.annotation != nil {
		f.class.annotated = append(f.class.annotated, s)
	}
	if s.value != nil {
		for _, target := range s.targets {
			f.assign(target, assigned)
		}
	}
}

// deferIfPossible returns the result of compute, or a deferred value where its side effects cannot define an option.
func (f *frame) deferIfPossible(compute func() value) value {
	if f.class != nil || f.scope.parent == nil && !f.scope.module.isEager {
		return &deferred{compute: compute}
	}
	return compute()
}

// force evaluates v if it is deferred. A value that depends on itself is unknown.
func (in *interpreter) force(v value) value {
	d, isDeferred := v.(*deferred)
	if !isDeferred {
		return v
	}
	if compute := d.compute; compute != nil {
		d.compute = nil
		in.runUnconditionally(func() { d.result = compute() })
	}
	return d.result
}

func (f *frame) assignName(name string, v value) {
	target := f.scope
	if slices.Contains(target.outerNames, name) {
		for target.parent != nil {
			target = target.parent
			if _, isBound := target.variables[name]; isBound {
				break
			}
		}
	}
	f.bind(target, name, v)
}

func (f *frame) assign(target *expression, v value) {
	if target == nil {
		return
	}
	switch target.kind {
	case nameExpression:
		f.assignName(target.text, v)
	case starExpression:
		f.assign(target.operands[0], nil)
	case listExpression:
		items, isComplete := getItems(v)
		if !isComplete || len(items) != len(target.operands) {
			escape(v)
			items = make([]value, len(target.operands))
		}
		for i, item := range items {
			f.assign(target.operands[i], item)
		}
	case attributeExpression:
		f.setAttribute(f.evaluate(target.operands[0]), target.text, v)
	case indexExpression:
		f.setItem(f.evaluate(target.operands[0]), f.evaluate(target.operands[1]), v)
	}
}

func (f *frame) executeLoop(s *statement) exits {
	var target *expression
	iterable := f.evaluate(s.value)
	if s.targets == nil {
		iterable = nil
	} else {
		target = s.targets[0]
	}
	all := f.iterate(iterable, func(item value) exits {
		f.assign(target, item)
		return f.executeBlock(s.body)
	})
	if all&exitNormally != 0 && s.elseBody != nil {
		all |= f.branch(f.getExits, f.prepareBlock(s.elseBody))
	}
	return all
}

// iterate runs body for each item of iterable, and for unknown items if it may have more.
func (in *interpreter) iterate(iterable value, body func(item value) exits) exits {
	items, isComplete := getItems(iterable)
	if !isComplete {
		// The second iteration sees as unknown whatever the first one changed.
		items = append(slices.Clone(items), nil, nil)
		if _, isCommandLine := iterable.(*commandLine); isCommandLine {
			items = []value{commandWord{}, commandWord{}}
		}
	}
	var all exits
	for _, item := range items {
		in.consume(1)
		if isComplete && all&^exitNormally == 0 {
			all |= body(item)
		} else {
			all |= in.branch(in.getExits, func() exits { return body(item) })
		}
		if in.isHalted {
			return 0
		}
	}
	return all&exitByReturn | exitNormally
}

func (f *frame) executeTry(s *statement) exits {
	if !slices.ContainsFunc(s.body, func(s *statement) bool { return s.kind != importStatement }) && s.elseBody == nil {
		return f.executeBlock(slices.Concat(s.body, s.finalBody)) // an import from another package is unknown anyway
	}
	parseCount, bodyExits := len(f.program.parses), exits(0)
	alternatives := []func() exits{func() exits {
		bodyExits = f.executeBlock(slices.Concat(s.body, s.elseBody))
		return bodyExits
	}}
	for _, clause := range s.clauses {
		alternatives = append(alternatives, func() exits {
			// A handler only reports a rejected command line, unless it intercepts argparse's exit.
			isParsed := bodyExits == 0 && len(f.program.parses) > parseCount
			f.isHalted = isParsed && !clause.value.mentions("SystemExit")
			f.evaluate(clause.value)
			return f.executeBlock(clause.body)
		})
	}
	all := f.branch(alternatives...)
	if all == 0 {
		return 0
	}
	return all&^exitNormally | f.executeBlock(s.finalBody)&(all|^exitNormally)
}

// mentions reports whether e, which may be nil, contains the identifier name.
func (e *expression) mentions(name string) bool {
	return e != nil && (e.text == name || slices.ContainsFunc(e.operands, func(operand *expression) bool { return operand.mentions(name) }))
}
