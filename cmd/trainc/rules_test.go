package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"trainc.dev/trainc/docs"
	"trainc.dev/trainc/internal/analysis/rules"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/vet"
)

func TestEveryPageDocumentsARule(t *testing.T) {
	pages, err := filepath.Glob("../../docs/rules/*.md")
	requireNoError(t, err)
	for _, page := range pages {
		if !slices.Contains(rules.ListNames(), strings.TrimSuffix(filepath.Base(page), ".md")) {
			t.Errorf("%s documents a rule that rules.All lacks", page)
		}
	}
}

// TestRulePages checks that each rule has a page, whose bad examples trigger
// the rule and whose good examples have no diagnostics.
func TestRulePages(t *testing.T) {
	for _, name := range rules.ListNames() {
		rule := diag.Rule(name)
		t.Run(string(rule), func(t *testing.T) {
			_, examples, _ := strings.Cut(docs.GetRulePage(rule), "\n## Bad\n")
			invalidExamples, validExamples, _ := strings.Cut(examples, "\n## Good\n")
			_, program, _ := strings.Cut(examples, "```python\n")
			program, _, _ = strings.Cut(program, "```")
			for _, diagnostics := range vetExamples(t, invalidExamples, program) {
				if !slices.ContainsFunc(diagnostics, func(d diag.Diagnostic) bool { return d.Rule == rule }) {
					t.Errorf("a bad example reports only %v", diagnostics)
				}
			}
			for _, diagnostics := range vetExamples(t, validExamples, program) {
				if len(diagnostics) > 0 {
					t.Errorf("a good example reports %v", diagnostics)
				}
			}
		})
	}
}

// vetExamples returns the diagnostics for each fenced block of a section. program is the train.py beside each.
func vetExamples(t *testing.T, section, program string) []diag.List {
	var results []diag.List
	for _, block := range regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```").FindAllStringSubmatch(section, -1) {
		if block[1] == "python" {
			continue
		}
		file := filepath.Join(t.TempDir(), "example."+block[1])
		requireNoError(t, os.WriteFile(filepath.Join(filepath.Dir(file), "train.py"), []byte(program), 0o666))
		if err := os.WriteFile(file, []byte(block[2]), 0o666); err != nil {
			t.Fatal(err)
		}
		var log strings.Builder
		diagnostics, err := vet.CheckPaths([]string{file}, vet.Options{Log: &log})
		if err != nil || strings.Contains(log.String(), ": skipped") {
			t.Fatalf("an example was not vetted: %v %s", err, &log)
		}
		results = append(results, diagnostics)
	}
	if len(results) == 0 {
		t.Fatal("a page needs a fenced example under each of ## Bad and ## Good")
	}
	return results
}
