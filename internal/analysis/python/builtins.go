package python

import (
	"maps"
	"strings"
)

// builtinNames are the builtins that the models identify, besides the keys of library.
var builtinNames = []string{"int", "float", "bool", "object", "super", "Ellipsis"}

// library has a model for each function and class of other packages that defines or parses options. A model takes
// precedence over a copy of that package in the repository.
var library map[reference]func(*call) value

func init() { // the models refer to library, so an initializer would be a cycle
	library = map[reference]func(*call) value{
		"list": copyList, "tuple": copyList, "set": copyList, "sorted": copyList,
		"dict": newDict, "range": newRange, "getattr": getAttributeByName,
		"print": ignoreCall, "len": ignoreCall, "str": ignoreCall, "isinstance": ignoreCall, "hasattr": ignoreCall,
		"exit": haltPath, "quit": haltPath, "sys.exit": haltPath,
		"exec": runDynamicCode, "eval": runDynamicCode,
		"staticmethod": newBinder("staticmethod"), "classmethod": newBinder("classmethod"), "property": newBinder("property"),
		"functools.partial": newPartial,
		"functools.wraps":   newWrapsDecorator,
		"typing.cast":       func(c *call) value { return c.getOptional(1, "val") },
		"dataclasses.field": func(c *call) value { return fieldSpecifier{c} },
	}
	for _, models := range []map[reference]func(*call) value{
		listArgparseModels(), listTransformersModels(), listTyroModels(), listClickModels(), listTyperModels(),
		listAbslModels(), listHydraModels(), listOmegaConfModels(),
	} {
		maps.Copy(library, models)
	}
}

// ignoreCall models a function that does not modify its arguments.
func ignoreCall(*call) value { return nil }

func haltPath(c *call) value {
	c.isHalted = true
	return nil
}

func runDynamicCode(c *call) value {
	c.program.hasDynamicCode = true
	return nil
}

func copyList(c *call) value {
	result := &list{}
	switch iterable := c.getOptional(0, "iterable").(type) {
	case none:
	case *commandLine:
		return new(*iterable)
	default:
		c.extend(result, iterable)
	}
	return result
}

func newDict(c *call) value {
	result := &dict{}
	if initial := c.getOptional(0, ""); initial != (none{}) {
		result.update(initial)
	}
	if result.update(&c.keywords); result.isOpen || c.callDepth == 0 && len(result.keys) == 0 {
		escape(result, &c.keywords)
	}
	return result
}

// maxRangeLength is the length up to which a range is expanded.
const maxRangeLength = 16

func newRange(c *call) value {
	start, isStartKnown := c.getOptional(0, "").(int)
	end, isEndKnown := c.getOptional(1, "").(int)
	if len(c.positional) == 1 {
		start, end, isEndKnown = 0, start, true
	}
	if !isStartKnown || !isEndKnown || len(c.positional) > 2 || uint(end-start) > maxRangeLength {
		return nil
	}
	result := &list{}
	for i := start; i < end; i++ {
		result.items = append(result.items, i)
	}
	return result
}

func getAttributeByName(c *call) value {
	if name, isKnown := c.getOptional(1, "").(string); isKnown {
		return c.getAttribute(c.positional[0], name)
	}
	escape(c.positional...)
	return nil
}

func newBinder(binding reference) func(*call) value {
	return func(c *call) value {
		decorated, isFunction := c.getOptional(0, "").(*function)
		if !isFunction {
			return nil
		}
		decorated.binding = binding
		return decorated
	}
}

func newPartial(c *call) value {
	if len(c.positional) == 0 || c.hasUnknownPositional {
		return c.invokeUnknown()
	}
	return &method{receiver: &list{items: c.positional}, callee: &builtin{func(later *call) value {
		later.consume(len(c.positional) + len(c.keywords.keys))
		combined := later.withArguments(append(append([]value{}, c.positional[1:]...), later.positional[1:]...)...)
		combined.hasUnknownPositional = later.hasUnknownPositional
		combined.keywords.update(&c.keywords)
		combined.keywords.update(&later.keywords)
		return combined.invoke(c.positional[0])
	}}}
}

func newWrapsDecorator(c *call) value {
	wrapped, isFunction := c.getOptional(0, "wrapped").(*function)
	return &builtin{func(c *call) value {
		wrapper, isKnown := c.getOptional(0, "").(*function)
		if !isKnown || !isFunction {
			return c.invokeUnknown()
		}
		wrapper.name, wrapper.options, wrapper.isEscaped = wrapped.name, wrapped.options, wrapped.isEscaped
		return wrapper
	}}
}

// invokeBuiltinMethod calls the method called name of a string, a list, a dictionary or the command line.
func (c *call) invokeBuiltinMethod(receiver value, name string) value {
	switch receiver := receiver.(type) {
	case string:
		return c.invokeStringMethod(receiver, name)
	case *commandLine:
		if name == "copy" {
			return new(*receiver)
		}
		receiver.isModified = receiver.isModified || name != "index" && name != "count"
		return nil
	case *list:
		if name == "append" && c.uncertainty == 0 {
			c.extend(receiver, &list{items: c.positional})
			return none{}
		}
	case *dict:
		key, isString := c.getOptional(0, "").(string)
		switch item, exists := receiver.items[key]; {
		case receiver.isOpen:
		case name == "get" && isString && exists:
			return item
		case name == "get" && isString:
			return c.getOptional(1, "")
		case name == "keys":
			return copyList(c.withArguments(receiver))
		case name == "items":
			pairs := &list{}
			for _, key := range receiver.keys {
				pairs.items = append(pairs.items, &list{items: []value{key, receiver.items[key]}})
			}
			c.consume(len(pairs.items))
			return pairs
		}
	}
	escape(receiver)
	c.invokeUnknown()
	return nil
}

func (c *call) invokeStringMethod(receiver, name string) value {
	arguments := getStrings(&list{items: c.positional})
	switch {
	case len(receiver) > maxStringLength || len(arguments) != len(c.positional) || c.hasUnknownPositional:
	case name == "replace" && len(arguments) == 2 && len(arguments[1]) <= len(arguments[0]):
		return strings.ReplaceAll(receiver, arguments[0], arguments[1])
	case name == "format" && len(arguments) == 1 && strings.Count(receiver, "{") == 1 && strings.Contains(receiver, "{}"):
		return strings.Replace(receiver, "{}", arguments[0], 1)
	case name == "strip" && len(arguments) == 0:
		return strings.TrimSpace(receiver)
	case name == "lower":
		return strings.ToLower(receiver)
	case name == "startswith" && len(arguments) == 1:
		return strings.HasPrefix(receiver, arguments[0])
	}
	return nil
}
