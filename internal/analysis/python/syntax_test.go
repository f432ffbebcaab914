package python

import (
	"encoding/json"
	"flag"
	"os/exec"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"trainc.dev/trainc/internal/source"
)

var (
	sourceDirectory = flag.String("python-sources", "testdata/syntax", "the directory of Python files that TestAgreesWithCPython parses")
	interpreterPath = flag.String("python", "python3", "the CPython that TestAgreesWithCPython runs")
)

// nameCollector collects the names that testdata/list_names.py does.
type nameCollector struct {
	names          []string
	hasSyntaxError bool
}

func (c *nameCollector) visitStatements(statements []*statement) {
	for _, s := range statements {
		for _, e := range slices.Concat(s.targets, s.decorators, []*expression{s.value, s.annotation}) {
			c.visitExpression(e)
		}
		c.visitStatements(slices.Concat(s.body, s.clauses, s.elseBody, s.finalBody))
		c.visitFunction(s.function)
		for _, member := range s.body {
			if s.kind == classStatement && member.annotation != nil && member.targets[0].kind == nameExpression {
				c.names = append(c.names, s.name+"."+member.targets[0].text)
			}
		}
	}
}

func (c *nameCollector) visitFunction(definition *functionDefinition) {
	if definition != nil {
		c.hasSyntaxError = c.hasSyntaxError || definition.parseBody() == nil
		c.visitStatements(definition.parseBody())
	}
}

func (c *nameCollector) visitExpression(e *expression) {
	if e == nil {
		return
	}
	c.visitFunction(e.function)
	for _, operand := range e.operands {
		c.visitExpression(operand)
		if e.kind == callExpression && e.operands[0].kind == attributeExpression && operand.kind == stringExpression &&
			slices.Contains([]string{"add_argument", "option"}, e.operands[0].text) {
			c.names = append(c.names, operand.text)
		}
	}
}

func TestAgreesWithCPython(t *testing.T) {
	if _, err := exec.LookPath(*interpreterPath); err != nil {
		t.Skip(err)
	}
	output, err := exec.Command(*interpreterPath, "-I", "testdata/list_names.py", *sourceDirectory).Output()
	var expectedNames map[string][]string
	if err != nil || json.Unmarshal(output, &expectedNames) != nil || len(expectedNames) == 0 {
		t.Fatalf("list_names.py listed no file: %v", err)
	}
	nameCount := 0
	for path, expected := range expectedNames {
		file, err := source.Open(path, source.MaxDataSize)
		if err != nil {
			t.Fatal(err)
		}
		statements, collector := parseModule(file.Text), nameCollector{names: []string{}}
		if collector.visitStatements(statements); statements == nil || collector.hasSyntaxError {
			t.Errorf("%s: syntax error", path)
			continue
		}
		slices.Sort(collector.names)
		if diff := cmp.Diff(expected, collector.names); diff != "" {
			t.Errorf("%s: -CPython +actual:\n%s", path, diff)
		}
		nameCount += len(expected)
	}
	t.Logf("%d files, %d names", len(expectedNames), nameCount)
}
