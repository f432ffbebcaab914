package load

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/source"
)

// schemaChecker validates a field tree against the schema, and normalizes the letter case of enumerated values. It skips
// fields that have no value yet.
type schemaChecker struct {
	jobSource   job.Source
	origin      job.Origin // only fields of this origin are checked; the others were checked earlier
	diagnostics diag.List
}

func checkSchema(source job.Source, origin job.Origin) diag.List {
	c := schemaChecker{jobSource: source, origin: origin}
	c.checkField(nil, source.Root, getJobSchema())
	return c.diagnostics
}

func (c *schemaChecker) checkField(path job.Path, field *job.Field, s *schemaType) {
	ref := c.jobSource.At(path...)
	switch {
	case field.Kind == job.Declared && c.origin == job.FromJob && field.Origin == c.origin && countDefaults(field.Value, maxReferenceDepth) > 1:
		c.diagnostics.Add(ref.Errorf(diag.InvalidField, "%s has two different defaults, and in CUE they cancel", ref).
			WithSuggestion("set the value without a *, or keep only one default"))
	case !field.HasValue() || field.Kind != job.Struct && field.Origin != c.origin:
	case field.Kind == job.Struct && s.object != nil:
		c.checkStruct(ref, field, s)
	case field.Kind == job.List && s.item != nil:
		for _, item := range field.Fields {
			c.checkField(path.Child(item.Name), item, s.item)
		}
	case field.Kind > job.List:
		c.checkScalar(ref, field, s)
	default:
		c.diagnostics.Add(newMismatchError(ref, field, s))
	}
}

func (c *schemaChecker) checkStruct(ref job.FieldRef, field *job.Field, s *schemaType) {
	if s.object.allowsAnyField {
		c.checkPassThrough(ref, field, s)
		return
	}
	for _, child := range field.Fields {
		childRef, key := ref.At(child.Name), s.object.key
		switch {
		case s.lookupField(child.Name) == nil:
			c.diagnostics.Add(moveToLabel(newUnknownFieldError(childRef, s), child))
		case key != nil && !key.acceptsField(&job.Field{Kind: job.String, Text: child.Name}):
			c.diagnostics.Add(moveToLabel(childRef.Errorf(diag.InvalidField, "a key of %s must be %s, not %q", ref, describeExpected(key), child.Name), child))
		default:
			c.checkField(childRef.Path, child, s.lookupField(child.Name))
		}
	}
}

// checkPassThrough checks a struct whose fields the schema does not define.
func (c *schemaChecker) checkPassThrough(ref job.FieldRef, field *job.Field, s *schemaType) {
	field.Walk(func(path job.Path, child *job.Field) bool {
		c.checkText(ref.At(path...), child)
		if child.Kind == job.Number && (s.kubernetes != "" || slices.Contains(ref.Path, "spec")) {
			child.Text = trimZeroFraction(child.Text) // Kubernetes has no floats
		}
		return true
	})
	if s.kubernetes != "" {
		c.diagnostics.Add(checkKubernetes(ref, field, s.kubernetes)...)
	}
}

func (c *schemaChecker) checkText(ref job.FieldRef, field *job.Field) {
	if strings.ContainsRune(field.Text+field.Name, 0) {
		c.diagnostics.Add(ref.Errorf(diag.InvalidField, "%s contains a NUL character, which no argument or variable can contain", ref))
	}
}

func (c *schemaChecker) checkScalar(ref job.FieldRef, field *job.Field, s *schemaType) {
	if i := slices.IndexFunc(s.choices, func(choice string) bool { return strings.EqualFold(choice, field.Text) }); i >= 0 {
		field.Text = s.choices[i]
		return
	}
	if field.Kind == job.Number {
		adaptNumber(ref, field, s)
	}
	if !s.acceptsField(field) {
		c.diagnostics.Add(newMismatchError(ref, field, s))
		return
	}
	c.checkText(ref, field)
	if field.Kind == job.Number && strings.HasPrefix(getDataLiteral(field), "0o") { // CUE's decoder rewrites 010 as 0o10
		c.diagnostics.Add(ref.Errorf(diag.InvalidField, "%s starts with a zero, so YAML reads it as the octal number %s", ref, field.Text).
			WithSuggestion("put it in quotes, or drop the zero"))
	}
	var err error
	switch {
	case s.unit == "time":
		_, err = job.ParseDuration(field.Text)
	case s.unit == "size" && field.Kind != job.Bool && (field.Kind != job.Number || field.Text != "0"):
		_, err = job.ParseSize(field.Text)
	}
	if err != nil {
		c.diagnostics.Add(newMismatchError(ref, field, s).WithNote(source.Span{}, "%v", err))
	}
}

// adaptNumber drops the fraction of 2.0 where only an integer is valid, and keeps YAML's 0x1F as text where text is valid.
func adaptNumber(ref job.FieldRef, field *job.Field, s *schemaType) {
	if integer := trimZeroFraction(field.Text); integer != field.Text && (!s.acceptsField(field) || slices.Contains(ref.Path, "directives")) {
		field.Text = integer
	}
	if text := getDataLiteral(field); strings.HasPrefix(text, "0x") && s.unit == "" && s.acceptsField(&job.Field{Kind: job.String, Text: text}) {
		field.Kind, field.Text = job.String, text
	}
}

