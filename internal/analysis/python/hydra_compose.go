package python

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/yamldoc"
)

// maxConfigCount bounds the configs of one composition, and thereby ends a cycle.
const maxConfigCount = 200

// configFile is a parsed config. It is immutable.
type configFile struct {
	keys *configNode
	// packageHeader is the value of "# @package", or "".
	packageHeader string
	defaults      []defaultsEntry
	searchPath    []string
}

// defaultsEntry is an item of a defaults list: "group@package: options", or "config@package", which has no group.
type defaultsEntry struct {
	group, packageName     string
	options                []string
	isOverride, isOptional bool
}

// loadConfig returns nil if the file at filePath is unreadable or malformed.
func (r *Reader) loadConfig(filePath string) *configFile {
	return r.configs.get(filePath, func() *configFile {
		file, err := r.repository.Open(filePath)
		if err != nil {
			return nil
		}
		var root *yamldoc.Node
		for document := range yamldoc.Split(file) {
			if root, err = document.Parse(); err != nil || root != nil {
				break
			}
		}
		if err != nil {
			return nil
		}
		config := &configFile{keys: newMapping(), packageHeader: findPackageHeader(file.Text)}
		if root != nil {
			config.keys = convertYAML(root)
		}
		for _, item := range root.Get("defaults").Items() {
			config.defaults = append(config.defaults, parseDefaultsEntry(item))
		}
		for _, item := range root.Get("hydra", "searchpath").Items() {
			config.searchPath = append(config.searchPath, item.String())
		}
		return config
	})
}

func findPackageHeader(text string) string {
	for line := range strings.Lines(text) {
		comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "#")
		if words := strings.Fields(comment); isComment && len(words) > 1 && words[0] == "@package" {
			return words[1]
		} else if !isComment && len(words) > 0 {
			break
		}
	}
	return ""
}

func parseDefaultsEntry(item *yamldoc.Node) (entry defaultsEntry) {
	if item.IsScalar() {
		name, packageName, _ := strings.Cut(item.Text, "@")
		return defaultsEntry{packageName: packageName, options: []string{name}}
	}
	for key, selection := range item.Fields() {
		for word := range strings.FieldsSeq(key) {
			entry.isOverride, entry.isOptional = entry.isOverride || word == "override", entry.isOptional || word == "optional"
			entry.group, entry.packageName, _ = strings.Cut(word, "@")
		}
		for _, option := range append(selection.Items(), selection) {
			if option.IsScalar() {
				entry.options = append(entry.options, option.Text)
			}
		}
	}
	return entry
}

// groupChoice is the options that override those of a defaults list.
type groupChoice struct {
	options []string
	// word is the argument that selects them, or nil for a config's own override.
	word symbolic.Value
}

// composer composes a Hydra config.
type composer struct {
	*matcher
	primaryName string
	directories []string
	store       map[string]*configNode
	// choices are those of the command line. overrides are the override entries that the previous pass found, and
	// nextOverrides those of the current pass. Each is keyed by "group@package".
	choices, overrides, nextOverrides map[string]groupChoice
	visitedGroups                     map[string]bool
	appended                          []defaultsEntry

	config      *configNode
	configCount int
	// gap is why config may lack keys, or "".
	gap string
}

// consumeGroupOverride records o and returns true if it selects an option of a config group.
func (c *composer) consumeGroupOverride(o override) bool {
	group, packageName, _ := strings.Cut(o.name, "@")
	if strings.HasPrefix(group, "hydra/") {
		return true
	}
	text := o.value.Pattern()
	if strings.Contains(group, ".") || strings.HasPrefix(text, "{") || c.listOptions(group) == nil && !strings.ContainsAny(o.name, "/@") {
		return false
	}
	var options []string
	for option := range strings.SplitSeq(strings.Trim(text, "[]"), ",") {
		if option = strings.Trim(option, ` '"`); option != "null" && option != "" && o.operator != "~" {
			options = append(options, option)
		}
	}
	c.choices[group+"@"+cmp.Or(packageName, strings.ReplaceAll(group, "/", "."))] = groupChoice{options, o.value}
	if strings.HasPrefix(o.operator, "+") {
		c.appended = append(c.appended, defaultsEntry{group: group, packageName: packageName})
	}
	return true
}

