package python

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/source"
)

// maxAncestors bounds the length of a method resolution order.
const maxAncestors = 50

// class is a class of the repository. Its bases and its body are evaluated on first use.
type class struct {
	definition *statement
	parent     *scope

	ancestors  []value // the method resolution order, from the class itself
	members    *scope
	annotated  []*statement // the annotated assignments of the body
	isModified bool         // an attribute was assigned from outside
}

// linearize returns c and its ancestors, each before its bases. An ancestor from another package is a reference or nil.
func (in *interpreter) linearize(c *class) []value {
	if c == nil {
		return nil
	}
	if c.ancestors == nil {
		c.ancestors = []value{c, nil} // for a cycle
		order := []value{c}
		for _, e := range c.definition.value.operands {
			if e.kind == keywordExpression {
				continue
			}
			base := in.evaluateIn(c.parent, e)
			if subscripted, isGeneric := base.(*generic); isGeneric {
				base = subscripted.origin
			}
			inherited := []value{base}
			if base, isClass := base.(*class); isClass {
				inherited = in.linearize(base)
			}
			order = slices.DeleteFunc(order, func(v value) bool { return v != c && slices.Contains(inherited, v) })
			if order = append(order, inherited...); len(order) > maxAncestors {
				panic(budgetExceeded{})
			}
		}
		c.ancestors = slices.DeleteFunc(order, func(v value) bool {
			return v == reference("object") || v == reference("abc.ABC") || v == reference("typing.Generic") || v == reference("typing.Protocol")
		})
	}
	return c.ancestors
}

func (in *interpreter) getMembers(c *class) *scope {
	if c.members == nil {
		c.members = newScope(c.parent, c.parent.module)
		in.runUnconditionally(func() { (&frame{interpreter: in, scope: c.members, class: c}).executeBlock(c.definition.body) })
	}
	return c.members
}

// findMember returns the first member called name that one of ancestors defines in the repository.
func (in *interpreter) findMember(ancestors []value, name string) (member value, isFound bool) {
	for _, ancestor := range ancestors {
		if c, isClass := ancestor.(*class); isClass {
			if member, isFound = in.getMembers(c).variables[name]; isFound {
				return in.force(member), true
			}
		}
	}
	return nil, false
}

// bindMember applies the descriptor protocol. receiver is nil for access through the class.
func bindMember(member value, owner *class, receiver value) value {
	callee, isFunction := member.(*function)
	switch {
	case !isFunction && receiver == nil:
		return member
	case !isFunction || callee.binding == "property": // an instance may override a class attribute
		escape(member, receiver)
		return nil
	case callee.binding == "classmethod":
		return &method{callee, owner}
	case callee.binding == "staticmethod" || receiver == nil:
		return callee
	}
	return &method{callee, receiver}
}

// getMethod returns the method of receiver that the first of ancestors, or else argparse, defines.
func (in *interpreter) getMethod(receiver *instance, ancestors []value, name string) value {
	if member, isFound := in.findMember(ancestors, name); isFound && (name != "parse_args" || !isFlexibleParser(receiver)) {
		return bindMember(member, receiver.class, receiver)
	}
	if receiver.options != nil {
		return getParserMethod(receiver, name)
	}
	if slices.ContainsFunc(ancestors, func(v value) bool { _, isClass := v.(*class); return !isClass }) {
		return &method{receiver: receiver} // inherited from another package
	}
	return nil
}

func (in *interpreter) getSuperAttribute(proxy *superProxy, name string) value {
	listBases := func(c *class) []value {
		ancestors := in.linearize(c)
		return ancestors[slices.Index(ancestors, value(proxy.owner))+1:]
	}
	switch receiver := proxy.receiver.(type) {
	case *instance:
		return in.getMethod(receiver, listBases(receiver.class), name)
	case *class:
		member, _ := in.findMember(listBases(receiver), name)
		return bindMember(member, receiver, nil)
	}
	return nil
}

func (c *call) instantiate(callee *class) value {
	object := &instance{class: callee, attributes: newScope(nil, nil)}
	c.adoptParserBase(object)
	initializer := c.getMethod(object, c.linearize(callee), "__init__")
	if c.invoke(initializer); initializer == nil {
		object.isEscaped = true // a generated initializer sets the attributes
	}
	return object
}

// field is a field of a dataclass, or a parameter of a function.
type field struct {
	name       string
	pos        source.Span
	annotation value
	// defaultValue is the default, or the class or function that is its factory.
	defaultValue value
	hasDefault   bool
	metadata     *call // the items of metadata, as keyword arguments
}

