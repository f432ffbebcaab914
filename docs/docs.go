// Package docs embeds the rule pages, so that the manual and `trainc rules` share them.
package docs

import (
	"embed"
	"strings"

	"trainc.dev/trainc/internal/diag"
)

//go:embed rules/*.md
var pages embed.FS

// GetRulePage returns a rule's page in Markdown, or "" if there is no such rule.
func GetRulePage(rule diag.Rule) string {
	page, _ := pages.ReadFile("rules/" + string(rule) + ".md")
	return strings.ReplaceAll(string(page), "\r\n", "\n")
}

// GetRuleSummary returns the first sentence of a rule's page.
func GetRuleSummary(rule diag.Rule) string {
	for paragraph := range strings.SplitSeq(GetRulePage(rule), "\n\n") {
		if !strings.HasPrefix(paragraph, "#") {
			sentence, _, _ := strings.Cut(strings.Join(strings.Fields(paragraph), " "), ". ")
			return strings.TrimSuffix(sentence, ".")
		}
	}
	return ""
}
