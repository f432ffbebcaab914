package plan

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/word"
)

var (
	// hydraElement matches text that Hydra's override grammar reads as one value: unquoted characters with escapes and
	// interpolations, or a list, a dictionary or a quoted string that the user wrote in that grammar.
	hydraElement = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?s:(?:[\w/:+.$%*@?| \t\\-]|\\[][(){}=,]|\$\{.+\})*|\[.*\]|\{(?:.*:.*)?\}|'.*'|".*")$`)
	})
	// hydraFunction matches a call of one of the grammar's type casts.
	hydraFunction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:int|float|str|bool|json_str)\(.*\)$`) })
	// hydraEscape matches the backslashes that precede a quote, which are the only ones that Hydra unescapes.
	hydraEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\\*)'`) })
)

// formatHydraValue returns the text after the = of a Hydra override.
func formatHydraValue(flag job.Flag, isMultirun bool) word.Word {
	switch {
	case flag.IsList:
		items := job.ToWords(flag.Values)
		for i, item := range items {
			if text, isLiteral := item.Text(); isLiteral && text == "" {
				items[i] = word.Literal("''")
			} else {
				items[i] = quoteForHydra(item)
			}
		}
		return word.Join(items, ",").Prefixed("[").Append(word.Literal("]"))
	case len(flag.Values) == 0:
		return word.Literal("null")
	}
	if text, _ := flag.Values[0].Text(); isMultirun && strings.ContainsAny(text, ",(") {
		return flag.Values[0].Word
	}
	return quoteForHydra(flag.Values[0].Word)
}

// quoteForHydra quotes value unless Hydra reads it as one value already. A variable counts as unquoted characters.
func quoteForHydra(value word.Word) word.Word {
	var pattern strings.Builder
	for _, piece := range value {
		if pattern.WriteString(piece.Text); piece.Variable != "" {
			defaultText, _ := piece.Default.Text()
			pattern.WriteString("x" + defaultText)
		}
	}
	if text := pattern.String(); text == strings.TrimSpace(text) && (hydraElement().MatchString(text) || strings.HasSuffix(text, ")") && hydraFunction().MatchString(text)) {
		return value
	}
	quoted := slices.Clone(value)
	for i := range quoted {
		quoted[i].Text = hydraEscape().ReplaceAllString(quoted[i].Text, `$1$1\'`)
	}
	last := quoted[len(quoted)-1].Text
	trailingBackslashes := last[len(strings.TrimRight(last, `\`)):]
	return quoted.Prefixed("'").Append(word.Literal(trailingBackslashes + "'"))
}
