package yamlout

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Select returns the subtree at path, whose elements are keys and indexes. Like every selection, it shares its nodes
// with d. If nothing matches, it is an empty mapping that is not a part of d.
func (d Document) Select(path ...string) Document {
	for _, name := range path {
		if index, err := strconv.Atoi(name); err == nil && d.root.Kind == yaml.SequenceNode {
			d = d.selectChild(index)
		} else {
			d = d.selectChild(d.findValue(name))
		}
	}
	return d
}

// SelectOrAdd returns the value of key in the mapping d, after adding an empty mapping if the key is absent.
func (d Document) SelectOrAdd(key string) Document {
	if d.findValue(key) < 0 {
		d.root.Content = append(d.root.Content, newStringNode(key), &yaml.Node{Kind: yaml.MappingNode})
	}
	return d.Select(key)
}

// SelectItem returns the first item of the sequence d in which key has value.
func (d Document) SelectItem(key, value string) Document {
	return d.selectChild(slices.IndexFunc(d.root.Content, func(item *yaml.Node) bool { return Document{item}.Select(key).root.Value == value }))
}

// SelectFromEnd returns an item of the sequence d. The last item has the distance 1.
func (d Document) SelectFromEnd(distance int) Document {
	return d.selectChild(len(d.root.Content) - distance)
}

func (d Document) findValue(key string) int {
	for i := 0; i+1 < len(d.root.Content); i += 2 {
		if d.root.Content[i].Value == key {
			return i + 1
		}
	}
	return -1
}

func (d Document) selectChild(index int) Document {
	if index < 0 || index >= len(d.root.Content) {
		return Document{&yaml.Node{Kind: yaml.MappingNode}}
	}
	return Document{d.root.Content[index]}
}
