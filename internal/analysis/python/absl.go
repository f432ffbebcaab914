package python

import "strings"

// abslFlags are the flags of absl.app and absl.logging.
//
//nolint:misspell // absl spells --helpfull this way.
const abslFlags = `alsologtostderr helpfull helpshort helpxml log_dir logger_levels logtostderr only_check_args only_check_flags
	pdb pdb_post_mortem profile_file run_with_pdb run_with_profiling showprefixforinfo stderrthreshold
	use_cprofile_for_profiling v verbosity`

func listAbslModels() map[reference]func(*call) value {
	models := map[reference]func(*call) value{
		"absl.app.run":                      runAbslApplication,
		"absl.flags.mark_flag_as_required":  func(c *call) value { return c.markFlagsRequired(&list{items: c.positional}) },
		"absl.flags.mark_flags_as_required": func(c *call) value { return c.markFlagsRequired(c.getOptional(0, "flag_names")) },
	}
	for kind := range strings.FieldsSeq(`string integer float bool boolean enum enum_class list spaceseplist alias
		multi multi_string multi_integer multi_float multi_enum multi_enum_class`) {
		models[reference("absl.flags.DEFINE_"+kind)] = func(c *call) value { return c.defineFlag(kind) }
	}
	for _, name := range []reference{"absl.flags.DEFINE", "absl.flags.DEFINE_flag"} {
		models[name] = func(c *call) value { return c.withArguments().defineFlag("") }
	}
	return models
}

func (in *interpreter) getFlags() *optionSet {
	if in.flags == nil {
		in.flags = &optionSet{allowsDashValues: true, allowsSingleDash: true, positionals: []*option{{maxValues: unlimited}}}
		for name := range strings.FieldsSeq(abslFlags) {
			in.flags.add(&option{maxValues: 1}, "--"+name, "--no"+name)
		}
		in.program.inspectedWords["--flagfile"], in.program.inspectedWords["--undefok"] = true, true
	}
	return in.flags
}

func (c *call) defineFlag(kind string) value {
	s := c.getFlags()
	name, isKnown := c.getOptional(0, "name").(string)
	if !isKnown {
		s.markIncomplete("the name of a flag is computed")
		return nil
	}
	o := &option{pos: c.pos, minValues: 1, maxValues: 1, isRequired: c.getKeyword("required") == true && c.uncertainty == 0}
	names := []string{"--" + name}
	if shortName, hasShortName := c.getKeyword("short_name").(string); hasShortName {
		names = append(names, "--"+shortName)
	}
	switch strings.TrimPrefix(kind, "multi_") {
	case "bool", "boolean", "alias":
		o.minValues, names = 0, append(names, "--no"+name)
	case "integer":
		o.valueType = intType
	case "float":
		o.valueType = floatType
	case "enum":
		if c.getKeyword("case_sensitive") == (none{}) {
			o.choices = getStrings(c.getOptional(2, "enum_values"))
		}
	}
	o.hasDefault = c.getOptional(1, "default") != none{}
	s.add(o, names...)
	return nil
}

func (c *call) markFlagsRequired(names value) value {
	for _, name := range getStrings(names) {
		if o := c.getFlags().options["--"+name]; o != nil && !o.hasDefault && c.uncertainty == 0 {
			o.isRequired = true
		}
	}
	return nil
}

// runAbslApplication executes every import first, since any module may define flags.
func runAbslApplication(c *call) value {
	s := c.getFlags()
	if c.maySet("flags_parser") {
		s.markIncomplete("the program has its own flags_parser")
	}
	// Once the flags are known to be incomplete, only the direct imports are worth reading.
	for i, directCount := 0, len(c.imported); i < len(c.imported) && (i < directCount || s.uncertainty == ""); i++ {
		imported := c.imported[i]
		for name := imported.module; name != ""; name = getParentName(name) {
			c.importModule(name)
		}
		isFound := c.importModule(imported.module) != nil
		if imported.name != "" && c.importModule(imported.module+"."+imported.name) != nil {
			isFound = true
		}
		if !isFound && !isFlagFree(imported.module) {
			s.markIncomplete(imported.module + " may define more flags")
		}
	}
	words := c.getOptional(1, "argv")
	if words == value(c.argv) {
		words = none{}
	}
	c.recordParse(s, words, "")
	return nil
}
