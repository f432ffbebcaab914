package driver

import (
	"slices"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// Attach returns a copy of file that can open the files that it includes. CheckFile does this, except in Import mode.
func (d *Driver) Attach(file *source.File) *source.File { return d.files.Attach(file) }

// isPrivate is true of a file that Git ignores, which is the right place for a credential, and of an excluded file.
func (d *Driver) isPrivate(root, absolutePath string) bool {
	isExcluded, _ := d.IsExcluded(absolutePath, false) // the walk reports an invalid .trainc.yaml
	return isExcluded || d.Repositories.IsIgnored(root, absolutePath)
}

// addLiterals returns diagnostics and literals, which are from the text scan. It omits a rule's diagnostic of a credential
// that is among literals.
func addLiterals(diagnostics, literals diag.List) diag.List {
	isScanned := map[string]bool{}
	for _, d := range literals {
		isScanned[d.Pos.String()] = true
	}
	isDuplicate := func(d diag.Diagnostic) bool { return d.Rule == diag.PlaintextSecret && isScanned[d.Pos.String()] }
	return append(slices.DeleteFunc(diagnostics, isDuplicate), literals...)
}
