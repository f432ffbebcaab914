package importer

import (
	"path/filepath"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/target"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// header is the comment in which a built file records its job file.
type header struct {
	pos     source.Span
	jobFile string
}

// parseHeader returns the header of file, or nil if it has none.
func parseHeader(file *source.File) *header {
	parsed, offset := target.FindHeader(file.Text)
	if offset < 0 {
		return nil
	}
	return &header{file.NewSpan(offset, offset), filepath.Join(filepath.Dir(file.Name), parsed.JobFile)}
}

func (h *header) newSourceWarning() diag.Diagnostic {
	return diag.UnsupportedField.Warnf(h.pos, "trainc built this file from %s", h.jobFile).
		WithSuggestion("use %s, which also has the comments, the profile and the expressions", h.jobFile)
}

// findFirstDifference returns the number of the first line of original that rebuilt does not
// reproduce, or 0 if the two are equal. Comment lines are skipped.
func findFirstDifference(original, rebuilt string) int {
	isComment := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "# ") }
	remaining := slices.DeleteFunc(slices.Collect(strings.Lines(rebuilt)), isComment)
	lineNumber := 0
	for line := range strings.Lines(original) {
		if lineNumber++; isComment(line) {
			continue
		}
		if len(remaining) == 0 || remaining[0] != line {
			return lineNumber
		}
		remaining = remaining[1:]
	}
	if len(remaining) > 0 {
		return lineNumber
	}
	return 0
}
