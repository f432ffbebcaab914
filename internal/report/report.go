// Package report prints diagnostics. Everything that it prints is masked
// first, so no format can repeat a credential.
package report

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"

	"trainc.dev/trainc/internal/diag"
)

// Format is an output format. *Format implements pflag.Value.
type Format string

// The formats.
const (
	Text   Format = "text"
	JSON   Format = "json"
	SARIF  Format = "sarif"
	GitHub Format = "github"
)

var writers = map[Format]func(io.Writer, []maskedDiagnostic) error{
	Text:   writeText,
	JSON:   writeJSON,
	SARIF:  writeSARIF,
	GitHub: writeGitHub,
}

func (f Format) String() string { return string(f) }

// Type names the flag's argument in help texts.
func (Format) Type() string { return "format" }

// Set selects the format called name.
func (f *Format) Set(name string) error {
	if writers[Format(name)] == nil {
		var names []string
		for _, format := range slices.Sorted(maps.Keys(writers)) {
			names = append(names, string(format))
		}
		return fmt.Errorf("unknown format %q; %s", name, diag.SuggestChoice(name, names))
	}
	*f = Format(name)
	return nil
}

// Write prints diagnostics in order. tags are the command line's KEY=VALUE pairs, whose credentials are masked too.
func Write(w io.Writer, format Format, diagnostics diag.List, tags []string) error {
	if err := format.Set(string(format)); err != nil {
		return err
	}
	buffered := bufio.NewWriter(w)
	if err := writers[format](buffered, maskDiagnostics(diagnostics, tags)); err != nil {
		return err
	}
	return buffered.Flush()
}
