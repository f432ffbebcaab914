package job

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
)

// Field is one value of a job, with its origin. Trees share subtrees, so a field is immutable once it is in a tree.
type Field struct {
	Name   string // its label, or its index in a list
	Kind   Kind
	Text   string   // of a scalar; numbers are plain decimals
	Fields []*Field // of a struct or a list
	Origin Origin
	Value  cue.Value // the CUE source value; zero for a value that trainc generated
	Cause  *Field    // the field that a derived value is computed from, or nil
	// IncompleteErr describes the unresolved dependency of an expression, or of a condition in a struct.
	IncompleteErr error
}

// Kind is the type of a field's value.
type Kind int

// The kinds. The last two occur only while a job is being loaded.
const (
	Struct Kind = iota
	List
	String
	Number
	Bool
	Null
	Declared // a type or a bound, such as int
	Pending  // an expression that depends on an unset value
)

// Origin identifies the source of a value.
type Origin string

// The origins.
const (
	FromFlag     Origin = "flag"
	FromJob      Origin = "job"
	FromProfile  Origin = "profile"
	FromDefaults Origin = "defaults"
	Derived      Origin = "derived"
)

// Path is the sequence of labels from a job to one of its fields.
type Path []string

// String formats the path in CUE syntax: run.flags."--lr", run.args[2].
func (p Path) String() string {
	var text strings.Builder
	for i, name := range p {
		if _, err := strconv.Atoi(name); err == nil {
			text.WriteString("[" + name + "]")
			continue
		}
		if i > 0 {
			text.WriteByte('.')
		}
		if !ast.IsValidIdent(name) {
			name = strconv.Quote(name)
		}
		text.WriteString(name)
	}
	return text.String()
}

// Child returns a new path with names appended.
func (p Path) Child(names ...string) Path { return slices.Concat(p, names) }

// Get returns the field at a path below f, or nil. f may be nil.
func (f *Field) Get(path ...string) *Field {
	for _, name := range path {
		if f == nil {
			break
		}
		if i := f.findIndex(name); i >= 0 {
			f = f.Fields[i]
		} else {
			f = nil
		}
	}
	return f
}

func (f *Field) findIndex(name string) int {
	return slices.IndexFunc(f.Fields, func(child *Field) bool { return child.Name == name })
}

// HasValue reports whether f exists and is neither a declaration nor an incomplete expression.
func (f *Field) HasValue() bool { return f != nil && f.Kind < Declared }

// With returns a copy of f that has field at the path. A nil field removes it.
func (f *Field) With(path Path, field *Field) *Field {
	if len(path) == 0 {
		return field
	}
	if f == nil || f.Kind > List {
		f = &Field{Origin: Derived}
	}
	changed := *f
	changed.Fields = slices.Clone(f.Fields)
	i := f.findIndex(path[0])
	if i >= 0 {
		changed.Fields = slices.Delete(changed.Fields, i, i+1)
	} else {
		i = len(changed.Fields)
	}
	if child := f.Get(path[0]).With(path[1:], field); child != nil {
		changed.Fields = slices.Insert(changed.Fields, i, child.WithName(path[0]))
	}
	return &changed
}

// WithName returns f, or a copy of f, with the given name.
func (f *Field) WithName(name string) *Field {
	if f.Name == name {
		return f
	}
	renamed := *f
	renamed.Name = name
	return &renamed
}

// Walk calls visit for each descendant of f in preorder. It skips the children of a field for which visit returns false.
func (f *Field) Walk(visit func(Path, *Field) bool) { f.walk(nil, visit) }

func (f *Field) walk(path Path, visit func(Path, *Field) bool) {
	for _, child := range f.Fields {
		if path := path.Child(child.Name); visit(path, child) {
			child.walk(path, visit)
		}
	}
}

// AppendJSON appends f to out as JSON. A field without a value becomes null.
func (f *Field) AppendJSON(out []byte) []byte {
	switch f.Kind {
	case Struct, List:
		brackets := "{}[]"[2*f.Kind:]
		out = append(out, brackets[0])
		for i, child := range f.Fields {
			if i > 0 {
				out = append(out, ',')
			}
			if f.Kind == Struct {
				out = append(appendString(out, child.Name), ':')
			}
			out = child.AppendJSON(out)
		}
		return append(out, brackets[1])
	case String:
		return appendString(out, f.Text)
	case Number, Bool:
		return append(out, f.Text...)
	default:
		return append(out, "null"...)
	}
}

func appendString(out []byte, text string) []byte {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false) // users read this JSON in generated files
	_ = encoder.Encode(text)     // a string always encodes
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}
