package source

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"sync"
)

// FileSet caches the files that the inputs of one run reference. The zero value is ready, and safe for concurrent use.
type FileSet struct {
	// IsPrivate, if set, reports whether OpenIncluded must not read the file at path, which is below root. Both are absolute.
	IsPrivate func(root, path string) bool

	referenced   sync.Map // reference to func() (*File, error)
	locations    sync.Map // directory to func() (*Repository, string)
	repositories sync.Map // root to *Repository
}

// reference identifies a file by its name, and by the directory that confines it.
type reference struct{ root, path, name string }

// Attach returns a copy of input whose references s, which may be nil, resolves. It does not retain input, so memory is
// independent of the input count.
func (s *FileSet) Attach(input *File) *File {
	attached := input.WithText(input.Text)
	attached.set = s
	return attached
}

// GetFileSet returns the FileSet that resolves the references of f, or nil.
func (f *File) GetFileSet() *FileSet { return f.set }

// OpenReferenced opens path, which must be a regular file in or below the directory of f, also after resolving symbolic
// links. The FileSet of f caches the result.
func (f *File) OpenReferenced(path string) (*File, error) {
	set, directory := f.set, filepath.Dir(f.Name)
	if set == nil {
		set = new(FileSet)
	}
	return set.openCached(reference{directory, path, filepath.Join(directory, path)})
}

var errNotIncludable = errors.New("not a file of the repository")

// OpenIncluded opens the relative path from the directory of f, or else from the root of its repository. The result is a
// regular file in that repository, also after resolving symbolic links, and is not private. It fails if f has no FileSet.
func (f *File) OpenIncluded(path string) (*File, error) {
	if f.set == nil || filepath.IsAbs(path) {
		return nil, errNotIncludable
	}
	repository, directory := f.set.FindRepository(f)
	root, err := filepath.Abs(repository.root)
	if err != nil {
		return nil, err
	}
	for _, fromRoot := range []string{filepath.Join(directory, path), filepath.Clean(path)} {
		if !filepath.IsLocal(fromRoot) {
			continue
		}
		absolutePath := filepath.Join(root, fromRoot)
		if _, err := os.Lstat(absolutePath); err != nil {
			continue
		}
		if f.set.IsPrivate != nil && f.set.IsPrivate(root, absolutePath) {
			break
		}
		// The name is the one that a walk of the directory of f gives the file. Rel cannot fail for two local paths.
		fromDirectory, _ := filepath.Rel(directory, fromRoot)
		return f.set.openCached(reference{root, fromRoot, filepath.Join(filepath.Dir(f.Name), fromDirectory)})
	}
	return nil, errNotIncludable
}

func (s *FileSet) openCached(key reference) (*File, error) {
	open, _ := s.referenced.LoadOrStore(key, sync.OnceValues(func() (*File, error) { return s.openConfined(key) }))
	return open.(func() (*File, error))()
}

func (s *FileSet) openConfined(key reference) (*File, error) {
	root, err := os.OpenRoot(key.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if info, err := root.Stat(key.path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is %w", key.name, errNotRegular)
	}
	handle, err := root.Open(key.path)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	file, err := Read(key.name, handle, MaxHandWrittenSize)
	if err != nil {
		return nil, err
	}
	file.set = s
	return file, nil
}

// Memoize returns the result of the first compute function of type T that was passed with f, so that a file that many
// inputs include is analyzed once.
func Memoize[T any](f *File, compute func() T) T {
	get, _ := f.memos.LoadOrStore(reflect.TypeFor[T](), sync.OnceValue(compute))
	return get.(func() T)()
}
