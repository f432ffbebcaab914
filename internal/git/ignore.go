package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"trainc.dev/trainc/internal/source"
)

// Patterns are .gitignore patterns, in ascending precedence.
type Patterns []gitignore.Pattern

// ParsePatterns parses lines as those of a .gitignore file in directory.
func ParsePatterns(directory string, lines []string) Patterns {
	var patterns Patterns
	for _, line := range lines {
		if strings.TrimSpace(line) != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, splitPath(directory)))
		}
	}
	return patterns
}

// Matches reports whether the last of p that matches absolutePath is not a negation.
func (p Patterns) Matches(absolutePath string, isDirectory bool) bool {
	return len(p) > 0 && gitignore.NewMatcher(p).Match(splitPath(absolutePath), isDirectory)
}

func splitPath(path string) []string {
	return strings.FieldsFunc(filepath.ToSlash(path), func(r rune) bool { return r == '/' })
}

// ReadIgnores returns the patterns of the .gitignore file in directory, which is absolute.
func ReadIgnores(directory string) Patterns {
	return readPatterns(directory, filepath.Join(directory, ".gitignore"))
}

// readPatterns returns the patterns of the file called name, relative to directory. As in Git, an unreadable file has none.
func readPatterns(directory, name string) Patterns {
	file, err := source.Open(name, source.MaxDataSize)
	if err != nil {
		return nil
	}
	return ParsePatterns(directory, strings.Split(file.Text, "\n"))
}

// GetInheritedIgnores returns the patterns that apply to directory from outside it: those of its ancestors up to root, of
// root's .git/info/exclude, and of the user's own ignore file.
func (c *Cache) GetInheritedIgnores(root, directory string) Patterns {
	return loadOnce(&c.ignores, root+string(os.PathListSeparator)+directory, func() Patterns {
		parent := filepath.Dir(directory)
		if directory == root || parent == directory {
			return slices.Concat(readPatterns(directory, findGlobalIgnoreFile()), readPatterns(directory, filepath.Join(directory, ".git", "info", "exclude")))
		}
		return slices.Concat(c.GetInheritedIgnores(root, parent), ReadIgnores(parent))
	})
}

// IsIgnored reports whether Git ignores the file at absolutePath, which is below root. It never ignores a tracked file.
func (c *Cache) IsIgnored(root, absolutePath string) bool {
	return c.GetInheritedIgnores(root, absolutePath).Matches(absolutePath, false) && !c.IsTracked(absolutePath)
}
