package yamldoc

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"trainc.dev/trainc/internal/limit"
	"trainc.dev/trainc/internal/source"
)

// maxNodes bounds a document, since a few hundred bytes of aliases can expand to billions of nodes.
const maxNodes = 100_000

// Document is one document of a file, not yet parsed.
type Document struct {
	Text   string
	locate func(offset int) source.Span
}

// SyntaxError is a YAML syntax error in a document.
type SyntaxError struct {
	Pos     source.Span
	Message string
	// Templated is set if the document may be valid after template rendering.
	Templated bool
}

func (e *SyntaxError) Error() string { return e.Pos.String() + ": " + e.Message }

// Split yields the unparsed documents of file, so that callers skip irrelevant ones without parse cost or errors.
func Split(file *source.File) iter.Seq[Document] {
	return splitDocuments(file.Text, func(offset int) source.Span { return file.NewSpan(offset, offset) })
}

// Embedded yields the documents in a string value, such as that of a ConfigMap.
func (n *Node) Embedded() iter.Seq[Document] { return splitDocuments(n.Text, n.Locate) }

func splitDocuments(text string, locate func(int) source.Span) iter.Seq[Document] {
	return func(yield func(Document) bool) {
		start, offset := 0, 0
		newDocument := func(start, end int) Document {
			return Document{text[start:end], func(offset int) source.Span { return locate(start + offset) }}
		}
		for line := range strings.Lines(text) {
			if offset > start && strings.HasPrefix(line, "---") && (len(line) == 3 || isSpace(line[3])) {
				if !yield(newDocument(start, offset)) {
					return
				}
				start = offset
			}
			offset += len(line)
		}
		yield(newDocument(start, offset))
	}
}

// Pos returns the position of offset, which indexes d.Text.
func (d Document) Pos(offset int) source.Span { return d.locate(offset) }

// Parse returns the document's tree, or nil if it is empty. The error is a *SyntaxError or an exceeded limit.
func (d Document) Parse() (*Node, error) {
	s := &documentText{original: d.Text, lineStarts: listLineStarts(d.Text), locate: d.locate}
	s.text, s.directives = maskTemplate(d.Text)
	s.characterStarts = listCharacterStarts(s.text)
	var root yaml.Node
	err := yaml.Unmarshal([]byte(s.text), &root)
	// Text copied from a web page often contains non-breaking spaces.
	if offset := strings.Index(s.text, ":\u00a0"); offset >= 0 && (err != nil || len(root.Content) > 0 && root.Content[0].Kind == yaml.ScalarNode) {
		return nil, &SyntaxError{Pos: d.locate(offset + 1), Message: "a non-breaking space follows the colon"}
	}
	if err != nil {
		if strings.Contains(err.Error(), "exceeded max depth") {
			return nil, fmt.Errorf("%s: %w", d.locate(0), errTooDeep)
		}
		return nil, s.newSyntaxError(err)
	}
	if len(root.Content) == 0 {
		return nil, nil
	}
	b := builder{source: s}
	node := b.buildNode(root.Content[0], len(s.text), 0)
	if b.err != nil {
		return nil, fmt.Errorf("%s: %w", d.locate(0), b.err)
	}
	return node, nil
}

var (
	errTooDeep  = errors.New("the YAML is nested more than " + strconv.Itoa(limit.MaxDepth) + " levels deep")
	errTooLarge = errors.New("the YAML has more than " + strconv.Itoa(maxNodes) + " nodes once its aliases are expanded")
)

func (s *documentText) newSyntaxError(err error) *SyntaxError {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if location, rest, ok := strings.Cut(message, ": "); ok && strings.HasPrefix(location, "line ") {
		line, _ = strconv.Atoi(strings.TrimPrefix(location, "line "))
		message = rest
	}
	// The parser's message has no line, and repeats the value, which may be a password.
	if rest, isAlias := strings.CutPrefix(message, "unknown anchor '"); isAlias {
		offset := max(0, strings.Index(s.text, "*"+strings.TrimSuffix(rest, "' referenced")))
		return &SyntaxError{Pos: s.locate(offset), Message: "this alias has no anchor; quote a value that starts with *", Templated: s.text != s.original}
	}
	start := s.convertToOffset(line, 1)
	text, _, _ := strings.Cut(s.text[start:], "\n")
	code := strings.TrimLeft(text, " ")
	switch {
	case strings.HasPrefix(code, "\t"):
		message = "the line is indented with a tab"
	case strings.HasPrefix(code, "```"):
		message = "the line is a Markdown code fence"
	}
	return &SyntaxError{
		Pos:       s.locate(start + len(text) - len(code)),
		Message:   message,
		Templated: s.text != s.original || hasStructuralPlaceholder(s.text),
	}
}

