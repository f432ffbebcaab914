package yamlout

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// convertGoValue follows JSON tags. encoding/json would take a seventh of the build time, since it first reflects on
// every type that a pod can contain.
func convertGoValue(value reflect.Value) (*yaml.Node, error) {
	if kind := value.Kind(); !value.IsValid() || (kind == reflect.Pointer || kind == reflect.Interface) && value.IsNil() {
		return newUnquotedNode("null"), nil
	}
	if value.Type().Implements(reflect.TypeFor[json.Marshaler]()) {
		data, err := json.Marshal(value.Interface())
		if err != nil {
			return nil, err
		}
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		return convertJSON(decoder)
	}
	node := &yaml.Node{Kind: yaml.MappingNode}
	var err error
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		return convertGoValue(value.Elem())
	case reflect.String:
		return newStringNode(value.String()), nil
	case reflect.Struct:
		err = appendFields(node, value)
	case reflect.Map:
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for i := 0; i < len(keys) && err == nil; i++ {
			node.Content = append(node.Content, newStringNode(keys[i].String()))
			err = appendChild(node, value.MapIndex(keys[i]))
		}
	case reflect.Slice:
		node.Kind = yaml.SequenceNode
		for i := 0; i < value.Len() && err == nil; i++ {
			err = appendChild(node, value.Index(i))
		}
	default:
		return newUnquotedNode(value.Interface()), nil
	}
	return node, err
}

func appendChild(parent *yaml.Node, value reflect.Value) error {
	child, err := convertGoValue(value)
	parent.Content = append(parent.Content, child)
	return err
}

func appendFields(node *yaml.Node, value reflect.Value) error {
	for i, tag := range getFieldTags(value.Type()) {
		var err error
		switch child := value.Field(i); {
		case tag.isInline:
			err = appendFields(node, child)
		case !tag.omitsEmpty || !isEmpty(child):
			node.Content = append(node.Content, newStringNode(tag.name))
			err = appendChild(node, child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fieldTag is the parsed JSON tag of a struct field.
type fieldTag struct {
	name                 string
	isInline, omitsEmpty bool
}

// fieldTagCache maps a struct type to its []fieldTag, since a sweep converts the same types for every job.
var fieldTagCache sync.Map

func getFieldTags(structType reflect.Type) []fieldTag {
	if tags, isCached := fieldTagCache.Load(structType); isCached {
		return tags.([]fieldTag)
	}
	var tags []fieldTag
	for field := range structType.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		tags = append(tags, fieldTag{name, field.Anonymous && name == "", strings.HasPrefix(options, "omit")})
	}
	fieldTagCache.Store(structType, tags)
	return tags
}

func isEmpty(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Map, reflect.Slice:
		return value.Len() == 0
	case reflect.Struct:
		// Value.Fields would also construct each StructField, which is slow for a pod.
		fieldCount := value.NumField()
		for i := range fieldCount {
			if !isEmpty(value.Field(i)) {
				return false
			}
		}
		return true
	}
	return value.IsZero()
}

func convertJSON(decoder *json.Decoder) (*yaml.Node, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case string:
		return newStringNode(token), nil
	case nil:
		return newUnquotedNode("null"), nil
	case json.Delim:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for decoder.More() {
			child, err := convertJSON(decoder)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err := decoder.Token()
		return node, err
	default:
		return newUnquotedNode(token), nil
	}
}

func newUnquotedNode(value any) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}
}
