// Package word represents command-line words that mix literal text with variables, and quotes them for bash.
package word

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Word is one argument. The zero Word is the empty string.
type Word []Piece

// Piece is literal text, or else a variable.
type Piece struct {
	Text       string
	Variable   string
	HasDefault bool
	Default    Word
	// AlwaysSet marks a variable that trainc sets, which needs no check for an unset value.
	AlwaysSet bool
	// Origin is set on the first piece by WithOrigin.
	Origin string
}

// Literal returns text as a word.
func Literal(text string) Word { return Word{{Text: text}} }

// Literals returns each text as a word.
func Literals(texts ...string) []Word {
	words := make([]Word, len(texts))
	for i, text := range texts {
		words[i] = Literal(text)
	}
	return words
}

// Variable returns a word that expands name, a variable that is always set.
func Variable(name string) Word { return Word{{Variable: name, AlwaysSet: true}} }

// Parse parses text with $NAME, ${NAME}, ${NAME:-default} and $$. The schema has already validated the syntax.
func Parse(text string) Word {
	w, _ := parseUntil(text, "$")
	return w
}

// parseUntil parses up to the end of text, or to a closing brace if delimiters contains one.
func parseUntil(text, delimiters string) (w Word, rest string) {
	for text != "" {
		var piece Piece
		switch index := strings.IndexAny(text, delimiters); {
		case index < 0:
			piece.Text, text = text, ""
		case index > 0:
			piece.Text, text = text[:index], text[index:]
		case text[0] == '}':
			return w, text
		case strings.HasPrefix(text, "$$"):
			piece.Text, text = "$", text[2:]
		case strings.HasPrefix(text, "${"):
			piece.Variable, text = CutName(text[2:])
			if text, piece.HasDefault = strings.CutPrefix(text, ":-"); piece.HasDefault {
				piece.Default, text = parseUntil(text, "$}")
			}
			text = strings.TrimPrefix(text, "}")
		default:
			piece.Variable, text = CutName(text[1:])
		}
		w = w.Append(Word{piece})
	}
	return w, ""
}

// CutName splits text after its leading letters, digits and underscores.
func CutName(text string) (name, rest string) {
	rest = strings.TrimLeftFunc(text, isNameRune)
	return text[:len(text)-len(rest)], rest
}

func isNameRune(r rune) bool {
	return r == '_' || r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// Append returns w followed by suffix, with adjacent literals concatenated.
func (w Word) Append(suffix Word) Word {
	joined := append(make(Word, 0, len(w)+len(suffix)), w...)
	for _, piece := range suffix {
		if last := len(joined) - 1; last >= 0 && joined[last].Variable == "" && piece.Variable == "" {
			joined[last].Text += piece.Text
		} else {
			joined = append(joined, piece)
		}
	}
	return joined
}

// Substitute returns w with value in place of the variable name. An empty value selects the variable's default.
func (w Word) Substitute(name string, value Word) Word {
	text, isLiteral := value.Text()
	substituted := Word{}
	for _, piece := range w {
		if piece.HasDefault {
			piece.Default = piece.Default.Substitute(name, value)
		}
		switch {
		case piece.Variable != name:
			substituted = substituted.Append(Word{piece})
		case piece.HasDefault && isLiteral && text == "":
			substituted = substituted.Append(piece.Default)
		default:
			substituted = substituted.Append(value)
		}
	}
	return substituted
}

// Join concatenates words with separator between them.
func Join(words []Word, separator string) Word {
	var joined Word
	for i, w := range words {
		if i > 0 {
			w = w.Prefixed(separator)
		}
		joined = joined.Append(w)
	}
	return joined
}

// Prefixed returns w with literal text before it.
func (w Word) Prefixed(text string) Word { return Literal(text).Append(w) }

// Text returns the literal prefix of w, and whether w is entirely literal.
func (w Word) Text() (text string, literal bool) {
	if len(w) == 0 {
		return "", true
	}
	return w[0].Text, len(w) == 1 && w[0].Variable == ""
}

// Variables returns the variables in w, those in defaults included.
func (w Word) Variables() []Piece {
	var variables []Piece
	for _, piece := range w {
		if piece.Variable != "" {
			variables = append(append(variables, piece), piece.Default.Variables()...)
		}
	}
	return variables
}

// Shell returns bash source that expands to exactly w, and exits the script if a variable is unset.
func (w Word) Shell() string {
	if origin := w.Origin(); origin != "" {
		unmarked := slices.Clone(w)
		unmarked[0].Origin = ""
		return MarkText(origin, unmarked.Shell())
	}
	if text, literal := w.Text(); literal {
		return Quote(text)
	}
	if name, rest, ok := strings.Cut(w[0].Text, "="); ok && isSafeUnquoted(name) {
		return name + "=" + Literal(rest).Append(w[1:]).Shell()
	}
	var source strings.Builder
	isQuoted := false
	setQuoted := func(enabled bool) {
		if enabled != isQuoted {
			source.WriteByte('"')
		}
		isQuoted = enabled
	}
	for i, piece := range w {
		setQuoted(!strings.ContainsFunc(piece.Text, unicode.IsControl))
		switch {
		case !isQuoted:
			source.WriteString(Quote(piece.Text))
		case piece.Variable == "":
			source.WriteString(doubleQuoteEscaper.Replace(piece.Text))
		case piece.HasDefault:
			source.WriteString("${" + piece.Variable + ":-" + piece.Default.formatDefault() + "}")
		case !piece.AlwaysSet:
			source.WriteString("${" + piece.Variable + "?}")
		case i+1 < len(w) && strings.IndexFunc(w[i+1].Text, isNameRune) == 0:
			source.WriteString("${" + piece.Variable + "}")
		default:
			source.WriteString("$" + piece.Variable)
		}
	}
	setQuoted(false)
	return source.String()
}

// FormatLine returns bash source for words on one line.
func FormatLine(words ...[]Word) string {
	var sources []string
	for _, w := range slices.Concat(words...) {
		sources = append(sources, w.Shell())
	}
	return strings.Join(sources, " ")
}

var doubleQuoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")

// formatDefault formats w as the default in "${X:-...}", where single quotes are literal.
func (w Word) formatDefault() string {
	switch text, literal := w.Text(); {
	case !literal:
		return w.Shell()
	case text == "" || isSafeUnquoted(text):
		return text
	default:
		return `"` + doubleQuoteEscaper.Replace(text) + `"`
	}
}

// Quote returns bash source for literal text.
func Quote(text string) string {
	if isSafeUnquoted(text) {
		return text
	}
	// syntax.Quote would write such a character as \u0085, which bash decodes only in a UTF-8 locale.
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII && !unicode.IsPrint(r) }) {
		return quoteBytes(text)
	}
	quoted, err := syntax.Quote(text, syntax.LangBash)
	if err != nil {
		panic(err) // only for a NUL byte, which no job's text contains
	}
	return quoted
}

func quoteBytes(text string) string {
	var quoted strings.Builder
	for _, b := range []byte(text) {
		if b == ' ' || isSafeUnquoted(string(rune(b))) {
			quoted.WriteByte(b)
		} else {
			fmt.Fprintf(&quoted, `\x%02x`, b)
		}
	}
	return "$'" + quoted.String() + "'"
}

// isSafeUnquoted reports whether text needs no quotes as an argument. It includes --lr=0.1, which syntax.Quote would
// quote.
func isSafeUnquoted(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return !isNameRune(r) && !strings.ContainsRune("-+=.,:/@%", r)
	})
}
