package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/symbolic"
)

const whitespace = " \t\n"

// fieldSplitter collects the words that an expansion yields.
type fieldSplitter struct {
	separators string // at which unquoted expansions are split
	words      []value
	current    value
}

func (f *fieldSplitter) appendValue(v value) { f.current = f.current.Append(v) }

func (f *fieldSplitter) endWord() {
	if f.current != nil {
		f.words, f.current = append(f.words, f.current), nil
	}
}

// appendSplit appends v, an unquoted expansion, with field splitting. An Unset part remains a word, so that it can be
// reported.
func (f *fieldSplitter) appendSplit(v value) {
	if f.separators == "" {
		f.appendValue(v)
		return
	}
	for _, p := range f.markUnquoted(v) {
		if p.Kind != symbolic.Literal {
			f.appendValue(value{p})
			continue
		}
		for from := 0; from < len(p.Text); {
			size := strings.IndexAny(p.Text[from:], f.separators)
			if size < 0 {
				size = len(p.Text) - from
			}
			if size > 0 {
				f.appendValue(value{p}.Slice(from, from+size))
			}
			if from += size + 1; from <= len(p.Text) {
				f.endWord()
			}
		}
	}
}

// markUnquoted sets IsUnquoted on the parts of v, unquoted text of a command, if the shell may expand them further.
func (f *fieldSplitter) markUnquoted(v value) value {
	mayExpand := func(p symbolic.Part) bool {
		return p.Kind != symbolic.Literal || p.Default != "" || strings.ContainsAny(p.Text, "*?[{")
	}
	if f.separators == "" || !slices.ContainsFunc(v, mayExpand) {
		return v
	}
	return v.Map(func(p *symbolic.Part) { p.IsUnquoted = p.IsUnquoted || mayExpand(*p) })
}

func (f *fieldSplitter) finishWords() []value {
	f.endWord()
	return f.words
}

// getSeparators returns IFS.
func (s *shell) getSeparators() string {
	if ifs := s.variables["IFS"]; ifs != nil && len(ifs.items) > 0 {
		if text, known := ifs.getFirst().KnownText(); known {
			return text
		}
	}
	return whitespace
}

// expandFields expands words as the arguments of a command, without pathname expansion.
func (s *shell) expandFields(words []*syntax.Word) []value {
	f := fieldSplitter{separators: s.getSeparators()}
	for _, word := range words {
		s.expandParts(&f, word.Parts)
		f.endWord()
	}
	return f.words
}

// expandWord expands a word without splitting it, as in an assignment.
func (s *shell) expandWord(word *syntax.Word) value {
	if word == nil {
		return newEmpty()
	}
	var f fieldSplitter
	s.expandParts(&f, word.Parts)
	return s.joinWords(f.finishWords(), " ")
}

func (s *shell) joinWords(words []value, separator string) value {
	if len(words) == 1 {
		return s.concatValues(words[0])
	}
	pieces := make([]value, 0, 2*len(words))
	for i, word := range words {
		if i > 0 {
			pieces = append(pieces, newLiteral(separator))
		}
		pieces = append(pieces, word)
	}
	return s.concatValues(pieces...)
}

func (s *shell) expandParts(f *fieldSplitter, parts []syntax.WordPart) {
	for _, part := range parts {
		switch x := part.(type) {
		case *syntax.Lit:
			f.appendValue(f.markUnquoted(removeEscapes(s.locateLiteral(x.Value, getStartOffset(x)), func(byte) bool { return true })))
		case *syntax.SglQuoted:
			f.appendValue(s.expandSingleQuoted(x))
		case *syntax.DblQuoted:
			if len(x.Parts) == 0 {
				f.appendValue(symbolic.Text("", s.getSpan(x)))
			}
			s.expandQuoted(f, x.Parts, "$`\"\\")
		default:
			for i, v := range s.expandSubstitution(part) {
				if i > 0 {
					f.endWord()
				}
				words := len(f.words)
				f.appendSplit(v)
				s.ConsumeBudget(len(f.words) - words)
			}
		}
	}
}

