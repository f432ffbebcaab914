package source

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// maxPathLength is Linux's PATH_MAX.
const maxPathLength = 4096

// Repository gives access to the files below one directory, and to no others, even through a symbolic link. Its paths
// are slash-separated and relative to that directory. It is safe for concurrent use.
type Repository struct {
	set         *FileSet
	root        string
	directories sync.Map // path to []string
}

// FindRepository returns the git repository that contains f, and the directory of f in it. Outside git, the repository is
// the working directory if that contains f, and otherwise the directory of f.
func (s *FileSet) FindRepository(f *File) (repository *Repository, directory string) {
	name := filepath.Dir(f.Name)
	find, _ := s.locations.LoadOrStore(name, sync.OnceValues(func() (*Repository, string) {
		root, directory := findRoot(name)
		repository, _ := s.repositories.LoadOrStore(root, &Repository{set: s, root: root})
		return repository.(*Repository), filepath.ToSlash(directory)
	}))
	return find.(func() (*Repository, string))()
}

// findRoot returns the root of the repository of the directory called name, and that directory relative to the root.
func findRoot(name string) (root, directory string) {
	absoluteName, _ := filepath.Abs(name)
	if gitRoot := FindGitRoot(absoluteName); gitRoot != "" {
		directory, _ = filepath.Rel(gitRoot, absoluteName)
		ascent, _ := filepath.Rel(absoluteName, gitRoot)
		return filepath.Join(name, ascent), directory
	}
	if filepath.IsLocal(name) {
		return ".", name
	}
	return name, "."
}

// FindGitRoot returns the root of the working tree that contains directory, which is absolute, or "" if there is none.
func FindGitRoot(directory string) string {
	for {
		if _, err := os.Lstat(filepath.Join(directory, ".git")); err == nil {
			return directory
		}
		parent := filepath.Dir(directory)
		if parent == directory {
			return ""
		}
		directory = parent
	}
}

// Open opens the regular file at path. The FileSet caches the result.
func (r *Repository) Open(path string) (*File, error) {
	return r.set.openCached(reference{r.root, filepath.FromSlash(path), filepath.Join(r.root, path)})
}

// ListDirectory returns the sorted names in the directory at path, or nil if it cannot be read.
func (r *Repository) ListDirectory(path string) []string {
	names, isCached := r.directories.Load(path)
	if !isCached {
		names, _ = r.directories.LoadOrStore(path, r.readDirectory(filepath.FromSlash(path)))
	}
	return names.([]string)
}

// HasEntry reports whether a file or a directory exists at path.
func (r *Repository) HasEntry(path string) bool {
	if path == "." {
		return true
	}
	_, exists := slices.BinarySearch(r.ListDirectory(filepath.ToSlash(filepath.Dir(path))), filepath.Base(path))
	return exists
}

func (r *Repository) readDirectory(name string) []string {
	// Most lookups of a module fail, which the cached parent shows without a system call.
	if !filepath.IsLocal(name) || len(name) > maxPathLength || !r.HasEntry(name) {
		return nil
	}
	root, err := os.OpenRoot(r.root)
	if err != nil {
		return nil
	}
	defer root.Close()
	// Opening a named pipe would block.
	if info, err := root.Stat(name); err != nil || !info.IsDir() {
		return nil
	}
	handle, err := root.Open(name)
	if err != nil {
		return nil
	}
	defer handle.Close()
	names, _ := handle.Readdirnames(0)
	slices.Sort(names)
	return names
}
