package python

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
)

var shouldUpdate = flag.Bool("update", false, "rewrite the expected output in testdata/programs")

type memoryRepository struct {
	files     fstest.MapFS
	openCount atomic.Int32
}

func newMemoryRepository(files ...txtar.File) *memoryRepository {
	r := &memoryRepository{files: fstest.MapFS{}}
	for _, file := range files {
		r.files[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	return r
}

func (r *memoryRepository) Open(path string) (*source.File, error) {
	r.openCount.Add(1)
	content, err := r.files.ReadFile(path)
	return source.NewFile(path, string(content)), err
}

func (r *memoryRepository) ListDirectory(path string) (names []string) {
	entries, _ := fs.ReadDir(r.files, path)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (r *memoryRepository) HasEntry(path string) bool {
	_, err := r.files.Stat(path)
	return err == nil
}

// parseCommand parses "SCRIPT ARGS" or "-m MODULE ARGS". <NAME> is an unknown part.
func parseCommand(line string) Command {
	words, command := strings.Fields(line), Command{Directory: "."}
	if command.Script = words[0]; words[0] == "-m" {
		command.Script, command.Module, words = "", words[1], words[1:]
	}
	for _, word := range words[1:] {
		command.Args = append(command.Args, symbolic.Text(word, source.Span{}).WithPlaceholders())
	}
	return command
}

// formatResult returns a line for each mismatch that is proven or a near miss.
func formatResult(reader *Reader, line string) string {
	var result strings.Builder
	for _, mismatch := range reader.Check(parseCommand(line)) {
		text := strings.TrimSuffix(mismatch.Message+"; "+mismatch.Suggestion, "; ")
		if mismatch.Uncertainty == "" {
			fmt.Fprintf(&result, "proven: %s\n", text)
		} else if mismatch.IsNearMiss {
			fmt.Fprintf(&result, "near miss: %s (%s)\n", text, mismatch.Uncertainty)
		}
	}
	return result.String()
}

// TestPrograms checks the commands in the comment of each archive. A command starts with "$ ", and its result follows.
func TestPrograms(t *testing.T) {
	paths, _ := filepath.Glob("testdata/programs/*.txtar")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			reader, actual := NewReader(newMemoryRepository(archive.Files...)), ""
			for line := range strings.Lines(string(archive.Comment)) {
				if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
					actual += line + formatResult(reader, command)
				} else if line == "\n" || strings.HasPrefix(line, "#") {
					actual += line
				}
			}
			if *shouldUpdate {
				archive.Comment = []byte(actual)
				if err := os.WriteFile(path, txtar.Format(archive), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(string(archive.Comment), actual); diff != "" {
				t.Errorf("-expected +actual:\n%s", diff)
			}
		})
	}
}

const strictParser = "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('--steps')\nparser.parse_args()\n"

func TestEachModuleIsReadOnce(t *testing.T) {
	repository := newMemoryRepository(
		txtar.File{Name: "a.py", Data: []byte("from options import parser\nparser.usage")},
		txtar.File{Name: "b.py", Data: []byte("import options\noptions.parser")},
		txtar.File{Name: "options.py", Data: []byte(strictParser)})
	reader := NewReader(repository)
	var group sync.WaitGroup
	for _, script := range []string{"a.py", "b.py", "a.py", "b.py"} {
		group.Go(func() {
			if result := formatResult(reader, script+" --stpes 1"); !strings.HasPrefix(result, "proven:") {
				t.Errorf("result for %s = %q, expected a proven mismatch", script, result)
			}
		})
	}
	group.Wait()
	if count := repository.openCount.Load(); count != 3 {
		t.Errorf("%d files were opened, expected 3", count)
	}
}

// TestLimits runs inputs that exhaust the stack, the memory or the test's timeout unless a limit applies.
func TestLimits(t *testing.T) {
	repeatFormat := func(format string, count int) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, format, i+1, i)
		}
		return text.String()
	}
	for name, prefix := range map[string]string{
		"brackets":        strings.Repeat("(", 500_000),
		"unary operators": strings.Repeat("-", 500_000) + "1\n",
		"operator chain":  "1" + strings.Repeat("+1", 400_000) + "\n",
		"f-strings":       strings.Repeat("f'{", 300_000),
		"unclosed string": "'''" + strings.Repeat("a\n", 400_000),
		"list doubling":   "a = [1]\n" + strings.Repeat("a = a + a\n", 100),
		"nested loops":    "a = range(16)\n[0 " + strings.Repeat("for i in a ", 50) + "]\n",
		"call tree":       "def f0(): pass\n" + repeatFormat("def f%d(): [f%d() for i in range(16)]\n", 7) + "f7()\n",
		"base classes":    "class C0: pass\n" + repeatFormat("class C%d(C%d): pass\n", 20_000) + "C20000()\n",
	} {
		t.Run(name, func(t *testing.T) {
			reader := NewReader(newMemoryRepository(txtar.File{Name: "train.py", Data: []byte(prefix + strictParser)}))
			if result := formatResult(reader, "train.py --stpes 1"); result != "" {
				t.Errorf("result = %q, expected none", result)
			}
		})
	}
}

func TestIsNearMiss(t *testing.T) {
	for pair, expected := range map[[2]string]bool{
		{"--hiddien_size", "--hidden_size"}:      true,
		{"--hidden_szie", "--hidden_size"}:       true,
		{"--attention_mode", "--attention-mode"}: true,
		{"--batch_sixe", "--batch_size"}:         true,
		{"--min_lr", "--max_lr"}:                 false,
		{"--adam_beta3", "--adam_beta1"}:         false,
		{"--sample_top_k", "--sample_top_p"}:     false,
		{"--fp16", "--bf16"}:                     false,
		{"--seed", "--feed"}:                     false,
	} {
		if actual := isNearMiss(pair[0], pair[1]); actual != expected {
			t.Errorf("isNearMiss(%q, %q) = %t", pair[0], pair[1], actual)
		}
	}
}

// FuzzCheck mutates whole archives: the programs, their configs and the commands.
func FuzzCheck(f *testing.F) {
	paths, _ := filepath.Glob("testdata/programs/*.txtar")
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(content)
	}
	f.Fuzz(func(_ *testing.T, content []byte) {
		archive := txtar.Parse(content)
		reader := NewReader(newMemoryRepository(archive.Files...))
		for line := range strings.Lines(string(archive.Comment)) {
			if command, isCommand := strings.CutPrefix(line, "$ "); isCommand && len(strings.Fields(command)) > 1 {
				formatResult(reader, command)
			}
		}
	})
}
