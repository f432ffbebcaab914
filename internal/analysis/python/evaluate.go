package python

import (
	"slices"
	"strconv"
	"strings"
)

// maxStringLength bounds the strings that a program computes. Longer ones are unknown.
const maxStringLength = 1000

// evaluateOr returns the value of e, or fallback if e is nil.
func (f *frame) evaluateOr(e *expression, fallback value) value {
	if e == nil {
		return fallback
	}
	return f.evaluate(e)
}

func (f *frame) evaluate(e *expression) value {
	if e == nil || f.isHalted {
		return nil
	}
	f.evaluationDepth++
	f.consume(1)
	result := f.evaluateByKind(e)
	f.evaluationDepth--
	return result
}

func (f *frame) evaluateByKind(e *expression) value {
	switch e.kind {
	case nameExpression:
		return f.lookUpName(f.scope, e.text)
	case stringExpression:
		return e.text
	case formatExpression:
		return f.evaluateFormat(e.text)
	case numberExpression:
		if integer, err := strconv.ParseInt(e.text, 0, 0); err == nil {
			return int(integer)
		}
		return number{}
	case attributeExpression:
		return f.getAttribute(f.evaluate(e.operands[0]), e.text)
	case callExpression:
		return f.evaluateCall(e)
	case indexExpression:
		return f.evaluateIndex(f.evaluate(e.operands[0]), e.operands[1])
	case listExpression:
		return f.evaluateList(e.operands)
	case dictExpression:
		return f.evaluateDict(e.operands)
	case unaryExpression:
		return evaluateUnary(e.text, f.evaluate(e.operands[0]))
	case binaryExpression:
		return f.evaluateBinary(e)
	case conditionalExpression:
		return f.choose(f.evaluate(e.operands[1]), f.prepareValue(e.operands[0]), f.prepareValue(e.operands[2]))
	case lambdaExpression:
		return &function{functionDefinition: e.function, scope: f.scope}
	case comprehensionExpression:
		return f.evaluateComprehension(e)
	case yieldExpression:
		f.setResult(nil)
		fallthrough
	default:
		for _, operand := range e.operands {
			escape(f.evaluate(operand))
		}
	}
	return nil
}

func (f *frame) prepareValue(e *expression) func() value {
	return func() value { return f.evaluate(e) }
}

// choose evaluates a conditional expression.
func (f *frame) choose(condition value, ifTrue, ifFalse func() value) value {
	switch isTrue, isKnown := getTruth(condition); {
	case isKnown && isTrue:
		return ifTrue()
	case isKnown:
		return ifFalse()
	}
	merged := frame{interpreter: f.interpreter}
	f.branch(
		func() exits { merged.setResult(ifTrue()); return f.getExits() },
		func() exits { merged.setResult(ifFalse()); return f.getExits() },
	)
	return merged.result
}

func (in *interpreter) lookUpName(s *scope, name string) value {
	switch name {
	case "None":
		return none{}
	case "True", "False":
		return name == "True"
	}
	for current := s; current != nil; current = current.parent {
		if v, isBound := current.variables[name]; isBound {
			return in.force(v)
		}
	}
	if !slices.Contains(builtinNames, name) && library[reference(name)] == nil {
		v, _ := in.lookUpStarImports(s.module, name)
		return v
	}
	return reference(name)
}

// evaluateFormat evaluates an f-string whose fields have no conversion and no format specifier.
func (f *frame) evaluateFormat(format string) value {
	var text strings.Builder
	for len(format) <= maxStringLength {
		literal, rest, hasField := strings.Cut(format, "{")
		if text.WriteString(literal); text.Len() > maxStringLength || strings.Contains(literal, "}") {
			break
		} else if !hasField {
			return text.String()
		}
		field, rest, _ := strings.Cut(rest, "}")
		if strings.Contains(field, "(") && !strings.Contains(field, ".replace(") {
			break // most likely a log message, which is not worth the call
		}
		fieldText, isKnown := formatScalar(f.evaluate(parseExpressionText(field)))
		if !isKnown {
			break
		}
		text.WriteString(fieldText)
		format = rest
	}
	return nil
}