// listOptions returns the names in a config group, or nil if there is no such group.
func (c *composer) listOptions(group string) (options []string) {
	for _, directory := range c.directories {
		for _, name := range c.reader.repository.ListDirectory(path.Join(directory, group)) {
			options = append(options, strings.TrimSuffix(name, ".yaml"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.store)) {
		if option, isInGroup := strings.CutPrefix(name, group+"/"); isInGroup {
			options = append(options, option)
		}
	}
	return options
}

// extendSearchPath applies hydra.searchpath of the primary config.
func (c *composer) extendSearchPath() {
	primary := c.findConfig(c.primaryName)
	if primary == nil {
		return
	}
	for _, location := range primary.searchPath[:min(len(primary.searchPath), maxNestingDepth)] {
		if packageName, isPackage := strings.CutPrefix(location, "pkg://"); isPackage {
			for _, root := range c.program.searchPath {
				c.directories = append(c.directories, path.Join(root, strings.ReplaceAll(packageName, ".", "/")))
			}
		} else {
			c.directories = append(c.directories, path.Join(c.command.Directory, strings.TrimPrefix(location, "file://")))
		}
	}
}

// findConfig returns the config called name, or nil.
func (c *composer) findConfig(name string) *configFile {
	name = strings.TrimSuffix(name, ".yaml")
	for _, directory := range c.directories {
		if filePath := path.Join(directory, name+".yaml"); c.reader.repository.HasEntry(filePath) {
			return c.reader.loadConfig(filePath)
		}
	}
	if keys := c.store[name]; keys != nil && keys.children != nil {
		return &configFile{keys: keys}
	}
	return nil
}

// compose returns the keys of the config, or nil if the primary config is not known.
func (c *composer) compose() *configNode {
	primary := c.findConfig(c.primaryName)
	if primary == nil {
		return nil
	}
	primary = &configFile{keys: primary.keys, packageHeader: primary.packageHeader, defaults: slices.Concat(primary.defaults, c.appended)}
	// An override entry changes entries that were already visited, so composition repeats until they are stable.
	for range maxNestingDepth {
		c.overrides, c.nextOverrides, c.visitedGroups = c.nextOverrides, map[string]groupChoice{}, map[string]bool{}
		c.config, c.configCount, c.gap, c.mismatches = newMapping(), 0, "", nil
		c.include(primary, c.primaryName, resolveHeader(primary.packageHeader, c.primaryName, strings.ReplaceAll(path.Dir(c.primaryName), "/", ".")))
		if maps.EqualFunc(c.overrides, c.nextOverrides, func(a, b groupChoice) bool { return slices.Equal(a.options, b.options) }) {
			break
		}
	}
	for _, key := range slices.Concat(slices.Collect(maps.Keys(c.choices)), slices.Collect(maps.Keys(c.overrides))) {
		if !c.visitedGroups[key] {
			c.gap = "an override selects a group that the defaults lists lack"
		}
	}
	c.uncertainty = cmp.Or(c.uncertainty, c.gap)
	return c.config
}

// resolveHeader returns the package of the config called name: that of its header, or else defaultPackage.
func resolveHeader(header, name, defaultPackage string) string {
	if header == "" || header == "_group_" {
		return defaultPackage
	}
	return strings.NewReplacer("_global_", "", "_group_", strings.ReplaceAll(path.Dir(name), "/", "."), "_name_", path.Base(name)).Replace(header)
}

// include merges config, which is called name, and its defaults list at packageName.
func (c *composer) include(config *configFile, name, packageName string) {
	c.config.mergeAt(packageName, config.keys)
	if schema := c.store[name]; schema != nil && schema != config.keys {
		c.config.mergeAt(packageName, schema) // Hydra 1.1 validates a file against the stored config of its name
	}
	for _, entry := range config.defaults {
		if !strings.HasPrefix(strings.TrimPrefix(entry.group, "/"), "hydra/") && !slices.Equal(entry.options, []string{"_self_"}) {
			c.includeEntry(entry, path.Dir(name), packageName)
		}
	}
}

func (c *composer) includeEntry(entry defaultsEntry, parentGroup, parentPackage string) {
	relativeGroup := entry.group
	if relativeGroup == "" && len(entry.options) == 1 {
		var name string
		relativeGroup, name = path.Split(entry.options[0])
		entry.options = []string{name}
	}
	group := path.Join(parentGroup, relativeGroup)
	if path.IsAbs(relativeGroup) {
		group = path.Clean("." + relativeGroup)
	}
	packageName := parentPackage + "." + cmp.Or(strings.ReplaceAll(entry.packageName, "_here_", "."), strings.ReplaceAll(relativeGroup, "/", "."))
	if _, absolute, isGlobal := strings.CutLast(packageName, "_global_"); isGlobal {
		packageName = absolute
	}
	packageName = strings.Join(splitKeys(strings.ReplaceAll(packageName, "_group_", strings.ReplaceAll(group, "/", "."))), ".")
	key, choice := group+"@"+packageName, groupChoice{options: entry.options}
	if entry.isOverride {
		c.nextOverrides[key] = choice // the last one takes precedence
		return
	}
	for _, choices := range []map[string]groupChoice{c.overrides, c.choices} {
		if chosen, isChosen := choices[key]; isChosen && entry.group != "" {
			choice, c.visitedGroups[key] = chosen, true
		}
	}
	for _, option := range choice.options {
		name := path.Join(group, option)
		config := c.findConfig(name)
		switch c.configCount++; {
		case c.configCount > maxConfigCount || len(packageName) > maxStringLength:
			c.gap = "the defaults lists are too large"
			return
		case config != nil && entry.packageName != "":
			c.include(config, name, packageName)
		case config != nil:
			c.include(config, name, resolveHeader(config.packageHeader, name, packageName))
		case !entry.isOptional || isOpaque(option) || strings.Contains(option, "${"):
			c.gap = "a config of the defaults list is not in the repository"
			c.reportGroupOption(group, choice)
		}
	}
}

// reportGroupOption reports an argument that selects an option which group lacks.
func (c *composer) reportGroupOption(group string, choice groupChoice) {
	if option, isKnown := choice.word.KnownText(); isKnown && len(choice.options) == 1 {
		mismatch := c.newMismatch(choice.word, "the config group %s has no option %q", group, option)
		mismatch.Uncertainty = "a plugin or another module may provide it"
		c.suggestName(&mismatch, option, c.listOptions(group))
		c.report(mismatch)
	}
}
