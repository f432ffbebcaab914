package report

import (
	"cmp"
	"os"
	"path/filepath"

	"trainc.dev/trainc/internal/git"
	"trainc.dev/trainc/internal/source"
)

// newRootPathResolver returns a function that makes a file name relative to the root of the repository, from where GitHub
// resolves it. The name of a file outside any repository is unchanged.
func newRootPathResolver() func(name string) string {
	var repositories git.Cache
	workingDirectory, _ := os.Getwd() // if it fails, so does Abs
	return func(name string) string {
		absolutePath, err := filepath.Abs(name)
		if err != nil || name == "" || name == source.Stdin {
			return name
		}
		// The working directory's repository comes first, since the file may be in a submodule. A checkout from an archive
		// has no .git.
		for _, root := range []string{repositories.FindRoot(workingDirectory), cmp.Or(repositories.FindRoot(filepath.Dir(absolutePath)), os.Getenv("GITHUB_WORKSPACE"))} {
			if relativePath, err := filepath.Rel(root, absolutePath); err == nil && filepath.IsLocal(relativePath) {
				return relativePath
			}
		}
		return name
	}
}