// getDataLiteral returns the literal of a field from a YAML or JSON file, or "".
func getDataLiteral(field *job.Field) string {
	sourceNode := field.Value.Source()
	if declaration, ok := sourceNode.(*ast.Field); ok {
		sourceNode = declaration.Value
	}
	if number, ok := sourceNode.(*ast.BasicLit); ok && !strings.HasSuffix(number.Pos().Filename(), ".cue") {
		return number.Value
	}
	return ""
}

func describeExpected(s *schemaType) string { return diag.JoinWords(s.expected, "or") }

func newMismatchError(ref job.FieldRef, field *job.Field, s *schemaType) diag.Diagnostic {
	d := ref.Errorf(cmp.Or(s.rule, diag.InvalidField), "%s must be %s, not %s", cmp.Or(ref.String(), "a job"), describeExpected(s), describeValue(ref.Path, field))
	acceptsAs := func(kind job.Kind) bool {
		return s.unit == "" && s.acceptsField(&job.Field{Kind: kind, Text: field.Text})
	}
	var number float64
	switch {
	case field.Kind == job.String && diag.FindNearest(field.Text, s.choices) != "":
		return d.WithSuggestion("%s", diag.SuggestChoice(field.Text, s.choices))
	case field.Kind == job.String && json.Unmarshal([]byte(field.Text), &number) == nil && acceptsAs(job.Number),
		field.Kind == job.String && (field.Text == "true" || field.Text == "false") && acceptsAs(job.Bool):
		return d.WithSuggestion("remove the quotes")
	case field.Kind == job.Number && acceptsAs(job.String):
		return d.WithSuggestion("put it in quotes")
	case field.Kind == job.String && s.item != nil:
		return d.WithSuggestion(`write each word as an item, as in ["first", "second"]`)
	case s.object != nil && len(s.object.names) > 0 && len(s.scalars) == 0 && len(ref.Path) > 0:
		return d.WithSuggestion("its fields are %s", diag.JoinWords(s.object.names, "and"))
	}
	return d
}

// describeValue formats field for a message, without revealing a secret.
func describeValue(path job.Path, field *job.Field) string {
	const maxLength = 60
	switch {
	case field.Kind == job.Struct:
		return "a set of fields"
	case field.Kind == job.List:
		return "a list"
	case field.Kind == job.Number && slices.Contains(path, "secrets"):
		return "a number"
	case field.Kind != job.String:
		return field.Text
	case len(field.Text) > maxLength || slices.Contains(path, "secrets") ||
		slices.ContainsFunc(path, secret.IsName) || secret.IsLiteral("", field.Text):
		return "this text"
	}
	return strconv.Quote(field.Text)
}

func newUnknownFieldError(ref job.FieldRef, parent *schemaType) diag.Diagnostic {
	last := len(ref.Path) - 1
	name := ref.Path[last]
	d := ref.Errorf(diag.InvalidField, "%s has no field %q", cmp.Or(ref.Path[:last].String(), "a job"), name)
	sections := findParentSections(name)
	nearest := diag.FindNearest(name, parent.object.names)
	switch {
	case len(sections) > 0 && !strings.EqualFold(nearest, name):
		return d.WithSuggestion("it belongs in %s", diag.JoinWords(sections, "or"))
	case nearest != "":
		return d.WithSuggestion("did you mean %q?", nearest)
	case last == 0:
		return d.WithSuggestion("define user values outside the job, or start the name with an underscore")
	}
	return d.WithSuggestion("its fields are %s", diag.JoinWords(parent.object.names, "and"))
}

// findParentSections returns the sections of a job that have a field of that name.
func findParentSections(name string) []string {
	root := getJobSchema().object
	if root.fields[name] != nil {
		return []string{"the job itself"}
	}
	var sections []string
	for _, section := range root.names {
		if inner := root.fields[section].object; inner != nil && inner.fields[name] != nil && section != "hardware" {
			sections = append(sections, fmt.Sprintf("%s: {...}", section))
		}
	}
	return sections
}

// maxReferenceDepth limits the traversal of references, which may be cyclic.
const maxReferenceDepth = 6

// countDefaults counts the * markers in the declarations of value and of the values that it references.
func countDefaults(value cue.Value, maxDepth int) (n int) {
	if maxDepth == 0 {
		return 0
	}
	if root, path := value.ReferencePath(); root.Exists() {
		return countDefaults(root.LookupPath(path), maxDepth-1)
	}
	if op, operands := value.Expr(); op == cue.AndOp {
		for _, operand := range operands {
			n += countDefaults(operand, maxDepth-1)
		}
		return n
	}
	ast.Walk(value.Syntax(cue.Raw()), nil, func(node ast.Node) {
		if unary, ok := node.(*ast.UnaryExpr); ok && unary.Op == token.MUL {
			n++
		}
	})
	return n
}

// moveToLabel moves a diagnostic from a field's value to its name.
func moveToLabel(d diag.Diagnostic, field *job.Field) diag.Diagnostic {
	if sourceNode, ok := field.Value.Source().(*ast.Field); ok && d.Pos == field.Pos() && sourceNode.Pos().IsValid() {
		d.Pos = job.GetNodeSpan(sourceNode.Label)
	}
	return d
}
