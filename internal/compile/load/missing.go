package load

import (
	"cmp"
	"errors"
	"strings"

	"cuelang.org/go/cue"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
)

// reportMissing reports fields that still have no value. Incomplete expressions are a consequence of those, so they are
// reported only if there is no other cause.
func (s *resolver) reportMissing(tree *job.Field) {
	var causes, effects diag.List
	visit := func(path job.Path, field *job.Field) bool {
		ref := s.getRef(path...)
		switch {
		case len(path) == 1 && path[0] == "defaults":
			return false
		case field.Kind == job.Declared && field.Origin == job.FromJob && getReferent(field) != "":
			effects.Add(ref.Errorf(diag.InvalidField, "%s refers to %s, which has no value", ref, getReferent(field)).WithSuggestion(setValueSuggestion))
		case field.Kind == job.Declared:
			causes.Add(newUnsetFieldError(ref, field))
		case errors.Is(field.IncompleteErr, errSingleQuotes):
			causes.Add(ref.Errorf(diag.InvalidField, "%s is in single quotes, which in CUE make bytes", ref).WithSuggestion("use double quotes"))
		case field.IncompleteErr != nil:
			effects.Add(newIncompleteError(ref, field.IncompleteErr))
		case field.Kind == job.Struct:
			if allowed := getJobSchema().lookupPath(path); allowed != nil && allowed.object != nil {
				for _, name := range allowed.object.required {
					if field.Get(name) == nil {
						causes.Add(ref.Errorf(diag.InvalidField, "%s needs the field %s", ref, name).
							WithSuggestion("set it to %s", describeExpected(allowed.lookupField(name))))
					}
				}
			}
		}
		return true
	}
	visit(nil, tree)
	tree.Walk(visit)
	if len(causes)+len(effects) == 0 {
		return
	}
	for _, diagnostics := range []diag.List{s.file.checkUnsetTags(s.root), causes, effects} {
		if !s.hasFailed() {
			s.diagnostics = diagnostics
		}
	}
}

const setValueSuggestion = "give that a value; a value that trainc derives is declared in the job itself, as in gpus: int"

// getReferent returns the path that field is a plain reference to, or "".
func getReferent(field *job.Field) string {
	_, path := field.Value.ReferencePath()
	if text := path.String(); !strings.Contains(text, "#") {
		return text
	}
	return "" // a definition is a type
}

func newUnsetFieldError(ref job.FieldRef, field *job.Field) diag.Diagnostic {
	op, _ := field.Value.Eval().Expr()
	suggestion := "give it a value"
	if op == cue.OrOp {
		suggestion = "choose " + describeConstraint(field.Value)
	}
	if field.Origin != job.FromJob {
		d := ref.Errorf(diag.InvalidField, "the profile requires a value for %s", ref).WithSuggestion("%s", suggestion)
		for i, note := range d.Notes {
			if note.Pos.IsValid() {
				d.Notes[i].Text = "the profile's rule is here"
			}
		}
		return d
	}
	return ref.Errorf(diag.InvalidField, "%s has no value", ref).WithSuggestion("%s", suggestion)
}

func newIncompleteError(ref job.FieldRef, err error) diag.Diagnostic {
	failure := groupByPath(err)[0]
	d := ref.Errorf(diag.InvalidField, "%s cannot be evaluated: %s", cmp.Or(ref.String(), "the job"), describeErrors(failure))
	if isIncomplete(failure[0]) {
		return d.WithSuggestion(setValueSuggestion)
	}
	return d
}