// builder converts a yaml.Node tree to a Node tree.
type builder struct {
	source    *documentText
	nodeCount int
	err       error
}

func (b *builder) buildNode(parsed *yaml.Node, end, depth int) *Node {
	if parsed.Kind == yaml.AliasNode {
		parsed = parsed.Alias
	}
	n := &Node{Kind: Null, source: b.source, start: b.getOffset(parsed), end: end}
	switch b.nodeCount++; {
	case b.err != nil:
	case depth > limit.MaxDepth:
		b.err = errTooDeep
	case b.nodeCount > maxNodes:
		b.err = errTooLarge
	case parsed.Kind == yaml.ScalarNode:
		n.setScalar(parsed)
	case parsed.Kind == yaml.SequenceNode:
		n.Kind = List
		for i := range parsed.Content {
			n.Children = append(n.Children, b.buildChild(parsed, i, end, depth))
		}
	default:
		b.populateMap(n, parsed, depth)
	}
	return n
}

func (b *builder) getOffset(n *yaml.Node) int { return b.source.convertToOffset(n.Line, n.Column) }

func (b *builder) buildChild(parent *yaml.Node, i, end, depth int) *Node {
	if i+1 < len(parent.Content) && len(b.source.directives) > 0 {
		end = b.getOffset(parent.Content[i+1])
	}
	return b.buildNode(parent.Content[i], end, depth+1)
}

func (b *builder) populateMap(n *Node, parsed *yaml.Node, depth int) {
	n.Kind = Map
	var merged []*Node
	for i := 0; i+1 < len(parsed.Content); i += 2 {
		key, value := b.buildChild(parsed, i, n.end, depth), b.buildChild(parsed, i+1, n.end, depth)
		switch {
		case parsed.Content[i].ShortTag() != "!!merge":
			value.Key = key
			n.Children = append(n.Children, value)
		case value.Kind == List:
			merged = append(merged, value.Children...)
		default:
			merged = append(merged, value)
		}
	}
	if len(merged) > 0 {
		n.mergeMaps(merged)
	}
	// YAML parses a Python format field, such as "{nodes}", as a map.
	if parsed.Style == yaml.FlowStyle && len(n.Children) == 1 && n.Children[0].Kind == Null {
		if field := "{" + n.Children[0].Key.Text + "}"; strings.HasPrefix(b.source.text[n.start:], field) {
			n.Kind, n.Text, n.Children = String, field, nil
		}
	}
}

// mergeMaps adds the fields of maps that n lacks. Earlier maps take precedence.
func (n *Node) mergeMaps(maps []*Node) {
	seenKeys := map[string]bool{}
	for _, mapping := range slices.Concat([]*Node{n}, maps) {
		for name, value := range mapping.Fields() {
			if !seenKeys[name] && mapping != n {
				n.Children = append(n.Children, value)
			}
			seenKeys[name] = true
		}
	}
}

func (n *Node) setScalar(parsed *yaml.Node) {
	n.Kind, n.Text = getScalarKind(parsed), parsed.Value
	switch style := parsed.Style; {
	case n.Kind == Null:
		n.Text = ""
	case style&yaml.DoubleQuotedStyle != 0:
		n.style = '"'
	case style&yaml.SingleQuotedStyle != 0:
		n.style = '\''
	case style&yaml.LiteralStyle != 0:
		n.style = '|'
	case style&yaml.FoldedStyle != 0:
		n.style = '>'
	}
	if strings.Contains(n.Text, maskCharacter+maskCharacter) {
		restored := []byte(n.Text)
		for i, offset := range n.getSourceOffsets() {
			if offset < len(n.source.text) && restored[i] == maskCharacter[0] && n.source.text[offset] == maskCharacter[0] {
				restored[i] = n.source.original[offset]
			}
		}
		n.Text = string(restored)
	}
}

// getScalarKind follows kubectl, whose YAML 1.1 parser also treats yes, no, on and off as booleans.
func getScalarKind(n *yaml.Node) Kind {
	switch n.ShortTag() {
	case "!!null":
		return Null
	case "!!int":
		return Integer
	case "!!float":
		return Float
	case "!!bool":
		return Bool
	}
	if _, isBool := parseBool(n.Value); isBool && n.Style == 0 {
		return Bool
	}
	return String
}

func parseBool(text string) (value, ok bool) {
	switch text {
	case "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return true, true
	case "false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return false, true
	}
	return false, false
}
