// Package symbolic represents strings whose parts may be unknown until the job runs.
package symbolic

import (
	"slices"
	"strconv"
	"strings"

	"trainc.dev/trainc/internal/source"
)

// Kind classifies a part by what is statically known about its text.
type Kind uint8

// The kinds. All except Literal and Unset represent text that is known only at run time.
const (
	Literal     Kind = iota
	Unset            // empty, because nothing can set the variable
	Unknown          // arbitrary text
	Input            // not set by the file: $1, a placeholder, the caller's environment
	JobWide          // unknown, but the same in every process: the job's id
	PerTask          // unknown, and different in every process: $RANDOM on each node
	NodeRank         // 0 on the first node, 1 on the next
	TaskRank         // the rank among all tasks
	LocalRank        // the rank among the tasks of one node
	FirstHost        // the name or address of the first node
	OtherHost        // the name or address of a later node
	CurrentHost      // the name or address of the node that evaluates it
	HostList         // the names of all nodes, one on each line
	HostRange        // HostList in Slurm's compressed format: node[1-4]
)

// Part is a substring of a Value with one origin.
type Part struct {
	Kind Kind
	// PerGroup is set on a NodeRank that starts from 0 in each group of pods.
	PerGroup bool
	// Expected is set on an Input that the script tests or requires, or that a sourced file may set.
	Expected bool
	// IsUnquoted is set if the part is subject to field splitting, or to pathname or brace expansion, which the value
	// does not reflect.
	IsUnquoted bool
	// Text is the value of a Literal, and the source text of other kinds.
	Text string
	// Pos is the source span. If Pos.Len() equals len(Text), offsets in a Literal map to offsets in Pos.
	Pos source.Span
	// Variable is the first variable that the text passed through, if any.
	Variable string
	// Default names the input, such as "1" or "NNODES", whose absence gave this text: ${1:-text}.
	Default string
	// ExpandedEarly names a variable that differs by task, but was expanded once, before the tasks began.
	ExpandedEarly string
	// Secret names the variable that made this text a credential, and SecretPos is where it was expanded.
	Secret    string
	SecretPos source.Span
}

// IsText reports whether the part's text is known.
func (p Part) IsText() bool { return p.Kind == Literal || p.Kind == Unset }

// Value is an immutable string whose parts may be unknown until the job runs. The nil Value is unset; an explicit empty
// string has one part.
type Value []Part

// Text returns a literal whose source text, which may differ from text, is at pos.
func Text(text string, pos source.Span) Value { return Value{{Text: text, Pos: pos}} }

// Number is Text for a number.
func Number(n int, pos source.Span) Value { return Text(strconv.Itoa(n), pos) }

// Symbol returns an unknown value of kind, with sourceText at pos.
func Symbol(kind Kind, sourceText string, pos source.Span) Value {
	return Value{{Kind: kind, Text: sourceText, Pos: pos}}
}

// LocateText returns a literal with one part for each range of text that locate maps to contiguous bytes of one line.
func LocateText(text string, locate func(offset int) source.Span) Value {
	var v Value
	for start := 0; start < len(text) || v == nil; {
		pos, end := locate(start), min(start+1, len(text))
		for ; end < len(text); end++ {
			if next := locate(end); next.Start != pos.Start+uint32(end-start) || isLineStart(next) {
				break
			}
		}
		v = append(v, Part{Text: text[start:end], Pos: pos.WithLen(end - start)})
		start = end
	}
	return v
}

// KnownText returns the text, if all of it is known.
func (v Value) KnownText() (string, bool) {
	if v == nil || slices.ContainsFunc(v, func(p Part) bool { return !p.IsText() }) {
		return "", false
	}
	return v.String(), true
}

// Is reports whether v is known and equal to one of texts.
func (v Value) Is(texts ...string) bool {
	text, known := v.KnownText()
	return known && slices.Contains(texts, text)
}

// String returns the text, with the source text of each unknown part. It may contain a secret.
func (v Value) String() string {
	if len(v) == 1 && v[0].Kind != Unset {
		return v[0].Text
	}
	var text strings.Builder
	for _, p := range v {
		if p.Kind != Unset {
			text.WriteString(p.Text)
		}
	}
	return text.String()
}

// Find returns the first part that satisfies match.
func (v Value) Find(match func(Part) bool) (Part, bool) {
	if i := slices.IndexFunc(v, match); i >= 0 {
		return v[i], true
	}
	return Part{}, false
}

