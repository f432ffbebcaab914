package reader_test

import (
	"fmt"
	"strings"
	"testing"

	"trainc.dev/trainc/internal/analysis/reader"
	"trainc.dev/trainc/internal/source"
)

func TestLongRunOfCommentsIsNotNesting(t *testing.T) {
	script := "#!/bin/bash\n#SBATCH --nodes=1\n" + strings.Repeat("# a note\n", 20_000) + "srun python train.py\n"
	result := reader.ReadFile(source.NewFile("job.sbatch", script))
	if result.Err != nil || len(result.Workloads[0].Steps) != 1 {
		t.Fatalf("the step after the comments was not read: %v", result.Err)
	}
}

func TestLongEnvIsReadCompletely(t *testing.T) {
	const entries = 18_000
	var manifest strings.Builder
	manifest.WriteString(`apiVersion: batch/v1
kind: Job
spec:
  completionMode: Indexed
  template:
    spec:
      containers:
      - image: train:1
        env:
`)
	for i := range entries {
		fmt.Fprintf(&manifest, "        - {name: V%d, value: $(V%d)}\n", i, i+1)
	}
	if result := reader.ReadFile(source.NewFile("job.yaml", manifest.String())); len(result.Diagnostics) != entries-1 {
		t.Fatalf("%d references to a later entry, expected %d (%v)", len(result.Diagnostics), entries-1, result.Err)
	}
}
