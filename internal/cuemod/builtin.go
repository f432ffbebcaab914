// Package cuemod manages CUE modules: trainc's built-in packages, the copy of them that other tools read, and libraries
// in registries.
//
// trainc.dev is in no registry, and no module lists it as a dependency. Its
// packages resolve from cue.mod/pkg of the main module, where CUE looks for the
// imports of dependencies too. trainc provides them there from its binary.
package cuemod

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"trainc.dev/trainc/internal/atomicfile"
	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/profiles"
	"trainc.dev/trainc/schemas"
)

// Packages maps the directory name of each built-in CUE package to its files.
var Packages = map[string]fs.FS{"schemas": schemas.Files, "profiles": profiles.Files}

// JSONSchemaFile is the name of the JSON Schema in the copy's directory.
const JSONSchemaFile = "job.schema.json"

// GetCopyDirectory returns where the module at root keeps its copy of trainc's packages.
func GetCopyDirectory(root string) string { return filepath.Join(root, "cue.mod", "pkg", job.Module) }

// readCUEFiles returns the content of each built-in package's files, keyed by directory and name.
func readCUEFiles(openDirectory func(directory string) fs.FS) map[string][]byte {
	files := map[string][]byte{}
	for directory := range Packages {
		names, _ := fs.Glob(openDirectory(directory), "*.cue") // the pattern is well formed
		for _, name := range names {
			text, _ := fs.ReadFile(openDirectory(directory), name) // an unreadable file counts as stale
			files[filepath.Join(directory, name)] = []byte(source.NewFile(name, string(text)).Text)
		}
	}
	return files
}

func readBuiltInFiles() map[string][]byte {
	return readCUEFiles(func(directory string) fs.FS { return Packages[directory] })
}

func readCopiedFiles(root string) map[string][]byte {
	return readCUEFiles(func(directory string) fs.FS { return os.DirFS(filepath.Join(GetCopyDirectory(root), directory)) })
}

// FindStaleCopy returns a file of the module's copy, if it has one that differs from trainc's packages.
func FindStaleCopy(root string) (file string, stale bool) {
	copied := readCopiedFiles(root)
	if len(copied) == 0 {
		return "", false
	}
	builtIn, names := readBuiltInFiles(), slices.Sorted(maps.Keys(copied))
	i := slices.IndexFunc(names, func(name string) bool { return !bytes.Equal(copied[name], builtIn[name]) })
	return filepath.Join(GetCopyDirectory(root), names[max(i, 0)]), i >= 0 || len(copied) != len(builtIn)
}

// ListCopyFiles returns the files of a current copy for the module at root.
func ListCopyFiles(root string) ([]atomicfile.File, error) {
	texts := readBuiltInFiles()
	schema, err := GenerateJSONSchema()
	texts[JSONSchemaFile] = schema
	var files []atomicfile.File
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		files = append(files, atomicfile.File{Path: filepath.Join(GetCopyDirectory(root), name), Text: texts[name]})
	}
	return files, err
}

// WriteCopy replaces the module's copy with the built-in packages.
func WriteCopy(root string) error {
	return atomicfile.Update(root, func() (change atomicfile.Change, err error) {
		builtIn := readBuiltInFiles()
		for name := range readCopiedFiles(root) {
			if builtIn[name] == nil {
				change.Removals = append(change.Removals, filepath.Join(GetCopyDirectory(root), name))
			}
		}
		change.Writes, err = ListCopyFiles(root)
		return change, err
	})
}
