package python

import (
	"maps"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// configNode is the keys of an OmegaConf configuration.
type configNode struct {
	// children is nil unless the node is a mapping.
	children map[string]*configNode
	// isOpen is set if a mapping may have other keys.
	isOpen bool
	// isScalar is set if the value is known to be a scalar other than null.
	isScalar bool
}

func newMapping() *configNode { return &configNode{children: map[string]*configNode{}} }

// convertYAML returns the keys of node.
func convertYAML(node *yamldoc.Node) *configNode {
	if node == nil || node.Kind != yamldoc.Map {
		return &configNode{isScalar: node.IsScalar() && node.Text != "???" && !strings.Contains(node.Text, "${")}
	}
	mapping := newMapping()
	for key, child := range node.Fields() {
		mapping.children[key] = convertYAML(child)
	}
	return mapping
}

// convertDataclass returns the keys of a structured config.
func (in *interpreter) convertDataclass(dataclass value, depth int) *configNode {
	if object, isInstance := dataclass.(*instance); isInstance && object.class != nil {
		dataclass = object.class
	}
	if c, isClass := dataclass.(*class); !isClass || len(c.definition.decorators) == 0 || depth > maxNestingDepth {
		return &configNode{}
	}
	fields, unknownAncestors := in.listFields(dataclass)
	mapping := newMapping()
	mapping.isOpen = len(unknownAncestors) > 0
	for _, f := range fields {
		child := in.convertDataclass(unwrapOptional(f.annotation), depth+1)
		if factory, isClass := f.defaultValue.(*class); isClass && value(factory) != unwrapOptional(f.annotation) {
			child.isOpen = true // a subclass
		}
		mapping.children[f.name] = child
	}
	return mapping
}

// merge adds the keys of other, which it does not retain. The result does not depend on the order of merges: where a
// mapping meets another value, either may prevail.
func (n *configNode) merge(other *configNode) {
	n.isOpen = n.isOpen || other.isOpen || (n.children == nil) != (other.children == nil)
	n.isScalar = n.isScalar && other.isScalar
	for key, child := range other.children {
		if n.children == nil {
			n.children = map[string]*configNode{}
		}
		if n.children[key] == nil {
			n.children[key] = &configNode{isScalar: child.isScalar}
			if child.children != nil {
				n.children[key] = newMapping()
			}
		}
		n.children[key].merge(child)
	}
}

// mergeAt is merge at the dotted path keys.
func (n *configNode) mergeAt(keys string, other *configNode) {
	for _, key := range slices.Backward(splitKeys(keys)) {
		other = &configNode{children: map[string]*configNode{key: other}}
	}
	n.merge(other)
}

func splitKeys(keys string) []string {
	return strings.FieldsFunc(keys, func(r rune) bool { return r == '.' })
}

// find returns the last node on the path keys, and the number of keys that lead to it.
func (n *configNode) find(keys []string) (*configNode, int) {
	for i, key := range keys {
		if n.children[key] == nil {
			return n, i
		}
		n = n.children[key]
	}
	return n, len(keys)
}

// listPaths appends the dotted path of each descendant called name.
func (n *configNode) listPaths(paths []string, prefix, name string) []string {
	for key, child := range n.children {
		if key == name {
			paths = append(paths, prefix+key)
		}
		paths = child.listPaths(paths, prefix+key+".", name)
	}
	return paths
}

// findUnknownKey returns a mismatch if config provably lacks the dotted path name, which is the text of key or its
// normalized form.
func (m *matcher) findUnknownKey(config *configNode, key symbolic.Value, name string) (mismatch workload.ArgumentMismatch, isUnknown bool) {
	keys := splitKeys(name)
	parent, count := config.find(keys)
	if count == len(keys) || parent.children == nil || strings.ContainsAny(name, "[\\") || len(m.mismatches) >= maxMismatches {
		return mismatch, false
	}
	prefix := strings.Join(append(keys[:count:count], ""), ".")
	mismatch = m.newMismatch(key, "the config of %s has no key %s", m.getProgramName(), prefix+keys[count])
	if parent.isOpen && mismatch.Uncertainty == "" {
		mismatch.Uncertainty = "not all keys of the config are known"
	}
	if len(prefix+keys[count]) <= len(key.Pattern()) {
		mismatch.Value = key.Slice(len(prefix), len(prefix+keys[count]))
	}
	m.suggestName(&mismatch, keys[count], slices.Sorted(maps.Keys(parent.children)))
	// A key that exists once, at another depth, was most likely given the wrong prefix.
	paths := parent.listPaths(nil, prefix, keys[len(keys)-1])
	if paths == nil {
		paths = config.listPaths(nil, "", keys[len(keys)-1])
	}
	if !mismatch.IsNearMiss && len(paths) == 1 {
		mismatch.Suggestion = formatSuggestion(paths[0])
		mismatch.IsNearMiss = strings.HasSuffix(paths[0], "."+name) && !parent.isOpen
	}
	return mismatch, true
}
