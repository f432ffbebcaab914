package python

import (
	"fmt"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/workload"
)

// maxNameLength is the length up to which a name is compared with others.
const maxNameLength = 100

// isNearMiss reports whether a and b differ only in separators, letter case and one typing error. It is much stricter
// than diag.FindNearest, because real options differ in two letters (min_lr, max_lr), a digit (beta1, beta2) or a
// one-letter word (top_k, top_p).
func isNearMiss(a, b string) bool {
	a, b = normalizeName(a), normalizeName(b)
	if len(a) > len(b) {
		a, b = b, a
	}
	if a == b || len(a) < 4 || len(b)-len(a) > 1 {
		return a == b && len(a) > 1
	}
	i := 0
	for i < len(a) && a[i] == b[i] {
		i++
	}
	isWord := (i == 0 || b[i-1] == '-') && (i+1 == len(b) || b[i+1] == '-')
	switch {
	case isDigit(b[i]) || i < len(a) && len(a) == len(b) && isDigit(a[i]):
		return false
	case len(a) < len(b):
		return a[i:] == b[i+1:]
	case a[i+1:] == b[i+1:]:
		return !isWord && len(a) > 5
	}
	return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
}

func normalizeName(name string) string {
	return strings.ToLower(replaceUnderscores(strings.TrimLeft(name, "-")))
}

// suggestName sets the suggestion of mismatch, whose value name is not among names, and returns the suggested name.
func (m *matcher) suggestName(mismatch *workload.ArgumentMismatch, name string, names []string) (nearest string) {
	if len(name) > maxNameLength {
		return ""
	}
	var nearMisses []string
	for _, candidate := range names {
		// The lengths may differ by one letter and two dashes.
		if max(len(name)-len(candidate), len(candidate)-len(name)) <= 3 && isNearMiss(name, candidate) {
			nearMisses = append(nearMisses, candidate)
		}
	}
	if len(nearMisses) > 0 {
		nearest, mismatch.IsNearMiss = diag.FindNearest(name, nearMisses), true
	} else if mismatch.Uncertainty == "" { // otherwise the mismatch is not reported
		trimmed := make([]string, len(names))
		for i, candidate := range names {
			trimmed[i] = strings.TrimLeft(candidate, "-")
		}
		if nearest = diag.FindNearest(strings.TrimLeft(name, "-"), trimmed); nearest != "" {
			nearest = names[slices.Index(trimmed, nearest)]
		}
	}
	if nearest != "" {
		mismatch.Suggestion = formatSuggestion(nearest)
	}
	return nearest
}

func formatSuggestion(name string) string { return fmt.Sprintf("did you mean %s?", name) }

// isMentioned reports whether a module of the program has name as a string literal, as a definition that the
// interpreter did not reach would.
func (p *program) isMentioned(name string) bool {
	return slices.ContainsFunc(p.files, func(file *source.File) bool {
		return strings.Contains(file.Text, `"`+name+`"`) || strings.Contains(file.Text, `'`+name+`'`)
	})
}
