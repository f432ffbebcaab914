package cmdline

import (
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
)

// Option is a name with its value.
type Option struct {
	Name  string         // for a scheduler the long name without dashes, otherwise as written
	Value symbolic.Value // nil if the option has none
	Pos   source.Span    // of the name
}

// Locate returns the position of the value if it is on the line of the name,
// otherwise that of the name, otherwise fallback.
func (o Option) Locate(fallback source.Span) source.Span {
	pos := o.Value.Pos()
	switch {
	case pos.IsValid() && (pos.Line() == o.Pos.Line() || !o.Pos.IsValid()):
		return pos
	case o.Pos.IsValid():
		return o.Pos
	}
	return fallback
}

// Match is one option on a command line.
type Match struct {
	Option
	Spec       Spec             // zero if the table does not have the option
	IsSymbolic bool             // the name is not known text
	Words      []symbolic.Value // the words that the option consumes
}

// Parser parses the options before the first operand. Each function receives
// the remaining words, and a nil function returns false.
type Parser struct {
	Table *Table
	// HasValue reports whether words[1] is the value of words[0], an option that Table does not have.
	HasValue func(words []symbolic.Value) bool
	// SkipsWord reports whether parsing continues after words[0], which is not an option.
	SkipsWord func(words []symbolic.Value) bool
}

// Parse returns the options at the start of words, and the words after them or after "--".
func (p Parser) Parse(words []symbolic.Value) (matches []Match, operands []symbolic.Value) {
	for len(words) > 0 {
		switch {
		case words[0].Is("--"):
			return matches, words[1:]
		case IsOption(words[0]):
			matches = p.appendMatches(matches, words)
			words = words[len(matches[len(matches)-1].Words):]
		case p.SkipsWord != nil && p.SkipsWord(words):
			words = words[1:]
		default:
			return matches, words
		}
	}
	return matches, nil
}

// appendMatches appends the option in words[0], or each option of a cluster.
func (p Parser) appendMatches(matches []Match, words []symbolic.Value) []Match {
	for word := words[0]; ; {
		name, value, _ := word.Cut("=")
		text := word.Pattern()
		isCluster := p.Table != nil && p.Table.AllowsClusters && text[1] != '-' && len(text) > 2
		if isCluster {
			name, value = word.Slice(0, 2), word.Slice(2, len(text))
		}
		spec, isListed := p.Table.Lookup(name.Pattern())
		_, isKnown := name.KnownText()
		match := Match{Name: name.String(), Value: value, Pos: name.Pos(), Spec: spec, IsSymbolic: !isKnown, Words: words[:1]}
		switch {
		case isCluster && isListed && spec.Arity == NoValue:
			match.Value = nil
			matches, word = append(matches, match), slices.Concat(word.Slice(0, 1), value)
			continue
		case value != nil || len(words) == 1:
		case spec.Arity == TwoValues:
			match.Words = words[:min(3, len(words))]
		case spec.Arity == RequiredValue, !isListed && p.HasValue != nil && p.HasValue(words):
			match.Words = words[:2]
		}
		if count := len(match.Words); count > 1 {
			match.Value = words[count-1]
		}
		return append(matches, match)
	}
}

// IsOption reports whether word starts with a dash and is longer than that.
func IsOption(word symbolic.Value) bool {
	text := word.Pattern()
	return len(text) > 1 && text[0] == '-'
}

// NormalizeKey returns name without leading dashes or Hydra's pluses, and with "_" for "-".
func NormalizeKey(name string) string {
	return strings.ReplaceAll(strings.TrimLeft(name, "-+"), "-", "_")
}

// IsScriptName reports whether word is the path of a Python or shell script.
func IsScriptName(word symbolic.Value) bool {
	return slices.Contains([]string{".py", ".sh"}, path.Ext(word.Pattern()))
}
