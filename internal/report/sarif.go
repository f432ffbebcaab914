package report

import (
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"trainc.dev/trainc/docs"
	"trainc.dev/trainc/internal/diag"
)

// The parts of SARIF 2.1.0 that code-scanning services read.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	}
	sarifRule struct {
		ID               diag.Rule `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
		Help             sarifText `json:"help"`
	}
	sarifText struct {
		Text     string `json:"text"`
		Markdown string `json:"markdown,omitempty"`
	}
	sarifResult struct {
		RuleID              diag.Rule         `json:"ruleId"`
		Level               diag.Severity     `json:"level"`
		Message             sarifText         `json:"message"`
		Locations           []sarifLocation   `json:"locations"`
		PartialFingerprints map[string]string `json:"partialFingerprints"`
	}
	sarifLocation struct {
		PhysicalLocation struct {
			ArtifactLocation struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region,omitzero"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn"`
		EndColumn   int `json:"endColumn"`
	}
)

func writeSARIF(w io.Writer, diagnostics []maskedDiagnostic) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	driver, resolvePath := &run.Tool.Driver, newRootPathResolver()
	driver.Name, driver.Rules = "trainc", []sarifRule{}
	for _, f := range diagnostics {
		if !slices.ContainsFunc(driver.Rules, func(rule sarifRule) bool { return rule.ID == f.Rule }) {
			page, _, _ := strings.Cut(docs.GetRulePage(f.Rule), "\n## Bad")
			driver.Rules = append(driver.Rules, sarifRule{f.Rule, sarifText{Text: escapeBraces(docs.GetRuleSummary(f.Rule))}, sarifText{escapeBraces(page), escapeBraces(page)}})
		}
		var location sarifLocation
		location.PhysicalLocation.ArtifactLocation.URI = formatFileURI(resolvePath(f.Pos.FileName()))
		if f.Pos.IsValid() {
			start, end := f.getColumns()
			location.PhysicalLocation.Region = sarifRegion{f.Pos.Line(), start, end}
		}
		run.Results = append(run.Results, sarifResult{
			RuleID:              f.Rule,
			Level:               f.Severity,
			Message:             sarifText{Text: escapeBraces(f.formatFullMessage())},
			Locations:           []sarifLocation{location},
			PartialFingerprints: map[string]string{"trainc/v1": f.computeFingerprint().Hash},
		})
	}
	return encodeJSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

// escapeBraces doubles the braces in a message string, in which {0} is a placeholder (SARIF 2.1.0, section 3.11.5).
func escapeBraces(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "{", "{{"), "}", "}}")
}

func formatFileURI(name string) string {
	uri := url.URL{Path: filepath.ToSlash(name)}
	if filepath.IsAbs(name) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
