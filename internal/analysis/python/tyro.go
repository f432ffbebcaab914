package python

import "slices"

// maxNestingDepth bounds the nesting of dataclasses.
const maxNestingDepth = 8

func listTyroModels() map[reference]func(*call) value {
	return map[reference]func(*call) value{"tyro.cli": runTyro}
}

func runTyro(c *call) value {
	s := &optionSet{ignoresSeparators: true}
	if c.maySet("config", "registry") {
		s.markIncomplete("tyro's settings may change the options")
	}
	c.addTyroOptions(s, c.getOptional(0, "f"), "--", c.maySet("default"), 0)
	uncertainty := ""
	if c.maySet("return_unknown_args") {
		uncertainty = "the program ignores unknown arguments, or passes them on"
	} else if c.maySet("default") {
		s.markIncomplete("the default may be of a subclass with more fields")
	}
	c.recordParse(s, c.getKeyword("args"), uncertainty)
	return nil
}

// addTyroOptions adds the fields of a dataclass or the parameters of a function, each with prefix.
func (c *call) addTyroOptions(s *optionSet, target value, prefix string, hasDefault bool, depth int) {
	var fields []field
	isComplete := false
	switch target := target.(type) {
	case *function:
		fields, isComplete = c.listParameters(target)
	case *class:
		var unknownAncestors []value
		fields, unknownAncestors = c.listFields(target)
		isComplete = len(unknownAncestors) == 0 && len(target.definition.decorators) > 0 && depth < maxNestingDepth
	}
	if !isComplete && depth > 0 {
		s.openPrefixes = append(s.openPrefixes, prefix)
		return
	} else if !isComplete {
		s.markIncomplete("not all fields are known")
	}
	for _, f := range fields {
		name, annotation := prefix+replaceUnderscores(f.name), unwrapOptional(f.annotation)
		o := &option{pos: f.pos, isRequired: !f.hasDefault && !hasDefault}
		nested, isClass := annotation.(*class)
		switch {
		case annotation == reference("bool"):
			o.maxValues = 1
			s.addFlags(prefix + "no-" + replaceUnderscores(f.name))
		case o.applyAnnotation(annotation):
			if o.setValueCount(1); annotation != f.annotation {
				o.valueType, o.choices = anyType, nil // None is a value too
			}
		case isClass && annotation == f.annotation && (!f.hasDefault || f.defaultValue == value(nested)) && len(nested.definition.decorators) > 0:
			c.addTyroOptions(s, nested, name+".", hasDefault || f.hasDefault, depth+1)
			continue
		default:
			o.relax()
			s.openPrefixes = append(s.openPrefixes, name+".")
			if mayChangeTyroGrammar(f.annotation, isClass && annotation == f.annotation) {
				s.markIncomplete("a field may be positional, renamed or a subcommand")
			}
		}
		s.add(o, name)
	}
}

// mayChangeTyroGrammar reports whether annotation may be a marker of tyro.conf or a union of dataclasses.
func mayChangeTyroGrammar(annotation value, isClass bool) bool {
	if g, isGeneric := unwrapOptional(annotation).(*generic); isGeneric {
		return !slices.ContainsFunc([]string{"List", "Tuple", "Sequence", "Set", "Dict"}, g.isNamed)
	}
	return !isClass
}
