package shell

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
)

var errTooDeep = fmt.Errorf("the script nests more than %d levels deep", maxDepth)

// unclosedHeredocError reports a heredoc without a closing delimiter, which the parser accepts.
type unclosedHeredocError struct{ offset int }

func (unclosedHeredocError) Error() string { return "unclosed heredoc" }

// sizeLimitError reports the first statement of a script that is not parsed, since the syntax tree would be too large.
type sizeLimitError struct{ offset int }

func (sizeLimitError) Error() string { return "script too long" }

// findSizeLimit returns the offset of the first statement of text that follows maxNodeCount syntax nodes. The tree and its
// evaluation take about 300 bytes for each node.
func findSizeLimit(text string) (offset int, isTooLong bool) {
	const maxNodeCount = 1_500_000
	if len(text) <= source.MaxSize {
		return 0, false
	}
	nodeCount := 0
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		if err != nil {
			break
		}
		if nodeCount > maxNodeCount && stmt.Pos().Col() == 1 {
			return getStartOffset(stmt), true
		}
		for range syntax.Preorder(stmt) {
			nodeCount++
		}
	}
	return 0, false
}

// parseText returns the statements up to the first error, and the comments among them.
func parseText(text string) ([]*syntax.Stmt, []*syntax.Comment, error) {
	text = truncateCommentRuns(text)
	if offset, isTooLong := findSizeLimit(text); isTooLong {
		stmts, _, err := parseText(text[:offset])
		return stmts, nil, cmp.Or[error](err, sizeLimitError{offset})
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(text), "")
	var comments []*syntax.Comment
	if err == nil {
		comments, err = inspectFile(file)
	} else if syntax.IsIncomplete(err) {
		// An unclosed heredoc also consumes the fi, done or } of the enclosing statement.
		recovered, recoveryErr := syntax.NewParser(syntax.RecoverErrors(maxDepth)).Parse(strings.NewReader(text), "")
		if recoveryErr == nil {
			_, heredocErr := inspectFile(recovered)
			err = cmp.Or(heredocErr, err)
		}
	}
	if err != nil {
		// The last statement may contain the error, and be incomplete.
		return file.Stmts[:max(len(file.Stmts)-1, 0)], nil, err
	}
	return file.Stmts, comments, nil
}

// inspectFile returns the comments in file, and an error for its first unclosed heredoc.
func inspectFile(file *syntax.File) (comments []*syntax.Comment, err error) {
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Comment:
			comments = append(comments, node)
		case *syntax.Redirect:
			if (node.Op == syntax.Hdoc || node.Op == syntax.DashHdoc) && !node.ClosePos.IsValid() && err == nil {
				err = unclosedHeredocError{getStartOffset(node)}
			}
		}
		return true
	})
	return comments, err
}

// HasUnclosedHeredoc reports whether script has a heredoc without a closing delimiter.
func HasUnclosedHeredoc(script string) bool {
	_, _, err := parseText(script)
	_, isUnclosed := errors.AsType[unclosedHeredocError](err)
	return isUnclosed
}

// truncateCommentRuns blanks consecutive comment lines after the first maxRunLength.
// The lexer recurses once per comment line, and the parser's nesting limit does not cover that.
func truncateCommentRuns(text string) string {
	const maxRunLength = 10_000
	if strings.Count(text, "#") <= maxRunLength {
		return text
	}
	var truncated strings.Builder
	run := 0
	for line := range strings.Lines(text) {
		switch code := strings.TrimSpace(line); {
		case code == "":
		case code[0] != '#':
			run = 0
		case run < maxRunLength:
			run++
		default:
			line = strings.Repeat(" ", len(line)-1) + "\n"
		}
		truncated.WriteString(line)
	}
	return truncated.String()
}

// FindComments returns the offset of each comment. A # in a string or a heredoc starts none.
func FindComments(script string) []int {
	_, comments, _ := parseText(script)
	offsets := make([]int, len(comments))
	for i, comment := range comments {
		offsets[i] = getStartOffset(comment)
	}
	slices.Sort(offsets)
	return offsets
}

