package importer

import (
	"slices"
	"strings"
	"unicode"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"

	"trainc.dev/trainc/internal/compile/job"
)

// The field order of the generated job file.
const (
	jobOrder = `name profile target image nodes gpusPerNode elastic time retries resume resources
		run env secrets mounts files downloads hardware kubernetes slurm helm`
	runOrder        = "launcher launcherArgs wrapper processesPerNode port workdir setup script module command shell args flags"
	kubernetesOrder = "namespace queue priority topology serviceAccount imagePullSecrets labels annotations nodeSelector tolerations env spec pod"
	slurmOrder      = `partition account qos constraint exclude exclusive gpuRequest gpuType array output error mail directives
		modules conda venv env setup srunArgs container containerArgs`
)

// maxInlineWidth is the maximum width of a struct or a list that is written on one line.
const maxInlineWidth = 64

// formatJobFile returns the job as formatted CUE source.
func (c *converter) formatJobFile() ([]byte, error) {
	c.job = sortFields(c.job, jobOrder)
	for section, order := range map[string]string{"run": runOrder, "kubernetes": kubernetesOrder, "slurm": slurmOrder} {
		c.setField(sortFields(c.job.Get(section), order), section)
	}

	file := &ast.File{}
	parameters := c.getUsedParameters()
	argumentDeclarations, err := c.buildArgumentDeclarations()
	if err != nil {
		return nil, err
	}
	if argumentDeclarations != nil || slices.ContainsFunc(parameters, func(p *parameter) bool { return p.isSplit }) {
		file.Decls = append(file.Decls, &ast.ImportDecl{Specs: []*ast.ImportSpec{ast.NewImport(nil, "strings")}})
	}
	for i, p := range parameters {
		file.Decls = append(file.Decls, withRelPos(p.buildDeclaration(), getLineBreak(i == 0 && len(file.Decls) > 0)))
	}
	for i, declaration := range argumentDeclarations {
		file.Decls = append(file.Decls, withRelPos(declaration, getLineBreak(i == 0)))
	}
	block := buildBlock(c.job, 0)
	for i, field := range block.Elts {
		ast.SetRelPos(field, getLineBreak(slices.Contains([]string{"run", "kubernetes", "slurm", "helm"}, c.job.Fields[i].Name) ||
			i > 0 && c.job.Fields[i-1].Name == "run"))
	}
	file.Decls = append(file.Decls, withRelPos(&ast.Field{Label: ast.NewIdent("job"), Value: block}, getLineBreak(len(file.Decls) > 0)))
	return format.Node(file)
}

func getLineBreak(afterBlankLine bool) token.RelPos {
	if afterBlankLine {
		return token.NewSection
	}
	return token.Newline
}

func withRelPos[T ast.Node](n T, at token.RelPos) T {
	ast.SetRelPos(n, at)
	return n
}

func buildExpression(n *job.Field, depth int) ast.Expr {
	switch {
	case n.Kind == job.Number || n.Kind == job.Bool || n.Kind == job.Null:
		return ast.NewLit(token.INT, n.Text) // the formatter prints any literal verbatim
	case n.Kind == job.String:
		return buildStringLiteral(n.Text, depth)
	case n.Kind == job.Pending:
		fields := ast.NewCall(ast.NewSel(ast.NewIdent("strings"), "Fields"), ast.NewIdent(n.Text))
		return &ast.Comprehension{
			Clauses: []ast.Clause{&ast.ForClause{Value: ast.NewIdent("arg"), Source: fields}},
			Value:   newStructLiteral(token.NoSpace, withRelPos(&ast.EmbedDecl{Expr: ast.NewIdent("arg")}, token.NoSpace)),
		}
	case n.Kind == job.List:
		return buildList(n, depth)
	case len(n.Fields) == 1 && n.Name != "":
		return &ast.StructLit{Elts: []ast.Decl{withRelPos(buildField(n.Fields[0], depth), token.Blank)}}
	case estimateWidth(n) > maxInlineWidth && n.Get("expand") == nil:
		return buildBlock(n, depth)
	}
	var fields []ast.Decl
	for i, child := range n.Fields {
		fields = append(fields, withRelPos(buildField(child, depth), getInlineSpacing(i)))
	}
	return newStructLiteral(token.NoSpace, fields...)
}

