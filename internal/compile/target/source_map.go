package target

import (
	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/word"
)

// Origin is the part of a job that produced a byte of its output.
type Origin struct {
	// Kind is zero for generated text that belongs to no field.
	Kind  plan.OriginKind
	Field job.FieldRef
	// Offset is the byte offset within the text of Field, if Kind is plan.FromShell.
	Offset int
}

// SourceMap returns the origin of the byte at offset in an Output's Text.
type SourceMap func(offset int) Origin

// BuildSourceMap returns the source map of o, which must be the output of p. It renders
// the job a second time, with tracing on, so call it only when there is an offset to look up.
func (o Output) BuildSourceMap(p *plan.Plan) SourceMap {
	p = p.Trace()
	traced, _ := o.render(p) // the first rendering reported the diagnostics
	if o.Extension == yamlExtension {
		return buildYAMLSourceMap(p, o.Text, traced)
	}
	marked := string(traced.Text)
	return func(offset int) Origin { return findMarkedOrigin(p, marked, offset) }
}

// findMarkedOrigin returns the origin of the byte at offset in word.StripMarkers(marked).
func findMarkedOrigin(p *plan.Plan, marked string, offset int) (origin Origin) {
	encoded, start := word.FindOrigin(marked, offset)
	if encoded != "" {
		origin.Kind, origin.Field = p.DecodeOrigin(encoded)
	}
	if origin.Kind == plan.FromShell {
		origin.Offset = offset - start
	}
	return origin
}
