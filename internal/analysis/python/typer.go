package python

import "slices"

// typerApplication is an instance of typer.Typer.
type typerApplication struct {
	options   *optionSet
	commands  []typerCommand
	callback  *function
	isEscaped bool
}

type typerCommand struct {
	callback *function
	// name is None if it is derived from callback.
	name        value
	hasSettings bool
}

// typerParameter is the result of typer.Option or typer.Argument.
type typerParameter struct {
	*call
	isOption bool
}

func listTyperModels() map[reference]func(*call) value {
	return map[reference]func(*call) value{
		"typer.Typer": func(c *call) value {
			return &typerApplication{options: c.newOptionSet(clickSyntax), isEscaped: c.maySet("cls", "context_settings", "callback", "chain")}
		},
		"typer.run": func(c *call) value {
			callback, isFunction := c.getOptional(0, "function").(*function)
			if !isFunction {
				return nil
			}
			return c.withArguments().runTyperApplication(&typerApplication{options: &optionSet{syntax: clickSyntax}, commands: []typerCommand{{callback: callback}}})
		},
		"typer.Option":   func(c *call) value { return typerParameter{c, true} },
		"typer.Argument": func(c *call) value { return typerParameter{c, false} },
	}
}

func getTyperAttribute(application *typerApplication, name string) value {
	if name != "command" && name != "callback" {
		escape(application)
		return nil
	}
	return bindModel(application, func(settings *call, application *typerApplication) value {
		return &builtin{func(c *call) value {
			callback, isFunction := c.getOptional(0, "").(*function)
			hasSettings := settings.maySet("cls", "context_settings")
			switch {
			case !isFunction || name == "callback" && hasSettings || c.uncertainty > 0:
				escape(application)
			case name == "callback":
				application.callback = callback
			default:
				application.commands = append(application.commands, typerCommand{callback, settings.getOptional(0, "name"), hasSettings})
			}
			return c.getOptional(0, "")
		}}
	})
}

func (c *call) runTyperApplication(application *typerApplication) value {
	s := &optionSet{syntax: clickSyntax, creator: application.options.creator}
	if application.isEscaped {
		s.markIncomplete("the application has settings or commands that vet cannot follow")
	}
	s.addFlags("--install-completion", "--show-completion")
	if application.callback != nil {
		c.addTyperParameters(s, typerCommand{callback: application.callback})
	}
	for _, command := range application.commands {
		options := s
		if len(application.commands) > 1 || application.callback != nil {
			options = &optionSet{syntax: clickSyntax}
			if name, isNamed := command.name.(string); isNamed {
				s.addSubcommand(name, options)
			} else if s.addSubcommandOf(command.callback, options); command.name != (none{}) {
				s.markIncomplete("the name of a subcommand is computed")
			}
		}
		c.addTyperParameters(options, command)
	}
	return c.runClickCommand(&clickCommand{s})
}

func (c *call) addTyperParameters(s *optionSet, command typerCommand) {
	fields, isComplete := c.listParameters(command.callback)
	if !isComplete || command.hasSettings {
		s.markIncomplete("the command has settings or decorators that vet cannot follow")
	}
	for _, f := range fields {
		if f.annotation != reference("typer.Context") {
			addTyperParameter(s, f)
		}
	}
}

func addTyperParameter(s *optionSet, f field) {
	settings, isExplicit := f.defaultValue.(typerParameter)
	var declarations []value
	if isExplicit { // name: T = typer.Option(default, *declarations)
		defaultValue, isPresent := settings.getArgument(0, "default")
		f.hasDefault = isPresent && defaultValue != reference("Ellipsis")
		declarations = settings.positional[min(1, len(settings.positional)):]
	} else {
		settings = typerParameter{&call{}, f.hasDefault}
	}
	isKnown := f.defaultValue != nil || !f.hasDefault
	if g, isGeneric := f.annotation.(*generic); isGeneric && g.isNamed("Annotated") && len(g.arguments) > 1 {
		f.annotation = g.arguments[0]
		if settings, isKnown = g.arguments[1].(typerParameter); isKnown {
			declarations = settings.positional
		}
	}
	names := getStrings(&list{items: declarations})
	if !isKnown || len(names) != len(declarations) || settings.hasUnknownPositional {
		s.markIncomplete("the definition of an option is computed")
		return
	}
	o := &option{pos: f.pos, minValues: 1, maxValues: 1}
	annotation := unwrapOptional(f.annotation)
	if !o.applyAnnotation(annotation) || settings.maySet("parser", "click_type", "count", "is_flag", "prompt") || settings.getKeyword("case_sensitive") != (none{}) {
		o.relax()
	}
	isRequired := !f.hasDefault && !settings.maySet("envvar", "prompt", "default_factory")
	if !settings.isOption {
		if o.name, s.positionals = f.name, append(s.positionals, o); !isRequired {
			o.minValues = 0
		}
		return
	}
	if o.isRequired = isRequired; annotation == reference("bool") {
		o.setValueCount(0)
	}
	if !slices.ContainsFunc(names, isOptionWord) {
		names = []string{"--" + replaceUnderscores(f.name), "--" + normalizeName(f.name)}
		if o.minValues == 0 {
			names = append(names, "--no-"+normalizeName(f.name))
		}
	}
	s.addClickNames(o, names)
}
