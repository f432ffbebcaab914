package cuemod

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"trainc.dev/trainc/schemas"
)

// schema is the part of JSON Schema (draft 7, which editors support best) that trainc's CUE needs.
type schema struct {
	Schema           string      `json:"$schema,omitempty"`
	Description      string      `json:"description,omitempty"`
	Ref              string      `json:"$ref,omitempty"`
	Type             string      `json:"type,omitempty"`
	Const            any         `json:"const,omitempty"`
	Pattern          string      `json:"pattern,omitempty"`
	Minimum          json.Number `json:"minimum,omitempty"`
	ExclusiveMinimum json.Number `json:"exclusiveMinimum,omitempty"`
	Maximum          json.Number `json:"maximum,omitempty"`
	Not              *schema     `json:"not,omitempty"`
	AllOf            []*schema   `json:"allOf,omitempty"`
	AnyOf            []*schema   `json:"anyOf,omitempty"`
	Items            *schema     `json:"items,omitempty"`

	Properties           map[string]*schema `json:"properties,omitempty"`
	PropertyNames        *schema            `json:"propertyNames,omitempty"`
	AdditionalProperties any                `json:"additionalProperties,omitempty"` // false, or a schema
	Definitions          map[string]*schema `json:"definitions,omitempty"`
}

// GenerateJSONSchema describes a job file in YAML or JSON. It requires no field, since a profile may set any.
//
// It is read from the syntax of trainc.dev/schemas. CUE v0.17's own generator
// closes each embedded definition by itself, so that no job is valid.
func GenerateJSONSchema() ([]byte, error) {
	g := &generator{declarations: map[string]*ast.Field{}, definitions: map[string]*schema{}}
	entries, err := schemas.Files.ReadDir(".")
	for _, entry := range entries {
		text, _ := schemas.Files.ReadFile(entry.Name()) // it has just been listed
		file, err := parser.ParseFile(entry.Name(), text, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		for _, decl := range file.Decls {
			if field, ok := decl.(*ast.Field); ok {
				g.declarations[fmt.Sprint(field.Label)] = field
			}
		}
	}
	jobSchema := g.convertReference("#Job")
	root := &schema{
		Schema:      "http://json-schema.org/draft-07/schema#",
		Description: "A trainc job file: one job, or several by key.",
		Type:        "object",
		Properties:  map[string]*schema{"job": jobSchema, "jobs": {Type: "object", AdditionalProperties: jobSchema}},
		Definitions: g.definitions,
	}
	if err != nil || g.err != nil {
		return nil, errors.Join(err, g.err)
	}
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

type generator struct {
	declarations map[string]*ast.Field
	definitions  map[string]*schema
	err          error
}

func (g *generator) convertReference(name string) *schema {
	key := strings.TrimPrefix(name, "#")
	if g.definitions[key] == nil {
		g.definitions[key] = g.convertField(g.declarations[name])
	}
	return &schema{Ref: "#/definitions/" + key}
}

func (g *generator) convertField(field *ast.Field) *schema {
	s := g.convertExpression(field.Value)
	if s.Ref != "" { // draft 7 ignores the siblings of a reference
		s = &schema{AllOf: []*schema{s}}
	}
	for _, comment := range ast.Comments(field) {
		s.Description += strings.Join(strings.Fields(comment.Text()), " ")
	}
	return s
}

var jsonTypes = map[string]string{"string": "string", "int": "integer", "number": "number", "bool": "boolean"}

func (g *generator) convertExpression(expr ast.Expr) *schema {
	switch expr := expr.(type) {
	case *ast.StructLit:
		return g.convertStruct(expr)
	case *ast.ListLit:
		return &schema{Type: "array", Items: g.convertExpression(expr.Elts[0].(*ast.Ellipsis).Type)}
	case *ast.BinaryExpr:
		if expr.Op == token.OR {
			return &schema{AnyOf: g.convertOperands(expr, expr.Op)}
		}
		return &schema{AllOf: g.convertOperands(expr, expr.Op)}
	case *ast.UnaryExpr:
		if s := convertBound(expr); s != nil {
			return s
		}
	case *ast.Ident:
		if g.declarations[expr.Name] != nil {
			return g.convertReference(expr.Name)
		} else if kind, ok := jsonTypes[expr.Name]; ok {
			return &schema{Type: kind}
		}
	case *ast.BasicLit:
		if text, err := literal.Unquote(expr.Value); err == nil {
			return &schema{Const: text}
		} else if expr.Kind == token.NULL {
			return &schema{Type: "null"}
		}
		return &schema{Const: json.RawMessage(expr.Value)}
	}
	g.err = fmt.Errorf("%s: this CUE has no JSON Schema yet", expr.Pos())
	return &schema{}
}

func (g *generator) convertOperands(expr ast.Expr, op token.Token) []*schema {
	if binary, ok := expr.(*ast.BinaryExpr); ok && binary.Op == op {
		return append(g.convertOperands(binary.X, op), g.convertOperands(binary.Y, op)...)
	}
	return []*schema{g.convertExpression(expr)}
}

func (g *generator) convertStruct(body *ast.StructLit) *schema {
	s := &schema{Type: "object", Properties: map[string]*schema{}, AdditionalProperties: false}
	for _, decl := range body.Elts {
		switch decl := decl.(type) {
		case *ast.Ellipsis:
			s.AdditionalProperties = nil
		case *ast.EmbedDecl:
			maps.Copy(s.Properties, g.convertExpression(g.declarations[fmt.Sprint(decl.Expr)].Value).Properties)
		case *ast.Field:
			if pattern, ok := decl.Label.(*ast.ListLit); ok {
				s.PropertyNames, s.AdditionalProperties = g.convertExpression(pattern.Elts[0]), g.convertField(decl)
			} else {
				name, _, _ := ast.LabelName(decl.Label)
				s.Properties[name] = g.convertField(decl)
			}
		}
	}
	return s
}

func convertBound(expr *ast.UnaryExpr) *schema {
	limit, ok := expr.X.(*ast.BasicLit)
	if !ok {
		return nil
	}
	number := json.Number(strings.ReplaceAll(limit.Value, "_", ""))
	text, _ := literal.Unquote(limit.Value) // fails only for a number, which does not use text
	return map[token.Token]*schema{
		token.GEQ:  {Type: "number", Minimum: number},
		token.GTR:  {Type: "number", ExclusiveMinimum: number},
		token.LEQ:  {Type: "number", Maximum: number},
		token.MAT:  {Type: "string", Pattern: expandCaseInsensitive(text)},
		token.NMAT: {Type: "string", Not: &schema{Pattern: expandCaseInsensitive(text)}},
	}[expr.Op]
}

// expandCaseInsensitive expands Go's (?i) flag, which JavaScript lacks, to character classes.
func expandCaseInsensitive(pattern string) string {
	before, after, _ := strings.Cut(pattern, "(?i)")
	return before + regexp.MustCompile(`\\.|[a-z]`).ReplaceAllStringFunc(after, func(letter string) string {
		if len(letter) > 1 {
			return letter
		}
		return "[" + letter + strings.ToUpper(letter) + "]"
	})
}
