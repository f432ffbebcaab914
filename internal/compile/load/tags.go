package load

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
)

// validateTags checks the -t flags against the declared parameters, since CUE's errors name neither the file nor the
// type.
func (in *instance) validateTags(options Options) ([]string, error) {
	if len(options.Tags) == 0 {
		return nil, nil
	}
	types := in.listTagTypes()
	var applicable []string
	for _, tag := range options.Tags {
		name, value, hasValue := strings.Cut(tag, "=")
		kind, declared := types[name]
		switch {
		case !declared && options.CheckOnly:
			continue
		case !declared && isDataFile(in.files[0].Filename):
			return nil, fmt.Errorf("-t %s: %s is not CUE, so it has no parameters; edit the value in the file", name, in.files[0].Filename)
		case !declared && len(types) == 0:
			return nil, fmt.Errorf("-t %s: %s has no parameters; declare one with @tag(%[1]s)", name, in.files[0].Filename)
		case !declared:
			return nil, fmt.Errorf("-t %s: %s has no such parameter; %s",
				name, in.files[0].Filename, diag.SuggestChoice(name, slices.Sorted(maps.Keys(types))))
		case !hasValue && kind != "switch":
			return nil, fmt.Errorf("-t %s needs a value: -t %[1]s=VALUE", name)
		case !isValidTagValue(kind, value):
			return nil, fmt.Errorf("-t %s: the value must be %s", name, tagTypeDescriptions[kind])
		}
		if kind == "float" && !strings.ContainsAny(value, ".eE") {
			tag += "e0" // CUE's float excludes integers
		}
		// The last value takes precedence, as with any flag.
		applicable = append(slices.DeleteFunc(applicable, func(other string) bool { return strings.HasPrefix(other, name+"=") }), tag)
	}
	return applicable, nil
}

var tagTypeDescriptions = map[string]string{"int": "an integer", "number": "a number", "float": "a number", "bool": "true or false"}

func isValidTagValue(kind, value string) bool {
	var number literal.NumInfo
	switch kind {
	case "int", "number", "float":
		return literal.ParseNum(value, &number) == nil && (kind != "int" || number.IsInt())
	case "bool":
		_, err := strconv.ParseBool(value)
		return err == nil
	}
	return true
}

// listTagTypes returns the type of each @tag, and "switch" for a tag that -t accepts without a value.
func (in *instance) listTagTypes() map[string]string {
	types := map[string]string{}
	for _, file := range in.files {
		ast.Walk(file, nil, func(node ast.Node) {
			attribute, ok := node.(*ast.Attribute)
			if !ok {
				return
			}
			name, body := attribute.Split()
			switches := ""
			switch name {
			case "if":
				switches = body
			case "tag":
				arguments := strings.Split(strings.NewReplacer(" ", "", `"`, "").Replace(body), ",")
				types[arguments[0]] = "string"
				for _, argument := range arguments[1:] {
					if kind, ok := strings.CutPrefix(argument, "type="); ok {
						types[arguments[0]] = kind
					} else if argument == "float" { // see inferTagType
						types[arguments[0]] = argument
					} else if short, ok := strings.CutPrefix(argument, "short="); ok {
						switches = short
					}
				}
			}
			for word := range strings.FieldsFuncSeq(switches, func(r rune) bool { return strings.ContainsRune("|&!() ", r) }) {
				types[word] = "switch"
			}
		})
	}
	return types
}

// isParameter reports whether a value is a reference to a field that has a tag.
func isParameter(value cue.Value) bool {
	root, path := value.ReferencePath()
	if !root.Exists() {
		return false
	}
	tag := root.LookupPath(path).Attribute("tag")
	return tag.Err() == nil
}

// checkUnsetTags reports each parameter outside `jobs` that has neither a default nor a -t.
func (f *File) checkUnsetTags(value cue.Value) diag.List {
	var diagnostics diag.List
	fields, err := value.Fields(cue.Hidden(true), cue.Definitions(true))
	for err == nil && fields.Next() {
		field := fields.Value()
		tag := field.Attribute("tag")
		if name, err := tag.String(0); err != nil {
			if fields.Selector().String() != "jobs" {
				diagnostics.Add(f.checkUnsetTags(field)...)
			}
		} else if selected, _ := field.Default(); !selected.IsConcrete() {
			d := diag.InvalidField.Errorf(job.ConvertPosition(field.Pos()), "the parameter %s has no value", name)
			if f.options.CheckOnly {
				d.Severity, d.Message = diag.Warning, d.Message+", so the job was not checked"
			}
			diagnostics.Add(d.WithSuggestion("pass -t %s=VALUE, or give it a default as in *VALUE | %s", name, field.IncompleteKind()))
		}
	}
	return diagnostics
}

// inferTagType adds type= to the @tag of a numeric or boolean field. CUE would inject a string, and has no type=float.
func inferTagType(field *ast.Field) {
	for _, attribute := range field.Attrs {
		name, body := attribute.Split()
		if name != "tag" {
			continue
		}
		if !strings.Contains(body, "type=") {
			body += map[cue.Kind]string{
				cue.IntKind: ",type=int", cue.FloatKind: ",type=float", cue.NumberKind: ",type=number", cue.BoolKind: ",type=bool",
			}[inferKind(field.Value)&^cue.NullKind]
		}
		attribute.Text = "@tag(" + strings.Replace(body, "type=float", "type=number,float", 1) + ")"
	}
}

// inferKind returns the kinds that expr may have, as far as its syntax shows.
func inferKind(expr ast.Expr) cue.Kind {
	var kind cue.Kind
	switch expr := expr.(type) {
	case *ast.BasicLit:
		kind = map[token.Token]cue.Kind{
			token.INT: cue.IntKind, token.FLOAT: cue.FloatKind, token.TRUE: cue.BoolKind, token.FALSE: cue.BoolKind, token.NULL: cue.NullKind,
		}[expr.Kind]
	case *ast.Ident:
		kind = map[string]cue.Kind{"int": cue.IntKind, "uint": cue.IntKind, "float": cue.FloatKind, "number": cue.NumberKind, "bool": cue.BoolKind}[expr.Name]
	case *ast.ParenExpr:
		kind = inferKind(expr.X)
	case *ast.UnaryExpr:
		if kind = inferKind(expr.X); kind == cue.IntKind && expr.Op != token.MUL && expr.Op != token.SUB {
			kind = cue.NumberKind // a bound such as >0
		}
	case *ast.BinaryExpr:
		left, right := inferKind(expr.X), inferKind(expr.Y)
		kind = map[token.Token]cue.Kind{token.OR: left | right, token.AND: left & right}[expr.Op]
	}
	return cmp.Or(kind, cue.TopKind)
}
