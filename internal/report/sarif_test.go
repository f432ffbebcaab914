package report

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// decodeSARIF fails on a property that SARIF does not define, or a value that its schema rejects.
func decodeSARIF(t *testing.T, text string) *sarif.Run {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(new(sarif.Report)); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	log, err := sarif.FromString(text)
	if err != nil || len(log.Runs) != 1 {
		t.Fatalf("expected one run, got error %v in\n%s", err, text)
	}
	// Validate encodes log again, so omitted properties need their schema defaults.
	run := log.Runs[0]
	run.Language, run.Tool.Driver.Language = "en-US", "en-US"
	run.NewlineSequences = []string{"\r\n", "\n"}
	for _, result := range run.Results {
		result.Kind = cmp.Or(result.Kind, "fail")
	}
	if err := log.Validate(); err != nil {
		t.Fatalf("%q in\n%s", err, text)
	}
	return run
}

func TestSARIFWithoutDiagnosticsHasEmptyResults(t *testing.T) {
	text := renderReport(t, SARIF, nil)
	decodeSARIF(t, text)
	if !strings.Contains(text, `"results": []`) {
		t.Errorf("expected an empty results array in\n%s", text)
	}
}

func TestSARIFLocations(t *testing.T) {
	file := source.NewFile("job", "학습 is 8")
	results := decodeSARIF(t, renderReport(t, SARIF, nil,
		diag.MissingShm.Warnf(file.LocateColumn(1, 8).WithLen(2), "message").WithNote(file.LocateColumn(1, 1), "note").WithSuggestion("suggestion"),
		diag.InvalidField.Errorf(source.NewFile("/my jobs/a#1.cue", "").LocateFile(), "no line"),
	)).Results
	if region := results[0].Locations[0].PhysicalLocation.Region; *region.StartColumn != 4 || *region.EndColumn != 6 {
		t.Errorf("columns are %d to %d, expected code points 4 to 6", *region.StartColumn, *region.EndColumn)
	}
	const expectedURI = "file:///my%20jobs/a%231.cue"
	if uri := *results[1].Locations[0].PhysicalLocation.ArtifactLocation.URI; uri != expectedURI {
		t.Errorf("uri is %q, expected %q", uri, expectedURI)
	}
}
