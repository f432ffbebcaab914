package python

import (
	"slices"
	"strings"
)

const argumentParser reference = "argparse.ArgumentParser"

// subparsers is the result of add_subparsers.
type subparsers struct{ parent *optionSet }

func listArgparseModels() map[reference]func(*call) value {
	return map[reference]func(*call) value{
		argumentParser: func(c *call) value {
			parser := c.newParser()
			c.initializeParser(parser)
			return parser
		},
		"deepspeed.add_config_arguments": addDeepSpeedOptions,
	}
}

func isParser(v value) bool {
	object, isInstance := v.(*instance)
	return isInstance && object.options != nil
}

func (c *call) newParser() *instance {
	return &instance{attributes: newScope(nil, nil), options: c.newOptionSet(syntax{allowsAbbreviations: true})}
}

// adoptParserBase makes object a parser if its class derives from one.
func (c *call) adoptParserBase(object *instance) {
	ancestors := c.linearize(object.class)
	if !slices.Contains(ancestors, value(argumentParser)) && !slices.ContainsFunc(ancestors, isDataclassParser) {
		return
	}
	object.options = c.newParser().options
	if isFlexibleParser(object) {
		object.options.ignoresSeparators = true
		c.program.inspectedWords["--config"] = true
		return
	}
	for _, ancestor := range ancestors {
		if subclass, isClass := ancestor.(*class); isClass {
			for name := range c.getMembers(subclass).variables {
				if slices.Contains([]string{"parse_known_args", "_parse_known_args", "_parse_optional", "_get_option_tuples", "_get_value", "_get_values", "_check_value", "_add_action", "error", "exit"}, name) {
					object.options.markIncomplete("a subclass changes how argparse parses")
				}
			}
		} else if ancestor != argumentParser && !isDataclassParser(ancestor) {
			object.options.markIncomplete("the parser has a base class from another package")
		}
	}
}

// isFlexibleParser identifies vLLM's parser, which many repositories copy. It replaces the underscores in option names,
// and reads --config.
func isFlexibleParser(object *instance) bool {
	return object.class != nil && object.class.definition.name == "FlexibleArgumentParser"
}

func (c *call) initializeParser(parser *instance) value {
	s := parser.options
	if allowsAbbreviations, isPresent := c.getArgument(-1, "allow_abbrev"); isPresent && isFalse(allowsAbbreviations) {
		s.allowsAbbreviations = false
	}
	if c.maySet("prefix_chars") || len(c.positional) > 4 {
		s.markIncomplete("the parser's settings are not known")
	}
	if parents := c.getKeyword("parents"); parents != (none{}) {
		items, isComplete := getItems(parents)
		for _, parent := range items {
			if isComplete = isComplete && isParser(parent); isComplete {
				c.consume(len(parent.(*instance).options.names) + len(parent.(*instance).options.positionals))
				s.include(parent.(*instance).options)
			}
		}
		if !isComplete {
			s.markIncomplete("a parent parser is not known")
		}
	}
	return none{}
}

// getParserMethod returns the method called name of an ArgumentParser, an argument group or a subclass from a library.
func getParserMethod(parser *instance, name string) value {
	return bindModel(parser, func(c *call, parser *instance) value {
		switch name {
		case "__init__":
			if slices.ContainsFunc(c.linearize(parser.class), isDataclassParser) {
				return c.initializeDataclassParser(parser)
			}
			return c.initializeParser(parser)
		case "add_argument":
			return c.addArgument(parser.options)
		case "add_argument_group", "add_mutually_exclusive_group":
			return &instance{attributes: newScope(nil, nil), options: parser.options}
		case "add_subparsers":
			if c.maySet("action", "parser_class") {
				escape(parser)
			}
			return &subparsers{parser.options}
		case "parse_args", "parse_intermixed_args":
			c.recordOptionParse(parser.options, c.getOptional(0, "args"), "")
		case "parse_known_args", "parse_known_intermixed_args":
			return &list{items: []value{nil, c.parseKnownArguments(parser)}}
		case "error", "exit":
			c.isHalted = true
		case "set_defaults", "get_default", "print_help", "print_usage", "format_help", "format_usage":
		default:
			return c.invokeDataclassParserMethod(parser, name)
		}
		return nil
	})
}

