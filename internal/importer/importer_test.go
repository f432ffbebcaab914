package importer_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"trainc.dev/trainc/internal/importer"
	"trainc.dev/trainc/internal/source"
)

const script = `#!/bin/bash
#SBATCH --nodes=2 --gres=gpu:4
source env.sh
srun torchrun --nnodes=2 --nproc_per_node=4 --rdzv_backend=c10d \
  --rdzv_endpoint="$(hostname)" fit.py
`

func TestCRLFInputGivesSameJob(t *testing.T) {
	expected, err := importer.ImportFile(source.NewFile("fit.sbatch", script))
	if err != nil || expected.Job == nil {
		t.Fatal(err, expected.Diagnostics)
	}
	actual, err := importer.ImportFile(source.NewFile("fit.sbatch", strings.ReplaceAll(script, "\n", "\r\n")))
	if diff := cmp.Diff(string(expected.Job), string(actual.Job)); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	if len(actual.Diagnostics) != len(expected.Diagnostics)+1 || !strings.Contains(actual.Diagnostics[0].Message, "CRLF") {
		t.Errorf("expected one additional warning, about CRLF, got %v", actual.Diagnostics)
	}
}

func TestInvalidUTF8IsRejected(t *testing.T) {
	actual, err := importer.ImportFile(source.NewFile("fit.sbatch", script+"echo caf\xe9\n"))
	if err != nil || actual.Job != nil || !strings.Contains(actual.Diagnostics[0].Message, "UTF-8") {
		t.Error(err, actual)
	}
}
