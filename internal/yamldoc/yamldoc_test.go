package yamldoc

import (
	"flag"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"trainc.dev/trainc/internal/source"
)

func parseDocument(t rapid.TB, text string) *Node {
	for document := range Split(source.NewFile("f", text)) {
		root, err := document.Parse()
		if err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		return root
	}
	return nil
}

// checkPositions fails unless Locate returns the source position of each letter of n.
func checkPositions(t rapid.TB, text string, n *Node) {
	lines := strings.Split(text, "\n")
	for i := range len(n.Text) {
		if pos := n.Locate(i); 'A' <= n.Text[i] && n.Text[i] <= 'Z' && lines[pos.Line()-1][pos.Column()-1] != n.Text[i] {
			t.Fatalf("byte %d of %q is not at %s in\n%s", i, n.Text, pos, text)
		}
	}
}

func TestEveryStylePreservesPositions(t *testing.T) {
	pieces := []string{"A", "B", "CD", " ", "  ", "\n", "\n\n", `"`, "'", `\`, "\t", "학", "#", ": ", "\x01"}
	styles := []yaml.Style{0, yaml.DoubleQuotedStyle, yaml.SingleQuotedStyle, yaml.LiteralStyle, yaml.FoldedStyle}
	rapid.Check(t, func(t *rapid.T) {
		value := "X" + strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		scalar := &yaml.Node{Kind: yaml.ScalarNode, Value: value, Style: rapid.SampledFrom(styles).Draw(t, "style")}
		scalar.Anchor = rapid.SampledFrom([]string{"", "anchor"}).Draw(t, "anchor")
		encoded, err := yaml.Marshal(map[string]*yaml.Node{"학습": scalar})
		if err != nil {
			t.Fatal(err)
		}
		text := strings.ReplaceAll(string(encoded), "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"))
		checkPositions(t, text, parseDocument(t, text).Get("학습"))
	})
}

func TestMultilineScalarsPreservePositions(t *testing.T) {
	text := "plain: A\n  B\n\n  C\nquoted: \"A\n  B \\\n  \\ C\n  \\\"D\\n E\"\nfolded: > # F\n  A\n  B\n    C\n  D\n"
	for _, value := range parseDocument(t, text).Fields() {
		checkPositions(t, text, value)
	}
}

func TestExplicitFieldsOverrideMergeKeys(t *testing.T) {
	root := parseDocument(t, "base: &base {a: 1, b: 2}\nown:\n  b: 3\n  <<: *base\n")
	if actual := root.Get("own", "a").String() + root.Get("own", "b").String(); actual != "13" {
		t.Errorf("a and b are %s, expected 13", actual)
	}
}

func TestTemplates(t *testing.T) {
	root := parseDocument(t, "name: {{ .Name | default \"a: b\" }}-0\nenv:\n  {{- toYaml .Env }}\nrun: echo ${#A[@]}\n")
	if name := root.Get("name"); name.Text != `{{ .Name | default "a: b" }}-0` || !name.IsPlaceholder() {
		t.Errorf("the name is %q", name.Text)
	}
	if !root.Get("env").IsIncomplete() || root.Get("name").IsIncomplete() || root.Get("run").IsIncomplete() {
		t.Error("expected only env to be incomplete")
	}
}

// TestMain fixes the seed of the property tests, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}
