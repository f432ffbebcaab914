package vet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/report"
	"trainc.dev/trainc/internal/source"
)

const baselineVersion = 1

// Baseline lists the diagnostics that a project has accepted.
type Baseline struct {
	Version int             `json:"version"`
	Entries []baselineEntry `json:"findings"`

	path string
}

// baselineEntry identifies a diagnostic independently of edits to other lines of its file.
type baselineEntry struct {
	File        string    `json:"file"` // relative to the baseline
	Rule        diag.Rule `json:"rule"`
	Fingerprint string    `json:"fingerprint"`
}

// ReadBaseline reads a baseline. For the path "" it returns an empty one.
func ReadBaseline(path string) (Baseline, error) {
	b := Baseline{path: path}
	if path == "" {
		return b, nil
	}
	input, err := source.Open(path, source.MaxDataSize)
	if err != nil {
		return b, err
	}
	if err := json.Unmarshal([]byte(input.Text), &b); err != nil || b.Version == 0 {
		return b, fmt.Errorf("%s is not a baseline; make one with --write-baseline", path)
	}
	if b.Version != baselineVersion {
		return b, fmt.Errorf("%s is a baseline of version %d, and this trainc reads version %d; write it again with --write-baseline",
			path, b.Version, baselineVersion)
	}
	return b, nil
}

// WriteBaseline writes a baseline that contains diagnostics to path. tags may contain credentials, which it masks.
func WriteBaseline(path string, diagnostics diag.List, tags []string, force bool) error {
	b := Baseline{Version: baselineVersion, Entries: createEntries(path, diagnostics, tags)}
	b.Entries = slices.DeleteFunc(b.Entries, func(entry baselineEntry) bool { return entry.Fingerprint == "" })
	slices.SortFunc(b.Entries, func(a, b baselineEntry) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	text, err := json.MarshalIndent(b, "", "  ")
	if err != nil {
		return err
	}
	return writeBaselineFile(path, append(text, '\n'), force)
}

// Subtract returns the diagnostics that b does not contain. Each entry matches one diagnostic.
func (b Baseline) Subtract(diagnostics diag.List, tags []string) diag.List {
	if len(b.Entries) == 0 {
		return diagnostics
	}
	remainingCounts := map[baselineEntry]int{}
	for _, entry := range b.upgradeEntries(diagnostics, tags) {
		remainingCounts[entry]++
	}
	isRecorded := make([]bool, len(diagnostics))
	for _, rule := range []diag.Rule{diag.PolicyViolation, diag.InvalidField, diag.GPUCountMismatch} {
		for i, entry := range createEntries(b.path, renamePolicyViolations(diagnostics, rule), tags) {
			if !isRecorded[i] && remainingCounts[entry] > 0 {
				remainingCounts[entry], isRecorded[i] = remainingCounts[entry]-1, true
			}
		}
	}
	// Without a source line the fingerprint is that of the message, which changes between versions.
	unmatchedCounts := map[baselineEntry]int{}
	for entry, count := range remainingCounts {
		unmatchedCounts[baselineEntry{File: entry.File, Rule: entry.Rule}] += count
	}
	var unrecorded diag.List
	for i, d := range diagnostics {
		if !isRecorded[i] && !hasSourceLine(d) {
			entry := baselineEntry{File: makeRelativePath(filepath.Dir(b.path), d.Pos.FileName()), Rule: d.Rule}
			if unmatchedCounts[entry] <= 0 && d.Rule == diag.PolicyViolation {
				entry.Rule = diag.InvalidField
			}
			isRecorded[i] = unmatchedCounts[entry] > 0
			unmatchedCounts[entry]--
		}
		if !isRecorded[i] {
			unrecorded.Add(d)
		}
	}
	return unrecorded
}

// hasSourceLine reports whether every version has hashed the line of d. The first release did not split lines at CR.
func hasSourceLine(d diag.Diagnostic) bool {
	if d.Pos.IsValid() && d.Pos.File.LineEnding == source.CR && d.Rule != diag.PlaintextSecret {
		return false
	}
	return d.Pos.IsValid() && strings.TrimSpace(d.Pos.File.GetLine(d.Pos.Line())) != ""
}

// renamePolicyViolations returns a copy of diagnostics in which each policy violation has rule. The first release recorded
// them under other rules.
func renamePolicyViolations(diagnostics diag.List, rule diag.Rule) diag.List {
	renamed := slices.Clone(diagnostics)
	for i, d := range renamed {
		if d.Rule == diag.PolicyViolation {
			renamed[i].Rule = rule
		}
	}
	return renamed
}

// createEntries returns an entry for each diagnostic. That of an ambiguous credential has no fingerprint, and is never stored.
func createEntries(baselinePath string, diagnostics diag.List, tags []string) []baselineEntry {
	entries := make([]baselineEntry, len(diagnostics))
	for i, fingerprint := range report.ComputeFingerprints(diagnostics, tags) {
		d := diagnostics[i]
		if entries[i] = newEntry(baselinePath, d, fingerprint.Hash); fingerprint.IsAmbiguous {
			entries[i].Fingerprint = ""
		}
	}
	return entries
}

func newEntry(baselinePath string, d diag.Diagnostic, hash string) baselineEntry {
	return baselineEntry{makeRelativePath(filepath.Dir(baselinePath), d.Pos.FileName()), d.Rule, hash}
}

// upgradeEntries returns the entries of b, with the Hash of one of diagnostics in place of its LineHash.
func (b Baseline) upgradeEntries(diagnostics diag.List, tags []string) []baselineEntry {
	hashes := map[baselineEntry][]string{}
	for i, fingerprint := range report.ComputeFingerprints(diagnostics, tags) {
		if fingerprint.Hash != fingerprint.LineHash {
			entry := newEntry(b.path, diagnostics[i], fingerprint.LineHash)
			hashes[entry] = append(hashes[entry], fingerprint.Hash)
		}
	}
	entries := slices.Clone(b.Entries)
	for i, entry := range entries {
		if remaining := hashes[entry]; len(remaining) > 0 {
			entries[i].Fingerprint, hashes[entry] = remaining[0], remaining[1:]
		}
	}
	return entries
}

// ListUnrecordable returns the diagnostics that WriteBaseline omits: those of credentials that are too short to hash, and
// so could not be told from their replacements.
func ListUnrecordable(diagnostics diag.List, tags []string) diag.List {
	var unrecordable diag.List
	for i, fingerprint := range report.ComputeFingerprints(diagnostics, tags) {
		if fingerprint.IsAmbiguous {
			unrecordable.Add(diagnostics[i].WithNote(source.Span{}, "a baseline cannot record it, since its hash would reveal it"))
		}
	}
	return unrecordable
}

// makeRelativePath returns name relative to directory, so that it is independent of the working directory.
func makeRelativePath(directory, name string) string {
	directory, _ = filepath.Abs(directory) // if Abs fails, Rel fails too
	absolutePath, _ := filepath.Abs(name)
	if relative, err := filepath.Rel(directory, absolutePath); err == nil && name != source.Stdin {
		name = relative
	}
	return filepath.ToSlash(name)
}
