// Package output writes compiled jobs to a stream or to files, and replaces or removes only files that trainc wrote.
package output

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/atomicfile"
	"trainc.dev/trainc/internal/compile/target"
)

// Build is the result of one trainc build.
type Build struct {
	Outputs []target.Output
	// JobFiles are the names of the inputs.
	JobFiles []string
	Flags    Flags
}

// WriteStream writes the outputs to w, as for a file in the working directory. Several outputs must all be manifests.
func (b Build) WriteStream(w io.Writer) error {
	text, err := b.joinOutputs(".")
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

func (b Build) joinOutputs(directory string) ([]byte, error) {
	texts, headers := make([][]byte, len(b.Outputs)), newHeaderCache(b.Flags)
	for i, output := range b.Outputs {
		if len(b.Outputs) > 1 && !output.IsManifest {
			return nil, fmt.Errorf("%d jobs make %[1]d files, which cannot share one stream; pass -o DIRECTORY, or --job KEY for one", len(b.Outputs))
		}
		texts[i] = headers.getHeader(output.JobFile, directory).Apply(output.Text)
	}
	return bytes.Join(texts, []byte("---\n")), nil
}

// Layout is the files of a build at one output path.
type Layout struct {
	build       Build
	files       []atomicfile.File
	directory   string
	isDirectory bool // the output path is directory, and not a file in it
	headers     headerCache
}

// NewLayout assigns the outputs to files. path is a directory if it exists as one or ends in a separator, or if there are
// several files and path is neither an existing file nor has an output's extension.
func (b Build) NewLayout(path string) (*Layout, error) {
	l := &Layout{build: b, directory: path, isDirectory: true, headers: newHeaderCache(b.Flags)}
	info, err := os.Stat(path)
	isDirectory := err == nil && info.IsDir() || os.IsPathSeparator(path[len(path)-1])
	isFile := err == nil && !info.IsDir() || hasOutputExtension(path)
	if !isDirectory && (isFile || len(b.Outputs) == 1 && b.Outputs[0].Directory == nil) {
		if l.directory, l.isDirectory = filepath.Dir(path), false; err == nil && !info.Mode().IsRegular() {
			l.directory = "." // a device or a pipe is a stream
		}
		text, err := b.joinOutputs(l.directory)
		l.files = []atomicfile.File{{Path: path, Text: text}}
		return l, err
	}
	for _, output := range b.Outputs {
		directory, files := path, output.Directory
		if files == nil {
			files = []target.File{{Path: output.Name + output.Extension, Text: output.Text}}
		} else if len(b.Outputs) > 1 {
			directory = filepath.Join(path, output.Name)
		}
		for _, file := range files {
			filePath := filepath.Join(directory, file.Path)
			l.files = append(l.files, atomicfile.File{Path: filePath, Text: l.headers.getHeader(output.JobFile, filepath.Dir(filePath)).Apply(file.Text)})
		}
	}
	return l, nil
}

func hasOutputExtension(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".sbatch", ".slurm", ".sh"}, strings.ToLower(filepath.Ext(path)))
}

// ListOutdatedFiles returns the paths of the files that are missing or have different content on disk.
func (l *Layout) ListOutdatedFiles() []string {
	var paths []string
	for _, file := range l.files {
		if !file.IsCurrent() && !differsOnlyInHeaderPath(file) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// differsOnlyInHeaderPath reports whether file was written by redirecting standard output, whose directory is unknown.
func differsOnlyInHeaderPath(file atomicfile.File) bool {
	actual, isGenerated := readHeader(file.Path)
	expected, offset := target.FindHeader(string(file.Text))
	if !isGenerated || offset < 0 || path.Base(actual.JobFile) != path.Base(expected.JobFile) {
		return false
	}
	file.Text = actual.Apply(file.Text)
	return file.IsCurrent()
}

// WriteOptions are the flags that let a write destroy files.
type WriteOptions struct {
	Force bool // replace files that trainc did not write
	Prune bool // remove the stale files
}

// WriteFiles writes all files or none. It returns the result of ListStaleFiles before the write.
func (l *Layout) WriteFiles(options WriteOptions) (stalePaths []string, err error) {
	err = atomicfile.Update(l.directory, func() (atomicfile.Change, error) {
		change := atomicfile.Change{Writes: l.files}
		if stalePaths = l.ListStaleFiles(); options.Prune {
			change.Removals = stalePaths
		}
		return change, l.checkReplaceable(options.Force)
	})
	return stalePaths, err
}
