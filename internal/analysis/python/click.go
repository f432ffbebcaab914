package python

import (
	"slices"
	"strings"
)

// clickCommand is a command or a group.
type clickCommand struct{ options *optionSet }

var clickSyntax = syntax{allowsDashValues: true}

func listClickModels() map[reference]func(*call) value {
	return map[reference]func(*call) value{
		"click.command":  func(c *call) value { return c.newClickCommandDecorator(nil, false) },
		"click.group":    func(c *call) value { return c.newClickCommandDecorator(nil, true) },
		"click.option":   func(c *call) value { return newClickParameterDecorator(c, (*call).addClickOption) },
		"click.argument": func(c *call) value { return newClickParameterDecorator(c, (*call).addClickArgument) },
		"click.Choice": func(c *call) value {
			if isCaseSensitive, isPresent := c.getArgument(1, "case_sensitive"); isPresent && isCaseSensitive != true {
				return nil
			}
			choices, isComplete := getItems(c.getOptional(0, "choices"))
			if !isComplete {
				return nil
			}
			return &generic{"typing.Literal", slices.Clone(choices)}
		},
		"click.help_option":    func(c *call) value { return newClickParameterDecorator(c, (*call).addClickExitOption) },
		"click.version_option": func(c *call) value { return newClickParameterDecorator(c, (*call).addClickExitOption) },
		"click.pass_context":   func(c *call) value { return c.getOptional(0, "f") },
		"click.pass_obj":       func(c *call) value { return c.getOptional(0, "f") },
	}
}

func newClickParameterDecorator(definition *call, add func(*call, *optionSet)) value {
	return &builtin{func(c *call) value {
		switch decorated := c.getOptional(0, "").(type) {
		case *function:
			if decorated.options == nil {
				decorated.options = &optionSet{syntax: clickSyntax}
			}
			add(definition, decorated.options)
		case *clickCommand:
			add(definition, decorated.options)
		}
		return c.getOptional(0, "")
	}}
}

// newClickCommandDecorator models click.command and click.group, or those methods of parent.
func (c *call) newClickCommandDecorator(parent *clickCommand, isGroup bool) value {
	decorate := func(application *call) value {
		command := &clickCommand{&optionSet{syntax: clickSyntax}}
		if isGroup {
			command.options = application.newOptionSet(clickSyntax)
			command.options.subcommands = map[string]*optionSet{}
		}
		decorated, isFunction := application.getOptional(0, "").(*function)
		if !isFunction || decorated.isEscaped || c.maySet("cls", "context_settings", "params", "chain", "commands") {
			command.options.markIncomplete("the command has settings or decorators that vet cannot follow")
		}
		if isFunction && decorated.options != nil {
			c.consume(len(decorated.options.names) + len(decorated.options.positionals))
			command.options.include(decorated.options)
		}
		if name, isNamed := c.getOptional(0, "name").(string); parent != nil && isNamed {
			parent.options.addSubcommand(name, command.options)
		} else if parent != nil && isFunction {
			parent.options.addSubcommandOf(decorated, command.options)
		} else if parent != nil {
			escape(parent)
		}
		return command
	}
	if _, isBare := c.getOptional(0, "").(*function); isBare {
		return decorate(c)
	}
	return &builtin{decorate}
}

// addSubcommandOf adds each name that some release of click or typer derives from the name of callback.
func (s *optionSet) addSubcommandOf(callback *function, options *optionSet) {
	name := strings.ToLower(replaceUnderscores(callback.name))
	s.addSubcommand(name, options)
	if stem, suffix, _ := strings.CutLast(name, "-"); slices.Contains([]string{"command", "cmd", "group", "grp"}, suffix) {
		s.addSubcommand(stem, options)
	}
}

func getClickAttribute(command *clickCommand, name string) value {
	if name == "command" || name == "group" {
		return bindModel(command, func(c *call, parent *clickCommand) value { return c.newClickCommandDecorator(parent, name == "group") })
	}
	escape(command)
	return nil
}

func (c *call) runClickCommand(command *clickCommand) value {
	if len(c.positional) > 1 || slices.ContainsFunc(c.keywords.keys, func(name string) bool { return name != "obj" && name != "prog_name" }) {
		command.options.markIncomplete("the command is called with settings that vet cannot follow")
	}
	c.recordOptionParse(command.options, c.getOptional(0, "args"), "")
	return nil
}

func (c *call) addClickOption(s *optionSet) {
	declarations := getStrings(&list{items: c.positional})
	if declarations == nil || c.hasUnknownPositional || c.maySet("cls") {
		s.markIncomplete("the definition of an option is computed")
		return
	}
	o := c.newClickParameter()
	o.isRequired = c.getKeyword("required") == true && c.getKeyword("default") == (none{}) && !c.maySet("envvar", "prompt") && c.uncertainty == 0
	if _, hasFlagValue := c.getArgument(-1, "flag_value"); hasFlagValue || c.maySet("is_flag", "count", "prompt") {
		o.minValues = 0
		if c.getKeyword("is_flag") == true {
			o.maxValues = 0
		}
	}
	s.addClickNames(o, declarations)
}

// addClickNames defines o under declarations such as "-v", "--shout/--no-shout" and the name of the Python parameter.
func (s *optionSet) addClickNames(o *option, declarations []string) {
	for _, declaration := range declarations {
		if strings.Contains(declaration, "/") {
			o.setValueCount(0)
		}
		for name := range strings.SplitSeq(declaration, "/") {
			if name = strings.TrimSpace(name); strings.HasPrefix(name, "-") {
				s.add(o, name)
			}
		}
	}
}

// addClickExitOption adds an option that ends the program before the others are checked.
func (c *call) addClickExitOption(*optionSet) {
	for _, name := range append([]value{"--version"}, c.positional...) {
		c.assumeAbsent(name)
	}
}

func (c *call) addClickArgument(s *optionSet) {
	o := c.newClickParameter()
	o.name, _ = c.getOptional(0, "").(string)
	if c.getKeyword("required") != (none{}) || c.getKeyword("default") != (none{}) || c.maySet("envvar", "cls") {
		o.minValues = 0
	}
	s.positionals = slices.Insert(s.positionals, 0, o) // decorators apply from the last to the first
}

func (c *call) newClickParameter() *option {
	o := &option{pos: c.pos, minValues: 1, maxValues: 1}
	conversion := c.getKeyword("type")
	if _, isInt := c.getKeyword("default").(int); isInt && conversion == (none{}) {
		conversion = reference("int")
	}
	if !o.applyAnnotation(conversion) && conversion != (none{}) {
		o.maxValues = unlimited // a tuple of types takes several values
	}
	o.applyValueCount(c.getKeyword("nargs"))
	return o
}
