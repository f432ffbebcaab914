package secret

import (
	"path/filepath"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/source"
)

// Include is a file from which a text takes variables or a credential.
type Include struct {
	// Path is relative. If the text starts it with an expansion, as in "$ROOT/env.sh", Path is the remainder.
	Path string
	use  candidate // if the file's entire content is used as a credential
}

// IsEnvFile reports whether name is conventional for a file of environment variables: .env, .env.local, prod.env, .envrc.
func IsEnvFile(name string) bool {
	name = strings.ToLower(filepath.Base(name))
	return strings.HasSuffix(name, ".env") || strings.HasPrefix(name, ".env.") || name == ".envrc"
}

// addIncludeAfter records the file that word reads, if it is a command or an option that reads variables.
func (d *document) addIncludeAfter(word Range) {
	switch name := d.text[word.Start:word.End]; name {
	case ".":
		// Elsewhere a dot is a directory or punctuation.
		before := strings.TrimRight(getLinePrefix(d.text, word.Start), " \t")
		if before != "" && !strings.ContainsAny(before[len(before)-1:], `;&|({"'-:`) && !strings.HasSuffix(before, "then") {
			return
		}
		fallthrough
	case "source", "--env-file", "--env_file", "--from-env-file", "--export-file", "--runtime-env":
		if start := skipCharacters(d.text, word.End, ` ="',\`); start > word.End {
			d.addInclude(start, candidate{})
		}
	default: // export $(grep -v '^#' .env)
		if strings.Contains(name, ".env") && IsEnvFile(name) {
			before := getLinePrefix(d.text, word.Start)
			d.addInclude(word.Start-len(before)+strings.LastIndexAny(before, " \t\"'=<")+1, candidate{})
		}
	}
}

// addValueFile records FILE if c is $(cat FILE) or $(<FILE).
func (d *document) addValueFile(c candidate) {
	for _, prefix := range []string{"$(cat ", "$(<", "`cat "} {
		if strings.HasPrefix(d.text[c.Start:], prefix) {
			d.addInclude(skipCharacters(d.text, c.Start+len(prefix), ` "'\`), c)
		}
	}
}

// addInclude records the path that begins at start, unless it is absolute or in the home directory.
func (d *document) addInclude(start int, use candidate) {
	rest, _, _ := strings.Cut(getLookahead(d.text, start), "\n")
	pathStart, end, depth := 0, 0, 0 // depth is that of $(...) and ${...}
	for ; end < len(rest); end++ {
		c := rest[end]
		if depth == 0 && (strings.IndexByte(" \t;&|,)]'`\\", c) >= 0 || c == '"' && !strings.HasPrefix(rest[end:], `"/`)) {
			break
		}
		switch c {
		case '(', '{':
			depth++
		case ')', '}':
			depth--
		case '/':
			if depth == 0 && strings.Contains(rest[pathStart:end], "$") {
				pathStart = end + 1
			}
		}
	}
	path := rest[pathStart:end]
	isExternal := slices.ContainsFunc([]string{"/", "~", "$HOME", "${HOME"}, func(prefix string) bool { return strings.HasPrefix(rest, prefix) })
	if path != "" && !isExternal && !strings.ContainsAny(path, "$*<") {
		d.includes = append(d.includes, Include{path, use})
	}
}

func isInGitRepository(file *source.File) bool {
	directory, err := filepath.Abs(filepath.Dir(file.Name))
	return err == nil && source.FindGitRoot(directory) != ""
}
