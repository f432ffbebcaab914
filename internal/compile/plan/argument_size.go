package plan

import (
	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
)

// maxArgumentBytes is Linux's limit for one argument or environment entry, including its terminating NUL byte.
const maxArgumentBytes = 128 << 10

// CheckScriptSize rejects a start script that bash -c cannot receive, at the field that contributes most to it.
func (r *Role) CheckScriptSize(script string) diag.List {
	if len(script) < maxArgumentBytes {
		return nil
	}
	largest, largestSize := r.programRef, 0
	for _, ref := range []job.FieldRef{
		r.programRef, r.Ref.At("run", "args"), r.Ref.At("run", "flags"), r.Ref.At("run", "setup"), r.Ref.At("env"), r.At("files"),
	} {
		if field := ref.Field(); field != nil {
			if size := len(field.AppendJSON(nil)); size > largestSize {
				largest, largestSize = ref, size
			}
		}
	}
	return diag.List{largest.Errorf(diag.InvalidField, "%s makes the start script %d KiB, and Linux limits an argument to %d KiB", largest, len(script)>>10, maxArgumentBytes>>10).
		WithSuggestion("put the data into a file in the image or a mount, and pass its path")}
}

func (r *Role) checkVariableSize(v Variable) {
	if text, _ := v.Value.Text(); len(v.Name)+len("=")+len(text) >= maxArgumentBytes {
		r.diagnostics.Add(v.Ref.Errorf(diag.InvalidField, "%s has %d KiB, and Linux limits a variable to %d KiB", v.Name, len(text)>>10, maxArgumentBytes>>10).
			WithSuggestion("put the data into a file in the image or a mount, and pass its path"))
	}
}
