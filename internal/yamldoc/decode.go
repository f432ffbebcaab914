package yamldoc

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"

	"trainc.dev/trainc/internal/diag"
)

// Any is the type of a field whose content is not validated.
type Any struct{}

// DecodeCause is the reason for a DecodeError.
type DecodeCause int

// The causes.
const (
	UnknownField DecodeCause = iota
	DuplicateField
	KindMismatch
	Overflow
	InvalidScalar // rejected by the type's UnmarshalJSON
)

// DecodeError is a node that the API server rejects.
type DecodeError struct {
	Node  *Node
	Cause DecodeCause
	// Type is the Go type expected for Node. For UnknownField and DuplicateField it is that of Node's parent.
	Type reflect.Type

	name     string // describes the value of Type in a message
	previous *Node  // the earlier value of a DuplicateField
}

// decoder populates a Kubernetes API type by its JSON tags. Unlike encoding/json it continues after an error.
type decoder struct {
	// isStrict is set for a tree that is not a template and is not converted from YAML:
	// no string is a placeholder, and 1e3 is not an integer.
	isStrict bool
	errors   []DecodeError
}

// DecodeStrict populates target, a pointer to a Kubernetes API type, and returns every error.
// It reads only the exported fields of n, so the caller may construct the tree.
func (n *Node) DecodeStrict(target any) []DecodeError {
	d := decoder{isStrict: true}
	d.decodeNode(n, reflect.ValueOf(target).Elem(), "")
	return d.errors
}

// Decode populates target, a pointer to a Kubernetes API type, and reports what the API server
// rejects. A field whose value is a placeholder keeps its zero value.
//
// An unknown field is reported only if it is probably misspelled or misindented, since
// the cluster may be newer than trainc.
func (n *Node) Decode(target any) diag.List {
	name := "the document"
	if n != nil && n.Key != nil {
		name = n.Key.Text
	}
	var d decoder
	d.decodeNode(n, reflect.ValueOf(target).Elem(), name)
	var diagnostics diag.List
	for _, err := range d.errors {
		diagnostics.Add(err.toDiagnostics()...)
	}
	return diagnostics
}

func (d *decoder) isPlaceholder(n *Node) bool { return !d.isStrict && n.IsPlaceholder() }

func (d *decoder) isIncomplete(n *Node) bool { return !d.isStrict && n.IsIncomplete() }

func (d *decoder) addError(n *Node, cause DecodeCause, target reflect.Value, name string) {
	d.errors = append(d.errors, DecodeError{Node: n, Cause: cause, Type: target.Type(), name: name})
}

func (d *decoder) decodeNode(n *Node, target reflect.Value, name string) {
	if n == nil || n.Kind == Null || target.Type() == reflect.TypeFor[Any]() {
		return
	}
	if target.Kind() == reflect.Pointer {
		if !d.isPlaceholder(n) || target.Type().Elem().Kind() == reflect.String {
			target.Set(reflect.New(target.Type().Elem()))
			d.decodeNode(n, target.Elem(), name)
		}
		return
	}
	if unmarshaler, ok := target.Addr().Interface().(json.Unmarshaler); ok {
		if !d.isPlaceholder(n) && !unmarshalScalar(n, unmarshaler) {
			d.addError(n, InvalidScalar, target, name)
		}
		return
	}
	if expected := getExpectedKind(target.Type()); n.Kind != expected {
		// 1e3 reaches the server as 1000.
		if number, ok := n.Int(); ok && expected == Integer && n.Kind == Float && !d.isStrict {
			target.SetInt(number)
		} else if !d.isPlaceholder(n) {
			d.addError(n, KindMismatch, target, name)
		}
		return
	}
	switch target.Kind() {
	case reflect.String:
		target.SetString(n.Text)
	case reflect.Bool:
		target.SetBool(n.IsTrue())
	case reflect.Slice:
		target.Set(reflect.MakeSlice(target.Type(), len(n.Children), len(n.Children)))
		for i, item := range n.Children {
			d.decodeNode(item, target.Index(i), "each item of "+name)
		}
	case reflect.Map, reflect.Struct:
		d.decodeFields(n, target, name)
	default:
		if number, ok := n.Int(); ok && !target.OverflowInt(number) {
			target.SetInt(number)
		} else {
			d.addError(n, Overflow, target, name)
		}
	}
}

// Int parses a quoted or unquoted scalar as an integer.
func (n *Node) Int() (int64, bool) {
	if number, err := strconv.ParseInt(n.String(), 0, 64); err == nil {
		return number, true
	}
	number, err := strconv.ParseFloat(n.String(), 64)
	return int64(number), err == nil && number == float64(int64(number))
}

// IsTrue reports whether the node is the boolean true.
func (n *Node) IsTrue() bool {
	value, _ := parseBool(n.String())
	return value && n.Kind == Bool
}

func getExpectedKind(t reflect.Type) Kind {
	switch t.Kind() {
	case reflect.String:
		return String
	case reflect.Bool:
		return Bool
	case reflect.Slice:
		return List
	case reflect.Map, reflect.Struct:
		return Map
	}
	return Integer
}

// unmarshalScalar reports whether target, a quantity, a time or an int-or-string, accepts n.
func unmarshalScalar(n *Node, target json.Unmarshaler) bool {
	_, isQuantity := target.(*resource.Quantity)
	encoded := []byte(n.Text)
	if n.Kind == String || isQuantity {
		encoded, _ = json.Marshal(n.Text) // A string always encodes.
	}
	// ParseQuantity takes hours for an exponent of a billion.
	_, exponent, _ := strings.Cut(strings.ToLower(n.Text), "e")
	return (!isQuantity || len(exponent) <= 4) && target.UnmarshalJSON(encoded) == nil
}

func (d *decoder) decodeFields(n *Node, target reflect.Value, name string) {
	if target.Kind() == reflect.Map {
		target.Set(reflect.MakeMap(target.Type()))
	}
	seen := map[string]*Node{}
	for key, value := range n.Fields() {
		if previous := seen[key]; previous != nil && !d.isIncomplete(n) {
			d.errors = append(d.errors, DecodeError{Node: value, Cause: DuplicateField, Type: target.Type(), previous: previous})
		}
		seen[key] = value
		if target.Kind() == reflect.Map {
			element := reflect.New(target.Type().Elem()).Elem()
			d.decodeNode(value, element, key)
			target.SetMapIndex(reflect.ValueOf(key).Convert(target.Type().Key()), element)
		} else if index, known := indexFields(target.Type())[key]; known {
			d.decodeNode(value, target.FieldByIndex(index), key)
		} else if !d.isPlaceholder(value.Key) && !d.isIncomplete(n) {
			d.addError(value, UnknownField, target, name)
		}
	}
}

var fieldCache sync.Map

// indexFields maps the JSON name of each field of t to its index. Without a tag, that is the Go name with a lowercase
// first letter.
func indexFields(t reflect.Type) map[string][]int {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(map[string][]int)
	}
	fields := map[string][]int{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name != "":
			fields[name] = field.Index
		case field.Anonymous:
			for name, index := range indexFields(field.Type) {
				fields[name] = slices.Concat(field.Index, index)
			}
		default:
			fields[strings.ToLower(field.Name[:1])+field.Name[1:]] = field.Index
		}
	}
	fieldCache.Store(t, fields)
	return fields
}
