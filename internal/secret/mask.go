package secret

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Redacted replaces a credential of any length.
const Redacted = "********"

// Masker redacts credentials conservatively: besides what Scan reports, it covers any long random word and any literal
// assigned to a secret's name. The zero Masker is ready for use.
type Masker struct {
	known   map[string]bool
	lengths map[string][]int // of the known values, by their first minValueLength bytes
}

// minValueLength is the length below which a value is too common to redact.
const minValueLength = 4

// WithFindings returns a copy of m with the credentials of findings registered, so that they are redacted without their
// context too.
func (m *Masker) WithFindings(findings []Findings) *Masker {
	extended := new(Masker)
	for value := range m.known {
		extended.Add(value)
	}
	for _, f := range findings {
		for _, credential := range f.matches {
			for line := range strings.Lines(f.File.Text[credential.Start:credential.End]) {
				extended.Add(strings.TrimSpace(line))
			}
		}
	}
	return extended
}

// Add registers value for redaction.
func (m *Masker) Add(value string) {
	if len(value) < minValueLength {
		return
	}
	if m.known == nil {
		m.known, m.lengths = map[string]bool{}, map[string][]int{}
	}
	m.known[value] = true
	if start := value[:minValueLength]; !slices.Contains(m.lengths[start], len(value)) {
		m.lengths[start] = append(m.lengths[start], len(value))
	}
}

// Mask returns text with its credentials redacted.
func (m *Masker) Mask(text string) string { return Redact(text, m.FindRanges(text)) }

// Mask redacts the credentials in text without any registered values.
func Mask(text string) string { return new(Masker).Mask(text) }

// FindRanges returns the ranges of text to redact, merged with additional, in order and without overlaps.
func (m *Masker) FindRanges(text string, additional ...Range) []Range {
	ranges := slices.Clone(additional)
	for _, credential := range findCredentials("", text) {
		ranges = append(ranges, credential.Range)
	}
	d := document{text: text}
	for word := range scanWords(text) {
		for _, c := range d.findCandidatesAfter(word) {
			value := text[c.Start:c.End]
			isSecretContext := c.kind >= token || c.kind == loginOperand && len(value) >= 20 && !strings.ContainsAny(value, "/.")
			// A password that starts with * looks like a YAML alias.
			if isSecretContext && password.isCredential(strings.TrimPrefix(value, "*"), bareWord) {
				ranges = append(ranges, c.Range)
			}
		}
	}
	for word := range scanRandomWords(text) {
		if word.End-word.Start >= 20 && isRandomString(text[word.Start:word.End]) && !isPath(text[word.Start:word.End]) {
			ranges = append(ranges, word)
		}
	}
	return mergeRanges(append(ranges, m.FindKnown(text)...))
}

// FindKnown returns the ranges of text that equal a registered value.
func (m *Masker) FindKnown(text string) (ranges []Range) {
	for offset := 0; offset+minValueLength <= len(text) && m.known != nil; offset++ {
		for _, length := range m.lengths[text[offset:offset+minValueLength]] {
			if end := offset + length; end <= len(text) && m.known[text[offset:end]] {
				ranges = append(ranges, Range{offset, end})
			}
		}
	}
	return ranges
}

// isPath reports whether word has slashes and nothing random between them.
func isPath(word string) bool {
	parts := strings.Split(word, "/")
	return len(parts) > 1 && !isBase64Key(word) && !slices.ContainsFunc(parts, func(part string) bool {
		return len(part) >= 20 && isRandomString(part)
	})
}

// Redact replaces each of ranges in text with Redacted. They must be ordered and disjoint.
func Redact(text string, ranges []Range) string {
	var out strings.Builder
	consumed := 0
	for _, span := range ranges {
		out.WriteString(text[consumed:span.Start] + Redacted)
		consumed = span.End
	}
	return out.String() + text[consumed:]
}

func mergeRanges(ranges []Range) []Range {
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.Start, b.Start) })
	var merged []Range
	for _, span := range ranges {
		merged = appendMerged(merged, span)
	}
	return merged
}

// scanRandomWords yields the words of text that could be a token or a piece of one.
func scanRandomWords(text string) iter.Seq[Range] {
	return func(yield func(Range) bool) {
		for word := range scanRuns(text, isTokenByte) {
			if word.End-word.Start >= 12 && couldBeToken(text[word.Start:word.End]) && !yield(word) {
				return
			}
		}
	}
}

// couldBeToken also accepts an alphanumeric run of 20 or more bytes, since a token may have only one letter case.
func couldBeToken(word string) bool {
	for run := range scanRuns(word, func(c byte) bool { return isLetter(c) || isDigit(c) }) {
		if run.End-run.Start >= 20 {
			return true
		}
	}
	return isRandomString(word)
}

func isTokenByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '_' || c == '-' || c == '+' || c == '/'
}
