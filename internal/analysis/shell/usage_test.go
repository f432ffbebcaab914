package shell

import (
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

func TestAnalyzeUsage(t *testing.T) {
	for _, test := range []struct{ script, sets, calls, inputs string }{
		{script: `a=$b; echo $a`, sets: "a", calls: "echo", inputs: "b"},
		{script: `echo ${a:-1} ${b:=2} $c`, sets: "b", calls: "echo", inputs: "c"},
		{script: `a=$(cat $b)`, sets: "a", inputs: "b"},
		{script: `f() { a=1; echo $a $b; }`, sets: "f", inputs: "b"},
	} {
		file, err := syntax.NewParser().Parse(strings.NewReader(test.script), "")
		if err != nil {
			t.Fatal(err)
		}
		usage := AnalyzeUsage(file)
		actual := [...]string{strings.Join(usage.Sets, " "), strings.Join(usage.Calls, " "), strings.Join(usage.ListInputs(), " ")}
		if expected := [...]string{test.sets, test.calls, test.inputs}; actual != expected {
			t.Errorf("%s: sets, calls and inputs are %q, expected %q", test.script, actual, expected)
		}
	}
}
