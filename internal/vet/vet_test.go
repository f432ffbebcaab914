package vet

import (
	"bytes"
	"errors"
	"flag"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/report"
	"trainc.dev/trainc/internal/source"
)

const invalidJob = `metadata: {name: Lm}
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
spec:
  coordinator: {replicatedJob: node}
  replicatedJobs:
  - name: node
    replicas: 1
    template:
      spec:
        parallelism: 2
        completions: 2
        template:
          spec:
            containers:
            - name: pytorch
              image: registry.example.com/train:1.4
              env:
              - name: DB_PASSWORD
                value: winter2031
              - {name: HEAD, value: lm-node-0-0.lm}
              resources: {limits: {nvidia.com/gpu: 2}}
              command:
              - bash
              - -xc
              - |
                torchrun --nnodes=3 --master_addr=$(HEAD) \
                  --nproc_per_node=4 train.py $DB_PASSWORD
`

func vetText(text string) (diag.List, error) {
	return CheckPaths([]string{"-"}, Options{Stdin: strings.NewReader(text)})
}

func TestEncodingsGiveTheSameDiagnostics(t *testing.T) {
	expected, err := vetText(invalidJob)
	if err != nil || len(expected) < 5 {
		t.Fatalf("found %v, %v", expected, err)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(invalidJob)
	for name, text := range map[string]string{
		"BOM": "\ufeff" + invalidJob, "CRLF": strings.ReplaceAll(invalidJob, "\n", "\r\n"), "UTF-16": utf16,
	} {
		actual, err := vetText(text)
		if diff := cmp.Diff(expected, actual, cmp.Transformer("formatSpan", source.Span.String)); err != nil || diff != "" {
			t.Errorf("%s: %v %s", name, err, diff)
		}
	}
}

func TestOnlyAJobCanBeTooLarge(t *testing.T) {
	padding := strings.Repeat("# padding\n", source.MaxHandWrittenSize/8)
	if _, err := vetText(invalidJob + padding); !errors.Is(err, source.ErrTooLarge) {
		t.Errorf("a huge job gives %v", err)
	}
	for _, unrelated := range []string{"rows: []\n" + padding, "\x00" + invalidJob} {
		if result, err := vetText(unrelated); err != nil || len(result) > 0 {
			t.Errorf("an unrelated file gives %v, %v", result, err)
		}
	}
}

func TestMutatedJobsHaveValidPositions(t *testing.T) {
	values := []string{"", "null", "[]", "{}", "[null]", "[[1]]", "{a: b}", "-1", "0", "1e99", `""`, "x", "$X", "{{ x }}", "\n{{ x }}", "*a", "'", "|"}
	rapid.Check(t, func(t *rapid.T) {
		lines := strings.Split(invalidJob, "\n")
		for range rapid.IntRange(1, 3).Draw(t, "edits") {
			i := rapid.IntRange(0, len(lines)-1).Draw(t, "line")
			key, _, _ := strings.Cut(lines[i], ":")
			lines[i] = rapid.SampledFrom([]string{"", key + ": " + rapid.SampledFrom(values).Draw(t, "value")}).Draw(t, "edit")
		}
		text := strings.Join(lines, "\n")
		result, err := vetText(text)
		if err == nil {
			err = report.Write(new(bytes.Buffer), report.Text, result, nil)
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range result {
			if d.Pos.FileName() != source.Stdin || d.Pos.Line() < 1 || d.Pos.Line() > strings.Count(text, "\n")+1 {
				t.Fatalf("%q is at %s in\n%s", d.Message, d.Pos, text)
			}
		}
	})
}

// TestMain fixes the seed of the property tests, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}