// parseKnownArguments returns the words that remain.
func (c *call) parseKnownArguments(parser *instance) value {
	c.recordOptionParse(parser.options, c.getOptional(0, "args"), "the program ignores unknown arguments, or passes them on")
	return &commandLine{start: 1, isModified: true}
}

func (c *call) addArgument(s *optionSet) value {
	names := getStrings(&list{items: c.positional})
	if names == nil || c.hasUnknownPositional {
		s.markIncomplete("the name of an option is computed")
		return nil
	}
	o := &option{pos: c.pos, isConditional: c.uncertainty > 0}
	action := c.getKeyword("action")
	if action == reference("argparse.BooleanOptionalAction") {
		for _, name := range names {
			names = append(names, "--no-"+strings.TrimPrefix(name, "--"))
		}
	}
	o.applyArgparseKeywords(c)
	if o.isRequired = c.getKeyword("required") == true && !o.isConditional; strings.HasPrefix(names[0], "-") {
		s.add(o, names...)
		return o
	}
	if o.name = names[0]; o.isConditional || o.minValues == 0 && c.getKeyword("nargs") == nil {
		o.relax()
		o.isRemainder = true
	}
	s.positionals = append(s.positionals, o)
	return o
}

// applyArgparseKeywords sets the number, the type and the choices of the values of o.
func (o *option) applyArgparseKeywords(c *call) {
	switch c.getKeyword("action") {
	case none{}, "store", "append", "extend":
	case "store_true", "store_false", "store_const", "append_const", "count", "help", "version", reference("argparse.BooleanOptionalAction"):
		return
	default:
		o.maxValues = unlimited
		return
	}
	o.setValueCount(1)
	o.applyValueCount(c.getKeyword("nargs"))
	conversion := c.getKeyword("type")
	if o.valueType = getValueType(conversion); conversion == (none{}) || conversion == reference("str") || o.valueType == intType {
		o.choices = getStrings(c.getKeyword("choices"))
	}
}

// applyValueCount applies argparse's nargs.
func (o *option) applyValueCount(nargs value) {
	switch nargs {
	case none{}:
	case "?", reference("argparse.OPTIONAL"):
		o.minValues, o.maxValues = 0, 1
	case "+", reference("argparse.ONE_OR_MORE"):
		o.minValues, o.maxValues = 1, unlimited
	case "...", "A...", reference("argparse.REMAINDER"), reference("argparse.PARSER"):
		o.minValues, o.maxValues, o.isRemainder = 0, unlimited, true
	default:
		o.minValues, o.maxValues = 0, unlimited
		if count, isInt := nargs.(int); isInt && count >= 0 {
			o.setValueCount(count)
		}
	}
}

func (c *call) addSubparser(group *subparsers) value {
	parser := c.newParser()
	names := []value{c.getOptional(0, "name")}
	if aliases := c.getKeyword("aliases"); aliases != (none{}) {
		items, isComplete := getItems(aliases)
		if names = append(names, items...); !isComplete {
			names = append(names, nil)
		}
	}
	for _, name := range names {
		if name, isKnown := name.(string); isKnown {
			group.parent.addSubcommand(name, parser.options)
		} else {
			group.parent.markIncomplete("the name of a subcommand is computed")
		}
	}
	parser.options.ignoresSeparators = group.parent.ignoresSeparators
	if _, hasDataclasses := c.keywords.items["dataclass_types"]; hasDataclasses {
		c.withKeywordsOnly().initializeDataclassParser(parser)
	} else {
		c.initializeParser(parser)
	}
	return parser
}

func (c *call) withKeywordsOnly() *call {
	return &call{interpreter: c.interpreter, pos: c.pos, keywords: c.keywords}
}

func addDeepSpeedOptions(c *call) value {
	parser := c.getOptional(0, "parser")
	if isParser(parser) {
		s := parser.(*instance).options
		s.addFlags("--deepspeed", "--deepscale", "--deepspeed_mpi")
		s.add(&option{minValues: 1, maxValues: 1}, "--deepspeed_config")
		s.add(&option{minValues: 1, maxValues: 1, isConditional: true}, "--deepscale_config")
	}
	return parser
}
