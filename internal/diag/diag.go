// Package diag defines diagnostics: errors and warnings at source positions.
package diag

import (
	"cmp"
	"fmt"
	"slices"

	"trainc.dev/trainc/internal/source"
)

// Severity classifies a diagnostic by its effect on the job.
type Severity string

const (
	// Error means that the job is rejected, hangs, computes incorrect results or leaks a credential.
	Error Severity = "error"
	// Warning means that the job wastes hardware or probably fails.
	Warning Severity = "warning"
)

// Note is an explanation of a diagnostic, or a related position.
type Note struct {
	Pos  source.Span // may be zero
	Text string
}

// Diagnostic is an error or a warning at a source position.
type Diagnostic struct {
	Pos        source.Span
	Severity   Severity
	Rule       Rule
	Message    string
	Notes      []Note
	Suggestion string
	Cause      Cause
	// IsSensitive is set if the value on the line of Pos may be a credential in any format, so that reports mask it.
	IsSensitive bool
	// Edits implement Suggestion. They are set only if it has exactly one form.
	Edits []TextEdit
}

// TextEdit replaces the text of Span with NewText.
type TextEdit struct {
	Span    source.Span
	NewText string
}

// Errorf returns an error of the rule.
func (r Rule) Errorf(pos source.Span, format string, args ...any) Diagnostic {
	return Diagnostic{Pos: pos, Severity: Error, Rule: r, Message: fmt.Sprintf(format, args...)}
}

// Warnf returns a warning of the rule.
func (r Rule) Warnf(pos source.Span, format string, args ...any) Diagnostic {
	return Diagnostic{Pos: pos, Severity: Warning, Rule: r, Message: fmt.Sprintf(format, args...)}
}

// WithNote returns a copy of d with a note at pos appended.
func (d Diagnostic) WithNote(pos source.Span, format string, args ...any) Diagnostic {
	d.Notes = append(slices.Clip(d.Notes), Note{pos, fmt.Sprintf(format, args...)})
	return d
}

// WithSuggestion returns a copy of d with Suggestion set.
func (d Diagnostic) WithSuggestion(format string, args ...any) Diagnostic {
	d.Suggestion = fmt.Sprintf(format, args...)
	return d
}

// WithEdit returns a copy of d with an edit that replaces span with newText.
func (d Diagnostic) WithEdit(span source.Span, newText string) Diagnostic {
	d.Edits = append(slices.Clip(d.Edits), TextEdit{span, newText})
	return d
}

// WithCause returns a copy of d with Cause set.
func (d Diagnostic) WithCause(cause Cause) Diagnostic {
	d.Cause = cause
	return d
}

// List collects diagnostics.
type List []Diagnostic

// Add appends diagnostics to l.
func (l *List) Add(diagnostics ...Diagnostic) { *l = append(*l, diagnostics...) }

// HasErrors reports whether l contains a diagnostic of severity Error.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(d Diagnostic) bool { return d.Severity == Error })
}

// Sorted returns l ordered by position, rule and message, without duplicates.
func (l List) Sorted() List {
	compare := func(a, b Diagnostic) int {
		return cmp.Or(
			a.Pos.Compare(b.Pos),
			cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Message, b.Message),
		)
	}
	sorted := slices.Clone(l)
	slices.SortStableFunc(sorted, compare)
	return slices.CompactFunc(sorted, func(a, b Diagnostic) bool { return compare(a, b) == 0 })
}
