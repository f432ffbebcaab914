package target

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target/pod"
)

// passThroughs maps the dotted path of a YAML node to the field that was merged into that node.
type passThroughs map[string]job.FieldRef

// yamlSourceMap descends through the output and its traced rendering in parallel. Strings that
// trainc builds have markers. Pass-throughs, which also contain numbers and keys, are matched by path.
type yamlSourceMap struct {
	plan             *plan.Plan
	text             []byte
	lineStarts       []int
	root, tracedRoot yaml.Node
	passThroughs     passThroughs
}

func buildYAMLSourceMap(p *plan.Plan, text []byte, traced Output) SourceMap {
	m := &yamlSourceMap{plan: p, text: text, lineStarts: []int{0}, passThroughs: traced.passThroughs}
	for line := range bytes.Lines(text) {
		m.lineStarts = append(m.lineStarts, m.lineStarts[len(m.lineStarts)-1]+len(line))
	}
	if cmp.Or(yaml.Unmarshal(text, &m.root), yaml.Unmarshal(traced.Text, &m.tracedRoot)) != nil || m.root.IsZero() {
		return func(int) Origin { return Origin{} }
	}
	return m.findOrigin
}

func (m *yamlSourceMap) findOrigin(offset int) Origin {
	node, traced := m.root.Content[0], m.tracedRoot.Content[0]
	var path []string
	var ref job.FieldRef
	for offset >= m.getStart(node) {
		if merged, ok := m.passThroughs[strings.Join(path, ".")]; ok {
			ref = merged
		}
		// The marker in the value of a {name, value} pair applies to the entire pair.
		if origin := findMarkedOrigin(m.plan, getMappingValue(traced, "value").Value, 0); origin.Kind != 0 {
			return origin
		}
		index, _ := slices.BinarySearchFunc(node.Content, offset+1, func(child *yaml.Node, end int) int { return m.getStart(child) - end })
		if index--; index < 0 {
			break
		}
		if node.Kind == yaml.MappingNode {
			key := node.Content[index&^1].Value
			node, traced, path, ref = node.Content[index|1], getMappingValue(traced, key), append(path, key), ref.At(key)
		} else {
			node, traced, path = node.Content[index], traced.Content[index], append(path, strconv.Itoa(index))
			ref = ref.Item(findMergedItem(ref.Field(), node, index))
		}
	}
	if origin := findMarkedOrigin(m.plan, traced.Value, m.getValueOffset(node, offset)); origin.Kind != 0 {
		if origin.Kind == plan.FromShell {
			origin.Offset = pod.UnescapeOffset(origin.Field.Field().Text, origin.Offset)
		}
		return origin
	}
	if ref.Field() == nil {
		return Origin{}
	}
	return Origin{Kind: plan.FromValue, Field: ref}
}

// getStart returns the byte offset of node, whose column counts runes.
func (m *yamlSourceMap) getStart(node *yaml.Node) int {
	start := m.lineStarts[node.Line-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRune(m.text[start:])
		start += size
	}
	return start
}

// hexEscapeLengths lists the escape sequences of a double-quoted scalar that are longer than 2 bytes.
var hexEscapeLengths = map[byte]int{'x': 4, 'u': 6, 'U': 10}

// getValueOffset converts an offset in the text to one in the value of node. A script is a literal
// or a double-quoted scalar, which the encoder never folds. Any other node has one origin, at 0.
func (m *yamlSourceMap) getValueOffset(node *yaml.Node, offset int) int {
	position, indentation := m.getStart(node)+len(`"`), 0
	if node.Style == yaml.LiteralStyle {
		firstLine := m.text[m.lineStarts[node.Line]:]
		position, indentation = m.lineStarts[node.Line], len(firstLine)-len(bytes.TrimLeft(firstLine, " "))
	} else if node.Style != yaml.DoubleQuotedStyle {
		return 0
	}
	for i, r := range node.Value {
		if r != '\n' && (i == 0 || node.Value[i-1] == '\n') {
			position += indentation
		}
		if node.Style == yaml.DoubleQuotedStyle && m.text[position] == '\\' {
			position += cmp.Or(hexEscapeLengths[m.text[position+1]], 2)
		} else {
			position += utf8.RuneLen(r)
		}
		if offset < position {
			return i
		}
	}
	return max(0, len(node.Value)-1)
}

// getMappingValue returns the value of key in node, or an empty node.
func getMappingValue(node *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(node.Content, 2) {
		if node.Kind == yaml.MappingNode && pair[0].Value == key {
			return pair[1]
		}
	}
	return &yaml.Node{}
}

// mergeKeys identify the items of a pod's lists in a strategic merge, in order of precedence.
var mergeKeys = []string{"mountPath", "devicePath", "containerPort", "name"}

// findMergedItem returns the index of the element of list that produced item, or -1.
// A merge reorders a list; index, the index of item in the output, selects among equal elements.
func findMergedItem(list *job.Field, item *yaml.Node, index int) int {
	matchesItem := func(element *job.Field) bool {
		isEqual := func(key string) bool {
			return element.Get(key) != nil && element.Get(key).Text == getMappingValue(item, key).Value
		}
		if item.Kind != yaml.MappingNode {
			return element.Text == item.Value
		}
		if i := slices.IndexFunc(mergeKeys, func(key string) bool { return element.Get(key) != nil }); i >= 0 {
			return isEqual(mergeKeys[i])
		}
		for pair := range slices.Chunk(item.Content, 2) {
			if !isEqual(pair[0].Value) {
				return false
			}
		}
		return true
	}
	elements := cmp.Or(list, &job.Field{}).Fields
	if index < len(elements) && matchesItem(elements[index]) {
		return index
	}
	return slices.IndexFunc(elements, matchesItem)
}
