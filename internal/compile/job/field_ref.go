package job

import (
	"strconv"

	"cuelang.org/go/cue/ast"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// Module is the CUE module inside trainc. The names of its files start with it.
const Module = "trainc.dev"

// Source is a job's field tree, with the file and key that identify the job.
type Source struct {
	File *source.File
	Key  string // in `jobs`; empty for a single `job`
	Root *Field
}

// FieldRef references a field of a job, which may be absent, as the subject of a diagnostic.
type FieldRef struct {
	jobSource Source
	Path      Path
}

// At returns a reference to the field at path.
func (s Source) At(path ...string) FieldRef { return FieldRef{s, path} }

// At returns a reference to the field at path, relative to p.
func (p FieldRef) At(path ...string) FieldRef { return FieldRef{p.jobSource, p.Path.Child(path...)} }

// Item returns a reference to the i-th element of the list at p.
func (p FieldRef) Item(i int) FieldRef { return p.At(strconv.Itoa(i)) }

func (p FieldRef) String() string { return p.Path.String() }

// Field returns the field at p, or nil.
func (p FieldRef) Field() *Field { return p.jobSource.Root.Get(p.Path...) }

// IsSpecified reports whether the job or its profile sets a value at p.
func (p FieldRef) IsSpecified() bool {
	field := p.Field()
	return field != nil && field.Origin != Derived
}

// Errorf returns an error at p.
func (p FieldRef) Errorf(rule diag.Rule, format string, args ...any) diag.Diagnostic {
	return p.Locate(rule.Errorf(source.Span{}, format, args...))
}

// Warnf returns a warning at p.
func (p FieldRef) Warnf(rule diag.Rule, format string, args ...any) diag.Diagnostic {
	return p.Locate(rule.Warnf(source.Span{}, format, args...))
}

// NewMaxTimeError returns the error for a time at p that is longer than a profile's limit.
func (p FieldRef) NewMaxTimeError(limit *Field) diag.Diagnostic {
	return p.Errorf(diag.PolicyViolation, "time is %s, but the profile allows at most %s", p.Field().Text, limit.Text).
		WithNote(limit.Pos(), "the profile's rule is here").WithSuggestion("reduce time, and resume from a checkpoint")
}

// Locate sets the position of d to the field at p, to the field that it is derived from, or else to the nearest ancestor
// that the job specifies.
func (p FieldRef) Locate(d diag.Diagnostic) diag.Diagnostic {
	d.Pos = source.Span{}
	for n := len(p.Path); n >= 0 && !d.Pos.IsValid(); n-- {
		field := p.jobSource.Root.Get(p.Path[:n]...)
		for field != nil && field.Cause != nil {
			field = field.Cause
		}
		switch pos := field.Pos(); {
		case !pos.IsValid():
		case field.Origin == FromJob && !IsBuiltIn(pos):
			d.Pos = pos
		case n == len(p.Path):
			d = d.WithNote(pos, "%s comes from the profile", p)
			d.Pos = p.jobSource.Root.Get("profile").Pos()
		}
	}
	if !d.Pos.IsValid() {
		d.Pos = p.jobSource.File.LocateStart()
	}
	if p.jobSource.Key != "" {
		d = d.WithNote(source.Span{}, "in the job %q", p.jobSource.Key)
	}
	return d
}

// Pos returns where a scalar's value was written, or any other field's label. f may be nil.
func (f *Field) Pos() source.Span {
	if f == nil || !f.Value.Exists() {
		return source.Span{}
	}
	node := f.Value.Source()
	if field, ok := node.(*ast.Field); ok {
		if node = field.Label; f.Kind > List && field.Value.Pos().IsValid() {
			node = field.Value
		}
	}
	if node != nil && node.Pos().IsValid() {
		return GetNodeSpan(node)
	}
	return ConvertPosition(f.Value.Pos())
}
