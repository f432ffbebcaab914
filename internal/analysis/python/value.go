package python

import (
	"slices"
	"strconv"

	"trainc.dev/trainc/internal/source"
)

// value is an abstract Python value: nil if it is unknown, a string, an int, a bool, or one of this package's types.
// Every such type is comparable.
type value any

// none is None.
type none struct{}

// number is a number that is not an int.
type number struct{}

// reference is the qualified name of a module, or of a name that the repository does not define: "argparse.ArgumentParser".
type reference string

// deferred is a binding that is evaluated on first use, so that unused imports are never read.
type deferred struct {
	compute func() value
	result  value
}

// list is a list, a tuple or a set.
type list struct {
	items []value
	// isOpen is set if the list may have other items.
	isOpen bool
}

// dict is a dictionary with string keys, in insertion order.
type dict struct {
	keys  []string
	items map[string]value
	// isOpen is set if the dictionary may have other keys or values.
	isOpen bool
}

// commandLine is sys.argv[start:].
type commandLine struct {
	start int
	// isModified is set if the program may have added, removed or rewritten words.
	isModified bool
}

// commandWord is an item of a commandLine.
type commandWord struct{}

// generic is a subscripted type, such as Optional[int].
type generic struct {
	origin    reference
	arguments []value
}

// scope contains the variables of a module, a call or a class body, or the attributes of an instance.
type scope struct {
	variables map[string]value
	parent    *scope
	module    *module
	// outerNames are the names declared global or nonlocal.
	outerNames []string
	// parsers are those that any variable has had as its value.
	parsers []value
}

type function struct {
	*functionDefinition
	name  string
	scope *scope
	owner *class // the class that defines it, for super()
	// binding is "staticmethod", "classmethod", "property" or "".
	binding reference
	// options are those that click's decorators attached.
	options *optionSet
	// isEscaped is set if unknown code received the function, and may have wrapped it.
	isEscaped bool
	isRunning bool
}

// method is a function or a builtin with its first argument.
type method struct{ callee, receiver value }

// builtin is a function that is modelled in Go.
type builtin struct{ call func(*call) value }

type instance struct {
	class      *class // nil for a library's own parser
	attributes *scope
	options    *optionSet // set if it is an argparse parser
	isEscaped  bool
}

// superProxy is the result of super().
type superProxy struct {
	owner    *class
	receiver value
}

// call contains the evaluated arguments of a call.
type call struct {
	*interpreter
	pos        source.Span
	positional []value
	keywords   dict
	// hasUnknownPositional is set if more positional arguments may follow.
	hasUnknownPositional bool
}

// getArgument returns the argument at index or called name, and whether the call may have one. index is -1 for a
// keyword-only parameter.
func (c *call) getArgument(index int, name string) (v value, isPresent bool) {
	if index >= 0 && index < len(c.positional) {
		return c.positional[index], true
	}
	v, isPresent = c.keywords.items[name]
	return v, isPresent || c.keywords.isOpen || index >= 0 && c.hasUnknownPositional
}

// getOptional returns the argument at index or called name, or None if there is none.
func (c *call) getOptional(index int, name string) value {
	if v, isPresent := c.getArgument(index, name); isPresent {
		return v
	}
	return none{}
}

// getKeyword is getOptional for a keyword-only parameter.
func (c *call) getKeyword(name string) value { return c.getOptional(-1, name) }

// maySet reports whether one of the keyword arguments called names may be true.
func (c *call) maySet(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !isFalse(c.getKeyword(name)) })
}

// withArguments returns a call at the position of c with only the given positional arguments.
func (c *call) withArguments(positional ...value) *call {
	return &call{interpreter: c.interpreter, pos: c.pos, positional: positional}
}

func (d *dict) set(key string, item value) {
	if _, exists := d.items[key]; !exists {
		d.keys = append(d.keys, key)
	}
	if d.items == nil {
		d.items = map[string]value{}
	}
	d.items[key] = item
}

// update copies the items of other, which may be unknown.
func (d *dict) update(other value) {
	source, isDict := other.(*dict)
	if !isDict {
		d.isOpen = true
		return
	}
	d.isOpen = d.isOpen || source.isOpen
	for _, key := range source.keys {
		if source.isOpen {
			d.set(key, nil)
		} else {
			d.set(key, source.items[key])
		}
	}
}

// escape records that code which the interpreter does not follow may modify each of values.
func escape(values ...value) {
	for _, v := range values {
		switch v := v.(type) {
		case *list:
			if !v.isOpen {
				v.isOpen = true
				escape(v.items...)
			}
		case *dict:
			v.isOpen = true
			for key, item := range v.items {
				v.items[key] = nil
				escape(item)
			}
		case *instance:
			if !v.isEscaped {
				v.isEscaped = true
				escape(v.options)
				for _, attribute := range v.attributes.variables {
					escape(attribute)
				}
			}
		case *method:
			escape(v.receiver)
		case *function:
			if !v.isEscaped {
				v.isEscaped = true
				v.escapeCapturedParsers()
			}
		case *subparsers:
			escape(v.parent)
		case *clickCommand:
			escape(v.options)
		case *dotlist:
			v.words.isModified = true
		case *typerApplication:
			v.isEscaped = true
		case *option:
			v.relax()
		case *optionSet:
			if v != nil {
				v.markIncomplete("code that vet cannot follow receives the parser")
			}
		}
	}
}

// escapeCapturedParsers escapes the parsers that a lambda or a nested function can extend when unknown code calls it.
func (f *function) escapeCapturedParsers() {
	if f.name == "" || f.scope.parent != nil {
		for _, captured := range f.scope.parsers {
			escape(captured)
		}
	}
}

// merge returns the value of a variable that is a on one path and b on another.
func merge(a, b value) value {
	if a == b {
		return a
	}
	escape(a, b) // the unknown result is an alias of both
	return nil
}

// getTruth returns bool(v), if it is known.
func getTruth(v value) (isTrue, isKnown bool) {
	switch v := v.(type) {
	case bool:
		return v, true
	case none:
		return false, true
	case int:
		return v != 0, true
	case string:
		return v != "", true
	case *list:
		return len(v.items) > 0, !v.isOpen
	case *dict:
		return len(v.keys) > 0, !v.isOpen
	case *function, *method, *class:
		return true, true
	case *instance:
		return true, v.options != nil
	}
	return false, false
}

func isFalse(v value) bool {
	isTrue, isKnown := getTruth(v)
	return isKnown && !isTrue
}

// formatScalar returns str(v) for a string or an integer.
func formatScalar(v value) (text string, isKnown bool) {
	if integer, isInt := v.(int); isInt {
		return strconv.Itoa(integer), true
	}
	text, isKnown = v.(string)
	return text, isKnown
}

// getItems returns what iteration over v yields, and whether that is all.
func getItems(v value) (items []value, isComplete bool) {
	switch v := v.(type) {
	case *list:
		return v.items, !v.isOpen
	case *dict:
		for _, key := range v.keys {
			items = append(items, key)
		}
		return items, !v.isOpen
	case *commandLine:
		return []value{commandWord{}}, false
	}
	return nil, false
}

// getStrings returns the text of each item of v, or nil unless all are known.
func getStrings(v value) (texts []string) {
	items, isComplete := getItems(v)
	for _, item := range items {
		text, isKnown := formatScalar(item)
		if !isKnown || !isComplete {
			return nil
		}
		texts = append(texts, text)
	}
	return texts
}