func getInlineSpacing(i int) token.RelPos {
	if i == 0 {
		return token.NoSpace
	}
	return token.Blank
}

func newStructLiteral(closing token.RelPos, fields ...ast.Decl) *ast.StructLit {
	return &ast.StructLit{Lbrace: token.Blank.Pos(), Elts: fields, Rbrace: closing.Pos()}
}

func buildField(n *job.Field, depth int) *ast.Field {
	return &ast.Field{Label: ast.NewStringLabel(n.Name), Value: buildExpression(n, depth)}
}

// buildBlock returns a struct literal with one field on each line.
func buildBlock(n *job.Field, depth int) *ast.StructLit {
	var fields []ast.Decl
	for _, child := range n.Fields {
		fields = append(fields, withRelPos(buildField(child, depth+1), token.Newline))
	}
	return newStructLiteral(token.Newline, fields...)
}

// buildList returns a list literal. In a multi-line list, a flag and its value share a line.
func buildList(n *job.Field, depth int) ast.Expr {
	listLiteral, isMultiline := ast.NewList(), estimateWidth(n) > maxInlineWidth
	isFlag := func(item *job.Field) bool { return item.Kind == job.String && strings.HasPrefix(item.Text, "-") }
	for i, item := range n.Fields {
		at := getInlineSpacing(i)
		if isMultiline && (i == 0 || isFlag(item) || !isFlag(n.Fields[i-1]) || strings.Contains(n.Fields[i-1].Text, "=")) {
			at, listLiteral.Rbrack = token.Newline, token.Newline.Pos()
		}
		listLiteral.Elts = append(listLiteral.Elts, withRelPos(buildExpression(item, depth+1), at))
	}
	return listLiteral
}

// estimateWidth returns the approximate column count of n on one line.
func estimateWidth(n *job.Field) int {
	width := len(n.Text) + 2 + maxInlineWidth*strings.Count(n.Text, "\n")
	for _, child := range n.Fields {
		width += len(child.Name) + estimateWidth(child) + 2
		if child.Name != "" && len(child.Fields) > 0 && len(n.Fields) > 1 {
			width += maxInlineWidth
		}
	}
	return width
}

// buildStringLiteral returns text as a CUE string with its references interpolated. Text with quotes or backslashes uses
// the raw #"..."# form.
func buildStringLiteral(text string, depth int) ast.Expr {
	if name := strings.TrimSuffix(strings.TrimPrefix(text, referenceStart), referenceEnd); text == formatReference(name) && ast.IsValidIdent(name) {
		return ast.NewIdent(name)
	}
	isMultiline := strings.Contains(text, "\n")
	if strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsGraphic(r) && !strings.ContainsRune("\n\t"+referenceStart+referenceEnd, r)
	}) {
		return ast.NewLit(token.STRING, strings.NewReplacer(`\ue001`, `\(`, `\ue002`, ")").Replace(literal.String.Quote(text)))
	}
	quote, hashes := `"`, ""
	if isMultiline {
		quote = `"""`
		indent := "\n" + strings.Repeat("\t", depth+1)
		text = strings.ReplaceAll("\n"+text+"\n", "\n", indent)
		for range 2 { // two passes, because matches in consecutive empty lines overlap
			text = strings.ReplaceAll(text, indent+"\n", "\n\n")
		}
	}
	for strings.Contains(text, quote+hashes) || strings.Contains(text, `\`+hashes) {
		hashes += "#"
	}
	if !isMultiline && strings.HasPrefix(text, `"`) { // in raw form, a leading quote could start a multi-line string
		text, hashes = strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text), ""
	}
	text = strings.NewReplacer(referenceStart, `\`+hashes+"(", referenceEnd, ")").Replace(text)
	return ast.NewLit(token.STRING, hashes+quote+text+quote+hashes)
}