func (f *frame) evaluateList(operands []*expression) *list {
	result := &list{isOpen: len(operands) == 0 && f.isShared()}
	for _, operand := range operands {
		if operand.kind == starExpression {
			f.extend(result, f.evaluate(operand.operands[0]))
		} else {
			result.items = append(result.items, f.evaluate(operand))
		}
	}
	if result.isOpen {
		escape(result.items...)
	}
	return result
}

// isShared reports whether f is the body of an imported module or a class. A container there may be a registry, which modules
// that the interpreter never loads extend.
func (f *frame) isShared() bool { return f.function == nil && f.scope != f.entry.scope }

func (in *interpreter) extend(target *list, iterable value) {
	items, isComplete := getItems(iterable)
	in.consume(len(items))
	target.items = append(target.items, items...)
	if !isComplete || target.isOpen {
		escape(target)
		escape(items...)
	}
}

func (f *frame) evaluateDict(operands []*expression) value {
	if f.isShared() && f.class == nil && !f.scope.module.isEager {
		return nil // its values would be imported for nothing
	}
	result := &dict{}
	for _, operand := range operands {
		switch operand.kind {
		case starExpression:
			result.update(f.evaluate(operand.operands[0]))
		case pairExpression:
			key, isString := f.evaluate(operand.operands[0]).(string)
			result.set(key, f.evaluate(operand.operands[1]))
			result.isOpen = result.isOpen || !isString
		}
	}
	if result.isOpen || f.isShared() && (f.class == nil || len(operands) == 0) {
		escape(result)
	}
	return result
}

// evaluateComprehension returns a list, or a modified command line if it iterates over one.
func (f *frame) evaluateComprehension(e *expression) value {
	inner := &frame{interpreter: f.interpreter, scope: newScope(f.scope, f.scope.module), function: f.function}
	result, uncertainty := &list{}, f.uncertainty
	var derived value
	var run func(clauses []*expression) exits
	run = func(clauses []*expression) exits {
		f.evaluationDepth++
		defer func() { f.evaluationDepth-- }()
		switch {
		case len(clauses) == 0:
			result.items = append(result.items, inner.evaluate(e.operands[0]))
			result.isOpen = result.isOpen || f.uncertainty > uncertainty
		case clauses[0].kind == clauseExpression:
			iterable := inner.evaluate(clauses[0].operands[1])
			if words, isCommandLine := iterable.(*commandLine); isCommandLine {
				derived = &commandLine{start: words.start, isModified: true}
			}
			return f.iterate(iterable, func(item value) exits {
				inner.assign(clauses[0].operands[0], item)
				return run(clauses[1:])
			})
		default:
			f.choose(inner.evaluate(clauses[0]), func() value { run(clauses[1:]); return nil }, func() value { return nil })
		}
		return f.getExits()
	}
	run(e.operands[1:])
	if result.isOpen {
		escape(result.items...)
	}
	if derived != nil || e.operands[0].kind == pairExpression {
		return derived
	}
	return result
}

func (f *frame) evaluateIndex(container value, index *expression) value {
	if index.kind == sliceExpression {
		words, isCommandLine := container.(*commandLine)
		if !isCommandLine {
			escape(container)
			return nil
		}
		start, isKnown := f.evaluateOr(index.operands[0], 0).(int)
		isSuffix := isKnown && start >= 0 && len(index.operands) == 2 && index.operands[1] == nil
		return &commandLine{start: words.start + start, isModified: words.isModified || !isSuffix}
	}
	key := f.evaluate(index)
	switch container := container.(type) {
	case reference:
		if arguments, isTuple := key.(*list); isTuple && index.kind == listExpression {
			return &generic{container, arguments.items}
		}
		return &generic{container, []value{key}}
	case *class:
		return container // a generic class; an Enum member is not used as a class
	case *commandLine:
		return commandWord{}
	case *list:
		if i, isInt := key.(int); isInt && !container.isOpen && i >= 0 && i < len(container.items) {
			return container.items[i]
		}
	case *dict:
		if name, isString := key.(string); isString && !container.isOpen {
			return container.items[name]
		}
	}
	escape(container)
	return nil
}

