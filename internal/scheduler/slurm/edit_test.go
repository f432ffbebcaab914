package slurm

import (
	"testing"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
)

func TestTypographicDashHasAnEditOnlyBeforeALongOption(t *testing.T) {
	for text, expected := range map[string]string{
		"–nodes=2":    "--nodes=2",
		"—-exclusive": "--exclusive",
		"–N 2":        "–N 2",
		"–pa":         "–pa",
	} {
		actual := text
		_, _, diagnostics := ParseDirective(symbolic.FileText(source.NewFile("job", text)))
		for _, edit := range diagnostics[0].Edits {
			actual = actual[:edit.Span.Start] + edit.NewText + actual[edit.Span.End:]
		}
		if actual != expected {
			t.Errorf("%q becomes %q, expected %q", text, actual, expected)
		}
	}
}
