package python

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/symbolic"
)

// hydraApplication is the grammar of a function that @hydra.main decorates.
type hydraApplication struct {
	// directory is that of the module which defines the function. configPath is relative to it.
	directory, configPath, configName string
	store                             map[string]*configNode
}

func listHydraModels() map[reference]func(*call) value {
	return map[reference]func(*call) value{
		"hydra.main":                                   newHydraDecorator,
		"nemo.core.config.hydra_runner":                newHydraDecorator,
		"hydra.core.config_store.ConfigStore.instance": func(*call) value { return reference("hydra.core.config_store.ConfigStore") },
		"hydra.core.config_store.ConfigStore.store":    storeConfig,
	}
}

func newHydraDecorator(settings *call) value {
	return &builtin{func(c *call) value {
		task, isFunction := c.getOptional(0, "").(*function)
		if !isFunction {
			return nil
		}
		return &builtin{func(c *call) value {
			if len(c.positional) > 0 {
				return c.invoke(task) // the caller passes a config
			}
			configPath, isPathKnown := getOptionalString(settings.getOptional(0, "config_path"))
			configName, isNameKnown := getOptionalString(settings.getOptional(1, "config_name"))
			if isPathKnown && isNameKnown && !settings.maySet("schema") {
				directory := path.Dir(c.findModulePath(settings))
				c.recordParse(&hydraApplication{directory, configPath, configName, maps.Clone(c.configStore)}, none{}, "")
			}
			return nil
		}}
	}}
}

// findModulePath returns the path of the module that contains c.
func (in *interpreter) findModulePath(c *call) string {
	for _, m := range in.modules {
		if m != nil && m.file == c.pos.File {
			return m.path
		}
	}
	return in.entry.path
}

func getOptionalString(v value) (text string, isKnown bool) {
	text, isKnown = v.(string)
	return text, isKnown || v == none{}
}

// storeConfig models ConfigStore.store. A config that it cannot represent is stored without keys.
func storeConfig(c *call) value {
	name, isNameKnown := c.getOptional(0, "name").(string)
	group, isGroupKnown := getOptionalString(c.getOptional(2, "group"))
	if !isNameKnown || !isGroupKnown {
		return nil
	}
	keys := c.convertDataclass(c.getOptional(1, "node"), 0)
	if keys.children["defaults"] != nil || c.getOptional(3, "package") != (none{}) {
		keys = &configNode{}
	}
	if c.configStore == nil {
		c.configStore = map[string]*configNode{}
	}
	c.configStore[path.Join(group, name)] = keys
	return nil
}

// override is a word such as key=value, +key=value, ++key=value or ~key.
type override struct {
	operator, name string
	key, value     symbolic.Value
}

func parseOverride(word symbolic.Value) override {
	key, assigned, hasValue := word.Cut("=")
	if !hasValue {
		key = word
	}
	text := key.Pattern()
	name := strings.TrimLeft(text, "+~")
	return override{text[:len(text)-len(name)], name, key.Slice(len(text)-len(name), len(text)), assigned}
}

func (application *hydraApplication) match(m *matcher) {
	composer := &composer{matcher: m, store: application.store, choices: map[string]groupChoice{}}
	overrides, isKnown := composer.parseCommandLine(*application)
	if !isKnown {
		return
	}
	composer.extendSearchPath()
	overrides = slices.DeleteFunc(overrides, composer.consumeGroupOverride)
	config := composer.compose()
	if config == nil {
		return
	}
	for _, o := range overrides {
		m.applyOverride(config, o)
	}
}

// parseCommandLine applies Hydra's own options, and returns the overrides. isKnown is false if the config is not known.
func (c *composer) parseCommandLine(application hydraApplication) (overrides []override, isKnown bool) {
	var extraDirectories []string
	for words := c.command.Args; len(words) > 0; words = words[1:] {
		o := parseOverride(words[0])
		if !strings.HasPrefix(o.name, "-") {
			overrides = append(overrides, o)
			continue
		}
		if o.name == "-m" || o.name == "--multirun" || o.name == "--run" || o.name == "--resolve" {
			continue
		}
		if o.value == nil && len(words) > 1 {
			words = words[1:]
			o.value = words[0]
		}
		text, isKnown := o.value.KnownText()
		switch {
		case !isKnown:
			return nil, false
		case o.name == "--config-name" || o.name == "-cn":
			application.configName = text
		case o.name == "--config-path" || o.name == "-cp":
			application.configPath = text
		case o.name == "--config-dir" || o.name == "-cd":
			extraDirectories = append(extraDirectories, path.Join(c.command.Directory, text))
		default:
			c.reportHydraOption(o)
			return nil, false
		}
	}
	c.primaryName = application.configName
	c.directories = append([]string{path.Join(application.directory, application.configPath)}, extraDirectories...)
	return overrides, c.primaryName != "" && !path.IsAbs(application.configPath)
}

// hydraOptions are Hydra's options. Its parser accepts their abbreviations.
var hydraOptions = strings.Fields(`--help --hydra-help --version --cfg --resolve --package --run --multirun --shell-completion
	--config-path --config-name --config-dir --experimental-rerun --info`)

// reportHydraOption reports o unless Hydra has it.
func (c *composer) reportHydraOption(o override) {
	isAbbreviation := func(name string) bool { return strings.HasPrefix(name, o.name) }
	if strings.HasPrefix(o.name, "--") && !strings.Contains(o.name, symbolic.Placeholder) && !slices.ContainsFunc(hydraOptions, isAbbreviation) {
		mismatch := c.newMismatch(o.key, "%s has no option %s", c.getProgramName(), o.name)
		if c.suggestName(&mismatch, o.name, hydraOptions); !mismatch.IsNearMiss {
			mismatch.Suggestion = "Hydra takes overrides as key=value"
		}
		c.report(mismatch)
	}
}

// applyOverride checks o, and adds its key to config.
func (m *matcher) applyOverride(config *configNode, o override) {
	keys := splitKeys(o.name)
	if strings.Contains(o.name, symbolic.Placeholder) {
		m.uncertainty = cmp.Or(m.uncertainty, "an earlier argument may add the key")
		return
	}
	if len(keys) == 0 || keys[0] == "hydra" || o.value == nil && o.operator != "~" || len(o.name) > maxStringLength {
		return
	}
	text := o.value.Pattern()
	mayBeContainer := strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") || isOpaque(text)
	node, count := config.find(keys)
	if o.operator == "+" && count == len(keys) && node.isScalar && !mayBeContainer {
		mismatch := m.newMismatch(o.key, "+%s adds a key that the config of %s already has", o.name, m.getProgramName())
		mismatch.Suggestion = "remove the +, or write ++" + o.name
		m.report(mismatch)
	}
	if o.operator == "" || o.operator == "~" {
		if mismatch, isUnknown := m.findUnknownKey(config, o.key, o.name); isUnknown {
			if mismatch.Suggestion == "" && o.operator == "" {
				mismatch.Suggestion = "remove it, or write +" + o.name + " to add the key"
			}
			m.report(mismatch)
			return
		}
	}
	config.mergeAt(o.name, &configNode{})
}
