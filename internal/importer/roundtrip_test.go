package importer_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/driver"
	"trainc.dev/trainc/internal/importer"
	"trainc.dev/trainc/internal/source"
)

func TestMain(m *testing.M) {
	// These are defaults: command-line flags are parsed later and override them.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "40")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// fields is a job or a nested struct of one, in JSON form.
type fields map[string]any

type fataler interface{ Fatalf(string, ...any) }

// buildJob returns the output of job, or nil if its target rejects it.
func buildJob(t fataler, name string, job []byte) []byte {
	result, err := driver.New(driver.Options{Mode: driver.Build}).CheckFile(source.NewFile(name, string(job)))
	if err != nil {
		t.Fatalf("%v", err)
	}
	if result.Diagnostics.HasErrors() || len(result.Outputs) != 1 {
		return nil
	}
	return result.Outputs[0].Text
}

// checkRoundTrip imports output, which was built from jobFile, and reports whether import accepted it.
// An accepted file must be rebuilt byte for byte, comments aside, and a rejection must have an error.
func checkRoundTrip(t fataler, jobFile string, output []byte) (isAccepted bool) {
	imported, err := importer.ImportFile(source.NewFile("output", string(output)))
	if err != nil {
		t.Fatalf("%v", err)
	}
	if !slices.ContainsFunc(imported.Diagnostics, func(d diag.Diagnostic) bool { return strings.HasSuffix(d.Message, "from job.cue") }) {
		t.Fatalf("no diagnostic names the job file: %v", imported.Diagnostics)
	}
	isAccepted = imported.Job != nil
	if isAccepted == imported.Diagnostics.HasErrors() {
		t.Fatalf("expected either a job or an error, got %q and %v", imported.Job, imported.Diagnostics)
	}
	if isAccepted {
		if diff := cmp.Diff(stripComments(output), stripComments(buildJob(t, jobFile, imported.Job))); diff != "" {
			t.Fatalf("the imported job builds into a different file (-original +rebuilt):\n%s\n%s", diff, imported.Job)
		}
	}
	return isAccepted
}

var commentLine = regexp.MustCompile(`(?m)^ *# .*\n`)

func stripComments(output []byte) string { return commentLine.ReplaceAllString(string(output), "") }

func TestBuiltFileIsReproducedOrRejected(t *testing.T) {
	for name, draw := range map[string]func(*rapid.T) fields{
		"jobset":      func(t *rapid.T) fields { return drawPodJob(t, "jobset") },
		"pytorchjob":  func(t *rapid.T) fields { return drawPodJob(t, "pytorchjob") },
		"nemo-on-gke": drawNemoJob,
		"sbatch":      drawBatchJob,
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			job, err := json.Marshal(fields{"job": draw(t)})
			if err != nil {
				t.Fatal(err)
			}
			output := buildJob(t, "job.cue", job)
			if output == nil {
				t.Skipf("the target rejects %s", job)
			}
			checkRoundTrip(t, "job.cue", output)
		}))
	}
}

func TestBasicBuiltFilesAreAccepted(t *testing.T) {
	for target, targetFields := range map[string]string{
		"sbatch":     `slurm: {partition: "gpu", modules: ["cuda/12.4"]}`,
		"jobset":     `image: "train:1", mounts: "/data": pvc: "datasets", retries: 2`,
		"pytorchjob": `image: "train:1", secrets: HF_TOKEN: name: "hub"`,
		"helm":       `image: "nemo:1", helm: chart: "nemo-on-gke"`,
	} {
		t.Run(target, func(t *testing.T) {
			job := fmt.Sprintf(`job: {target: %q, nodes: 2, gpusPerNode: 8, env: NCCL_DEBUG: "WARN", run: script: "fit.py", %s}`, target, targetFields)
			if !checkRoundTrip(t, "job.cue", buildJob(t, "job.cue", []byte(job))) {
				t.Error("import rejected the output of", job)
			}
		})
	}
}