// parsedScript is the result of parseText.
type parsedScript struct {
	stmts    []*syntax.Stmt
	comments []*syntax.Comment
	err      error
}

func (s *shell) parseScript(script value) []*syntax.Stmt {
	parsed := parseWithRepairs(s.source.Text, s.ConsumeBudget)
	s.reportParseResult(parsed, script.Has(symbolic.Unknown, symbolic.Input))
	return parsed.stmts
}

// parseWithRepairs parses script again after each repair of text that bash and the parser read differently. It returns
// no statements if consumeBudget returns false.
func parseWithRepairs(script string, consumeBudget func(amount int) bool) parsedScript {
	const maxAttempts = 8
	text := []byte(script)
	for attempt := 1; consumeBudget(len(text) >> 4); attempt++ {
		stmts, comments, err := parseText(string(text))
		if attempt == maxAttempts || !endCommandsAtComments(text, comments) && !replaceUnparsedRange(text, err) {
			return parsedScript{stmts, comments, err}
		}
	}
	return parsedScript{}
}

// reportParseResult adds the diagnostics of parsed, which is the result for s.source.
func (s *shell) reportParseResult(parsed parsedScript, hasPlaceholders bool) {
	for _, comment := range parsed.comments {
		line, _, _ := strings.Cut(s.source.Text[getStartOffset(comment):], "\n")
		s.checkFoldedComment(getStartOffset(comment), line)
	}
	if parsed.err != nil {
		s.reportSyntaxError(parsed.err, hasPlaceholders)
	}
}

