package load

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/cuemod"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/schemas"
)

// schemaType describes the values that the schema allows at one path. It is read from the schema's syntax, and CUE
// evaluates only the scalar constraints that a job uses. That is much faster than unifying with #Job, and yields one
// diagnostic for each error.
type schemaType struct {
	scalars []*scalarConstraint // the alternatives for a scalar
	choices []string            // the alternatives that are string literals
	item    *schemaType         // of a list, if one is allowed
	object  *structType         // if a struct is allowed

	expected   []string  // a description of each alternative
	rule       diag.Rule // if not invalid-field
	unit       string    // "time" or "size", which Go parses
	kubernetes string    // the API type that must decode it
}

type structType struct {
	names          []string
	fields         map[string]*schemaType
	required       []string
	key            *schemaType // with value, a pattern: [key]: value
	value          *schemaType
	allowsAnyField bool
}

// lookupField returns the type of the named field, or nil if there is no such field. s may be nil.
func (s *schemaType) lookupField(name string) *schemaType {
	switch {
	case s == nil:
		return nil
	case s.object == nil:
		return s.item
	case s.object.fields[name] != nil:
		return s.object.fields[name]
	}
	return s.object.value
}

func (s *schemaType) lookupPath(path job.Path) *schemaType {
	for _, name := range path {
		s = s.lookupField(name)
	}
	return s
}

func (s *schemaType) acceptsField(field *job.Field) bool {
	for _, scalar := range s.scalars {
		if scalar.acceptsField(field) {
			return true
		}
	}
	return false
}

// scalarConstraint is one constraint with a cache of its results, since a sweep repeats the same values.
type scalarConstraint struct {
	constraint func() cue.Value
	results    sync.Map
}

func (s *scalarConstraint) acceptsField(field *job.Field) bool {
	type cacheKey struct {
		kind job.Kind
		text string
	}
	key := cacheKey{field.Kind, field.Text}
	result, ok := s.results.Load(key)
	if !ok {
		result = s.constraint().Unify(getBuiltInContext().BuildExpr(toSyntax(field, keepAll))).Err() == nil
		s.results.Store(key, result)
	}
	return result.(bool)
}

// getBuiltInContext evaluates the schema and the built-in profiles.
var getBuiltInContext = sync.OnceValue(func() *cue.Context { return cuecontext.New() })

var getJobSchema = sync.OnceValue(func() *schemaType {
	reader := schemaReader{map[string]*ast.Field{}, map[string]*schemaType{}}
	names, _ := fs.Glob(schemas.Files, "*.cue")
	for _, name := range names {
		for _, decl := range parseBuiltInFile("schemas", name).Decls {
			if field, ok := decl.(*ast.Field); ok {
				reader.definitions[field.Label.(*ast.Ident).Name] = field
			}
		}
	}
	return reader.readDefinition("#Job")
})

// parseBuiltInFile parses an embedded file. Tests guarantee that each is valid.
func parseBuiltInFile(directory, name string) *ast.File {
	text, err := fs.ReadFile(cuemod.Packages[directory], name)
	if err != nil {
		panic(err)
	}
	file, err := parseFileAs("cue", source.NewFile(path.Join(job.Module, directory, name), string(text)))
	if err != nil {
		panic(err)
	}
	return file
}

type schemaReader struct {
	definitions map[string]*ast.Field
	types       map[string]*schemaType
}

func (r schemaReader) readDefinition(name string) *schemaType {
	if r.types[name] == nil {
		r.types[name] = r.readField(r.definitions[name])
	}
	return r.types[name]
}

func (r schemaReader) readField(field *ast.Field) *schemaType {
	s := r.readExpression(field.Value)
	for _, attribute := range field.Attrs {
		switch name, body := attribute.Split(); name {
		case "expected":
			description, _ := literal.Unquote(body)
			s.expected = []string{description}
		case "rule":
			s.rule = diag.Rule(body)
		case "unit":
			s.unit = body
		case "kubernetes":
			s.kubernetes = body
		}
	}
	return s
}

func (r schemaReader) readExpression(expr ast.Expr) *schemaType {
	s := &schemaType{}
	r.addAlternatives(s, expr)
	return s
}

var typeDescriptions = map[string]string{"string": "text", "number": "a number", "bool": "true or false", "null": "null"}

// addAlternatives adds the alternatives of expr to s.
func (r schemaReader) addAlternatives(s *schemaType, expr ast.Expr) {
	switch expr := expr.(type) {
	case *ast.BinaryExpr:
		if expr.Op == token.OR {
			r.addAlternatives(s, expr.X)
			r.addAlternatives(s, expr.Y)
			return
		}
	case *ast.StructLit:
		s.object = r.readStruct(expr)
		s.expected = append(s.expected, "a set of fields in {...}")
		return
	case *ast.ListLit:
		s.item = r.readExpression(expr.Elts[0].(*ast.Ellipsis).Type)
		s.expected = append(s.expected, "a list in [...]")
		return
	case *ast.Ident:
		if strings.HasPrefix(expr.Name, "#") {
			s.includeType(r.readDefinition(expr.Name))
			return
		}
		s.expected = append(s.expected, typeDescriptions[expr.Name])
	case *ast.BasicLit:
		if choice, err := literal.Unquote(expr.Value); err == nil {
			s.choices = append(s.choices, choice)
		}
		s.expected = append(s.expected, expr.Value)
	}
	s.scalars = append(s.scalars, &scalarConstraint{constraint: sync.OnceValue(func() cue.Value { return getBuiltInContext().BuildExpr(expr) })})
}

func (s *schemaType) includeType(other *schemaType) {
	s.scalars = append(s.scalars, other.scalars...)
	s.choices = append(s.choices, other.choices...)
	s.expected = append(s.expected, other.expected...)
	s.item, s.object = cmp.Or(other.item, s.item), cmp.Or(other.object, s.object)
	s.rule, s.unit, s.kubernetes = cmp.Or(other.rule, s.rule), cmp.Or(other.unit, s.unit), cmp.Or(other.kubernetes, s.kubernetes)
}

func (r schemaReader) readStruct(body *ast.StructLit) *structType {
	o := &structType{fields: map[string]*schemaType{}}
	for _, decl := range body.Elts {
		switch decl := decl.(type) {
		case *ast.Ellipsis:
			o.allowsAnyField = true
		case *ast.EmbedDecl:
			embedded := r.readExpression(decl.Expr).object
			o.names = append(o.names, embedded.names...)
			o.required = append(o.required, embedded.required...)
			maps.Copy(o.fields, embedded.fields)
		case *ast.Field:
			if pattern, ok := decl.Label.(*ast.ListLit); ok {
				o.key, o.value = r.readExpression(pattern.Elts[0]), r.readField(decl)
				continue
			}
			name := getLabelName(decl.Label)
			o.names, o.fields[name] = append(o.names, name), r.readField(decl)
			if decl.Constraint == token.NOT {
				o.required = append(o.required, name)
			}
		}
	}
	return o
}
