package kube

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/yamldoc"
)

// podTemplate replaces TEMPLATE in the input of a readTest.
const podTemplate = `{spec: {containers: [{name: pytorch, image: train, resources: {limits: {nvidia.com/gpu: 8}}}]}}`

// readTest is the input of a descriptor, and the expected result.
type readTest struct {
	name, input string
	// groups has "NAME NODESxGPUS ADDRESS" for each group.
	groups []string
	// env has the expected values of some variables that the operator injects into the last PodSet.
	env map[string]string
	// diagnostics has "SEVERITY RULE" for each diagnostic.
	diagnostics []string
}

// runKindTests reads the input of each test as the spec of an object of kind, named lm.
func runKindTests(t *testing.T, kind *Kind, tests []readTest) {
	t.Helper()
	prefix := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: lm}\nspec: ", kind.APIVersion, kind.Name)
	runReadTests(t, prefix, kind.ReadJob, tests)
}

func runReadTests(t *testing.T, prefix string, readJob func(*yamldoc.Node) *Job, tests []readTest) {
	t.Helper()
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			// The spaces keep nested braces from being read as template markers.
			text := strings.ReplaceAll(prefix+strings.ReplaceAll(test.input, "TEMPLATE", podTemplate), "}", " }")
			j := readJob(parseDocument(t, text))
			if j.Kind.Check != nil {
				j.Kind.Check(j)
			}
			var groups, diagnostics []string
			for _, group := range j.Groups {
				groups = append(groups, strings.TrimSpace(fmt.Sprintf("%s %sx%s %s", group.Name, group.Nodes, group.GPUs, group.Address)))
			}
			if diff := cmp.Diff(test.groups, groups); diff != "" {
				t.Errorf("groups (-expected +actual):\n%s", diff)
			}
			for _, d := range j.Diagnostics {
				diagnostics = append(diagnostics, fmt.Sprintf("%s %s", d.Severity, d.Rule))
			}
			if diff := cmp.Diff(test.diagnostics, diagnostics); diff != "" {
				t.Errorf("diagnostics (-expected +actual):\n%s%v", diff, j.Diagnostics)
			}
			for name, expected := range test.env {
				podSet := j.PodSets[len(j.PodSets)-1]
				if actual := append(podSet.DefaultEnv, podSet.InjectedEnv...).Get(name).String(); actual != expected {
					t.Errorf("%s is %q, expected %q", name, actual, expected)
				}
			}
		})
	}
}

func parseDocument(t *testing.T, text string) *yamldoc.Node {
	t.Helper()
	for document := range yamldoc.Split(source.NewFile("job.yaml", text)) {
		root, err := document.Parse()
		if err != nil {
			t.Fatal(err)
		}
		return root
	}
	t.Fatal("text contains no document")
	return nil
}

func TestKindsAreComplete(t *testing.T) {
	seen := map[string]bool{}
	for _, kind := range Kinds {
		source := string(kind.Source)
		if source == "" || seen[source] {
			t.Errorf("%s: Source %q is empty or not unique", kind.Name, source)
		}
		seen[source] = true
		if (kind.SpecField == "") == (kind.Keywords == nil) {
			t.Errorf("%s: expected exactly one of SpecField and Keywords", source)
		}
		if kind.Read != nil && kind.Operator.RankVariable == "" {
			t.Errorf("%s: Read is set, but Operator.RankVariable is not", source)
		}
	}
}
