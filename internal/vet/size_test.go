package vet

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// repeatPastMaxSize returns text, repeated until it exceeds the limit for a job file.
func repeatPastMaxSize(text string) string { return strings.Repeat(text, source.MaxSize/len(text)+1) }

func TestLargeFiles(t *testing.T) {
	const password = "export DB_PASSWORD=winter2031\n"
	padding := repeatPastMaxSize("echo 'one of many lines in a generated script' | tee -a log\n")
	for _, test := range []struct {
		name, text string
		rule       diag.Rule // of a diagnostic, or "" if there is none
		err        error
	}{
		{name: "run.sh", text: padding + password, rule: diag.PlaintextSecret},
		{name: "train.sbatch", text: "#!/bin/bash\n#SBATCH -N 1\n" + padding + "torchrun --nnodes=2 train.py\n", rule: diag.NodeCountMismatch},
		{name: "long.sbatch", text: "#!/bin/bash\n#SBATCH -N 1\n" + strings.Repeat(": a b c d e f g h i\n", 70_000) + password, rule: diag.PlaintextSecret},
		{name: "stream.yaml", text: repeatPastMaxSize("apiVersion: v1\nkind: Service\nspec: {}\n---\n") + "kind: Job\napiVersion: batch/v1\nspec: {completionMode: Indexed}\n", rule: diag.InvalidField},
		{name: "data.json", text: "[" + repeatPastMaxSize(`{"text": "image: a, nodes: 2, kind: JobSet, spec: replicatedJobs"},`) + "{}]"},
		{name: "data.yaml", text: repeatPastMaxSize("- text: 'image: a, nodes: 2'\n")},
		{name: "installer.sh", text: "#!/bin/sh\n" + padding[:20000] + "\x00" + strings.Repeat(padding, 16)},
		{name: "huge.sh", text: strings.Repeat(padding, 16), err: source.ErrTooLarge},
		{name: "job.cue", text: "job: gpus: 8\n" + repeatPastMaxSize("// comment\n"), err: source.ErrTooLarge},
	} {
		name := filepath.Join(t.TempDir(), test.name)
		if err := os.WriteFile(name, []byte(test.text), 0o666); err != nil {
			t.Fatal(err)
		}
		diagnostics, err := CheckPaths([]string{name}, Options{})
		isReported := false
		for _, d := range diagnostics {
			isReported = isReported || d.Rule == test.rule
		}
		if !errors.Is(err, test.err) || isReported != (test.rule != "") || test.rule == "" && len(diagnostics) > 0 {
			t.Errorf("%s: got %v and error %v, expected the rule %q and error %v", test.name, diagnostics, err, test.rule, test.err)
		}
	}
}
