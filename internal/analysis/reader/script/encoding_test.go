package script

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"trainc.dev/trainc/internal/source"
)

// sbatch rejects these files. The cause is named, and the job is read all the same.
func TestEncodings(t *testing.T) {
	const job = "#!/bin/bash\n#SBATCH --nodes=2\nsrun python train.py \\\n  --epochs 10\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(job)
	for cause, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(job, "\n", "\r\n"),
		"end in CR":       strings.ReplaceAll(job, "\n", "\r"),
		"byte order mark": "\ufeff" + job,
		"UTF-16":          utf16,
		"start with #!":   "# A licence\n" + job,
	} {
		workloads, diagnostics, _ := ReadSlurmScript(source.NewFile("job", text))
		if len(diagnostics) != 1 || !diagnostics.HasErrors() || !strings.Contains(diagnostics[0].Message, cause) {
			t.Errorf("%s: %v", cause, diagnostics)
		}
		if step := workloads[0].Steps[0]; step.Context.Nodes.PositiveInt() != 2 || !step.Args[1].Is("10") {
			t.Errorf("%s: %d nodes, arguments %v", cause, step.Context.Nodes.PositiveInt(), step.Args)
		}
	}
}

func TestPagesThatQuoteAScriptAreUnrelated(t *testing.T) {
	for name, text := range map[string]string{
		"README.md": "# Jobs\n\n#SBATCH --nodes=2\n",
		"submit.py": "header = '''\n#SBATCH --nodes=2\n'''\n",
		"notes.sh":  "#!/bin/sh\necho 'now run sbatch'\n  --loose\n",
	} {
		if workloads, diagnostics, _ := ReadSlurmScript(source.NewFile(name, text)); len(workloads)+len(diagnostics) > 0 {
			t.Errorf("%s: %d workloads, %v", name, len(workloads), diagnostics)
		}
	}
}