// fieldSpecifier is the result of dataclasses.field.
type fieldSpecifier struct{ *call }

// listFields returns the fields of a dataclass, and the ancestors whose fields are unknown.
func (in *interpreter) listFields(dataclass value) (fields []field, unknownAncestors []value) {
	c, isClass := dataclass.(*class)
	if !isClass {
		return nil, []value{dataclass}
	}
	indexes := map[string]int{}
	for _, ancestor := range slices.Backward(in.linearize(c)) {
		c, isClass := ancestor.(*class)
		if !isClass {
			unknownAncestors = append(unknownAncestors, ancestor)
			continue
		}
		members := in.getMembers(c)
		if c.isModified || slices.ContainsFunc(c.definition.decorators, func(e *expression) bool { return !e.mentions("dataclass") }) {
			unknownAncestors = append(unknownAncestors, nil)
		}
		for _, s := range c.annotated {
			if s.annotation.mentions("ClassVar") || s.annotation.mentions("KW_ONLY") {
				continue
			}
			name := s.targets[0].text
			current := in.newField(members, name, s.targets[0].offset, s.annotation)
			if member, isAssigned := in.findMember(in.linearize(c), name); isAssigned || len(c.definition.decorators) == 0 {
				current.setDefault(member)
			}
			if index, isInherited := indexes[name]; !isInherited {
				indexes[name], fields = len(fields), append(fields, current)
			} else if len(c.definition.decorators) > 0 {
				fields[index] = current
			}
		}
	}
	return fields, unknownAncestors
}

// listParameters returns the parameters of callee as fields, and whether it has no *args and no **kwargs.
func (in *interpreter) listParameters(callee *function) (fields []field, isComplete bool) {
	isComplete = !callee.isEscaped
	for _, p := range callee.parameters {
		if p.stars != "" {
			isComplete = isComplete && p.name == ""
			continue
		}
		current := in.newField(callee.scope, p.name, p.offset, p.annotation)
		if p.defaultValue != nil {
			current.setDefault(in.evaluateIn(callee.scope, p.defaultValue))
		}
		fields = append(fields, current)
	}
	return fields, isComplete
}

func (in *interpreter) newField(s *scope, name string, offset int32, annotation *expression) field {
	if annotation != nil && annotation.kind == stringExpression {
		annotation = parseExpressionText(annotation.text)
	}
	if s.parent != nil && annotation != nil && annotation.mentions(name) {
		s = s.parent // in "int: int = 0" the annotation is not the field
	}
	return field{name: name, pos: s.module.file.NewSpan(int(offset), int(offset)), annotation: in.evaluateIn(s, annotation), metadata: &call{}}
}

func (f *field) setDefault(assigned value) {
	specifier, isSpecifier := assigned.(fieldSpecifier)
	if !isSpecifier {
		f.defaultValue, f.hasDefault = assigned, true
		return
	}
	if f.defaultValue, f.hasDefault = specifier.getArgument(-1, "default"); !f.hasDefault {
		f.defaultValue, f.hasDefault = specifier.getArgument(-1, "default_factory")
	}
	if _, hasInit := specifier.getArgument(-1, "init"); hasInit {
		f.hasDefault = true
	}
	if metadata := specifier.getKeyword("metadata"); metadata != (none{}) {
		f.metadata.keywords.update(metadata)
	}
}

// unwrapOptional returns T for Optional[T] and T | None, and otherwise annotation.
func unwrapOptional(annotation value) value {
	if g, isGeneric := annotation.(*generic); isGeneric && (g.isNamed("Optional") || g.isNamed("Union")) {
		if types := slices.DeleteFunc(slices.Clone(g.arguments), func(v value) bool { return v == none{} }); len(types) == 1 {
			return types[0]
		}
	}
	return annotation
}

// isNamed reports whether g subscripts name from typing or typing_extensions, or the builtin of that name.
func (g *generic) isNamed(name string) bool {
	return strings.EqualFold(string(g.origin[strings.LastIndex(string(g.origin), ".")+1:]), name)
}

// applyAnnotation sets the type or the choices of o, and reports whether annotation is a type with exactly one value.
func (o *option) applyAnnotation(annotation value) (isScalar bool) {
	if g, isGeneric := annotation.(*generic); isGeneric && g.isNamed("Literal") {
		o.choices = getStrings(&list{items: g.arguments})
		return true
	}
	o.valueType = getValueType(annotation)
	return o.valueType != anyType || annotation == reference("str") || annotation == reference("pathlib.Path")
}
