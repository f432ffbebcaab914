// Package suppress applies the comments "trainc:ignore RULE" and "trainc:ignore-file RULE" in shell, YAML and CUE.
package suppress

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/analysis/rules"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

const marker = "trainc:ignore"

// suppression disables rule from firstLine to lastLine, inclusive.
type suppression struct {
	rule                diag.Rule
	firstLine, lastLine int
}

// Apply returns the diagnostics that no comment suppresses, and a warning for each comment in file that names no rule. A
// diagnostic in another file, such as a shared CUE base, is subject to that file's comments. No comment suppresses a
// policy violation.
func Apply(diagnostics diag.List, file *source.File) diag.List {
	local, unsuppressed := parseComments(file)
	suppressions := map[*source.File][]suppression{file: local, nil: nil}
	for _, d := range diagnostics {
		if _, seen := suppressions[d.Pos.File]; !seen {
			suppressions[d.Pos.File], _ = parseComments(d.Pos.File)
		}
		if d.Rule == diag.PolicyViolation || !slices.ContainsFunc(suppressions[d.Pos.File], func(s suppression) bool {
			return s.rule == d.Rule && s.firstLine <= d.Pos.Line() && d.Pos.Line() <= s.lastLine
		}) {
			unsuppressed.Add(d)
		}
	}
	return unsuppressed
}

func parseComments(file *source.File) (suppressions []suppression, warnings diag.List) {
	if !strings.Contains(file.Text, marker) {
		return nil, nil
	}
	lines := strings.Split(file.Text, "\n")
	var statementEnds []int
	for i, line := range lines {
		before, after, hasMarker := strings.Cut(line, marker)
		if !hasMarker || !strings.Contains(before, "#") && !strings.Contains(before, "//") {
			continue
		}
		s := suppression{lastLine: len(lines)}
		after, isFileScope := strings.CutPrefix(after, "-file")
		if !isFileScope {
			if statementEnds == nil {
				statementEnds = findStatementEnds(lines)
			}
			s.firstLine, s.lastLine = findStatementStart(lines, i)+1, statementEnds[i]+1
		}
		pos := file.LocateColumn(i+1, len(before)+1)
		for _, rule := range parseRuleNames(after) {
			if s.rule = diag.Rule(rule); slices.Contains(rules.ListNames(), rule) {
				suppressions = append(suppressions, s)
			} else {
				warnings.Add(newUnknownRuleWarning(pos, rule))
			}
		}
	}
	return suppressions, warnings
}

func newUnknownRuleWarning(pos source.Span, rule string) diag.Diagnostic {
	d := diag.InvalidField.Warnf(pos, "this comment names no rule, so it suppresses nothing")
	if nearest := diag.FindNearest(rule, rules.ListNames()); nearest != "" {
		return d.WithSuggestion("did you mean %q?", nearest)
	}
	return d.WithSuggestion("use a rule name from `trainc rules`")
}

// parseRuleNames parses "a, b c: reason". The reason starts at the first later word that resembles no rule name. For
// blank text it returns one empty name.
func parseRuleNames(text string) []string {
	var names []string
	for i, word := range strings.Fields(strings.ReplaceAll(text, ",", ", ")) {
		name := strings.ToLower(strings.TrimRight(word, ",:;."))
		if i > 0 && diag.FindNearest(name, rules.ListNames()) == "" {
			break
		}
		names = append(names, name)
	}
	if names == nil {
		return []string{""}
	}
	return names
}

// findStatementStart returns the first line of the command that continues onto line i.
func findStatementStart(lines []string, i int) int {
	for i > 0 && isContinued(lines[i-1]) {
		i--
	}
	return i
}

// findStatementEnds returns, for each line, the index of the last line of the statement that a comment there applies to.
// A statement includes continuation lines, the rest of an unclosed quotation, and more deeply indented lines.
func findStatementEnds(lines []string) []int {
	ends := make([]int, len(lines))
	for i := len(lines) - 1; i >= 0; i-- {
		next := i + 1
		switch {
		case next == len(lines):
			ends[i] = i
		case !isCode(lines[i]) || isContinued(lines[i]) && !hasUnbalancedQuote(lines[i]):
			ends[i] = ends[next]
		default:
			ends[i] = findBlockEnd(lines, i)
		}
	}
	return ends
}

// maxStatementLines bounds the search for a statement's end, in lines.
const maxStatementLines = 1000

func findBlockEnd(lines []string, start int) int {
	end, quoted := start, hasUnbalancedQuote(lines[start])
	for i := start + 1; i < min(len(lines), start+maxStatementLines); i++ {
		if !isCode(lines[i]) {
			continue
		}
		if !quoted && !isContinued(lines[end]) && measureIndentation(lines[i]) <= measureIndentation(lines[start]) {
			break
		}
		end, quoted = i, quoted != hasUnbalancedQuote(lines[i])
	}
	return end
}

// measureIndentation counts the dash of a YAML item as half a level, since a list may have the indentation of its key.
func measureIndentation(line string) int {
	code := strings.TrimLeft(line, " \t")
	if strings.HasPrefix(code, "- ") {
		return 2*(len(line)-len(code)) + 1
	}
	return 2 * (len(line) - len(code))
}

func isCode(line string) bool {
	line = strings.TrimSpace(line)
	isComment := strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//")
	// CUE's definitions and sbatch's directives also start with #.
	isDefinition := len(line) > 1 && line[0] == '#' && 'A' <= line[1] && line[1] <= 'Z'
	return line != "" && (!isComment || isDefinition)
}

func isContinued(line string) bool { return strings.HasSuffix(strings.TrimSpace(line), `\`) }

// hasUnbalancedQuote reports whether a quotation starts or ends on the line.
func hasUnbalancedQuote(line string) bool {
	code, _, _ := strings.Cut(line, " #")
	code, _, _ = strings.Cut(code, " //")
	code = strings.TrimSpace(code)
	return (strings.Count(code, `"`)-strings.Count(code, `\"`))%2 == 1 ||
		strings.Count(code, "'")%2 == 1 && !strings.Contains(code, `"`)
}
