package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"trainc.dev/trainc/internal/diag"
)

// maxExcerptBytes limits each of the three parts of a printed excerpt.
const maxExcerptBytes = 120

func writeText(w io.Writer, diagnostics []maskedDiagnostic) error {
	for _, f := range diagnostics {
		if _, err := io.WriteString(w, f.formatText()); err != nil {
			return err
		}
	}
	return nil
}

func (f maskedDiagnostic) formatText() string {
	var out strings.Builder
	if location := f.Pos.String(); location != "" {
		out.WriteString(EscapeUnprintable(location) + ": ")
	}
	fmt.Fprintf(&out, "%s: %s [%s]\n", f.Severity, EscapeUnprintable(f.Message), f.Rule)
	if f.excerpt != nil {
		number := strconv.Itoa(f.Pos.Line())
		before, underlined, after := f.excerpt.truncateParts()
		fmt.Fprintf(&out, "  %s | %s%s%s\n", number, before, underlined, after)
		fmt.Fprintf(&out, "  %*s | %*s%s\n", len(number), "", DisplayWidth(before), "", strings.Repeat("^", max(1, DisplayWidth(underlined))))
	}
	for _, line := range f.listDetails() {
		out.WriteString("  " + EscapeUnprintable(line) + "\n")
	}
	return out.String()
}

// listDetails returns one line for each note, and one for the suggestion.
func (f maskedDiagnostic) listDetails() []string {
	var lines []string
	for _, note := range f.Notes {
		lines = append(lines, "note: "+f.formatNote(note))
	}
	if f.Suggestion != "" {
		lines = append(lines, "fix: "+f.Suggestion)
	}
	return lines
}

// formatFullMessage joins the message and the details, for formats that have a single text field.
func (f maskedDiagnostic) formatFullMessage() string {
	return strings.Join(append([]string{f.Message}, f.listDetails()...), "\n")
}

func (f maskedDiagnostic) formatNote(note diag.Note) string {
	switch {
	case !note.Pos.IsValid():
		return note.Text
	case note.Pos.FileName() == f.Pos.FileName():
		return fmt.Sprintf("%s (line %d)", note.Text, note.Pos.Line())
	}
	return fmt.Sprintf("%s (%s:%d)", note.Text, note.Pos.FileName(), note.Pos.Line())
}

// truncateParts returns the parts of e, escaped and truncated to maxExcerptBytes.
func (e excerpt) truncateParts() (before, underlined, after string) {
	truncate := func(text string) string {
		if len(text) > maxExcerptBytes {
			return strings.ToValidUTF8(text[:maxExcerptBytes], "") + "..."
		}
		return text
	}
	before = e.before
	if len(before) > maxExcerptBytes {
		before = "..." + strings.ToValidUTF8(before[len(before)-maxExcerptBytes:], "")
	}
	return EscapeUnprintable(before), EscapeUnprintable(truncate(e.underlined)), EscapeUnprintable(truncate(e.after))
}

// EscapeUnprintable replaces line breaks and control characters in text, which a terminal would interpret.
func EscapeUnprintable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, whitespaceEscaper.Replace(text))
}

var whitespaceEscaper = strings.NewReplacer("\t", "    ", "\n", `\n`, "\r", `\r`)

// DisplayWidth returns the width of text in terminal cells.
func DisplayWidth(text string) int {
	cells := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		default:
			cells++
		}
	}
	return cells
}