// endCommandsAtComments removes the backslash from the end of comments, and reports whether there was one.
// The parser lets it continue a command, but bash does not.
func endCommandsAtComments(text []byte, comments []*syntax.Comment) (updated bool) {
	for _, comment := range comments {
		line, _, _ := bytes.Cut(text[getStartOffset(comment):], []byte("\n"))
		if bytes.HasSuffix(line, []byte(`\`)) && !bytes.Contains(line, []byte("`")) {
			line[len(line)-1], updated = ' ', true
		}
	}
	return updated
}

// replaceUnparsedRange replaces the array or the (( that caused err with an unknown value, and reports whether there was
// one. Bash accepts more there than the parser: a=( [0]*3 ), $(((x)) && echo).
func replaceUnparsedRange(text []byte, err error) bool {
	parseErr, ok := errors.AsType[syntax.ParseError](err)
	if !ok || parseErr.Incomplete || exceedsNestingLimit(parseErr) {
		return false
	}
	offset := min(int(parseErr.Pos.Offset()), len(text))
	before := text[:min(offset+len("$(("), len(text))]
	opening := bytes.LastIndex(before, []byte("(("))
	if array := bytes.LastIndex(before, []byte("=(")); array > opening {
		opening = array + 1
	}
	for opening > 0 && text[opening-1] == '(' {
		opening--
	}
	for end, depth := max(opening, 0), 0; opening >= 0 && end < len(text); end++ {
		switch text[end] {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			if inside := text[opening+1 : end]; end >= offset && len(inside) >= len("$_") {
				copy(inside, "$_"+strings.Repeat(" ", len(inside)))
				return true
			}
			break
		}
	}
	return false
}

// reportSyntaxError marks the script as unresolved, and adds a diagnostic if bash also rejects the text that caused err.
func (s *shell) reportSyntaxError(err error, hasPlaceholders bool) {
	isTemplate := source.ContainsAny(s.source.Text, "{% ", "{%- ") // its branches need not balance
	if heredoc, ok := errors.AsType[unclosedHeredocError](err); ok {
		if pos := s.markUnparsed(heredoc.offset); !isTemplate {
			s.Diagnostics.Add(diag.BrokenScript.Warnf(pos, "this heredoc is not closed, so it consumes the rest of the script").
				WithSuggestion("put its delimiter on a separate line, without indentation"))
		}
		return
	}
	if limit, ok := errors.AsType[sizeLimitError](err); ok {
		pos := s.source.Pos(limit.offset, limit.offset+1)
		s.MarkUnresolved(pos, "the script is too long to evaluate beyond line %d", pos.Line())
		return
	}
	parseErr, ok := errors.AsType[syntax.ParseError](err)
	if !ok {
		s.MarkUnresolved(s.source.Pos(0, 1), "the script uses syntax that is not bash")
		return
	}
	if exceedsNestingLimit(parseErr) {
		s.reportDepthLimit()
		return
	}
	offset := int(parseErr.Pos.Offset())
	pos := s.markUnparsed(offset)
	isRejectedByBash := parseErr.Incomplete || source.ContainsAny(parseErr.Text, "statement", "can only be used", "can only immediately follow",
		"a command can only contain", "must be followed by a word", "must be followed by `then`", "must be followed by `do`")
	isUncertain := hasPlaceholders && strings.Contains(getLineAt(s.source.Text, offset), symbolic.Placeholder) ||
		strings.HasPrefix(s.source.Text, "#!/bin/zsh")
	switch {
	case !isRejectedByBash || isTemplate:
	case !parseErr.Incomplete && isUncertain:
		s.Diagnostics.Add(diag.BrokenScript.Warnf(pos, "bash probably cannot parse this: %s", parseErr.Text))
	default:
		s.Diagnostics.Add(diag.BrokenScript.Errorf(pos, "bash cannot parse this: %s", parseErr.Text))
	}
}

// markUnparsed records that the script is unresolved from offset on, and returns that position.
func (s *shell) markUnparsed(offset int) source.Span {
	pos := s.source.Pos(offset, offset+1)
	s.MarkUnresolved(pos, "the script cannot be parsed beyond line %d", pos.Line())
	return pos
}

func exceedsNestingLimit(err syntax.ParseError) bool {
	return strings.HasPrefix(err.Text, "nesting is deeper than")
}

func getLineAt(text string, offset int) string {
	offset = min(offset, len(text))
	line, _, _ := strings.Cut(text[strings.LastIndexByte(text[:offset], '\n')+1:], "\n")
	return line
}

func getStartOffset(node syntax.Node) int { return int(node.Pos().Offset()) }

// getOffsets returns the offsets of a node in the source.
func (s *shell) getOffsets(node syntax.Node) (from, to int) {
	from = min(getStartOffset(node), len(s.source.Text))
	return from, min(max(int(node.End().Offset()), from), len(s.source.Text))
}

func (s *shell) getSpan(node syntax.Node) source.Span { return s.source.Pos(s.getOffsets(node)) }

// getSourceText returns the source text of node.
func (s *shell) getSourceText(node syntax.Node) string {
	from, to := s.getOffsets(node)
	if text := s.source.Text[from:to]; !strings.Contains(text, symbolic.Placeholder) {
		return text
	}
	return s.source.Slice(from, to).String()
}

// newSymbol returns a symbolic value of kind with the source text and the span of node.
func (s *shell) newSymbol(kind symbolic.Kind, node syntax.Node) value {
	return symbolic.Symbol(kind, s.getSourceText(node), s.getSpan(node))
}

// locateLiteral returns text, a literal that starts at offset, with its source positions. The parser omits escaped
// newlines, and some backslashes between backquotes.
func (s *shell) locateLiteral(text string, offset int) value {
	var v value
	source := s.source.Text
	for text != "" && offset < len(source) {
		prefixLength := 0
		for prefixLength < len(text) && offset+prefixLength < len(source) && text[prefixLength] == source[offset+prefixLength] {
			prefixLength++
		}
		if prefixLength > 0 {
			v = v.Append(s.source.Slice(offset, offset+prefixLength))
		}
		text, offset = text[prefixLength:], offset+prefixLength
		if strings.HasPrefix(source[offset:], "\\\n") {
			offset++
		}
		offset++
	}
	if v == nil {
		return symbolic.Text("", s.source.Pos(offset, offset))
	}
	return v
}
