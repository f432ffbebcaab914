package script

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// header contains the directives that the scheduler reads, and those that it ignores.
type header struct {
	scheduler.Header
	script  *symbolic.Index
	skipped []workload.SkippedDirective
}

func parseHeader(batch *scheduler.Batch, script symbolic.Value) header {
	h := header{script: script.Index()}
	h.Header = batch.ParseHeader(h.script)
	text := h.script.Text
	// Only the shell parser can distinguish a late directive from a line of a here-document.
	var comments []int
	if strings.Contains(text[h.End:], batch.Marker) {
		comments = shell.FindComments(text)
	}
	offset := 0
	for line := range strings.Lines(text) {
		start := offset
		offset += len(line)
		prefix := getDirectivePrefix(batch, line)
		late := start >= h.End
		_, isComment := slices.BinarySearch(comments, start+strings.IndexByte(line, '#'))
		switch {
		case prefix == "" || prefix == batch.Marker && !late:
			continue
		case late && (strings.TrimSpace(prefix) != batch.Marker || !isComment):
			continue
		}
		options, _, _ := batch.ParseDirective(h.script.Slice(start+len(prefix), offset))
		for _, option := range options {
			skipped := workload.SkippedDirective{Option: option, Prefix: prefix}
			if late {
				skipped.Command = h.script.Pos(h.End, len(text))
			}
			h.skipped = append(h.skipped, skipped)
		}
	}
	return h
}

// getDirectivePrefix returns the start of a line that is, or looks like, a directive: "#SBATCH", " #sbatch", "# SBATCH".
func getDirectivePrefix(batch *scheduler.Batch, line string) string {
	prefix, _, ok := strings.Cut(line, " -")
	word, isComment := strings.CutPrefix(strings.TrimSpace(prefix), "#")
	word = strings.TrimSpace(word)
	if !ok || !isComment || word == batch.SubmitCommand && !strings.Contains(prefix, "#"+word) || len(word) > len(batch.Marker) {
		return ""
	}
	// "##SBATCH" and "#!SBATCH" conventionally disable a directive.
	if keyword := batch.Marker[len("#"):]; !strings.HasPrefix(strings.ToUpper(word), keyword[:1]) || diag.FindNearest(word, []string{keyword}) == "" {
		return ""
	}
	return strings.TrimRight(prefix, " \t")
}

func (h header) isJob() bool { return len(h.Options)+len(h.Diagnostics)+len(h.skipped) > 0 }

// listLateOptions returns the directives after the first command that the header does not specify.
func (h header) listLateOptions() (options []workload.Option) {
	for _, skipped := range h.skipped {
		if _, isSpecified := workload.FindLastOption(h.Options, skipped.Name); skipped.Command.IsValid() && !isSpecified {
			options = append(options, skipped.Option)
		}
	}
	return options
}
