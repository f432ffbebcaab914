package python

import (
	"slices"
	"strings"
)

// dataclassParsers are HfArgumentParser and its subclass in TRL.
var dataclassParsers = []reference{
	"transformers.HfArgumentParser", "transformers.hf_argparser.HfArgumentParser",
	"trl.TrlParser", "trl.scripts.utils.TrlParser", "trl.commands.cli_utils.TrlParser",
}

func listTransformersModels() map[reference]func(*call) value {
	models := map[reference]func(*call) value{
		"transformers.hf_argparser.HfArg": func(c *call) value {
			metadata := &dict{}
			if metadata.update(&c.keywords); c.maySet("metadata") {
				metadata.update(c.getKeyword("metadata"))
			}
			c.keywords.set("metadata", metadata)
			return fieldSpecifier{c}
		},
	}
	for _, name := range dataclassParsers {
		models[name] = func(c *call) value {
			parser := c.newParser()
			c.initializeDataclassParser(parser)
			return parser
		}
	}
	return models
}

func isDataclassParser(v value) bool {
	name, _ := v.(reference)
	return slices.Contains(dataclassParsers, name)
}

func (c *call) initializeDataclassParser(parser *instance) value {
	c.initializeParser(parser)
	switch dataclasses := c.getOptional(0, "dataclass_types").(type) {
	case none:
	case *list:
		for _, dataclass := range dataclasses.items {
			c.addDataclassOptions(parser.options, dataclass)
		}
		if dataclasses.isOpen {
			c.addDataclassOptions(parser.options, nil)
		}
	default:
		c.addDataclassOptions(parser.options, dataclasses)
	}
	return none{}
}

func (c *call) addDataclassOptions(s *optionSet, dataclass value) {
	fields, unknownAncestors := c.listFields(dataclass)
	for _, f := range fields {
		addFieldOption(s, f, len(unknownAncestors) > 0)
	}
	for _, ancestor := range unknownAncestors {
		name, _ := ancestor.(reference)
		packageName, _, _ := strings.Cut(string(name), ".")
		className := name[strings.LastIndex(string(name), ".")+1:]
		switch {
		case packageName == "transformers" && className == "Seq2SeqTrainingArguments":
			c.addVersionedOptions(s, trainingArgumentsFields+seq2SeqTrainingArgumentsFields)
		case packageName == "transformers" && className == "TrainingArguments":
			c.addVersionedOptions(s, trainingArgumentsFields)
		case packageName == "trl" && strings.HasSuffix(string(className), "Config") && className != "ModelConfig":
			c.addVersionedOptions(s, trainingArgumentsFields)
			fallthrough
		default:
			s.markIncomplete("a dataclass has fields from another package")
		}
	}
}

// listFieldNames returns the option names of a field. Releases before 4.46 lack the one with dashes.
func listFieldNames(name string) []string {
	return []string{"--" + name, "--" + replaceUnderscores(name)}
}

func (c *call) addVersionedOptions(s *optionSet, fieldNames string) {
	s.hasVersionedOptions = true
	for name := range strings.FieldsSeq(fieldNames) {
		c.consume(1)
		if s.options["--"+name] == nil {
			s.add(&option{maxValues: unlimited, isConditional: true}, listFieldNames(name)...)
			s.addFlags(listFieldNames("no_" + name)...)
		}
	}
}

func addFieldOption(s *optionSet, f field, mayInheritDefault bool) {
	o := &option{pos: f.pos, isRequired: !f.hasDefault && !mayInheritDefault}
	annotation := unwrapOptional(f.annotation)
	items, isGeneric := annotation.(*generic)
	switch {
	case annotation == reference("bool"):
		o.maxValues, o.valueType, o.isRequired = 1, boolType, false
		if f.defaultValue != false {
			s.addFlags(listFieldNames("no_" + f.name)...)
		}
	case isGeneric && items.isNamed("List") && len(items.arguments) == 1:
		o.minValues, o.maxValues, o.valueType = 1, unlimited, getValueType(items.arguments[0])
	case o.applyAnnotation(annotation):
		o.setValueCount(1)
		o.applyValueCount(f.metadata.getKeyword("nargs"))
		if o.choices == nil && o.valueType != floatType {
			o.choices = getStrings(f.metadata.getKeyword("choices"))
		}
	default:
		o.maxValues = unlimited
	}
	if f.metadata.maySet("action") {
		o.relax()
	}
	names := listFieldNames(f.name)
	switch aliases := f.metadata.getKeyword("aliases").(type) {
	case none:
	case string:
		names = append(names, aliases)
	default:
		if names = append(names, getStrings(aliases)...); getStrings(aliases) == nil {
			s.markIncomplete("the metadata of a field is computed")
		}
	}
	s.add(o, names...)
}

// invokeDataclassParserMethod calls a method that ArgumentParser lacks.
func (c *call) invokeDataclassParserMethod(parser *instance, name string) value {
	switch name {
	case "parse_args_and_config":
		c.program.inspectedWords["--config"] = true
		fallthrough
	case "parse_args_into_dataclasses":
		if c.maySet("args_filename", "args_file_flag") || c.reader.repository.HasEntry(strings.TrimSuffix(c.entry.path, ".py")+".args") {
			parser.options.markIncomplete("the parser also reads arguments from a file")
		}
		if !isFalse(c.getOptional(1, "return_remaining_strings")) {
			c.parseKnownArguments(parser)
		} else {
			c.recordOptionParse(parser.options, c.getOptional(0, "args"), "")
		}
	case "parse_json_file", "parse_yaml_file":
		c.program.acceptsConfigFile, c.isHalted = true, true
	case "parse_dict":
	default:
		escape(parser)
	}
	return nil
}
