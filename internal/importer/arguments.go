package importer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/word"
)

// splitMarker is the prefix of a word that expands to all the whitespace-separated words of a parameter.
const splitMarker = "\x00"

func hasSplitMarker(w word.Word) bool {
	text, _ := w.Text()
	return strings.HasPrefix(text, splitMarker)
}

func convertArgument(w word.Word) *job.Field {
	if hasSplitMarker(w) {
		return &job.Field{Kind: job.Pending, Text: strings.TrimPrefix(w[0].Text, splitMarker)}
	}
	return convertWord(w)
}

// setArguments writes the longest possible suffix of words to run.flags, and the other words to run.args.
func (c *converter) setArguments(words []word.Word) {
	start, flags := parseTrailingFlags(words)
	c.appendItems(mapToList(words[:start], convertArgument), "run", "args")
	if len(flags.Fields) > 0 {
		c.setField(flags, "run", "flags")
	}
}

// parseTrailingFlags returns the longest suffix of words that a flag map can represent, and its start index.
func parseTrailingFlags(words []word.Word) (start int, flags *job.Field) {
	flags = newStruct()
	seen := map[string]bool{}
	for i := 0; i < len(words); {
		name := parseFlagName(words[i])
		end := i + 1
		for !strings.HasSuffix(name, "=") && name != "" && end < len(words) && isFlagValue(words[end], end == i+1) {
			end++
		}
		if name == "" || seen[name] {
			start, flags, seen = i, newStruct(), map[string]bool{}
		}
		switch {
		case name == "":
			start = end
		case strings.HasSuffix(name, "="):
			flags = withField(flags, convertWord(word.Literal(words[i][0].Text[len(name):]).Append(words[i][1:])), name)
		case end == i+1:
			flags = withField(flags, newTrue(), name)
		case end == i+2:
			flags = withField(flags, convertWord(words[i+1]), name)
		default:
			flags = withField(flags, mapToList(words[i+1:end], convertWord), name)
		}
		seen[name], i = true, end
	}
	return start, flags
}

// isFlagValue reports whether w is a value of the preceding flag. isFirst is true if w directly follows that flag.
func isFlagValue(w word.Word, isFirst bool) bool {
	name := parseFlagName(w)
	return !hasSplitMarker(w) && (name == "" || isFirst && name[0] != '-' && !strings.Contains(name, "."))
}

// parseFlagName returns the run.flags key that is a prefix of w ("--lr", "--lr=" or Hydra's "model.size="), or "".
func parseFlagName(w word.Word) string {
	text, isLiteral := w.Text()
	name, _, hasEquals := strings.Cut(text, "=")
	_, err := strconv.ParseFloat(name, 64)
	isName := err != nil && strings.ContainsFunc(name, unicode.IsLetter) && !slices.ContainsFunc([]rune(name), func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.+~@", r)
	})
	switch {
	case isName && hasEquals && (name[0] == '-' || isPlainOverride(w, len(name)+1)):
		return name + "="
	case isName && isLiteral && !hasEquals && name[0] == '-':
		return name
	}
	return ""
}

// isPlainOverride reports whether build writes the value of w, a key=value word whose value starts at valueOffset,
// unchanged. Build quotes a value that contains Hydra's syntax, as a tag's value may.
func isPlainOverride(w word.Word, valueOffset int) bool {
	text := formatWord(w, func(text string) string { return strings.ReplaceAll(text, "$", " ") })[valueOffset:]
	return plainOverridePattern.MatchString(text)
}

var plainOverridePattern = regexp.MustCompile(`^([\w./:+@-]|\$\w|\$\{\w+\}|` + referenceStart + `[a-zA-Z]+` + referenceEnd + `)+$`)
