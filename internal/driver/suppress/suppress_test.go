package suppress

import (
	"strings"
	"testing"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// In each text, IGNORE represents the comment. It suppresses lines that contain S, and not those that contain K.
func TestCommentScope(t *testing.T) {
	for _, text := range []string{
		"K\n# IGNORE\n\n# why\nS \\\nS\nK",
		"K\nS \\\n  S # IGNORE\nK",
		"# IGNORE\nS bash -c \"\nS\nS\"\nK",
		"# IGNORE\n#SBATCH S\nK",
		"K:\n  # IGNORE\n  S:\n  - S: |\n      S\n  - S\n  K:",
		"- K\n# IGNORE\n- S\n  S\n- K",
		"K: {\n\t// IGNORE\n\tS: {\n\t\tS\n\t}\n\tK\n}",
		"\ufeff# IGNORE\r\nS \\\r\nS\r\nK\r\n",
		"echo K IGNORE",
	} {
		file := source.NewFile("f", strings.Replace(text, "IGNORE", marker+" missing-shm", 1))
		for i, line := range strings.Split(text, "\n") {
			diagnostic := diag.IdleGPUs.Warnf(file.LocateColumn(i+1, 1), "")
			unsuppressed := Apply(diag.List{diagnostic}, file)
			if len(unsuppressed) != 1 {
				t.Errorf("%q suppresses another rule", text)
			}
			diagnostic.Rule = diag.MissingShm
			unsuppressed = Apply(diag.List{diagnostic}, file)
			if strings.Contains(line, "S") && len(unsuppressed) > 0 || strings.Contains(line, "K") && len(unsuppressed) == 0 {
				t.Errorf("%q has the wrong result for line %d", text, i+1)
			}
		}
	}
}
