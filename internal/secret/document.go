package secret

import (
	"cmp"
	"slices"
	"strings"
)

// match is a credential in a text.
type match struct {
	Range
	description string // completes "... is written in plain text"
}

// document is a scanned text. It is immutable once scanDocument returns it.
type document struct {
	name, text string
	matches    []match
	// references are the variables that the text expands where a credential is expected. Each Range is a variable name.
	references []candidate
	includes   []Include
	wordIndex  map[string][]Range // see findOccurrences
}

// scanDocument finds the credentials in text that are evident without resolving variables. name is the file name.
func scanDocument(name, text string) *document {
	d := &document{name: name, text: text}
	// Context matches come first, since their description includes the variable name.
	for word := range scanWords(text) {
		d.addIncludeAfter(word)
		for _, c := range d.findCandidatesAfter(word) {
			d.addCandidate(c, 0)
			d.addValueFile(c)
		}
	}
	for _, c := range findInURLs(text) {
		d.addCandidate(c, 0)
	}
	d.matches = append(d.matches, findByVendor(name, text)...)
	return d
}

// maxDefaultDepth limits the nesting of defaults that are scanned, as in ${A:-${B:-TEXT}}.
const maxDefaultDepth = 4

// addCandidate records c if it is a credential. Otherwise it records the variables that c starts with, and scans their
// defaults. depth is the number of enclosing defaults.
func (d *document) addCandidate(c candidate, depth int) {
	if c.kind.isCredential(d.text[c.Start:c.End], c.syntax) {
		d.matches = append(d.matches, match{c.Range, c.description})
		return
	}
	for offset := c.Start; offset < c.End && d.text[offset] == '$' && depth < maxDefaultDepth; {
		// Kubernetes expands $(NAME).
		start := skipCharacters(d.text, offset+1, "{(")
		end := skipCharacters(d.text, start, variableCharacters)
		if d.text[start-1] == '(' && !strings.HasPrefix(d.text[end:], ")") {
			return
		}
		d.references = append(d.references, candidate{value{Range: Range{start, end}}, c.kind, c.description})
		operator := skipCharacters(d.text, end, ":")
		if rest := d.text[operator:]; d.text[start-1] == '{' && (strings.HasPrefix(rest, "-") || strings.HasPrefix(rest, "=")) {
			c.value = scanDefault(d.text, operator+1)
			d.addCandidate(c, depth+1)
			return
		}
		offset = skipCharacters(d.text, end, "})")
	}
}

const variableCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

// scanDefault returns the WORD of ${NAME:-WORD}, which begins at start.
func scanDefault(text string, start int) value {
	v := scanValue(text, start, plainText)
	if line, _, _ := strings.Cut(getLookahead(text, start), "\n"); v.syntax != quotedText && strings.Contains(line, "}") {
		v.End = start + strings.IndexByte(line, '}')
	}
	return v
}

// resolveCredentials returns the credentials of each document, in order and without overlaps. They include the literals
// that any of documents assigns to a variable that any of them uses as a credential, regardless of control flow.
func resolveCredentials(documents ...*document) [][]match {
	type variableUse struct {
		name string
		kind nameKind
	}
	isVisited := map[variableUse]bool{}
	// Each copy accumulates the results for one document, since documents are shared.
	copies := make([]document, len(documents))
	for i, d := range documents {
		copies[i] = *d
		copies[i].matches, copies[i].references = slices.Clone(d.matches), slices.Clone(d.references)
	}
	for slices.ContainsFunc(copies, func(d document) bool { return len(d.references) > 0 }) {
		for i := range copies {
			references := copies[i].references
			copies[i].references = nil
			for _, reference := range references {
				use := variableUse{copies[i].text[reference.Start:reference.End], reference.kind}
				// The values of a variable whose own name has that kind are scanned already.
				if isVisited[use] || use.name == "" || isDigit(use.name[0]) || classifyName(use.name) >= max(use.kind, token) {
					continue
				}
				isVisited[use] = true
				for j := range copies {
					copies[j].addAssignments(use.name, reference)
				}
			}
		}
	}
	credentials := make([][]match, len(copies))
	for i := range copies {
		credentials[i] = mergeMatches(copies[i].matches)
	}
	return credentials
}

// addAssignments adds each value of the variable name as a candidate, with the kind and the description of use.
func (d *document) addAssignments(name string, use candidate) {
	for _, word := range d.findOccurrences(name) {
		// In lower case, "name: value" is a field or prose.
		isField := name == strings.ToLower(name) && !strings.HasPrefix(d.text[word.End:], "=")
		if isField || word.Start > 0 && d.text[word.Start-1] == '$' {
			continue
		}
		if values, isAssigned := d.findAssignedValues(word, use.kind); isAssigned {
			for _, c := range newCandidates(values, use.kind, use.description) {
				c.syntax = max(c.syntax, plainText)
				d.addCandidate(c, 0)
			}
		}
	}
}

// findOccurrences returns the ranges of the word name. The first call indexes the text.
func (d *document) findOccurrences(name string) []Range {
	if d.wordIndex == nil {
		d.wordIndex = map[string][]Range{}
		for word := range scanWords(d.text) {
			key := d.text[word.Start:word.End]
			d.wordIndex[key] = append(d.wordIndex[key], word)
		}
	}
	return d.wordIndex[name]
}

func mergeMatches(matches []match) []match {
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.Start, b.Start) })
	var merged []match
	for _, m := range matches {
		if last := len(merged) - 1; last >= 0 && m.Start < merged[last].End {
			merged[last].End = max(merged[last].End, m.End)
		} else {
			merged = append(merged, m)
		}
	}
	return merged
}