func (in *interpreter) setItem(container, key, item value) {
	switch container := container.(type) {
	case *commandLine:
		container.isModified = container.isModified || key != 0 || container.start != 0 // sys.argv[0] is only a name
		return
	case *dict:
		if name, isString := key.(string); isString && in.uncertainty == 0 && !container.isOpen {
			container.set(name, item)
			return
		}
	}
	escape(container, item)
}

func evaluateUnary(operator string, operand value) value {
	integer, isInt := operand.(int)
	isTrue, isKnown := getTruth(operand)
	switch {
	case operator == "await" || operator == "-" && operand == number{}:
		return operand
	case operator == "not" && isKnown:
		return !isTrue
	case operator == "-" && isInt:
		return -integer
	}
	return nil
}

func (f *frame) evaluateBinary(e *expression) value {
	if e.text == ":=" {
		assigned := f.evaluate(e.operands[1])
		f.assign(e.operands[0], assigned)
		return assigned
	}
	left := f.evaluate(e.operands[0])
	getLeft := func() value { return left }
	switch e.text {
	case "as":
		escape(left)
		f.assign(e.operands[1], nil)
		return nil
	case "and":
		return f.choose(left, f.prepareValue(e.operands[1]), getLeft)
	case "or":
		return f.choose(left, getLeft, f.prepareValue(e.operands[1]))
	}
	right := f.evaluate(e.operands[1])
	switch e.text {
	case "==", "is":
		return f.compare(left, right)
	case "!=", "is not":
		return evaluateUnary("not", f.compare(left, right))
	case "in":
		return f.testMembership(left, right)
	case "not in":
		return evaluateUnary("not", f.testMembership(left, right))
	case "<", "<=", ">", ">=", "":
		return nil
	case "+":
		return f.add(left, right)
	case "|":
		if isType(left) || isType(right) {
			return &generic{"typing.Union", []value{left, right}}
		}
	}
	escape(left, right)
	if strings.HasSuffix(e.text, "=") { // an augmented assignment
		if words, isCommandLine := left.(*commandLine); isCommandLine {
			words.isModified = true
			return nil
		}
		f.assign(e.operands[0], nil)
	}
	return nil
}

func isType(v value) bool {
	switch v.(type) {
	case reference, *generic, *class, none:
		return true
	}
	return false
}

func (in *interpreter) add(left, right value) value {
	if words, isCommandLine := right.(*commandLine); isCommandLine {
		return &commandLine{start: words.start, isModified: true}
	}
	switch left := left.(type) {
	case string:
		if right, isString := right.(string); isString && len(left)+len(right) <= maxStringLength {
			return left + right
		}
	case *commandLine:
		return &commandLine{start: left.start, isModified: true}
	case *list:
		sum := &list{}
		in.extend(sum, left)
		in.extend(sum, right)
		return sum
	}
	escape(right)
	return nil
}

// compare returns whether left equals right, or nil if that is unknown.
func (in *interpreter) compare(left, right value) value {
	if left == (commandWord{}) {
		left, right = right, left
	}
	if right == (commandWord{}) {
		return in.assumeAbsent(left)
	}
	isKnown := func(v value) bool {
		_, isReference := v.(reference)
		return v != nil && !isReference
	}
	_, isLeftString := left.(string)
	_, isRightString := right.(string)
	if isLeftString && isRightString || isKnown(left) && right == (none{}) {
		return left == right
	}
	return nil
}

func (in *interpreter) testMembership(item, container value) value {
	if _, isCommandLine := container.(*commandLine); isCommandLine {
		return in.assumeAbsent(item)
	}
	items, isComplete := getItems(container)
	in.consume(len(items))
	var result value = false
	for _, candidate := range items {
		if isEqual := in.compare(item, candidate); isEqual != false && result != true {
			result = isEqual
		}
	}
	if !isComplete {
		return nil
	}
	return result
}

// assumeAbsent answers a test of whether the command line contains word with false, and records the assumption.
func (in *interpreter) assumeAbsent(word value) value {
	text, isKnown := word.(string)
	if !isKnown {
		return nil
	}
	in.program.inspectedWords[text] = true
	return false
}
