// Package yamlout writes YAML that keeps the order of fields, and that
// Kubernetes' and Helm's YAML 1.1 parsers read back as exactly the same data.
package yamlout

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// Document is an ordered tree that encodes to YAML.
type Document struct{ root *yaml.Node }

// New converts value as encoding/json does, but also omits empty structs.
func New(value any) (Document, error) {
	root, err := convertGoValue(reflect.ValueOf(value))
	return Document{root}, err
}

// keywords are the words that YAML 1.1 does not read as text.
var keywords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}

// newStringNode quotes value unless every YAML parser reads it as a string.
func newStringNode(value string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: value, Style: yaml.DoubleQuotedStyle}
	switch rest := strings.TrimLeft(value, "-/"); {
	case strings.HasPrefix(value, `[{"`) && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) }):
		node.Style = yaml.SingleQuotedStyle // JSON in an annotation
	case rest == "" || !unicode.IsLetter(rune(rest[0])) || strings.ContainsAny(value, "\u0085\u2028\u2029\ufeff"):
	case strings.Contains(value, "\n"):
		node.Style = yaml.LiteralStyle
	case len(value) > len("false") || !slices.Contains(keywords, strings.ToLower(value)):
		node.Style = 0
	}
	return node
}

// Merge applies patch, a JSON merge patch, to the mapping at path: mappings merge, null deletes, and other values
// replace.
func (d Document) Merge(patch json.RawMessage, path ...string) error {
	if patch == nil {
		return nil
	}
	other, err := New(patch)
	if err != nil {
		return err
	}
	for _, key := range slices.Backward(path) {
		other.root = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{newStringNode(key), other.root}}
	}
	mergeMapping(d.root, other.root)
	return nil
}

func mergeMapping(target, patch *yaml.Node) {
	for pair := range slices.Chunk(patch.Content, 2) {
		i := 0
		for i < len(target.Content) && target.Content[i].Value != pair[0].Value {
			i += 2
		}
		switch isNull := pair[1].Value == "null" && pair[1].Style == 0; {
		case i == len(target.Content):
			target.Content = append(target.Content, pair...)
		case isNull:
			target.Content = slices.Delete(target.Content, i, i+2)
		case target.Content[i+1].Kind == yaml.MappingNode && pair[1].Kind == yaml.MappingNode:
			mergeMapping(target.Content[i+1], pair[1])
		default:
			target.Content[i+1] = pair[1]
		}
	}
}

// Bytes encodes d as YAML.
func (d Document) Bytes() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(d.root); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}
