package report

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/source"
)

// maskedDiagnostic is a diagnostic that is safe to print.
type maskedDiagnostic struct {
	diag.Diagnostic
	excerpt *excerpt // nil if the position has no source text
	line    string   // not masked, so only for counting and hashing
	file    *maskedFile
}

// excerpt is a masked source line, split at the start and end of its underline.
type excerpt struct{ before, underlined, after string }

// maskedFile is a file that has diagnostics.
type maskedFile struct {
	*source.File
	masker      *secret.Masker
	credentials []secret.Range        // in Text
	secrets     map[int][]source.Span // of plaintext-secret and sensitive diagnostics, by line number
	maskedLines map[int]maskedLine
}

type maskedLine struct {
	text           string
	redactedRanges []secret.Range // offsets in the unmasked line
}

// NewMasker returns a masker with the credentials in tags, which are KEY=VALUE pairs, registered.
func NewMasker(tags []string) *secret.Masker {
	masker := new(secret.Masker)
	for _, tag := range tags {
		if name, value, _ := strings.Cut(tag, "="); secret.IsName(name) || secret.IsLiteral(name, value) {
			masker.Add(value)
		}
	}
	return masker
}

func maskDiagnostics(diagnostics diag.List, tags []string) []maskedDiagnostic {
	tagMasker := NewMasker(tags)
	files := map[*source.File]*maskedFile{}
	// A CUE file is opened once for its text and once for each import, so reported credentials are shared by name.
	secretsByName := map[string]map[int][]source.Span{}
	for _, d := range diagnostics {
		file := cmp.Or(d.Pos.File, new(source.File))
		if secretsByName[file.Name] == nil {
			secretsByName[file.Name] = map[int][]source.Span{}
		}
		secrets := secretsByName[file.Name]
		if files[d.Pos.File] == nil {
			findings := secret.FindReachable(file)
			files[d.Pos.File] = &maskedFile{file, tagMasker.WithFindings(findings), findings[0].ListRanges(), secrets, map[int]maskedLine{}}
		}
		if d.IsSensitive {
			secrets[d.Pos.Line()] = append(secrets[d.Pos.Line()], d.Pos.WithLen(0))
		} else if d.Rule == diag.PlaintextSecret {
			secrets[d.Pos.Line()] = append(secrets[d.Pos.Line()], d.Pos)
		}
	}
	masked := make([]maskedDiagnostic, len(diagnostics))
	// A credential that only a rule or an including file identifies may occur in a message about any file.
	reportedMasker := new(secret.Masker)
	for _, d := range diagnostics {
		if d.Rule == diag.PlaintextSecret && d.Pos.IsValid() && int(d.Pos.End) <= len(d.Pos.File.Text) &&
			secret.IsLiteral("password", d.Pos.File.Text[d.Pos.Start:d.Pos.End]) {
			reportedMasker.Add(d.Pos.File.Text[d.Pos.Start:d.Pos.End])
		}
	}
	for i, d := range diagnostics {
		file := files[d.Pos.File]
		mask := func(text string) string {
			return secret.Redact(text, file.masker.FindRanges(text, reportedMasker.FindKnown(text)...))
		}
		d.Message, d.Suggestion, d.Notes = mask(d.Message), mask(d.Suggestion), slices.Clone(d.Notes)
		for i := range d.Notes {
			d.Notes[i].Text = mask(d.Notes[i].Text)
		}
		masked[i] = maskedDiagnostic{d, file.getExcerpt(d.Pos), file.getTrimmedLine(d.Pos.Line()), file}
	}
	return masked
}

func (s *maskedFile) getTrimmedLine(number int) string {
	return strings.TrimRight(s.GetLine(number), " \t\r")
}

// getColumns returns the 1-based code point columns of the underline in the unmasked line.
func (f maskedDiagnostic) getColumns() (start, end int) {
	underline := findUnderline(f.line, f.Pos)
	start = utf8.RuneCountInString(f.line[:underline.Start]) + 1
	return start, start + utf8.RuneCountInString(f.line[underline.Start:underline.End])
}

func (s *maskedFile) getExcerpt(pos source.Span) *excerpt {
	line := s.getTrimmedLine(pos.Line())
	if line == "" {
		return nil
	}
	if _, cached := s.maskedLines[pos.Line()]; !cached {
		s.maskedLines[pos.Line()] = s.maskLine(line, s.secrets[pos.Line()])
	}
	masked, underline := s.maskedLines[pos.Line()], findUnderline(line, pos)
	start, end := translateOffset(underline.Start, masked.redactedRanges, 0), translateOffset(underline.End, masked.redactedRanges, len(secret.Redacted))
	return &excerpt{masked.text[:start], masked.text[start:end], masked.text[end:]}
}

// maskLine redacts the ranges that the masker detects. If they do not cover a span in reported, it redacts the line's
// entire value.
func (s *maskedFile) maskLine(line string, reported []source.Span) maskedLine {
	redactedRanges := s.masker.FindRanges(line)
	isUncovered := func(pos source.Span) bool {
		span := findUnderline(line, pos)
		return pos.Len() == 0 || !slices.ContainsFunc(redactedRanges, func(h secret.Range) bool { return h.Start <= span.Start && span.End <= h.End })
	}
	if slices.ContainsFunc(reported, isUncovered) {
		redactedRanges = s.masker.FindRanges(line, findValueRange(line))
	}
	return maskedLine{secret.Redact(line, redactedRanges), redactedRanges}
}

// findUnderline returns the part of line that pos covers.
func findUnderline(line string, pos source.Span) secret.Range {
	start := min(max(pos.Column()-1, 0), len(line))
	width := pos.Len()
	if width <= 0 {
		if width = strings.IndexAny(line[start:], " \t"); width < 0 {
			width = len(line)
		}
	}
	return secret.Range{Start: start, End: min(start+width, len(line))}
}

// findValueRange returns the range of line after its leading "name:" labels. It is redacted when a computed credential
// has no exact span.
func findValueRange(line string) secret.Range {
	rest := strings.TrimLeft(line, " \t-")
	for {
		label, value, ok := strings.Cut(rest, ": ")
		if !ok || strings.ContainsAny(label, " \t\"'=") {
			return secret.Range{Start: len(line) - len(rest), End: len(line)}
		}
		rest = strings.TrimLeft(value, " \t")
	}
}

// translateOffset converts offset to the line in which redactedRanges are replaced. An offset inside a range maps to
// replacementOffset in its replacement.
func translateOffset(offset int, redactedRanges []secret.Range, replacementOffset int) int {
	shift := 0
	for _, span := range redactedRanges {
		if offset <= span.Start {
			break
		}
		if offset < span.End {
			return span.Start + shift + replacementOffset
		}
		shift += len(secret.Redacted) - (span.End - span.Start)
	}
	return offset + shift
}
