package yamldoc

import (
	"slices"
	"strings"
	"unicode/utf8"

	"trainc.dev/trainc/internal/source"
)

// documentText is the text of one document.
type documentText struct {
	original        string
	text            string // the same length, with template markers masked
	lineStarts      []int  // byte offsets
	characterStarts []int  // see listCharacterStarts
	locate          func(convertToOffset int) source.Span
	// directives are the offsets of template markers that occupy entire lines: conditions, loops and inclusions.
	directives []int
}

func listLineStarts(text string) []int {
	starts := []int{0}
	for i := range len(text) {
		if text[i] == '\n' {
			starts = append(starts, i+1)
		}
	}
	return starts
}

// convertToOffset returns the byte offset of line and column, which counts code points.
func (s *documentText) convertToOffset(line, column int) int {
	start := s.lineStarts[min(max(line, 1), len(s.lineStarts))-1]
	if s.characterStarts == nil {
		return min(start+max(column, 1)-1, len(s.text))
	}
	first, _ := slices.BinarySearch(s.characterStarts, start)
	return s.characterStarts[min(first+max(column, 1)-1, len(s.characterStarts)-1)]
}

// listCharacterStarts returns the offset of each code point, followed by len(text). It returns nil for ASCII.
func listCharacterStarts(text string) []int {
	if utf8.RuneCountInString(text) == len(text) {
		return nil
	}
	var starts []int
	for offset := range text {
		starts = append(starts, offset)
	}
	return append(starts, len(text))
}

// getSourceOffsets returns the source offset of each byte of n.Text. The parser does not record them, so this scans the
// text and the source in parallel, skipping indentation, quotes and escapes.
func (n *Node) getSourceOffsets() []int {
	if n.offsets != nil {
		return n.offsets
	}
	text, offset := n.source.text, n.findTextStart()
	for i := 0; i < len(n.Text); {
		for !isSpace(n.Text[i]) && offset < len(text) && isSpace(text[offset]) {
			offset++
		}
		sourceSize, textSize := 1, 1
		switch {
		case offset >= len(text):
			sourceSize = 0
		case n.isEscape(offset):
			sourceSize, textSize = measureEscape(text[offset:], n.Text[i:])
		case n.style == '\'' && text[offset] == '\'':
			sourceSize = 2
		case isSpace(n.Text[i]) && !isSpace(text[offset]):
			sourceSize = 0
		}
		for range textSize {
			n.offsets = append(n.offsets, offset)
		}
		offset, i = offset+sourceSize, i+textSize
		// An escaped line end or space may follow a folded line end.
		if n.style == '"' && i < len(n.Text) && sourceSize > 0 && text[min(offset, len(text))-1] == '\n' {
			offset = len(text) - len(strings.TrimLeft(text[offset:], " \t"))
		}
	}
	return n.offsets
}

func (n *Node) isEscape(offset int) bool { return n.style == '"' && n.source.text[offset] == '\\' }

// findTextStart returns the offset after a scalar's anchor, tag, opening quote or block header.
func (n *Node) findTextStart() int {
	rest := n.source.text[n.start:]
	for rest != "" && (rest[0] == '&' || rest[0] == '!') {
		rest = strings.TrimLeft(rest[max(strings.IndexAny(rest, " \r\n"), 1):], " \r\n")
	}
	switch n.style {
	case '|', '>':
		_, rest, _ = strings.Cut(rest, "\n")
	case '"', '\'':
		rest = rest[min(1, len(rest)):]
	}
	return len(n.source.text) - len(rest)
}

// measureEscape returns the length of the escape sequence at the start of source, and of its decoded form in text.
func measureEscape(source, text string) (sourceSize, textSize int) {
	_, textSize = utf8.DecodeRuneInString(text)
	switch source[min(1, len(source)-1)] {
	case '\r', '\n':
		return len(source) - len(strings.TrimLeft(source[1:], " \t\r\n")), 0
	case 'x':
		return len(`\x00`), textSize
	case 'u':
		return len(`\u0000`), textSize
	case 'U':
		return len(`\U00000000`), textSize
	}
	return 2, textSize
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }
