package report

import (
	"encoding/json"
	"io"

	"trainc.dev/trainc/internal/diag"
)

type jsonDiagnostic struct {
	File     string        `json:"file"`
	Line     int           `json:"line"`
	Column   int           `json:"column"`
	Severity diag.Severity `json:"severity"`
	Rule     diag.Rule     `json:"rule"`
	Message  string        `json:"message"`
	Notes    []string      `json:"notes"`
	Fix      string        `json:"fix,omitempty"`
}

func writeJSON(w io.Writer, diagnostics []maskedDiagnostic) error {
	list := []jsonDiagnostic{}
	for _, f := range diagnostics {
		notes := []string{}
		for _, note := range f.Notes {
			notes = append(notes, f.formatNote(note))
		}
		list = append(list, jsonDiagnostic{f.Pos.FileName(), f.Pos.Line(), f.Pos.Column(), f.Severity, f.Rule, f.Message, notes, f.Suggestion})
	}
	return encodeJSON(w, list)
}

func encodeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
