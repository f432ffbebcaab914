package python

import (
	"path"
	"strings"

	"trainc.dev/trainc/internal/symbolic"
)

// omegaConfig is a DictConfig. It is also the grammar of the overrides that are merged into it.
type omegaConfig struct {
	keys *configNode
	// isStructured is set if it derives from a dataclass, and therefore rejects other keys.
	isStructured bool
}

// dotlist is a DictConfig that was parsed from the command line.
type dotlist struct{ words commandLine }

// newDotlist returns the config of words, which is None for sys.argv[1:].
func (c *call) newDotlist(words value) value {
	if words == (none{}) {
		return &dotlist{commandLine{start: 1, isModified: c.argv.isModified}}
	}
	if arguments, isCommandLine := words.(*commandLine); isCommandLine {
		return &dotlist{*arguments}
	}
	return nil
}

func listOmegaConfModels() map[reference]func(*call) value {
	return map[reference]func(*call) value{
		"omegaconf.OmegaConf.structured": func(c *call) value {
			return &omegaConfig{c.convertDataclass(c.getOptional(0, "obj"), 0), true}
		},
		"omegaconf.OmegaConf.load":         loadOmegaConfig,
		"omegaconf.OmegaConf.from_cli":     func(c *call) value { return c.newDotlist(c.getOptional(0, "args_list")) },
		"omegaconf.OmegaConf.from_dotlist": func(c *call) value { return c.newDotlist(c.getOptional(0, "dotlist")) },
		"omegaconf.OmegaConf.merge":        mergeOmegaConfigs,
	}
}

func loadOmegaConfig(c *call) value {
	filePath, _ := c.getOptional(0, "file_").(string)
	for _, directory := range c.searchPath {
		if candidate := path.Join(directory, filePath); filePath != "" && c.reader.repository.HasEntry(candidate) {
			if loaded := c.reader.loadConfig(candidate); loaded != nil {
				return &omegaConfig{keys: loaded.keys}
			}
		}
	}
	return nil
}

func mergeOmegaConfigs(c *call) value {
	base, isKnown := c.getOptional(0, "").(*omegaConfig)
	if !isKnown {
		return nil
	}
	for _, other := range c.positional[1:] {
		if overrides, isDotlist := other.(*dotlist); isDotlist {
			uncertainty := ""
			if !base.isStructured {
				uncertainty = "OmegaConf adds an unknown key, which the program probably never reads"
			}
			c.recordParse(base, &overrides.words, uncertainty)
		} else if !base.isStructured {
			return nil
		}
	}
	return base
}

func (config *omegaConfig) match(m *matcher) {
	for _, word := range m.command.Args {
		key, _, hasValue := word.Cut("=")
		if !hasValue {
			key = word
		}
		name := key.Pattern()
		if m.isRewritten { // a program may turn --a-b into a_b=True
			trimmed := strings.TrimLeft(name, "-")
			hasValue = hasValue || trimmed != name
			key, name = key.Slice(len(name)-len(trimmed), len(name)), strings.ReplaceAll(trimmed, "-", "_")
		}
		if !hasValue || strings.Contains(name, symbolic.Placeholder) {
			continue
		}
		if mismatch, isUnknown := m.findUnknownKey(config.keys, key, name); isUnknown {
			m.report(mismatch)
		}
	}
}
