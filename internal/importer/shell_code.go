package importer

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/word"
)

// formatShellCode returns v as shell code for the job. Values expanded by an outer shell, parameters and credentials
// become variable references, so that no value is parsed as code.
func (c *converter) formatShellCode(v symbolic.Value) string {
	index := v.Index()
	// The offset ranges in which the shell expands no variable, and those in which it does not split fields.
	var quotedRanges, unsplitRanges [][2]int
	file, _ := syntax.NewParser().Parse(strings.NewReader(index.Text), "")
	if file != nil && (strings.Contains(index.Text, symbolic.Placeholder) || len(c.substitutions) > 0) {
		syntax.Walk(file, func(n syntax.Node) bool {
			if _, ok := n.(*syntax.SglQuoted); ok {
				quotedRanges = append(quotedRanges, [2]int{getOffset(n.Pos()), getOffset(n.End())})
			} else if r, ok := n.(*syntax.Redirect); ok && r.Hdoc != nil && r.Word.Lit() == "" {
				quotedRanges = append(quotedRanges, [2]int{getOffset(r.Hdoc.Pos()) - 1, getOffset(r.Hdoc.End())})
			} else if ok && r.Hdoc != nil {
				unsplitRanges = append(unsplitRanges, [2]int{getOffset(r.Hdoc.Pos()) - 1, getOffset(r.Hdoc.End())})
			} else if _, ok := n.(*syntax.DblQuoted); ok {
				unsplitRanges = append(unsplitRanges, [2]int{getOffset(n.Pos()), getOffset(n.End())})
			}
			return true
		})
	}
	var code strings.Builder
	cursor := 0
	containsCursor := func(r [2]int) bool { return r[0] < cursor && cursor < r[1] }
	writeWord := func(w word.Word, size int, pos source.Span) {
		variableCount := len(w.Variables())
		w = c.replaceParameters(w)
		text := formatWord(w, func(text string) string { return text })
		if len(w) == 1 && w[0].Variable != "" && !w[0].HasDefault {
			text = "${" + w[0].Variable + "}"
		}
		if i := slices.IndexFunc(quotedRanges, containsCursor); i >= 0 && len(w.Variables()) > 0 {
			if openingQuote := index.Text[quotedRanges[i][0]]; openingQuote != '\'' && openingQuote != '$' {
				c.reject(pos, "this value is in a quoted heredoc, where a variable cannot replace it", "")
			}
			text = `'"` + text + `"'`
		} else if len(w.Variables()) > variableCount && !slices.ContainsFunc(unsplitRanges, containsCursor) {
			text = `"` + text + `"`
		}
		code.WriteString(text)
		cursor += size
	}
	for len(v) > 0 {
		if w, size := c.translateDefault(v); size > 0 {
			writeWord(w, len(v[:size].Pattern()), v.Pos())
			v = v[size:]
			continue
		}
		if v[0].Default != "" && !c.isProvided(v[0].Default) {
			c.rejectInexactValue(v.Pos())
		}
		if v[0].Kind != symbolic.Literal {
			writeWord(c.translateValue(v[:1]), len(v[:1].Pattern()), v.Pos())
		} else {
			for _, piece := range c.applySubstitutions(word.Literal(v[0].Text)) {
				size := len(piece.Text)
				for _, entry := range c.substitutions {
					if entry.Value == piece.Variable && strings.HasPrefix(index.Text[cursor:], entry.Key) {
						size = len(entry.Key)
					}
				}
				writeWord(word.Word{piece}, size, v.Pos())
			}
		}
		v = v[1:]
	}
	simplified := code.String()
	for _, entry := range c.substitutions {
		simplified = strings.ReplaceAll(simplified, `''"${`+entry.Value+`}"''`, `"${`+entry.Value+`}"`)
	}
	return simplified
}

// replaceParameters returns w with a variable in place of each reference to a text parameter, and adds those variables to
// env.
func (c *converter) replaceParameters(w word.Word) (replaced word.Word) {
	for _, piece := range w {
		piece.Default = c.replaceParameters(piece.Default)
		additional := word.Word{piece}
		for _, p := range c.parameters {
			reference := formatReference(p.getFieldName())
			if before, after, isMatch := strings.Cut(piece.Text, reference); isMatch && !p.isCount {
				name := "TAG_" + strings.ToUpper(p.name)
				c.hoistedNames[name] = true
				c.setField(newString(reference), "env", name)
				additional = c.replaceParameters(word.Word{{Text: before}, {Variable: name, AlwaysSet: true}, {Text: after}})
				break
			}
		}
		if piece.Variable != "" || piece.Text != "" {
			replaced = replaced.Append(additional)
		}
	}
	return replaced
}
