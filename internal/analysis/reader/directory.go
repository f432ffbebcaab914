package reader

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/analysis/python"
	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// maxCandidates bounds the directories that are searched, and the leading components that a path may lose.
const maxCandidates = 32

// workingDirectory is the set of directories of a repository in which a command may run. It is immutable.
type workingDirectory struct {
	repository *source.Repository
	// ancestors are the directory of the launch file and those above it, from any of which the file may be started.
	ancestors, candidates []string
	// uncertainty is why the command may run on other files than those in candidates, or "".
	uncertainty string
}

func newWorkingDirectory(repository *source.Repository, directory string) workingDirectory {
	ancestors := []string{directory}
	for directory != "." {
		directory = path.Dir(directory)
		ancestors = append(ancestors, directory)
	}
	return workingDirectory{repository: repository, ancestors: ancestors, candidates: ancestors}
}

const uncertainPath = "the path may lead to another copy of the program"

// resolve returns the existing paths that name may denote, each with the directory that it is relative to. An absolute
// or unknown prefix is replaced by each ancestor.
func (d workingDirectory) resolve(name symbolic.Value) (paths, bases []string, uncertainty string) {
	text, directories, isRelative := name.Pattern(), d.candidates, true
	uncertainty = d.uncertainty
	if prefix, suffix, hasUnknown := strings.CutLast(text, symbolic.Placeholder); hasUnknown {
		if suffix != "" && suffix[0] != '/' {
			_, suffix, _ = strings.Cut(suffix, "/")
		}
		text, directories = "./"+suffix, slices.Concat(d.candidates, d.ancestors)
		if isRelative = prefix == "" && isLocalDirectory(name); !isRelative {
			uncertainty = uncertainPath
		}
	} else if path.IsAbs(text) || strings.HasPrefix(text, "~") {
		text, directories, isRelative, uncertainty = "."+text[strings.IndexByte(text+"/", '/'):], d.ancestors, false, uncertainPath
	}
	for range maxCandidates {
		for _, directory := range directories {
			if candidate := path.Join(directory, text); d.repository.HasEntry(candidate) && !slices.Contains(paths, candidate) && len(paths) < maxCandidates {
				paths, bases = append(paths, candidate), append(bases, directory)
			}
		}
		_, rest, hasRest := strings.Cut(path.Clean(text), "/")
		if text = rest; paths != nil || isRelative || !hasRest {
			break
		}
	}
	return paths, bases, uncertainty
}

// isLocalDirectory reports whether the unknown part of name is the directory of the script, or the one that it starts in.
func isLocalDirectory(name symbolic.Value) bool {
	part, _ := name.Find(func(part symbolic.Part) bool { return !part.IsText() })
	return slices.ContainsFunc([]string{"pwd", "PWD", "$0", "BASH_SOURCE", "SLURM_SUBMIT_DIR", "--show-toplevel"}, func(marker string) bool {
		return strings.Contains(part.Text, marker)
	})
}

// change returns the directory after "cd target".
func (d workingDirectory) change(target symbolic.Value) workingDirectory {
	if d.candidates, _, d.uncertainty = d.resolve(target); d.candidates == nil || target == nil {
		d.candidates, d.uncertainty = d.ancestors, uncertainPath // such as a clone of this repository
	}
	return d
}

// applyChdirOption applies the --chdir of sbatch or srun.
func (d *workingDirectory) applyChdirOption(options []workload.Option) {
	if option, isPresent := workload.FindLastOption(options, "chdir"); isPresent {
		*d = d.change(option.Value)
	}
}

// findPrograms returns a command without arguments for each file that program may denote.
func (d workingDirectory) findPrograms(program symbolic.Value, isModule bool) (commands []python.Command, uncertainty string) {
	if !isModule {
		paths, bases, uncertainty := d.resolve(program)
		for i, script := range paths {
			commands = append(commands, python.Command{Script: script, Directory: bases[i]})
		}
		return commands, uncertainty
	}
	name, isKnown := program.KnownText()
	if !isKnown {
		return nil, ""
	}
	packageName, _, _ := strings.Cut(name, ".")
	for _, directory := range d.candidates {
		if d.repository.HasEntry(path.Join(directory, packageName)) || d.repository.HasEntry(path.Join(directory, packageName+".py")) {
			return []python.Command{{Module: name, Directory: directory}}, d.uncertainty
		}
	}
	return []python.Command{{Module: name, Directory: d.candidates[0]}}, d.uncertainty // installed from the repository
}

// directoryTracker follows the working directory through the commands of a workload.
type directoryTracker struct {
	current  workingDirectory
	previous *workload.Command
	// saved is the directory of the next statement, after a change in a subshell, a branch or a function.
	saved *workingDirectory
	stack []workingDirectory // of pushd
	// isModified is set after a command that may replace the repository's files.
	isModified bool
}

func (t *directoryTracker) getDirectory() workingDirectory {
	directory := t.current
	if t.isModified {
		directory.uncertainty = cmp.Or(directory.uncertainty, "an earlier command may change the program")
	}
	return directory
}

func (t *directoryTracker) apply(command *workload.Command) {
	if t.saved != nil && command.StatementPos != t.previous.StatementPos {
		t.current, t.saved = *t.saved, nil
	}
	t.previous = command
	if len(command.Argv) == 0 || command.Substituted {
		return
	}
	hasArgument := func(texts ...string) bool {
		return slices.ContainsFunc(command.Argv[1:], func(word symbolic.Value) bool { return word.Is(texts...) })
	}
	switch name := command.Name(); name {
	case "git", "sed", "patch":
		t.isModified = t.isModified || name == "patch" || hasArgument("clone", "checkout", "switch", "pull", "apply", "reset", "-i")
	case "cd", "pushd", "popd":
		t.applyChange(command, name)
	}
}

func (t *directoryTracker) applyChange(command *workload.Command, name string) {
	before := t.current
	if isTopLevel := strings.HasPrefix(command.Statement, command.Source); !isTopLevel && t.saved == nil {
		// The rest of the statement is in the new directory. Later statements may be in either.
		t.saved = new(before)
	}
	var target symbolic.Value
	if last := command.Argv[len(command.Argv)-1]; len(command.Argv) > 1 && !cmdline.IsOption(last) {
		target = last
	}
	if name == "pushd" {
		t.stack = append(t.stack, before)
	}
	if t.current = before.change(target); name == "popd" && len(t.stack) > 0 {
		t.current, t.stack = t.stack[len(t.stack)-1], t.stack[:len(t.stack)-1]
	}
	if t.saved != nil {
		candidates := slices.Concat(t.saved.candidates, t.current.candidates)
		slices.Sort(candidates)
		candidates = slices.Compact(candidates)
		t.saved.candidates, t.saved.uncertainty = candidates[:min(len(candidates), maxCandidates)], cmp.Or(t.saved.uncertainty, t.current.uncertainty)
	}
}