// Has reports whether a part is of one of the kinds.
func (v Value) Has(kinds ...Kind) bool {
	return slices.ContainsFunc(v, func(p Part) bool { return slices.Contains(kinds, p.Kind) })
}

// DependsOnDefault reports whether v depends on a default that the caller can override.
func (v Value) DependsOnDefault() bool {
	return slices.ContainsFunc(v, func(p Part) bool { return p.Default != "" })
}

// Append returns v followed by suffix. If v is nil, the result aliases suffix.
func (v Value) Append(suffix Value) Value {
	if v == nil && len(suffix) > 0 {
		return slices.Clip(suffix)
	}
	return append(v, suffix...)
}

// Map returns a copy of v with update applied to each part.
func (v Value) Map(update func(*Part)) Value {
	v = slices.Clone(v)
	for i := range v {
		update(&v[i])
	}
	return v
}

// Pos returns the span of the first located part, extended over the parts that are contiguous with it on its line.
func (v Value) Pos() source.Span {
	var pos source.Span
	for _, p := range v {
		if !pos.IsValid() {
			pos = p.Pos
		} else if p.Pos.File == pos.File && p.Pos.Start == pos.End && (pos.Len() == 0 || !isLineStart(p.Pos)) {
			pos.End = p.Pos.End
		}
	}
	return pos
}

// isLineStart reports whether the byte before pos is a line feed.
func isLineStart(pos source.Span) bool {
	return pos.IsValid() && 0 < pos.Start && int(pos.Start) <= len(pos.File.Text) && pos.File.Text[pos.Start-1] == '\n'
}

// Placeholder represents an unknown part in the result of Pattern.
const Placeholder = "\uE000"

func (p Part) getPattern() string {
	switch p.Kind {
	case Literal:
		return p.Text
	case Unset:
		return ""
	}
	return Placeholder
}

// Pattern returns the text with a Placeholder for each unknown part. Slice takes offsets into it.
func (v Value) Pattern() string {
	if len(v) == 1 {
		return v[0].getPattern()
	}
	var text strings.Builder
	for _, p := range v {
		text.WriteString(p.getPattern())
	}
	return text.String()
}

// Slice returns the range of Pattern from start up to end. The result is never nil.
func (v Value) Slice(start, end int) Value {
	if slice := v.appendSlice(nil, start, end); slice != nil {
		return slice
	}
	return Text("", source.Span{})
}

func (v Value) appendSlice(slice Value, start, end int) Value {
	offset := 0
	for _, p := range v {
		size := len(p.getPattern())
		from, to := max(start-offset, 0), min(end-offset, size)
		if from < to || size == 0 && start <= offset && offset <= end {
			if p.Kind == Literal {
				if p.Pos.Len() == size && p.Pos.IsValid() {
					p.Pos.Start, p.Pos.End = p.Pos.Start+uint32(from), p.Pos.Start+uint32(to)
				}
				p.Text = p.Text[from:to]
			}
			slice = append(slice, p)
		}
		if offset += size; offset > end {
			break
		}
	}
	return slice
}

// Cut splits the value around the first separator in its known text.
func (v Value) Cut(separator string) (before, after Value, hasSeparator bool) {
	text := v.Pattern()
	i := strings.Index(text, separator)
	if i < 0 {
		return v, nil, false
	}
	return v.Slice(0, i), v.Slice(i+len(separator), len(text)), true
}

// ProvablyEqual reports whether v and other are equal in every run, as two uses of one input are.
func (v Value) ProvablyEqual(other Value) bool {
	return v.Pattern() == other.Pattern() && v.String() == other.String() &&
		!v.Has(Unknown, PerTask) && !other.Has(Unknown, PerTask)
}

// Int returns the value if it is a known integer.
func (v Value) Int() (int, bool) {
	text, known := v.KnownText()
	if !known {
		return 0, false
	}
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	return int(n), err == nil
}

// PositiveInt returns the value if it is a known positive integer, and otherwise 0.
func (v Value) PositiveInt() int {
	if n, known := v.Int(); known {
		return max(n, 0)
	}
	return 0
}

// NewVariable returns the value, of the given kind, of the environment variable name.
func NewVariable(kind Kind, name string) Value { return Symbol(kind, "$"+name, source.Span{}) }
