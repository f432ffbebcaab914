package main

import (
	"embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.ParseFS(templateFiles, "templates/*.tmpl"))

// generateInput generates the input file name, unless it exists or name is not an input.
// The template NAME.tmpl generates the input NAME.
func generateInput(name string) error {
	if _, err := os.Stat(name); err == nil {
		return nil
	}
	var count int
	if _, err := fmt.Sscanf(name, "bare-%d.cue", &count); err == nil {
		return writeBareTemplate(name, count)
	}
	switch {
	case name == "chart":
		_, err := executeCommand("trainc build job.cue --target helm -o ./chart", nil)
		return err
	case name == "jobs":
		return writeJobs(name)
	case name == "tree":
		return errors.Join(writeJobs("tree/jobs"), writeUnrelatedFiles(name, 50_000-jobFileCount))
	case templates.Lookup(name+".tmpl") != nil:
		return renderTemplate(name, name, templateParameters{Nodes: 2})
	}
	return nil
}

// templateParameters make the generated files distinct.
type templateParameters struct{ Number, Nodes int }

func renderTemplate(path, name string, data any) error {
	var text strings.Builder
	if err := templates.ExecuteTemplate(&text, name+".tmpl", data); err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text.String()), 0o666))
}

// writeBareTemplate converts trainc's output into a CUE template, so that cue
// exports the same JobSets without a schema, profile or validation.
func writeBareTemplate(path string, count int) error {
	if _, err := executeCommand("trainc build job.cue --target jobset -o built.yaml", nil); err != nil {
		return err
	}
	var jobSet strings.Builder
	if _, err := executeCommand("cue export built.yaml --out json", &jobSet); err != nil {
		return err
	}
	placeholders := strings.NewReplacer("bench-job", `bench-\(seed)`, "424242", `\(seed)`)
	return renderTemplate(path, "bare.cue", struct {
		Count  int
		JobSet string
	}{count, placeholders.Replace(jobSet.String())})
}

const jobFileCount = 400

// writeJobs writes valid launch files in a hand-written style. Half are shell scripts.
func writeJobs(dir string) error {
	kinds := []string{"train.sbatch", "jobset.yaml", "train.sbatch", "pytorchjob.yaml"}
	for i := range jobFileCount {
		kind := kinds[i%len(kinds)]
		if err := renderTemplate(filepath.Join(dir, fmt.Sprint(i, "-", kind)), kind, templateParameters{i, 2 + i%7}); err != nil {
			return err
		}
	}
	return nil
}

// writeUnrelatedFiles writes count source, documentation and configuration files, 100 per directory.
func writeUnrelatedFiles(dir string, count int) error {
	kinds := []struct{ extension, line string }{
		{".py", "%s_%d = %s(%s)\n"},
		{".py", "def %s_%d(%s): return %s\n"},
		{".go", "var %s%d = %s.New(%q)\n"},
		{".md", "The %s holds %d of each %s and %s.\n"},
		{".yaml", "%s_%d: [%s, %s]\n"},
		{".sh", "%s_%d=$(ls %s | grep %s)\n"},
	}
	words := strings.Fields("batch buffer cache client config dataset layer loader metric model request result shard tensor value weight")
	random := rand.New(rand.NewPCG(1, 2))
	generateWord := func() string { return words[random.IntN(len(words))] }
	for i := range count {
		kind := kinds[i%len(kinds)]
		var text []byte
		for line := range 10 + random.IntN(100) {
			text = fmt.Appendf(text, kind.line, generateWord(), line, generateWord(), generateWord())
		}
		packageDir := filepath.Join(dir, fmt.Sprint("package", i/100))
		path := filepath.Join(packageDir, fmt.Sprint(generateWord(), i, kind.extension))
		if err := errors.Join(os.MkdirAll(packageDir, 0o777), os.WriteFile(path, text, 0o666)); err != nil {
			return err
		}
	}
	return nil
}
