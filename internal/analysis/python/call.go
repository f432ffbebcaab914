package python

import "slices"

func (f *frame) evaluateCall(e *expression) value {
	callee := f.evaluate(e.operands[0])
	if callee == reference("super") && f.function != nil && f.function.owner != nil {
		return &superProxy{f.function.owner, f.receiver}
	}
	c := &call{interpreter: f.interpreter, pos: f.locate(e.offset)}
	for _, operand := range e.operands[1:] {
		switch {
		case operand.kind == keywordExpression && operand.text == "help":
			c.keywords.set(operand.text, nil)
		case operand.kind == keywordExpression:
			c.keywords.set(operand.text, f.evaluate(operand.operands[0]))
		case operand.kind == starExpression && operand.text == "**":
			c.keywords.update(f.evaluate(operand.operands[0]))
		case operand.kind == starExpression:
			items, isComplete := getItems(f.evaluate(operand.operands[0]))
			if f.consume(len(items)); isComplete && !c.hasUnknownPositional {
				c.positional = append(c.positional, items...)
			} else {
				c.hasUnknownPositional = true
				escape(items...)
			}
		case c.hasUnknownPositional:
			escape(f.evaluate(operand))
		default:
			c.positional = append(c.positional, f.evaluate(operand))
		}
	}
	return c.invoke(callee)
}

func (c *call) invoke(callee value) value {
	if c.isHalted {
		return nil
	}
	c.evaluationDepth++
	defer func() { c.evaluationDepth-- }()
	c.consume(1)
	switch callee := callee.(type) {
	case *function:
		return c.invokeFunction(callee)
	case *method:
		c.positional = slices.Insert(c.positional, 0, callee.receiver)
		return c.invoke(callee.callee)
	case *builtin:
		return callee.call(c)
	case *class:
		return c.instantiate(callee)
	case *clickCommand:
		return c.runClickCommand(callee)
	case *typerApplication:
		return c.runTyperApplication(callee)
	case *instance:
		if callee.class != nil {
			if target, isMethod := c.getAttribute(callee, "__call__").(*method); isMethod {
				return c.invoke(target)
			}
		}
	case reference:
		if model := library[callee]; model != nil {
			return model(c)
		}
	}
	return c.invokeUnknown()
}

// invokeUnknown models a call of unknown code. A decorator, or a function that extends a parser, returns its argument.
func (c *call) invokeUnknown() value {
	escape(c.positional...)
	escape(&c.keywords)
	if len(c.positional) > 0 {
		if _, isFunction := c.positional[0].(*function); isFunction && len(c.positional) == 1 || isParser(c.positional[0]) {
			return c.positional[0]
		}
	}
	return nil
}

func (c *call) invokeFunction(callee *function) value {
	isRelevant := slices.ContainsFunc(c.positional, isParser) || c.callDepth < maxCallDepth
	if callee.isRunning || !isRelevant || callee.parseBody() == nil {
		c.invokeUnknown()
		return nil
	}
	f := &frame{interpreter: c.interpreter, scope: newScope(callee.scope, callee.scope.module), function: callee}
	if len(c.positional) > 0 {
		f.receiver = c.positional[0]
	}
	c.bindParameters(callee, f.scope)
	c.callDepth++
	callee.isRunning = true
	if f.executeBlock(callee.parseBody())&exitNormally != 0 {
		f.setResult(none{})
	}
	callee.isRunning = false
	c.callDepth--
	return f.result
}

func (c *call) bindParameters(callee *function, locals *scope) {
	c.consume(len(callee.parameters) + len(c.keywords.keys))
	index := 0
	for _, p := range callee.parameters {
		switch p.stars {
		case "*":
			rest := &list{}
			if index >= 0 && index < len(c.positional) {
				rest.items = slices.Clone(c.positional[index:])
			}
			if c.hasUnknownPositional {
				escape(rest)
			}
			locals.variables[p.name], index = rest, -1
		case "**":
			rest := &dict{isOpen: c.keywords.isOpen}
			for _, name := range c.keywords.keys {
				if _, isBound := locals.variables[name]; !isBound {
					rest.set(name, c.keywords.items[name])
				}
			}
			if locals.variables[p.name] = rest; rest.isOpen {
				escape(rest)
			}
		default:
			argument, isPresent := c.getArgument(index, p.name)
			if !isPresent && !callee.isEscaped { // an unknown decorator may supply the argument
				argument = &deferred{compute: func() value { return c.evaluateIn(callee.scope, p.defaultValue) }}
			}
			if isParser(argument) {
				locals.parsers = append(locals.parsers, argument)
			}
			if locals.variables[p.name] = argument; index >= 0 {
				index++
			}
		}
	}
}

// evaluateIn evaluates a default value, an annotation or a base class in the scope of its definition.
func (in *interpreter) evaluateIn(s *scope, e *expression) value {
	return (&frame{interpreter: in, scope: s, function: &function{}}).evaluate(e)
}

func (f *frame) defineFunction(s *statement) {
	defined := &function{functionDefinition: s.function, name: s.name, scope: f.scope, owner: f.class}
	if f.class != nil {
		defined.scope = f.scope.parent // a class body is not an enclosing scope
	}
	if s.decorators == nil {
		f.assignName(s.name, defined)
		return
	}
	f.assignName(s.name, f.deferIfPossible(func() value {
		var result value = defined
		for _, decorator := range slices.Backward(s.decorators) {
			c := &call{interpreter: f.interpreter, pos: f.locate(decorator.offset), positional: []value{result}}
			result = c.invoke(f.evaluate(decorator))
		}
		return result
	}))
}

// bindModel returns model as a method of receiver, which is not among the arguments of the call.
func bindModel[T any](receiver T, model func(*call, T) value) value {
	return &method{receiver: receiver, callee: &builtin{func(c *call) value {
		c.positional = c.positional[1:]
		return model(c, receiver)
	}}}
}

func (in *interpreter) getAttribute(object value, name string) value {
	switch object := object.(type) {
	case reference:
		return in.getModuleAttribute(object, name)
	case *class:
		member, _ := in.findMember(in.linearize(object), name)
		return bindMember(member, object, nil)
	case *instance:
		if v, isBound := object.attributes.variables[name]; isBound && (!object.isEscaped || isParser(v)) {
			return v
		} else if isBound {
			return nil
		}
		return in.getMethod(object, in.linearize(object.class), name)
	case *superProxy:
		return in.getSuperAttribute(object, name)
	case *subparsers:
		if name == "add_parser" {
			return bindModel(object, (*call).addSubparser)
		}
	case *clickCommand:
		return getClickAttribute(object, name)
	case *typerApplication:
		return getTyperAttribute(object, name)
	case *option:
		return nil
	case string, *list, *dict, *commandLine:
		return bindModel(object, func(c *call, receiver value) value { return c.invokeBuiltinMethod(receiver, name) })
	case *function:
		return nil
	}
	escape(object)
	return nil
}

func (in *interpreter) setAttribute(object value, name string, v value) {
	switch object := object.(type) {
	case *instance:
		if object.options != nil && slices.Contains([]string{"allow_abbrev", "prefix_chars", "error", "_actions"}, name) {
			escape(object)
		}
		if in.bind(object.attributes, name, v); !object.isEscaped {
			return
		}
	case reference:
		if object == "sys" && name == "argv" {
			in.argv.isModified = true
		} else if m := in.importModule(string(object)); m != nil {
			in.bind(m.scope, name, v)
			return
		}
	case *subparsers:
		return // required or dest
	case *class:
		object.isModified = true
		in.bind(in.getMembers(object), name, nil)
	default:
		escape(object)
	}
	escape(v)
}
