package vet

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/driver"
	"trainc.dev/trainc/internal/git"
	"trainc.dev/trainc/internal/source"
)

// walkEntry is a file to check, unless skipReason or err is set.
type walkEntry struct {
	name, skipReason string
	err              error
}

// The reasons for skipping a file without reading it.
const (
	unsupportedTypeReason = "not a job file"
	excludedReason        = "excluded by " + driver.ConfigName
	ignoredReason         = "ignored by Git"
)

// hasUnsupportedType reports whether the extension of name is that of a file that is never a job, although it may quote
// one. Skipping such files saves most of the time on a large tree.
func hasUnsupportedType(name string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".md", ".mdx", ".rst", ".adoc", ".tex", ".html", ".css", ".svg", ".pdf", ".ipynb",
		".log", ".out", ".err", ".patch", ".diff", ".txtar", ".csv", ".tsv", ".jsonl", ".lock", ".toml", ".xml",
		".py", ".pyi", ".pyc", ".go", ".rs", ".c", ".h", ".cc", ".cpp", ".hpp", ".cu", ".cuh", ".java",
		".js", ".jsx", ".ts", ".tsx", ".rb", ".proto", ".tf",
		".png", ".jpg", ".jpeg", ".gif", ".webp", ".wav", ".mp3", ".mp4", ".zip", ".gz", ".tgz", ".tar", ".whl", ".so", ".o",
		".pt", ".pth", ".ckpt", ".safetensors", ".npy", ".npz", ".pkl", ".parquet", ".arrow", ".h5", ".onnx", ".bin":
		return true
	}
	return false
}

type walker struct {
	driver *driver.Driver
	visit  func(walkEntry)
}

// walkPaths calls visit, in a deterministic order, for each file at or below paths. A file that Git ignores is skipped
// unless it is tracked, or is one of paths.
func walkPaths(paths []string, d *driver.Driver, visit func(walkEntry)) {
	seen := map[string]bool{}
	for _, path := range paths {
		if path = filepath.Clean(path); !seen[path] {
			walker{d, visit}.walkRoot(path)
		}
		seen[path] = true
	}
}

func (w walker) walkRoot(path string) {
	if path == "-" {
		w.visit(walkEntry{name: source.Stdin})
		return
	}
	absolutePath, absErr := filepath.Abs(path)
	switch info, err := os.Stat(path); {
	case err != nil || absErr != nil:
		w.visit(walkEntry{err: cmp.Or(err, absErr)})
	case info.IsDir():
		w.walkDirectory(path, absolutePath, w.getInheritedIgnores(absolutePath))
	case hasUnsupportedType(path):
		w.visit(walkEntry{name: path, skipReason: unsupportedTypeReason})
	default:
		w.visit(w.newEntry(path, absolutePath, false))
	}
}

// newEntry returns the entry for a path, which .trainc.yaml may exclude.
func (w walker) newEntry(name, absolutePath string, isDirectory bool) walkEntry {
	isExcluded, err := w.driver.IsExcluded(absolutePath, isDirectory)
	if isExcluded {
		return walkEntry{name: name, skipReason: excludedReason}
	}
	return walkEntry{name: name, err: err}
}

func (w walker) walkDirectory(name, absolutePath string, ignores git.Patterns) {
	children, err := os.ReadDir(name)
	entry := w.newEntry(name, absolutePath, true)
	if entry.err = cmp.Or(err, entry.err); entry.err != nil || entry.skipReason != "" {
		w.visit(entry)
		return
	}
	ignores = slices.Concat(ignores, git.ReadIgnores(absolutePath))
	for _, child := range children {
		name, absolutePath := filepath.Join(name, child.Name()), filepath.Join(absolutePath, child.Name())
		switch {
		case child.Name() == ".git" || child.Name() == "cue.mod":
		case !child.IsDir() && hasUnsupportedType(name):
			w.visit(walkEntry{name: name, skipReason: unsupportedTypeReason})
		case ignores.Matches(absolutePath, child.IsDir()) && !w.driver.Repositories.IsTracked(absolutePath):
			w.visit(walkEntry{name: name, skipReason: ignoredReason})
		case child.IsDir():
			w.walkDirectory(name, absolutePath, ignores)
		case isRegularFile(name, child):
			w.visit(w.newEntry(name, absolutePath, false))
		}
	}
}

// isRegularFile follows a symbolic link only to a file: a link to a directory could form a cycle, and a pipe would block.
func isRegularFile(name string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.Type().IsRegular()
	}
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// getInheritedIgnores returns the patterns that the enclosing repository applies to directory. It returns none if they
// ignore directory itself, since the user named it.
func (w walker) getInheritedIgnores(directory string) git.Patterns {
	root := w.driver.Repositories.FindRoot(directory)
	if root == "" {
		return nil
	}
	if ignores := w.driver.Repositories.GetInheritedIgnores(root, directory); !ignores.Matches(directory, true) {
		return ignores
	}
	return nil
}
