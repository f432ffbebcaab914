package report

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/secret"
)

// Fingerprint identifies a diagnostic independently of its line number.
type Fingerprint struct {
	// Hash covers the rule, the masked source line, and a credential that is too random to be recovered from it.
	Hash string
	// LineHash is Hash without the credentials that are not exactly the underlined text. Stored baselines may contain it.
	LineHash string
	// IsAmbiguous is set if the diagnostic's credential is not hashed, so that another one has the same Hash.
	IsAmbiguous bool
}

// ComputeFingerprints returns the fingerprint of each diagnostic.
func ComputeFingerprints(diagnostics diag.List, tags []string) []Fingerprint {
	var fingerprints []Fingerprint
	for _, f := range maskDiagnostics(diagnostics, tags) {
		fingerprints = append(fingerprints, f.computeFingerprint())
	}
	return fingerprints
}

func (f maskedDiagnostic) computeFingerprint() Fingerprint {
	text := f.Message
	if e := f.excerpt; e != nil {
		text = strings.Join(strings.Fields(e.before+e.underlined+e.after), " ")
	}
	computeHash := func(credentials ...string) string {
		sum := sha256.Sum256([]byte(string(f.Rule) + " " + text + strings.Join(credentials, "")))
		return hex.EncodeToString(sum[:8])
	}
	underline := findUnderline(f.line, f.Pos)
	switch underlined := f.line[underline.Start:underline.End]; {
	case f.Rule != diag.PlaintextSecret:
		return Fingerprint{Hash: computeHash(), LineHash: computeHash()}
	case secret.HasHighEntropy(underlined):
		return Fingerprint{Hash: computeHash(underlined), LineHash: computeHash(underlined)}
	}
	// The underline may be the first word of a string in a job file, or the first line of a PEM block.
	credentials := f.listCredentials()
	isGuessable := func(credential string) bool {
		return !slices.ContainsFunc(strings.Fields(credential), secret.HasHighEntropy)
	}
	if len(credentials) == 0 || slices.ContainsFunc(credentials, isGuessable) {
		return Fingerprint{Hash: computeHash(), LineHash: computeHash(), IsAmbiguous: true}
	}
	return Fingerprint{Hash: computeHash(credentials...), LineHash: computeHash()}
}

// listCredentials returns the credentials that start in the span of the diagnostic, or in the multi-line string there.
func (f maskedDiagnostic) listCredentials() (credentials []string) {
	if !f.Pos.IsValid() {
		return nil
	}
	start, end := int(f.Pos.Start), int(f.Pos.End)
	if body, isMultiline := strings.CutPrefix(f.file.Text[start:], `"""`); isMultiline {
		end = start + len(`"""`) + strings.Index(body, `"""`)
	}
	first, _ := slices.BinarySearchFunc(f.file.credentials, start, func(r secret.Range, offset int) int { return r.Start - offset })
	for _, r := range f.file.credentials[first:] {
		if r.Start >= end {
			break
		}
		credentials = append(credentials, f.file.Text[r.Start:r.End])
	}
	return credentials
}
