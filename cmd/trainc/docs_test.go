package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	fencedBlockPattern   = regexp.MustCompile("(?ms)^```(\\w*) ?([^\n]*)\n(.*?)^```$")
	submitCommandPattern = regexp.MustCompile(` \| (kubectl|sbatch)\b.*`)
)

// TestDocs runs each page in a directory that contains a copy of examples. A block that starts with "```cue job.cue" is
// written to that file. In a "console" block, each line that starts with "$ " is run without submitting the job, and
// must print the lines below it, in which "..." matches any lines. A command without such lines must succeed.
func TestDocs(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range append(pages, "../../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			directory := t.TempDir()
			text, err := os.ReadFile(page)
			requireNoError(t, err)
			requireNoError(t, os.CopyFS(filepath.Join(directory, "examples"), os.DirFS("../../examples")))
			for _, block := range fencedBlockPattern.FindAllStringSubmatch(string(text), -1) {
				switch language, file, body := block[1], block[2], block[3]; {
				case file != "":
					requireNoError(t, os.MkdirAll(filepath.Join(directory, filepath.Dir(file)), 0o777))
					requireNoError(t, os.WriteFile(filepath.Join(directory, file), []byte(body), 0o666))
				case language == "console":
					for _, transcript := range strings.Split("\n"+strings.TrimSuffix(body, "\n"), "\n$ ")[1:] {
						command, expected, _ := strings.Cut(transcript, "\n")
						runDocumentedCommand(t, directory, command, expected)
					}
				}
			}
		})
	}
}

func runDocumentedCommand(t *testing.T, directory, command, expected string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", submitCommandPattern.ReplaceAllString(command, " >/dev/null"))
	cmd.Dir, cmd.Env = directory, append(os.Environ(), "CUE_REGISTRY=none", "CUE_CACHE_DIR="+filepath.Join(directory, ".cue-cache"))
	actual, err := cmd.CombinedOutput()
	if expected == "" {
		if err != nil {
			t.Errorf("$ %s\n%s%v", command, actual, err)
		}
		return
	}
	pattern := ""
	for line := range strings.Lines(strings.TrimRight(expected, "\n") + "\n") {
		if strings.TrimSpace(line) == "..." {
			pattern += `(.*\n)*`
		} else {
			pattern += regexp.QuoteMeta(line)
		}
	}
	if !regexp.MustCompile(`\A` + pattern + `\n*\z`).Match(actual) {
		t.Errorf("$ %s\n%s\nbut the page specifies:\n%s", command, actual, expected)
	}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
