package reader_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"trainc.dev/trainc/internal/analysis/reader"
	"trainc.dev/trainc/internal/analysis/rules"
	"trainc.dev/trainc/internal/source"
)

// FuzzScript runs the evaluator and the rules on a script. Each diagnostic must have a position in the file.
func FuzzScript(f *testing.F) {
	for _, area := range []string{"rules", "shell"} {
		paths, _ := filepath.Glob("../../../testdata/script/" + area + "/*.txtar")
		for _, path := range paths {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				f.Fatal(err)
			}
			for _, file := range archive.Files {
				if strings.HasPrefix(string(file.Data), "#!") {
					f.Add(string(file.Data))
				}
			}
		}
	}
	name := filepath.Join(f.TempDir(), "job.sbatch")
	f.Fuzz(func(t *testing.T, script string) {
		result := reader.ReadFile(source.NewFile(name, script))
		diagnostics := result.Diagnostics
		for _, w := range result.Workloads {
			diagnostics.Add(rules.Check(w)...)
		}
		for _, d := range diagnostics {
			if d.Pos.FileName() != name || d.Pos.Line() < 1 || d.Pos.Line() > strings.Count(script, "\n")+strings.Count(script, "\r")+1 {
				t.Errorf("%q has the position %s", d.Message, d.Pos)
			}
		}
	})
}
