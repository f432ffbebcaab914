package driver

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/source"
)

// diagnosticMapper moves diagnostics from a job's output to its job file.
type diagnosticMapper struct {
	readBack
	sourceMap    target.SourceMap
	scheduler    scheduler.Name // of the job's target, not of a substitute
	untypedField job.FieldRef   // the position of an error that the source map attributes to no field
	reported     diag.List      // by the compiler
}

func (m diagnosticMapper) mapDiagnostics(diagnostics diag.List) diag.List {
	var mapped diag.List
	for _, d := range diagnostics {
		origin, isRelevant := m.attributeDiagnostic(d)
		if !isRelevant || m.isReported(d, origin) {
			continue
		}
		located := origin.Field.Locate(diag.Diagnostic{})
		d.Pos, d.Edits = locateInText(located.Pos, origin, d.Pos.Len()), nil
		d.Notes = m.mapNotes(d.Notes)
		for _, note := range located.Notes {
			if !slices.Contains(d.Notes, note) {
				d.Notes = append(d.Notes, note)
			}
		}
		mapped.Add(d)
	}
	return mapped
}

func (m diagnosticMapper) findOrigin(pos source.Span) target.Origin {
	if pos.File != m.file || !pos.IsValid() {
		return target.Origin{}
	}
	return m.sourceMap(int(pos.Start))
}

func isFieldText(origin target.Origin) bool {
	return origin.Kind == plan.FromValue || origin.Kind == plan.FromShell
}

// attributeDiagnostic returns the origin at which to report d, or false if d is only about text that trainc or the profile supplies.
func (m diagnosticMapper) attributeDiagnostic(d diag.Diagnostic) (target.Origin, bool) {
	origin := m.findOrigin(d.Pos)
	for _, note := range d.Notes {
		if related := m.findOrigin(note.Pos); !isFieldText(origin) && isFieldText(related) {
			origin = related
		}
	}
	// An unclosed quote in the user's shell code is detected only in the generated launch that follows it.
	if isFieldText(origin) || origin.Kind == plan.FromLaunch && d.Rule != diag.BrokenScript {
		section := origin.Field.Path[0]
		isUnusedSection := m.scheduler == scheduler.Local && (section == string(scheduler.Slurm) || section == string(scheduler.Kubernetes))
		return origin, section != "hardware" && !isUnusedSection
	}
	// A launch that the user wrote is responsible for the generated request that it does not match.
	for _, ref := range []job.FieldRef{m.plan.At("run", "shell"), m.plan.At("run", "command")} {
		if ref.IsSpecified() && m.plan.GetTrainers().Launcher.Commands == nil && d.Rule != diag.InvalidField && d.Rule != diag.PolicyViolation {
			return target.Origin{Field: ref}, true
		}
	}
	// Generated text has no diagnostics of its own, unless the job was not written for that target.
	return target.Origin{Field: m.untypedField}, d.Rule == diag.BrokenScript || !m.isApproximate
}

// isReported reports whether the compiler has a diagnostic of the same rule: for the same field, if d is about a field's text.
func (m diagnosticMapper) isReported(d diag.Diagnostic, origin target.Origin) bool {
	return slices.ContainsFunc(m.reported, func(other diag.Diagnostic) bool {
		return other.Rule == d.Rule && (!isFieldText(origin) || other.Pos == origin.Field.Locate(diag.Diagnostic{}).Pos)
	})
}

// mapNotes moves notes to the job file, and removes those about generated text, which the user cannot open.
func (m diagnosticMapper) mapNotes(notes []diag.Note) []diag.Note {
	var mapped []diag.Note
	for _, note := range notes {
		if origin := m.findOrigin(note.Pos); isFieldText(origin) {
			note.Pos = locateInText(origin.Field.Locate(diag.Diagnostic{}).Pos, origin, note.Pos.Len())
		}
		if note.Pos.File != m.file {
			mapped = append(mapped, note)
		}
	}
	return mapped
}

// locateInText returns the span of length bytes at origin.Offset within the string literal at literal. It returns literal
// unless origin is shell text whose line is in the file verbatim, without escapes or interpolation.
func locateInText(literal source.Span, origin target.Origin, length int) source.Span {
	if origin.Kind != plan.FromShell {
		return literal
	}
	text := origin.Field.Field().Text
	offset := min(origin.Offset, len(text))
	lineIndex, lineStart := strings.Count(text[:offset], "\n"), strings.LastIndexByte(text[:offset], '\n')+1
	line, _, _ := strings.Cut(text[lineStart:], "\n")
	column := offset - lineStart
	// The first line of a multi-line literal is below its opening delimiter.
	for _, number := range []int{literal.Line() + lineIndex + 1, literal.Line() + lineIndex} {
		sourceLine, start := literal.File.GetLine(number), -1
		if number == literal.Line() {
			if index := strings.Index(sourceLine[literal.Column()-1:], line); index >= 0 {
				start = literal.Column() - 1 + index
			}
		} else if indentation, isSuffix := strings.CutSuffix(sourceLine, line); isSuffix && strings.TrimSpace(indentation) == "" {
			start = len(indentation)
		}
		if start >= 0 && line != "" {
			return literal.File.LocateColumn(number, start+column+1).WithLen(min(length, len(line)-column))
		}
	}
	return literal
}
