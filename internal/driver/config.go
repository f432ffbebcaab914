package driver

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/analysis/rules"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/git"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/yamldoc"
)

// ConfigName is the name of a project's configuration file.
const ConfigName = ".trainc.yaml"

// config is a parsed .trainc.yaml. The zero config has no effect.
type config struct {
	exclude  git.Patterns
	levels   map[diag.Rule]string // for each rule, one of levelNames
	profiles []pathProfile
}

var levelNames = []string{"off", "warning", "error"}

// pathProfile assigns a profile, in the format of --profile, to the files that match paths.
type pathProfile struct {
	paths   git.Patterns
	profile string
}

// fileSettings is the part of a config that applies to one file.
type fileSettings struct {
	levels  map[diag.Rule]string
	profile string
}

// IsExcluded reports whether the nearest .trainc.yaml excludes the file or directory at absolutePath.
func (d *Driver) IsExcluded(absolutePath string, isDirectory bool) (bool, error) {
	directory := absolutePath
	if !isDirectory {
		directory = filepath.Dir(absolutePath)
	}
	c, err := d.findConfig(directory)
	return err == nil && c.exclude.Matches(absolutePath, isDirectory), err
}

// findSettings returns the settings for the named file. An excluded file has none.
func (d *Driver) findSettings(name string) (fileSettings, error) {
	if d.options.Mode == Import {
		return fileSettings{}, nil
	}
	absolutePath, err := d.resolvePath(name)
	if err != nil {
		return fileSettings{}, err
	}
	c, err := d.findConfig(filepath.Dir(absolutePath))
	if err != nil || name != source.Stdin && c.exclude.Matches(absolutePath, false) {
		return fileSettings{}, err
	}
	settings := fileSettings{levels: c.levels}
	for _, entry := range c.profiles {
		if entry.paths.Matches(absolutePath, false) {
			settings.profile = entry.profile
		}
	}
	return settings, nil
}

// resolvePath is filepath.Abs without a system call for each file.
func (d *Driver) resolvePath(name string) (string, error) {
	if filepath.IsAbs(name) {
		return name, nil
	}
	workingDirectory, err := d.getWorkingDirectory()
	return filepath.Join(workingDirectory, name), err
}

// applyLevels removes or promotes warnings. It does not remove errors or policy violations.
func (s fileSettings) applyLevels(diagnostics diag.List) diag.List {
	var retained diag.List
	for _, d := range diagnostics {
		if s.levels[d.Rule] == "error" {
			d.Severity = diag.Error
		}
		if s.levels[d.Rule] != "off" || d.Severity == diag.Error || d.Rule == diag.PolicyViolation {
			retained.Add(d)
		}
	}
	return retained
}

// findConfig returns the config in directory, or else in its nearest ancestor that has one.
func (d *Driver) findConfig(directory string) (*config, error) {
	return loadOnce(&d.configs, directory, func() (*config, error) {
		file, err := openConfig(directory)
		switch parent := filepath.Dir(directory); {
		case err == nil:
			return parseConfig(file)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case parent != directory:
			return d.findConfig(parent)
		}
		return new(config), nil
	})
}

// openConfig opens the configuration file in directory, whose extension may also be .yml.
func openConfig(directory string) (*source.File, error) {
	name := filepath.Join(directory, ConfigName)
	otherName := strings.TrimSuffix(name, ".yaml") + ".yml"
	file, err := source.Open(name, source.MaxDataSize)
	if errors.Is(err, fs.ErrNotExist) {
		return source.Open(otherName, source.MaxDataSize)
	}
	if _, otherErr := os.Lstat(otherName); otherErr == nil {
		return nil, fmt.Errorf("both %s and %s exist; merge them into one file", name, filepath.Base(otherName))
	}
	return file, err
}

// configParser converts the nodes of a .trainc.yaml, and records the first error.
type configParser struct {
	directory string
	err       error
}

func parseConfig(file *source.File) (*config, error) {
	c, p := &config{levels: map[diag.Rule]string{}}, configParser{directory: filepath.Dir(file.Name)}
	for document := range yamldoc.Split(file) {
		root, err := document.Parse()
		if err != nil {
			return nil, err
		}
		p.checkMap(root, "the file", "field", []string{"exclude", "warnings", "profiles"})
		c.exclude = append(c.exclude, p.parsePatterns(root.Get("exclude"), "exclude")...)
		p.checkMap(root.Get("warnings"), "warnings", "rule", rules.ListNames())
		for rule, level := range root.Get("warnings").Fields() {
			p.checkChoice(level, "level", levelNames)
			c.levels[diag.Rule(rule)] = level.Text
		}
		p.checkKind(root.Get("profiles"), "profiles", yamldoc.List)
		for _, entry := range root.Get("profiles").Items() {
			c.profiles = append(c.profiles, p.parsePathProfile(entry))
		}
	}
	return c, p.err
}

func (p *configParser) parsePathProfile(entry *yamldoc.Node) pathProfile {
	p.checkMap(entry, "each entry of profiles", "field", []string{"paths", "profile"})
	parsed := pathProfile{p.parsePatterns(entry.Get("paths"), "paths"), entry.Get("profile").String()}
	if len(entry.Get("paths").Items()) == 0 || parsed.profile == "" || !entry.Get("profile").IsScalar() {
		p.addError(entry, "each entry of profiles needs paths and a profile")
	}
	if strings.Contains(parsed.profile, ".cue:") && !filepath.IsAbs(parsed.profile) {
		parsed.profile = filepath.Join(p.directory, parsed.profile)
	}
	return parsed
}

func (p *configParser) parsePatterns(list *yamldoc.Node, name string) git.Patterns {
	p.checkKind(list, name, yamldoc.List)
	var lines []string
	for _, item := range list.Items() {
		if item.IsScalar() {
			lines = append(lines, item.Text)
		} else {
			p.checkKind(item, "each item of "+name, yamldoc.String)
		}
	}
	return git.ParsePatterns(p.directory, lines)
}

// checkMap requires node to be absent, or a map whose keys are distinct elements of keys. keyNoun describes a key.
func (p *configParser) checkMap(node *yamldoc.Node, name, keyNoun string, keys []string) {
	p.checkKind(node, name, yamldoc.Map)
	for key, value := range node.Fields() {
		if p.checkChoice(value.Key, keyNoun, keys); node.Get(key) != value {
			p.addError(value.Key, "%s is specified twice", key)
		}
	}
}

func (p *configParser) checkKind(node *yamldoc.Node, name string, expected yamldoc.Kind) {
	if node != nil && node.Kind != yamldoc.Null && node.Kind != expected {
		p.addError(node, "%s must be %s, not %s", name, expected, node.Kind)
	}
}

func (p *configParser) checkChoice(node *yamldoc.Node, noun string, choices []string) {
	if !slices.Contains(choices, node.Text) {
		p.addError(node, "there is no %s %q; %s", noun, node.Text, diag.SuggestChoice(node.Text, choices))
	}
}

func (p *configParser) addError(node *yamldoc.Node, format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("%s: %s", node.Pos(), fmt.Sprintf(format, args...))
	}
}
