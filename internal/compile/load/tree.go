package load

import (
	"errors"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"trainc.dev/trainc/internal/compile/job"
)

// readJob converts a job or a profile to a field tree. It does not descend into profile and partitions, which contain rules.
func readJob(value cue.Value, origin job.Origin) *job.Field {
	return readField("", value, origin)
}

// readField converts a conflict-free value to a field tree, selecting its defaults.
func readField(name string, value cue.Value, origin job.Origin) *job.Field {
	field := &job.Field{Name: name, Origin: origin, Value: value}
	value, _ = value.Default()
	switch value.Kind() {
	case cue.StringKind:
		field.Kind = job.String
		field.Text, _ = value.String()
	case cue.IntKind, cue.FloatKind:
		field.Kind, field.Text = job.Number, formatNumber(value)
	case cue.BoolKind:
		enabled, _ := value.Bool()
		field.Kind, field.Text = job.Bool, strconv.FormatBool(enabled)
	case cue.NullKind:
		field.Kind, field.Text = job.Null, "null"
	case cue.BytesKind:
		field.Kind, field.IncompleteErr = job.Pending, errSingleQuotes
	case cue.ListKind:
		field.Kind = job.List
		for items, _ := value.List(); items.Next(); {
			field.Fields = append(field.Fields, readField(strconv.Itoa(len(field.Fields)), items.Value(), origin))
		}
	case cue.StructKind:
		readStruct(field, value)
	default:
		field.Kind = job.Declared
		if err := value.Err(); err != nil && !isRequired(err) {
			// A struct with an incomplete condition still has its other fields.
			field.Kind, field.IncompleteErr = job.Pending, err
			if readStruct(field, value); len(field.Fields) > 0 {
				field.Kind = job.Struct
			}
		}
	}
	return field
}

var errSingleQuotes = errors.New("single quotes make bytes in CUE; text takes double quotes")

func readStruct(field *job.Field, value cue.Value) {
	fields, err := value.Fields()
	for err == nil && fields.Next() && fields.Selector().LabelType() == cue.StringLabel {
		name := getSelectorName(fields.Selector())
		switch {
		case field.Name == "" && name == "profile":
			field.Fields = append(field.Fields, readProfileField(fields.Value()))
		case field.Name == "" && name == "partitions" && fields.Value().IncompleteKind() != cue.ListKind:
			field.Fields = append(field.Fields, &job.Field{Name: name, Origin: field.Origin, Value: fields.Value()})
		default:
			field.Fields = append(field.Fields, readField(name, fields.Value(), field.Origin))
		}
	}
}

func readProfileField(value cue.Value) *job.Field {
	selected, _ := value.Default()
	if fields, err := selected.Fields(cue.Optional(true)); selected.Kind() == cue.StructKind || err == nil && fields.Next() {
		return &job.Field{Name: "profile", Origin: job.FromJob, Value: value}
	}
	return readField("profile", value, job.FromJob)
}

func getSelectorName(selector cue.Selector) string {
	if selector.LabelType() == cue.StringLabel {
		return selector.Unquoted()
	}
	return selector.String()
}

// toSyntax returns as CUE the part of a tree that keep accepts, or nil for none of it.
func toSyntax(field *job.Field, keep func(*job.Field) bool) ast.Expr {
	switch {
	case !field.HasValue():
		return nil
	case field.Kind == job.Struct:
		body := &ast.StructLit{}
		for _, child := range field.Fields {
			if value := toSyntax(child, keep); value != nil {
				body.Elts = append(body.Elts, &ast.Field{Label: ast.NewString(child.Name), Value: value})
			}
		}
		if len(body.Elts) == 0 && !keep(field) {
			return nil
		}
		return body
	case !keep(field):
		return nil
	case field.Kind == job.List:
		list := &ast.ListLit{}
		for _, item := range field.Fields {
			value := toSyntax(item, keepAll)
			if value == nil {
				return nil
			}
			list.Elts = append(list.Elts, value)
		}
		return list
	case field.Kind == job.String:
		return ast.NewString(field.Text)
	case field.Kind == job.Number:
		return toNumberSyntax(field.Text)
	case field.Kind == job.Bool:
		return ast.NewBool(field.Text == "true")
	default:
		return ast.NewNull()
	}
}

func keepAll(*job.Field) bool { return true }

func toNumberSyntax(text string) ast.Expr {
	if magnitude, negative := strings.CutPrefix(text, "-"); negative {
		return &ast.UnaryExpr{Op: token.SUB, X: toNumberSyntax(magnitude)}
	}
	if strings.ContainsAny(text, ".eE") {
		return ast.NewLit(token.FLOAT, text)
	}
	return ast.NewLit(token.INT, text)
}

// overrideValues returns tree with each scalar and list of values set at its path.
func overrideValues(tree, values *job.Field) *job.Field {
	values.Walk(func(path job.Path, field *job.Field) bool {
		if field.Kind != job.Struct && field.HasValue() {
			tree = tree.With(path, field)
		}
		return field.Kind == job.Struct
	})
	return tree
}

// overlayTrees merges top over base. A value in base replaces a mere declaration in top.
func overlayTrees(top, base *job.Field) *job.Field {
	switch {
	case top == nil || top.Kind == job.Declared && base.HasValue():
		return base
	case base == nil || top.Kind != job.Struct || base.Kind != job.Struct:
		return top
	}
	merged := *top
	if merged.IncompleteErr == nil && top.Origin == job.FromJob {
		merged.IncompleteErr = base.IncompleteErr
	}
	merged.Fields = zipFields(top, base, overlayTrees)
	return &merged
}

// zipFields combines the fields of two structs by name, those of first first. It
// passes nil for a side that lacks the name, and drops a nil result.
func zipFields(first, second *job.Field, combine func(a, b *job.Field) *job.Field) []*job.Field {
	unmatched := make(map[string]*job.Field, len(second.Fields))
	for _, field := range second.Fields {
		unmatched[field.Name] = field
	}
	fields := make([]*job.Field, 0, len(first.Fields)+len(second.Fields))
	add := func(field *job.Field) {
		if field != nil {
			fields = append(fields, field)
		}
	}
	for _, field := range first.Fields {
		add(combine(field, unmatched[field.Name]))
		delete(unmatched, field.Name)
	}
	for _, field := range second.Fields {
		if unmatched[field.Name] != nil {
			add(combine(nil, field))
		}
	}
	return fields
}
