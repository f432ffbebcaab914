package schemas

import (
	"io/fs"
	"testing"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"
)

func TestEveryFieldIsDocumented(t *testing.T) {
	names, _ := fs.Glob(Files, "*.cue")
	for _, name := range names {
		text, _ := Files.ReadFile(name)
		file, err := parser.ParseFile(name, text, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		ast.Walk(file, nil, func(node ast.Node) {
			field, ok := node.(*ast.Field)
			if !ok {
				return
			}
			if label, isName := field.Label.(*ast.Ident); isName && len(ast.Comments(field)) == 0 {
				t.Errorf("%s: %s has no comment", field.Pos(), label.Name)
			}
		})
	}
}
