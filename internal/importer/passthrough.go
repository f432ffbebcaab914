package importer

import (
	"slices"
	"strconv"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/yamldoc"
)

// consume returns the manifest node at path below parent, and marks it as converted.
func (c *converter) consume(parent *yamldoc.Node, path ...string) *yamldoc.Node {
	n := parent.Get(path...)
	if n != nil {
		c.consumed[n] = true
	}
	return n
}

// isConsumed reports whether n has no unconverted content. An empty emptyDir or selector is significant, so it counts as
// content.
func (c *converter) isConsumed(n *yamldoc.Node) bool {
	return n == nil || c.consumed[n] || n.Kind == yamldoc.Null ||
		len(n.Children) > 0 && !slices.ContainsFunc(n.Children, func(child *yamldoc.Node) bool { return !c.isConsumed(child) }) ||
		!n.IsScalar() && len(n.Children) == 0 && n.Key != nil &&
			(n.Kind == yamldoc.List || n.Key.Text != "emptyDir" && !strings.HasSuffix(n.Key.Text, "Selector"))
}

// convertUnconsumed converts the unconsumed content of n for a pass-through field. It returns nil if there is none.
func (c *converter) convertUnconsumed(n *yamldoc.Node) *job.Field {
	if c.isConsumed(n) {
		return nil
	}
	if n.IsScalar() {
		return c.convertYAMLScalar(n)
	}
	if n.Kind == yamldoc.List {
		items := mapToList(n.Items(), c.convertUnconsumed)
		items.Fields = slices.DeleteFunc(items.Fields, func(item *job.Field) bool { return item == nil })
		return items
	}
	fields := newStruct()
	for name, value := range n.Fields() {
		if c.hasDiagnostic(diag.UnknownField, value.Key.Pos()) {
			c.warnf(value.Key.Pos(), "Kubernetes has no field %s here, so it is omitted", name)
		} else if value == n.Get(name) {
			fields = withField(fields, c.convertUnconsumed(value), name)
		}
	}
	return fields
}

// hasDiagnostic reports whether the input has a diagnostic with cause at pos.
func (in *input) hasDiagnostic(cause diag.Cause, pos source.Span) bool {
	return slices.ContainsFunc(in.diagnostics, func(d diag.Diagnostic) bool { return d.Cause == cause && d.Pos == pos })
}

func (c *converter) convertYAMLScalar(n *yamldoc.Node) *job.Field {
	integer, isInteger := n.Int()
	switch {
	case slices.Contains(c.roleReferences, n):
		return newString(jobSetRole)
	case n.Kind == yamldoc.String || c.hasDiagnostic(diag.UnquotedString, n.Pos()):
		return newString(c.convertYAMLText(n))
	case n.Kind == yamldoc.Bool:
		return &job.Field{Kind: job.Bool, Text: strconv.FormatBool(n.IsTrue())}
	case isInteger:
		return newNumber(int(integer))
	}
	return newScalar(n.Text)
}

// convertYAMLText returns the text of the scalar n, with a parameter reference for each placeholder.
func (c *converter) convertYAMLText(n *yamldoc.Node) (text string) {
	for _, part := range symbolic.Text(n.Text, n.Pos()).WithPlaceholders() {
		if part.Kind == symbolic.Input {
			part.Text = c.referencePlaceholder(part)
		}
		text += part.Text
	}
	return text
}

// reportUnconsumed adds a warning for each unconsumed field of n, which has no pass-through field.
func (c *converter) reportUnconsumed(n *yamldoc.Node) {
	for name, value := range n.Fields() {
		switch {
		case c.isConsumed(value):
		case slices.Contains([]string{"metadata", "spec", "template"}, name):
			c.reportUnconsumed(value)
		default:
			c.warnf(value.Key.Pos(), "no job field corresponds to %s, so it is omitted", name)
		}
	}
}
