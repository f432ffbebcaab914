package python

import (
	"strconv"
	"strings"
)

// maxSyntaxDepth bounds the recursion of the scanner and the parser.
const maxSyntaxDepth = 400

// syntaxError is the panic value that abandons a parse.
type syntaxError struct{}

type tokenKind uint8

const (
	endToken tokenKind = iota
	newlineToken
	nameToken
	numberToken
	stringToken
	operatorToken
)

// scanner yields one token at a time. A copy of it resumes at the same token.
type scanner struct {
	text string

	kind   tokenKind
	token  string // the source text of the current token
	offset int    // of the current token

	indentation  int // of the current logical line
	bracketDepth int // after the current token
}

func newScanner(text string) scanner {
	s := scanner{text: text, kind: newlineToken}
	s.advance()
	return s
}

// advance moves to the next token. Every logical line ends with a newlineToken.
func (s *scanner) advance() {
	isLineStart := s.kind == newlineToken || s.kind == endToken
	start := s.skipBlanks(s.offset+len(s.token), isLineStart)
	end := start + 1
	switch {
	case start == len(s.text) && isLineStart:
		s.kind, s.indentation, end = endToken, -1, start
	case start == len(s.text):
		s.kind, end = newlineToken, start
	case s.text[start] == '\n':
		s.kind = newlineToken
	case isDigit(s.text[start]) || s.text[start] == '.' && end < len(s.text) && isDigit(s.text[end]):
		s.kind, end = numberToken, s.skipNumber(start)
	case isNameByte(s.text[start]) || isQuote(s.text[start]):
		s.kind, end = s.skipNameOrString(start, 0)
	default:
		s.kind, end = operatorToken, s.skipOperator(start)
	}
	s.token, s.offset = s.text[start:end], start
}

// skipBlanks returns the offset of the next token, and measures its indentation if isLineStart is set.
func (s *scanner) skipBlanks(offset int, isLineStart bool) int {
	column := 0
	for ; offset < len(s.text); offset++ {
		switch c := s.text[offset]; {
		case c == ' ':
			column++
		case c == '\t':
			column += 8 - column%8
		case c == '\f' || c == '\r' || c == '\n' && (isLineStart || s.bracketDepth > 0):
			column = 0
		case c == '#':
			comment, _, _ := strings.Cut(s.text[offset:], "\n")
			offset += len(comment) - 1
		case c == '\\' && strings.HasPrefix(s.text[offset:], "\\\n"):
			offset++
		default:
			if isLineStart {
				s.indentation = column
			}
			return offset
		}
	}
	return offset
}

func (s *scanner) skipNumber(offset int) int {
	for offset++; offset < len(s.text); offset++ {
		c := s.text[offset]
		isExponentSign := (c == '-' || c == '+') && s.text[offset-1]|0x20 == 'e'
		if !isNameByte(c) && c != '.' && !isExponentSign {
			break
		}
	}
	return offset
}

func (s *scanner) skipOperator(start int) int {
	end := start + 1
	switch c := s.text[start]; c {
	case '(', '[', '{':
		s.bracketDepth++
		return end
	case ')', ']', '}':
		s.bracketDepth--
		return end
	case ',', ';', '.', '~':
		return end
	case '*', '/', '<', '>', '-':
		if end < len(s.text) && (c != '-' && s.text[end] == c || c == '-' && s.text[end] == '>') {
			end++
		}
	}
	if end < len(s.text) && s.text[end] == '=' {
		end++
	}
	return end
}

// skipNameOrString returns the kind and the end of the name or string at start. depth counts the enclosing f-strings.
func (s *scanner) skipNameOrString(start, depth int) (tokenKind, int) {
	offset := start
	for offset < len(s.text) && isNameByte(s.text[offset]) {
		offset++
	}
	prefix := s.text[start:offset]
	if offset == len(s.text) || !isQuote(s.text[offset]) || len(prefix) > 2 || strings.Trim(prefix, "rRbBuUfFtT") != "" {
		return nameToken, offset
	}
	quote, isFormatted := getQuote(s.text[offset:]), strings.ContainsAny(prefix, "fFtT")
	for offset += len(quote); offset < len(s.text); offset++ {
		switch c := s.text[offset]; {
		case c == quote[0] && strings.HasPrefix(s.text[offset:], quote):
			return stringToken, offset + len(quote)
		case c == '\\' && (!isFormatted || !strings.HasPrefix(s.text[offset:], `\{`)):
			offset++
		case c == '\n' && len(quote) == 1:
			panic(syntaxError{})
		case c == '{' && isFormatted && strings.HasPrefix(s.text[offset:], "{{"):
			offset++
		case c == '{' && isFormatted:
			offset = s.skipReplacementField(offset, depth+1) - 1
		}
	}
	panic(syntaxError{})
}

// skipReplacementField returns the end of the f-string field whose opening brace is at offset.
func (s *scanner) skipReplacementField(offset, depth int) int {
	bracketDepth, isFormatSpecifier := 0, false
	for offset++; offset < len(s.text) && depth < maxSyntaxDepth; offset++ {
		switch c := s.text[offset]; {
		case c == '}' && bracketDepth == 0:
			return offset + 1
		case c == '{' && isFormatSpecifier:
			offset = s.skipReplacementField(offset, depth+1) - 1
		case isFormatSpecifier:
		case c == ':' && bracketDepth == 0:
			isFormatSpecifier = true
		case c == '(' || c == '[' || c == '{':
			bracketDepth++
		case c == ')' || c == ']' || c == '}':
			bracketDepth--
		case isNameByte(c) || isQuote(c):
			_, end := s.skipNameOrString(offset, depth)
			offset = end - 1
		}
	}
	panic(syntaxError{})
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isQuote(c byte) bool { return c == '"' || c == '\'' }

func isNameByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || isDigit(c) || c >= 0x80
}

// getQuote returns the single or triple quote that text starts with.
func getQuote(text string) string {
	if len(text) >= 3 && text[1] == text[0] && text[2] == text[0] {
		return text[:3]
	}
	return text[:1]
}

// decodeString returns the content of a string token, and whether it is an f-string.
func decodeString(token string) (content string, isFormatted bool) {
	prefix := token[:strings.IndexAny(token, `"'`)]
	quote := getQuote(token[len(prefix):])
	content, isFormatted = token[len(prefix)+len(quote):len(token)-len(quote)], strings.ContainsAny(prefix, "fFtT")
	if strings.ContainsAny(prefix, "rR") || !strings.Contains(content, `\`) {
		return content, isFormatted
	}
	var decoded strings.Builder
	for content != "" {
		if rest, isContinuation := strings.CutPrefix(content, "\\\n"); isContinuation {
			content = rest
		} else if character, _, rest, err := strconv.UnquoteChar(content, quote[0]); err == nil {
			decoded.WriteRune(character)
			content = rest
		} else {
			decoded.WriteByte(content[0])
			content = content[1:]
		}
	}
	return decoded.String(), isFormatted
}
