package workload

import (
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
)

// DowngradeOnDefault returns d, as a warning if one of values depends on a default that the caller can override.
func DowngradeOnDefault(d diag.Diagnostic, values ...symbolic.Value) diag.List {
	for _, value := range values {
		if part, ok := value.Find(func(p symbolic.Part) bool { return p.Default != "" }); ok {
			d.Severity = diag.Warning
			return diag.List{d.WithNote(source.Span{}, "this applies unless the caller sets $%s", part.Default)}
		}
	}
	return diag.List{d}
}

// AddOriginNote returns d with a note at the definition of value, unless d is on that line.
func AddOriginNote(d diag.Diagnostic, value symbolic.Value) diag.Diagnostic {
	if pos := value.Pos(); pos.IsValid() && (pos.File != d.Pos.File || pos.Line() != d.Pos.Line()) {
		return d.WithNote(pos, "the value comes from here")
	}
	return d
}