// expandQuoted expands text in double quotes or a heredoc, where a backslash escapes only some characters.
func (s *shell) expandQuoted(f *fieldSplitter, parts []syntax.WordPart, escapable string) {
	for _, part := range parts {
		if x, ok := part.(*syntax.Lit); ok {
			f.appendValue(removeEscapes(s.locateLiteral(x.Value, getStartOffset(x)), func(c byte) bool { return strings.IndexByte(escapable, c) >= 0 }))
			continue
		}
		for i, v := range s.expandSubstitution(part) {
			if i > 0 {
				f.endWord()
			}
			f.appendValue(v)
		}
	}
}

func (s *shell) expandSingleQuoted(x *syntax.SglQuoted) value {
	if !x.Dollar {
		return s.locateLiteral(x.Value, getStartOffset(x)+1)
	}
	return s.locateLiteral(x.Value, getStartOffset(x)+2).Map(func(p *symbolic.Part) {
		if p.Kind == symbolic.Literal {
			p.Text = decodeEscapes(p.Text)
		}
	})
}

// decodeEscapes decodes the backslash escapes in text, such as \n.
func decodeEscapes(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	text, _, _ = expand.Format(&expand.Config{}, text, nil)
	return text
}

// expandSubstitution returns the value of part, or one value for each element of "$@" or an array.
func (s *shell) expandSubstitution(part syntax.WordPart) []value {
	if !s.enterLevel() {
		return []value{newUnknown(nil)}
	}
	defer s.leaveLevel()
	var values []value
	switch x := part.(type) {
	case *syntax.ParamExp:
		values = s.expandParameter(x)
	case *syntax.ArithmExp:
		values = []value{s.attributeToNode(s.evalArithmetic(x.X), x)}
	case *syntax.CmdSubst:
		output, _ := s.captureOutput(func(sub *shell) status {
			sub.commandTemplate.Substituted = true
			return sub.evalStatements(x.Stmts, false)
		})
		output = output.Slice(0, len(strings.TrimRight(output.Pattern(), "\n")))
		values = []value{s.attributeToNode(output, x)}
	default:
		values = []value{s.newSymbol(symbolic.Unknown, part)}
	}
	for i, v := range values {
		values[i] = s.concatValues(v) // which applies the limits
	}
	return values
}

// attributeToNode assigns the span and the source text of node to v, the result of evaluating it.
func (s *shell) attributeToNode(v value, node syntax.Node) value {
	if len(v) != 1 || v.Has(symbolic.Input, symbolic.Unset) {
		return v
	}
	return v.Map(func(p *symbolic.Part) {
		if p.Kind != symbolic.Literal {
			p.Text = s.getSourceText(node)
		}
		if _, isNumber := v.Int(); isNumber || p.Kind != symbolic.Literal {
			p.Pos, p.Variable = s.getSpan(node), ""
		}
	})
}

// removeEscapes removes each backslash that escapes the next character.
func removeEscapes(v value, escapes func(byte) bool) value {
	if !slices.ContainsFunc(v, func(p symbolic.Part) bool { return strings.Contains(p.Text, `\`) }) {
		return v
	}
	escaped := false
	return removeBytes(v, func(text string, i int) bool {
		escaped = !escaped && text[i] == '\\' && i+1 < len(text) && escapes(text[i+1])
		return escaped
	})
}

// removeBytes returns v without the bytes for which shouldRemove is true. It calls shouldRemove once for each index, in
// order.
func removeBytes(v value, shouldRemove func(text string, i int) bool) value {
	x := v.Index()
	var kept value
	from := 0
	for i := range len(x.Text) {
		if shouldRemove(x.Text, i) {
			if from < i {
				kept = append(kept, x.Slice(from, i)...)
			}
			from = i + 1
		}
	}
	return append(kept, x.Slice(from, len(x.Text))...)
}
