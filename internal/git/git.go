// Package git reads the state of Git working trees from their files: what is ignored or tracked.
package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/format/index"

	"trainc.dev/trainc/internal/source"
)

// Cache answers queries about any number of working trees. The zero value is ready, and safe for concurrent use.
type Cache struct {
	roots, trackedPaths, ignores sync.Map // see loadOnce; by absolute directory
}

func loadOnce[T any](cache *sync.Map, key string, load func() T) T {
	get, _ := cache.LoadOrStore(key, sync.OnceValue(load))
	return get.(func() T)()
}

// FindRoot is source.FindGitRoot, cached.
func (c *Cache) FindRoot(directory string) string {
	return loadOnce(&c.roots, directory, func() string { return source.FindGitRoot(directory) })
}

// IsTracked reports whether the index lists absolutePath, or a file below it.
func (c *Cache) IsTracked(absolutePath string) bool {
	root := c.FindRoot(filepath.Dir(absolutePath))
	relativePath, err := filepath.Rel(root, absolutePath)
	if root == "" || err != nil {
		return false
	}
	paths, name := loadOnce(&c.trackedPaths, root, func() []string { return readIndex(root) }), filepath.ToSlash(relativePath)
	if _, isListed := slices.BinarySearch(paths, name); isListed {
		return true
	}
	i, _ := slices.BinarySearch(paths, name+"/")
	return i < len(paths) && strings.HasPrefix(paths[i], name+"/")
}

// readIndex returns the sorted paths in the index of the working tree at root.
func readIndex(root string) []string {
	gitDirectory := findGitDirectory(root)
	entries, _ := os.ReadDir(gitDirectory) // without this directory nothing is tracked
	var paths []string
	for _, entry := range entries {
		// With core.splitIndex, most entries are in a shared index.
		if !entry.Type().IsRegular() || entry.Name() != "index" && !strings.HasPrefix(entry.Name(), "sharedindex.") {
			continue
		}
		handle, err := os.Open(filepath.Join(gitDirectory, entry.Name()))
		if err != nil {
			continue
		}
		var decoded index.Index
		// The decoder rejects the extensions of a sparse or split index, but only after it has read every entry.
		_ = index.NewDecoder(handle).Decode(&decoded)
		handle.Close()
		for _, file := range decoded.Entries {
			paths = append(paths, file.Name)
		}
	}
	slices.Sort(paths)
	return paths
}

// findGitDirectory returns root/.git, or the directory that this file names in a linked working tree or a submodule.
func findGitDirectory(root string) string {
	name := filepath.Join(root, ".git")
	link, err := source.Open(name, source.MaxSize)
	if err != nil {
		return name
	}
	target := strings.TrimSpace(strings.TrimPrefix(link.Text, "gitdir:"))
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(root, target)
}
