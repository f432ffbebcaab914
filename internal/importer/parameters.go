package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
)

// parameter is a value that the input leaves unresolved. It becomes a CUE tag of the job.
type parameter struct {
	name         string
	sourceText   string // its text in the input
	pos          source.Span
	defaultValue *job.Field // nil if the parameter is required
	stubValue    string     // the value for validation; "1" if empty
	isCount      bool
	isSplit      bool // expands to zero or more words
}

// getFieldName returns the name of a hidden field, so that no job field can shadow it.
func (p *parameter) getFieldName() string { return "_" + p.name }

func (p *parameter) buildDeclaration() *ast.Field {
	kind, tag := "string", p.name
	if p.isCount {
		kind, tag = "int", tag+",type=int"
	}
	var value ast.Expr = ast.NewIdent(kind)
	if p.defaultValue != nil {
		value = ast.NewBinExpr(token.OR, &ast.UnaryExpr{Op: token.MUL, X: buildExpression(p.defaultValue, 0)}, value)
	}
	return &ast.Field{Label: ast.NewIdent(p.getFieldName()), Value: value, Attrs: []*ast.Attribute{{Text: "@tag(" + tag + ")"}}}
}

// internParameter returns the existing parameter with p's sourceText, or adds p under a unique name.
func (c *converter) internParameter(p parameter) *parameter {
	if i := slices.IndexFunc(c.parameters, func(other *parameter) bool {
		return other.sourceText == p.sourceText && (other.isCount || !p.isCount)
	}); i >= 0 {
		return c.parameters[i]
	}
	base := cmp.Or(p.name, deriveTagName(p.sourceText))
	p.name = base
	for n := 2; slices.ContainsFunc(c.parameters, func(other *parameter) bool { return other.name == p.name }); n++ {
		p.name = fmt.Sprint(base, n)
	}
	c.parameters = append(c.parameters, &p)
	return &p
}

func (c *converter) referenceParameter(p parameter) string {
	return formatReference(c.internParameter(p).getFieldName())
}

// referencePlaceholder returns a reference to a parameter whose default is part.Text, so that the output is still a
// template.
func (c *converter) referencePlaceholder(part symbolic.Part) string {
	return c.referenceParameter(parameter{sourceText: part.Text, pos: part.Pos, defaultValue: newString(part.Text)})
}

// referencePositional returns a reference to the parameter for the script argument at position, such as "1". If
// defaultValue is nil, the default is <ARG1>.
func (c *converter) referencePositional(position string, pos source.Span, defaultValue *job.Field) string {
	return c.referenceParameter(parameter{name: "arg" + position, sourceText: "$" + position, pos: pos, defaultValue: cmp.Or(defaultValue, newString("<ARG"+position+">"))})
}

// internAllArguments returns the parameter that represents "$@".
func (c *converter) internAllArguments(pos source.Span) *parameter {
	return c.internParameter(parameter{name: "args", sourceText: "$@", pos: pos, defaultValue: newString("")})
}

// convertCount converts v to a number, or to a reference to the parameter name if v is not a known integer.
func (c *converter) convertCount(v symbolic.Value, name string) *job.Field {
	if n, known := v.Int(); known {
		return newNumber(n)
	}
	return newString(c.referenceParameter(parameter{name: name, sourceText: v.String(), pos: v.Pos(), isCount: true}))
}

// convertObjectName converts text to a value that is a valid Kubernetes name even if text contains placeholders.
func (c *converter) convertObjectName(text string, pos source.Span, name string) *job.Field {
	if !hasPlaceholder(text) {
		return newString(text)
	}
	return newString(c.referenceParameter(parameter{name: name, sourceText: text, pos: pos, defaultValue: newString(job.SanitizeName(text))}))
}

func hasPlaceholder(text string) bool {
	return strings.ContainsAny(text, "$<{") || symbolic.Text(text, source.Span{}).WithPlaceholders().Has(symbolic.Input)
}

// deriveTagName converts <PATH_TO_DATA> to pathToData.
func deriveTagName(sourceText string) string {
	words := strings.FieldsFunc(sourceText, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	var name strings.Builder
	for _, w := range words[:min(len(words), 5)] {
		if w == strings.ToUpper(w) {
			w = strings.ToLower(w)
		}
		name.WriteString(strings.ToUpper(w[:1]) + w[1:])
	}
	if name.String() == "" || unicode.IsDigit(rune(name.String()[0])) {
		return "value" + name.String()
	}
	return strings.ToLower(name.String()[:1]) + name.String()[1:]
}

func (c *converter) getUsedParameters() []*parameter {
	return slices.DeleteFunc(slices.Clone(c.parameters), func(p *parameter) bool {
		isArgument := hasMatchingText(c.argumentList, func(text string) bool { return strings.Trim(text, referenceStart+referenceEnd) == p.getFieldName() })
		return !p.isSplit && !isArgument && !c.containsText(formatReference(p.getFieldName()))
	})
}

// getStubTags returns a -t setting for each parameter without a default, so that the job can be compiled for validation.
func (c *converter) getStubTags() (tags []string) {
	for _, p := range c.getUsedParameters() {
		if p.defaultValue == nil {
			tags = append(tags, p.name+"="+cmp.Or(p.stubValue, "1"))
		}
	}
	return tags
}

func (c *converter) reportParameters() {
	for _, p := range c.getUsedParameters() {
		d := diag.UnsetVariable.Warnf(p.pos, "this value is unresolved, so it is now the parameter %s", p.name)
		if p.defaultValue == nil {
			c.warnings.Add(d.WithSuggestion("build with -t %s=VALUE, or set the value in the job", p.name))
		} else {
			c.warnings.Add(d.WithSuggestion("build with -t %s=VALUE, or change its default of %q", p.name, p.defaultValue.Text))
		}
	}
}
