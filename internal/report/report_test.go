package report

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

func renderReport(t *testing.T, format Format, tags []string, diagnostics ...diag.Diagnostic) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, format, diagnostics, tags); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCaretFollowsDisplayWidthAndMasking(t *testing.T) {
	file := source.NewFile("job", "#SBATCH -N 4\n\t학습 --password=winter2031x --rank=0\r\n")
	actual := renderReport(t, Text, nil, diag.DuplicateRank.Errorf(file.LocateColumn(2, 32), "every node is rank 0").
		WithNote(file.LocateColumn(1, 1), "there are 4 nodes").WithSuggestion("count them"))
	expected := `job:2:32: error: every node is rank 0 [duplicate-rank]
  2 |     학습 --password=******** --rank=0
    |                              ^^^^^^^^
  note: there are 4 nodes (line 1)
  fix: count them
`
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Error(diff)
	}
}

func TestNoFormatRepeatsACredential(t *testing.T) {
	file := source.NewFile("job", "env: KEY: \"first\" + \"second\"\n- name: DB_PASSWORD\n  value: winter2031\n")
	for format := range writers {
		actual := renderReport(t, format, []string{"token=opensesame"},
			diag.PlaintextSecret.Errorf(file.LocateColumn(1, 6), "KEY is a credential"),
			diag.InvalidField.Errorf(file.LocateColumn(1, 1).WithLen(3), "another diagnostic on that line"),
			diag.InvalidField.Errorf(file.LocateColumn(3, 3), "winter2031 is wrong").WithNote(source.Span{}, "not opensesame").WithSuggestion("drop winter2031"),
		)
		for _, value := range []string{"first", "second", "winter2031", "opensesame"} {
			if strings.Contains(actual, value) {
				t.Errorf("%s repeats %s:\n%s", format, value, actual)
			}
		}
	}
}
