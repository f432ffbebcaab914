// Package secret detects and masks literal credentials in text. A credential is detected by its format, as a vendor's
// token is, or by its context: the name that it is assigned to, or the command that receives it, directly or through
// variables.
package secret

import (
	"path/filepath"
	"strings"
	"sync"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// Range is the range of bytes from Start up to End.
type Range struct{ Start, End int }

// maxReported limits the diagnostics for one file. Further credentials are still masked.
const maxReported = 1000

// Findings are the credentials in one file.
type Findings struct {
	File    *source.File
	matches []match
}

// FindReachable returns the findings of file, then those of each file that it includes, directly or indirectly.
// source.File.OpenIncluded opens them.
func FindReachable(file *source.File) []Findings {
	findings, documents := []Findings{{File: file}}, []*document{scanDocument(file.Name, file.Text)}
	indexes := map[string]int{filepath.Clean(file.Name): 0}
	for i := 0; i < len(documents); i++ {
		for _, include := range documents[i].includes {
			included, err := findings[i].File.OpenIncluded(include.Path)
			// Outside a repository, a file that contains only the credential is the correct way to store it.
			if err != nil || include.use.kind != nonSecret && !isInGitRepository(included) {
				continue
			}
			if _, isListed := indexes[included.Name]; !isListed {
				indexes[included.Name] = len(findings)
				findings = append(findings, Findings{File: included})
				documents = append(documents, source.Memoize(included, func() *document { return scanDocument(included.Name, included.Text) }))
			}
			if content := strings.TrimSpace(included.Text); include.use.kind.isCredential(content, plainText) {
				start, f := strings.Index(included.Text, content), &findings[indexes[included.Name]]
				f.matches = append(f.matches, match{Range{start, start + len(content)}, include.use.description})
			}
		}
	}
	for i, matches := range resolveCredentials(documents...) {
		findings[i].matches = mergeMatches(append(matches, findings[i].matches...))
	}
	return findings
}

// ListRanges returns the ranges of the credentials in f.File.Text, in order and without overlaps.
func (f Findings) ListRanges() []Range { return listRanges(f.matches) }

// Scan reports each literal credential in file, in any language, and in the files that it includes.
func Scan(file *source.File) diag.List { return ListDiagnostics(FindReachable(file)) }

// ListDiagnostics returns an error for each credential of findings.
func ListDiagnostics(findings []Findings) diag.List {
	var diagnostics diag.List
	for _, f := range findings {
		getSuggestion := sync.OnceValue(func() string { return suggestFix(f.File) })
		for _, m := range f.matches[:min(len(f.matches), maxReported)] {
			firstLine, _, _ := strings.Cut(f.File.Text[m.Start:m.End], "\n")
			pos := f.File.NewSpan(m.Start, m.Start+len(firstLine))
			diagnostics.Add(diag.PlaintextSecret.Errorf(pos, "%s is written in plain text", m.description).
				WithSuggestion("revoke it, then %s", getSuggestion()))
		}
	}
	return diagnostics
}

// Find returns the ranges of the credentials in text. file is the file name.
func Find(file, text string) []Range { return listRanges(findCredentials(file, text)) }

func listRanges(matches []match) []Range {
	var ranges []Range
	for _, m := range matches {
		ranges = append(ranges, m.Range)
	}
	return ranges
}

func suggestFix(file *source.File) string {
	switch {
	case filepath.Ext(file.Name) == ".cue":
		return "declare the new credential under secrets"
	case IsEnvFile(file.Name):
		return "keep this file out of Git: list it in .gitignore, and run git rm --cached if it is tracked"
	case strings.Contains(file.Text, "apiVersion"):
		return "store the new credential in a Secret, outside the repository, and reference it with valueFrom.secretKeyRef"
	}
	return "provide the new credential at run time, from a file or variable outside the repository"
}

// IsLiteral reports whether text is or contains a credential, also as the default of an expansion. name is the variable
// or flag that it is assigned to, or "".
func IsLiteral(name, text string) bool {
	d := scanDocument("", text)
	d.addCandidate(candidate{value: value{Range{0, len(text)}, quotedText}, kind: classifyName(name)}, 0)
	return len(d.matches) > 0
}

// HasHighEntropy reports whether a credential is too long and random to be recovered from its hash.
func HasHighEntropy(value string) bool { return len(value) >= 32 && isRandomString(value) }

// findCredentials returns the credentials in text, in order and without overlaps. file is the file name.
func findCredentials(file, text string) []match {
	return resolveCredentials(scanDocument(file, text))[0]
}
