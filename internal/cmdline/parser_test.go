package cmdline

import (
	"strings"
	"testing"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
)

func TestParse(t *testing.T) {
	parser := Parser{
		Table: &Table{AllowsPrefixes: true, AllowsUnderscores: true, AllowsClusters: true, Definitions: []Definition{
			{Options: "nodes/N= node-rank= quiet/Q exclusive? mca=="},
		}},
		HasValue:  func(words []symbolic.Value) bool { return words[1].Is("value") },
		SkipsWord: func(words []symbolic.Value) bool { return words[0].Is("skipped") },
	}
	for line, expected := range map[string]string{
		"--nodes 2 train.py --quiet": "nodes=2 | train.py --quiet",
		"--node_rank=1 --node-r 2":   "node-rank=1 node-rank=2 |",
		"--node=1":                   "=1 |",
		"-QN2 -QN 3":                 "quiet= nodes=2 quiet= nodes=3 |",
		"--exclusive user":           "exclusive= | user",
		"--mca key 1 a":              "mca=1 | a",
		"--unlisted value --other a": "=value = | a",
		"-Q skipped --nodes":         "quiet= nodes= |",
		"--nodes --quiet -- --quiet": "nodes=--quiet | --quiet",
	} {
		var words []symbolic.Value
		for text := range strings.FieldsSeq(line) {
			words = append(words, symbolic.Text(text, source.Span{}))
		}
		matches, operands := parser.Parse(words)
		actual := ""
		for _, match := range matches {
			actual += match.Spec.Name + "=" + match.Value.String() + " "
		}
		actual += "|"
		for _, operand := range operands {
			actual += " " + operand.String()
		}
		if actual != expected {
			t.Errorf("Parse(%q) = %q, expected %q", line, actual, expected)
		}
	}
}
