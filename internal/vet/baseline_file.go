package vet

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"trainc.dev/trainc/internal/atomicfile"
	"trainc.dev/trainc/internal/source"
)

// writeBaselineFile writes text to path. Without force, it replaces only a baseline.
func writeBaselineFile(path string, text []byte, force bool) error {
	return atomicfile.Update(filepath.Dir(path), func() (atomicfile.Change, error) {
		if !force && atomicfile.HasContent(path) && !isBaselineFile(path) {
			return atomicfile.Change{}, fmt.Errorf("--write-baseline would replace %s, which is not a baseline; choose another file, or pass --force", path)
		}
		return atomicfile.Change{Writes: []atomicfile.File{{Path: path, Text: text}}}, nil
	})
}

// isBaselineFile is stricter than ReadBaseline, since other tools' files have a version too.
func isBaselineFile(path string) bool {
	file, err := source.Open(path, source.MaxDataSize)
	if err != nil {
		return false
	}
	var b Baseline
	decoder := json.NewDecoder(strings.NewReader(file.Text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(&b) == nil && !decoder.More() && b.Version > 0 && b.Entries != nil
}
