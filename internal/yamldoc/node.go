// Package yamldoc parses YAML that may contain template markers and placeholders, into a tree that maps every byte of
// text to its source position.
package yamldoc

import (
	"iter"
	"slices"

	"trainc.dev/trainc/internal/source"
)

// Kind is the type that Kubernetes infers for a node. Its value is used in messages.
type Kind string

// The kinds.
const (
	Null    Kind = "nothing"
	String  Kind = "a string"
	Integer Kind = "an integer"
	Float   Kind = "a number"
	Bool    Kind = "a boolean"
	List    Kind = "a list"
	Map     Kind = "a map"
)

// Node is a YAML value, with aliases and merge keys expanded. A nil *Node is an
// absent one, on which every method may be called.
type Node struct {
	Kind Kind
	// Text is a scalar's text, with template markers as they are written.
	Text string
	// Key is the key of a map's value.
	Key *Node
	// Children are a list's items or a map's values, repeated keys included.
	Children []*Node

	source     *documentText
	start, end int   // offsets in the source; end is where the next node starts
	style      byte  // one of " ' | >, or 0
	offsets    []int // of each byte of Text, computed lazily
}

// Get returns the node at path, or nil. The last of duplicate keys takes precedence.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		var child *Node
		for name, value := range n.Fields() {
			if name == key {
				child = value
			}
		}
		n = child
	}
	if n != nil && n.Kind == Null && !n.IsIncomplete() {
		return nil
	}
	return n
}

// Fields yields a map's keys and values in order.
func (n *Node) Fields() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		if n == nil || n.Kind != Map {
			return
		}
		for _, child := range n.Children {
			if !yield(child.Key.Text, child) {
				return
			}
		}
	}
}

// Items returns a list's items.
func (n *Node) Items() []*Node {
	if n == nil || n.Kind != List {
		return nil
	}
	return n.Children
}

// FindByName returns the first list item whose "name" field equals name.
func (n *Node) FindByName(name string) *Node {
	for _, item := range n.Items() {
		if item.Get("name").String() == name {
			return item
		}
	}
	return nil
}

// IndexByName maps each name to the result of FindByName, for constant-time lookups.
func (n *Node) IndexByName() map[string]*Node {
	items := make(map[string]*Node, len(n.Items()))
	for _, item := range slices.Backward(n.Items()) {
		items[item.Get("name").String()] = item
	}
	return items
}

// String returns a scalar's text.
func (n *Node) String() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// Contains reports whether n or any descendant satisfies match.
func (n *Node) Contains(match func(*Node) bool) bool {
	return n != nil && (match(n) || slices.ContainsFunc(n.Children, func(child *Node) bool { return child.Contains(match) }))
}

// IsScalar reports whether the node is a string, a number or a boolean.
func (n *Node) IsScalar() bool { return n != nil && n.Kind != Null && n.Kind != List && n.Kind != Map }

// IsIncomplete reports whether a template directive may add or remove content in n.
func (n *Node) IsIncomplete() bool {
	if n == nil {
		return false
	}
	start := n.start
	if n.Key != nil {
		start = min(start, n.Key.start)
	}
	next, _ := slices.BinarySearch(n.source.directives, start)
	return next < len(n.source.directives) && n.source.directives[next] < n.end
}

// Pos returns the span of a scalar, or of the key of a map or a list.
func (n *Node) Pos() source.Span {
	switch {
	case n == nil:
		return source.Span{}
	case n.Key != nil && (!n.IsScalar() || n.style == '|' || n.style == '>'):
		return n.Key.Pos()
	}
	pos := n.source.locate(n.start)
	if n.style == 0 {
		return pos.WithLen(len(n.Text))
	}
	return pos
}

// Locate returns the source position of n.Text[offset].
func (n *Node) Locate(offset int) source.Span {
	if offset >= len(n.Text) {
		return n.source.locate(n.start)
	}
	return n.source.locate(n.getSourceOffsets()[offset])
}
