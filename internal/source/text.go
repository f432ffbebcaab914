package source

import (
	"slices"
	"strings"
)

// ContainsAny reports whether text contains at least one of substrings.
func ContainsAny(text string, substrings ...string) bool {
	return slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(text, substring) })
}
