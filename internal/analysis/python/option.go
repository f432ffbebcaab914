package python

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"trainc.dev/trainc/internal/source"
)

// unlimited is the maxValues of an option that takes any number of values.
const unlimited = math.MaxInt32

// valueType is the type to which a parser converts a value. Its text is used in messages.
type valueType string

const (
	anyType   valueType = ""
	intType   valueType = "an integer"
	floatType valueType = "a number"
	boolType  valueType = "true or false"
)

// getValueType returns the type of a conversion function or an annotation.
func getValueType(v value) valueType {
	switch v {
	case reference("int"):
		return intType
	case reference("float"):
		return floatType
	}
	return anyType
}

func (t valueType) accepts(text string) bool {
	text = strings.ReplaceAll(strings.TrimSpace(text), "_", "")
	var err error
	switch t {
	case intType:
		_, err = strconv.Atoi(text)
	case floatType:
		_, err = strconv.ParseFloat(text, 64)
	case boolType:
		return slices.Contains([]string{"true", "t", "yes", "y", "1", "false", "f", "no", "n", "0"}, strings.ToLower(text))
	}
	return !errors.Is(err, strconv.ErrSyntax)
}

// option is an option or a positional parameter.
type option struct {
	name                   string      // for messages
	pos                    source.Span // zero if another package defines it
	minValues, maxValues   int
	valueType              valueType
	choices                []string // nil if any value is accepted
	isRequired, hasDefault bool
	// isConditional is set if the program may not define it.
	isConditional bool
	// isRemainder is set if it takes all further words, including options.
	isRemainder bool
}

// relax removes every constraint, for an option whose definition is not fully known.
func (o *option) relax() {
	*o = option{name: o.name, pos: o.pos, maxValues: unlimited, isConditional: true, isRemainder: o.isRemainder}
}

func (o *option) setValueCount(count int) { o.minValues, o.maxValues = count, count }

// syntax is the properties in which libraries differ.
type syntax struct {
	allowsAbbreviations bool
	// ignoresSeparators is set if - and _ are equivalent in a name.
	ignoresSeparators bool
	// allowsDashValues is set if an option takes the next word even if that starts with a dash.
	allowsDashValues bool
	// allowsSingleDash is set if -name is equivalent to --name.
	allowsSingleDash bool
}

// optionSet is the grammar of a parser with options.
type optionSet struct {
	syntax
	options     map[string]*option // by name, with its dashes
	names       []string           // in order of definition
	positionals []*option
	subcommands map[string]*optionSet
	// openPrefixes are the prefixes of names that are not known.
	openPrefixes []string
	// uncertainty is why the parser may have other options, or "".
	uncertainty string
	// hasVersionedOptions is set if it includes a table of another package's options, which a later release may extend.
	hasVersionedOptions bool
	// creator is the initialization that created the parser, or nil.
	creator *initialization
}

func (s *optionSet) markIncomplete(reason string) { s.uncertainty = cmp.Or(s.uncertainty, reason) }

// add defines o under each of names. A name that is defined twice may have either definition.
func (s *optionSet) add(o *option, names ...string) {
	if s.options == nil {
		s.options = map[string]*option{}
	}
	for _, name := range names {
		o.name = cmp.Or(o.name, name)
		if previous := s.options[name]; previous == nil {
			s.options[name], s.names = o, append(s.names, name)
		} else if previous != o {
			previous.relax()
			o.relax()
		}
	}
}

// addFlags defines options without a value.
func (s *optionSet) addFlags(names ...string) {
	for _, name := range names {
		if s.options[name] == nil {
			s.add(&option{}, name)
		}
	}
}

// include adds the options of parent.
func (s *optionSet) include(parent *optionSet) {
	for _, name := range parent.names {
		s.add(parent.options[name], name)
	}
	s.positionals = append(s.positionals, parent.positionals...)
	s.hasVersionedOptions = s.hasVersionedOptions || parent.hasVersionedOptions
	if s.markIncomplete(parent.uncertainty); parent.subcommands != nil {
		s.markIncomplete("the parser inherits subcommands")
	}
}

func (s *optionSet) addSubcommand(name string, options *optionSet) {
	if s.subcommands == nil {
		s.subcommands = map[string]*optionSet{}
	}
	if s.subcommands[name] != nil {
		options.markIncomplete("the subcommand is defined twice")
	}
	s.subcommands[name] = options
}

func (in *interpreter) newOptionSet(style syntax) *optionSet {
	return &optionSet{syntax: style, creator: in.initialization}
}

// recordOptionParse is recordParse for a parser that other modules could extend.
func (c *call) recordOptionParse(s *optionSet, words value, uncertainty string) {
	if s.creator != nil && s.creator.isFinished {
		s.markIncomplete("other modules may add options to this global parser")
	}
	if c.pos.File != c.entry.file && slices.ContainsFunc(c.imported, isPatch) {
		s.markIncomplete("an imported patch may replace the function that defines the options")
	}
	c.recordParse(s, words, uncertainty)
}

// isPatch reports whether imported is named like a module that modifies others when it is imported, as the ports of
// Megatron to other accelerators do. The interpreter does not execute an import whose name is unused.
func isPatch(imported importedName) bool {
	name := imported.name
	if name == "" {
		name = imported.module
	}
	return slices.ContainsFunc([]string{"_adaptor", "_patch", ".patch", "patches"}, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func replaceUnderscores(name string) string { return strings.ReplaceAll(name, "_", "-") }
