package load

import (
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// syntaxScanner detects valid CUE that probably does not have the intended meaning.
type syntaxScanner struct {
	references map[string]bool // every name that an expression uses
	hidden     []*ast.Ident    // hidden labels among user-defined keys
	// conditions maps a field name to a position where the field is compared or used as an index.
	conditions        map[string]source.Span
	hasOptionalFields bool
	diagnostics       diag.List
}

func scanSyntax(files []*ast.File) *syntaxScanner {
	s := &syntaxScanner{references: map[string]bool{}, conditions: map[string]source.Span{}}
	for _, file := range files {
		s.visit(file, false)
	}
	for _, label := range s.hidden {
		if !s.references[label.Name] {
			s.diagnostics.Add(diag.InvalidField.Errorf(job.GetNodeSpan(label), "%s would be omitted, because CUE hides a name that starts with an underscore", label.Name).
				WithSuggestion("put the name in double quotes"))
		}
	}
	return s
}

func (s *syntaxScanner) visit(root ast.Node, userDefinedKeys bool) {
	ast.Walk(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.File:
			s.checkIndentation(node.Decls)
		case *ast.StructLit:
			s.checkIndentation(node.Elts)
		case *ast.Package:
			return false
		case *ast.Ident:
			s.references[node.Name] = true
		case *ast.IndexExpr:
			s.recordCondition(node.Index)
		case *ast.BinaryExpr:
			if node.Op == token.EQL || node.Op == token.NEQ {
				s.recordCondition(node.X, node.Y)
			}
		case *ast.Field:
			s.hasOptionalFields = s.hasOptionalFields || node.Constraint == token.OPTION
			s.visitLabel(node, userDefinedKeys)
			s.visit(node.Value, userDefinedKeys || hasUserDefinedKeys(getLabelName(node.Label)))
			return false
		}
		return true
	}, nil)
}

func (s *syntaxScanner) visitLabel(field *ast.Field, userDefinedKeys bool) {
	label, ok := field.Label.(*ast.Ident)
	if !ok {
		s.visit(field.Label, false)
		return
	}
	if userDefinedKeys && strings.HasPrefix(label.Name, "_") {
		s.hidden = append(s.hidden, label)
	}
	if selfReference := findOperand(label.Name, field.Value); selfReference != nil {
		s.diagnostics.Add(diag.InvalidField.Errorf(job.GetNodeSpan(selfReference), "%s here refers to this field itself, and not to an outer %[1]s", label.Name).
			WithSuggestion("give the outer one another name, or put the field's name in quotes: %q: ...", label.Name))
	}
}

func (s *syntaxScanner) recordCondition(operands ...ast.Expr) {
	for _, operand := range operands {
		label, _ := operand.(ast.Label)
		if selector, ok := operand.(*ast.SelectorExpr); ok {
			label = selector.Sel
		}
		if name, ok := label.(*ast.Ident); ok {
			s.conditions[name.Name] = job.GetNodeSpan(operand)
		}
	}
}

// findOperand returns a reference to name that is a direct operand of value, or nil.
func findOperand(name string, value ast.Node) *ast.Ident {
	var operands []ast.Node
	switch value := value.(type) {
	case *ast.Ident:
		if value.Name == name {
			return value
		}
	case *ast.BinaryExpr:
		operands = []ast.Node{value.X, value.Y}
	case *ast.UnaryExpr:
		operands = []ast.Node{value.X}
	case *ast.ParenExpr:
		operands = []ast.Node{value.X}
	case *ast.Interpolation:
		for _, part := range value.Elts {
			operands = append(operands, part)
		}
	case *ast.StructLit:
		for _, decl := range value.Elts {
			switch decl := decl.(type) {
			case *ast.EmbedDecl:
				operands = append(operands, decl.Expr)
			case *ast.Field:
				if getLabelName(decl.Label) == name {
					return nil
				}
			}
		}
	}
	for _, operand := range operands {
		if reference := findOperand(name, operand); reference != nil {
			return reference
		}
	}
	return nil
}

// findMisplacedFields warns about unreferenced job fields at the top level of the file.
func (s *syntaxScanner) findMisplacedFields(decls []ast.Decl) diag.List {
	var diagnostics diag.List
	for _, decl := range decls {
		if embedded, ok := decl.(*ast.EmbedDecl); ok {
			if body, ok := embedded.Expr.(*ast.StructLit); ok { // as all of a JSON file is
				diagnostics.Add(s.findMisplacedFields(body.Elts)...)
			}
		}
		field, ok := decl.(*ast.Field)
		if !ok {
			continue
		}
		if name := getLabelName(field.Label); !s.references[name] && slices.Contains(getJobSchema().object.names, name) {
			diagnostics.Add(diag.InvalidField.Warnf(job.GetNodeSpan(field.Label), "%s is outside the job and is not referenced, so it has no effect", name).
				WithSuggestion("move it into the job"))
		}
	}
	return diagnostics
}

// checkIndentation rejects YAML-style nesting. CUE attaches only the first indented field to its parent.
func (s *syntaxScanner) checkIndentation(decls []ast.Decl) {
	for i := 1; i < len(decls); i++ {
		parent, isField := decls[i-1].(*ast.Field)
		if !isField {
			continue
		}
		body, isStruct := parent.Value.(*ast.StructLit)
		if !isStruct || body.Lbrace.IsValid() || len(body.Elts) != 1 {
			continue
		}
		child, sibling := body.Elts[0].Pos(), decls[i].Pos()
		if child.Line() > parent.Pos().Line() && sibling.Column() > parent.Pos().Column() && sibling.Line() > child.Line() {
			name := getLabelName(parent.Label)
			s.diagnostics.Add(diag.InvalidField.Errorf(job.GetNodeSpan(parent.Label), "the indented fields are not inside %s, because CUE nests with braces and ignores indentation", name).
				WithSuggestion("write %s: { ... }, or save the file as .yaml", name))
		}
	}
}
