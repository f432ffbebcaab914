package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"slices"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/yamlout"
)

// File is a file that each node writes before setup runs.
type File struct {
	Path, Text string
	// AbsolutePath is Path made absolute, or "" if that is known only at run time.
	AbsolutePath string
	Ref          job.FieldRef
}

// maxTotalFileBytes keeps the start script, which is one argument, below Linux's limit of 128 KiB per argument.
const maxTotalFileBytes = 96 << 10

func (r *Role) resolveFiles() {
	totalBytes := 0
	for _, entry := range r.Job.Files {
		ref := r.At("files", entry.Key)
		if ref.Field().Kind == job.Struct && !r.checkExactlyOne(ref, "json", "yaml") {
			continue
		}
		text, err := renderFileContent(entry.Value)
		file := File{path.Clean(entry.Key), text, r.getAbsolutePath(entry.Key), ref}
		totalBytes += len(text)
		switch {
		case err != nil:
			r.diagnostics.Add(ref.Errorf(diag.InvalidField, "%s cannot be written: %v", ref, err))
		case totalBytes > maxTotalFileBytes:
			r.diagnostics.Add(ref.Errorf(diag.InvalidField, "the total size of files exceeds %d KiB, the limit of the start script", maxTotalFileBytes>>10).
				WithSuggestion("put large files into the image or a mount"))
			return
		case slices.ContainsFunc(r.Files, func(other File) bool {
			return cmp.Or(other.AbsolutePath, other.Path) == cmp.Or(file.AbsolutePath, file.Path)
		}):
			r.diagnostics.Add(ref.Errorf(diag.InvalidField, "%s is written twice", file.Path).WithSuggestion("keep one of them"))
		case file.AbsolutePath != "":
			r.checkWritable(ref, file.AbsolutePath)
		}
		r.Files = append(r.Files, file)
	}
}

func (r *Role) getAbsolutePath(file string) string {
	if path.IsAbs(file) {
		return path.Clean(file)
	}
	if workdir := r.Run.Workdir; workdir != nil && file[0] != '~' {
		if directory, isLiteral := workdir.Text(); isLiteral && path.IsAbs(directory) {
			return path.Join(directory, file)
		}
	}
	return ""
}

func renderFileContent(file job.File) (string, error) {
	switch {
	case file.JSON != nil:
		var text bytes.Buffer
		err := json.Indent(&text, file.JSON, "", "  ")
		return text.String() + "\n", err
	case file.YAML != nil:
		document, err := yamlout.New(file.YAML)
		if err != nil {
			return "", err
		}
		text, err := document.Bytes()
		return string(text), err
	}
	return file.Text, nil
}
