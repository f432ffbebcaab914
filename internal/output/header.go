package output

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/target"
	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/source"
)

// Flags are the flags of a build that affect its output.
type Flags struct {
	Target, Profile, Job, RunID string
	Tags                        []string // KEY=VALUE
}

// listArguments returns the flags in a canonical order, with credentials redacted. A profile's file is relative to
// directory.
func (f Flags) listArguments(directory string) []string {
	if index := strings.LastIndex(f.Profile, ".cue:"); index >= 0 {
		end := index + len(".cue")
		f.Profile = makeRelativePath(directory, f.Profile[:end]) + f.Profile[end:]
	}
	var arguments []string
	addFlag := func(name, value string) {
		if value != "" {
			arguments = append(arguments, name, value)
		}
	}
	addFlag("--target", strings.ToLower(f.Target))
	addFlag("--profile", f.Profile)
	tags := map[string]string{}
	for _, tag := range f.Tags {
		name, value, hasValue := strings.Cut(tag, "=")
		if hasValue && (secret.IsName(name) || secret.IsLiteral(name, value)) {
			tag = name + "=" + secret.Redacted
		}
		tags[name] = secret.Mask(tag)
	}
	for _, name := range slices.Sorted(maps.Keys(tags)) {
		addFlag("-t", tags[name])
	}
	addFlag("--job", f.Job)
	addFlag("--run-id", f.RunID)
	return arguments
}

// headerCache computes one header for each job file and directory, however many jobs there are.
type headerCache struct {
	flags   Flags
	headers map[headerKey]target.Header
}

type headerKey struct{ jobFile, directory string }

func newHeaderCache(flags Flags) headerCache {
	return headerCache{flags, map[headerKey]target.Header{}}
}

// getHeader returns the header of a file in directory. It is independent of the working directory.
func (c headerCache) getHeader(jobFile, directory string) target.Header {
	key := headerKey{jobFile, directory}
	if _, isCached := c.headers[key]; !isCached {
		c.headers[key] = target.Header{JobFile: makeRelativePath(directory, jobFile), Flags: c.flags.listArguments(directory)}
	}
	return c.headers[key]
}

// makeRelativePath returns the path from directory to file, with slashes.
func makeRelativePath(directory, file string) string {
	if file == source.Stdin {
		return file
	}
	file = filepath.Join(resolveDirectory(filepath.Dir(file)), filepath.Base(file))
	if relative, err := filepath.Rel(resolveDirectory(directory), file); err == nil {
		file = relative
	}
	return filepath.ToSlash(file)
}

// resolveDirectory returns the absolute path of directory, which need not exist, without symbolic links.
func resolveDirectory(directory string) string {
	resolved, err := filepath.EvalSymlinks(directory)
	switch parent := filepath.Dir(directory); {
	case err != nil && parent != directory:
		return filepath.Join(resolveDirectory(parent), filepath.Base(directory))
	case err != nil || filepath.IsAbs(resolved):
		return resolved
	}
	// The working directory, as $PWD names it, may contain links too.
	workingDirectory, _ := filepath.Abs(".") // on failure the path stays relative
	workingDirectory, _ = filepath.EvalSymlinks(workingDirectory)
	return filepath.Join(workingDirectory, resolved)
}
