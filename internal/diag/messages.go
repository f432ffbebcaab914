package diag

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// FindNearest returns the choice that word is most likely a misspelling of, or "".
func FindNearest(word string, choices []string) string {
	nearest, minDistance := "", max(2, len(word)/3)+1
	for _, choice := range choices {
		distance := levenshtein.Distance(strings.ToLower(word), strings.ToLower(choice), nil)
		if distance < minDistance && distance < len(word) {
			nearest, minDistance = choice, distance
		}
	}
	// word may also be a prefix of exactly one choice, as h100 is of h100-ib.
	completions := slices.DeleteFunc(slices.Clone(choices), func(choice string) bool {
		return !strings.HasPrefix(strings.ToLower(choice), strings.ToLower(word))
	})
	if nearest == "" && len(completions) == 1 && len(word) > 2 {
		return completions[0]
	}
	return nearest
}

// SuggestChoice returns a suggestion for word, which is not in choices.
func SuggestChoice(word string, choices []string) string {
	if nearest := FindNearest(word, choices); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use " + JoinWords(choices, "or")
}

// JoinWords joins words with commas and a final conjunction: "a, b or c".
func JoinWords(words []string, conjunction string) string {
	lastIndex := len(words) - 1
	if lastIndex < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:lastIndex], ", ") + " " + conjunction + " " + words[lastIndex]
}

// FormatCount returns count with noun in the singular or plural: "1 GPU", "2 processes".
func FormatCount(count int, noun string) string {
	switch {
	case count == 1:
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}
