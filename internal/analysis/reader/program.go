package reader

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"trainc.dev/trainc/internal/analysis/python"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// ProgramResolver compares steps with the Python programs of their repositories. It reads each module once. The zero
// value is ready, and safe for concurrent use.
type ProgramResolver struct {
	files   source.FileSet
	readers sync.Map // *source.Repository to *python.Reader
}

// ResolveArguments sets the ArgumentMismatches of each step of w, which was read or compiled from file.
func (r *ProgramResolver) ResolveArguments(w *workload.Workload, file *source.File) {
	if !slices.ContainsFunc(w.Steps, isPythonStep) {
		return
	}
	start, reader := r.open(file)
	start.applyChdirOption(w.Directives)
	tracker, commandCount := directoryTracker{current: start}, 0
	for _, step := range w.Steps {
		for ; commandCount < min(step.CommandCount, len(w.Commands)); commandCount++ {
			tracker.apply(w.Commands[commandCount])
		}
		// The words of a joined command are broken-script's to report.
		if isPythonStep(step) && step.JoinedCommand == nil {
			directory := tracker.getDirectory()
			directory.applyChdirOption(step.Context.Options)
			step.ArgumentMismatches = checkStep(reader, directory, step)
		}
	}
}

// HasProgram reports whether the repository of file may contain the script or the module called name.
func (r *ProgramResolver) HasProgram(file *source.File, workingDirectory, name string, isModule bool) bool {
	directory, reader := r.open(file)
	if workingDirectory != "" {
		directory = directory.change(symbolic.Text(workingDirectory, source.Span{}))
	}
	commands, _ := directory.findPrograms(symbolic.Text(name, source.Span{}), isModule)
	return slices.ContainsFunc(commands, reader.HasParser)
}

func (r *ProgramResolver) open(file *source.File) (workingDirectory, *python.Reader) {
	repository, directory := r.files.FindRepository(file)
	reader, _ := r.readers.LoadOrStore(repository, python.NewReader(repository))
	return newWorkingDirectory(repository, directory), reader.(*python.Reader)
}

func isPythonStep(step *workload.Step) bool {
	return step.Module || strings.HasSuffix(step.Program.Pattern(), ".py")
}

// checkStep returns the mismatches that step has with every program that it may start.
func checkStep(reader *python.Reader, directory workingDirectory, step *workload.Step) (mismatches []workload.ArgumentMismatch) {
	program, arguments, isModule := step.Program, step.Args, step.Module
	index := findLaunchedScript(step)
	if index >= 0 {
		program, arguments, isModule = arguments[index], arguments[index+1:], false
	}
	commands, uncertainty := directory.findPrograms(program, isModule)
	if index >= 0 {
		uncertainty = "the launcher may consume some of the arguments"
	}
	if step.Context.Container != nil || step.Context.Spawner == workload.Kubelet {
		uncertainty = "the image may contain another version of the program"
	}
	for i, command := range commands {
		command.Args, command.PythonPath = arguments, listPythonPath(step, command.Directory)
		if i == 0 {
			mismatches = reader.Check(command)
		} else {
			mismatches = python.Intersect(mismatches, reader.Check(command))
		}
	}
	for i := range mismatches {
		mismatches[i].Uncertainty = cmp.Or(uncertainty, mismatches[i].Uncertainty)
	}
	return mismatches
}

// findLaunchedScript returns the index of the script among the arguments of another package's variant of
// torch.distributed.run, or -1.
func findLaunchedScript(step *workload.Step) int {
	if name := step.Program.Pattern(); !strings.HasSuffix(name, ".distributed.run") && !strings.HasSuffix(name, ".distributed.launch") {
		return -1
	}
	return slices.IndexFunc(step.Args, func(word symbolic.Value) bool { return strings.HasSuffix(word.Pattern(), ".py") })
}

// listPythonPath returns the entries of PYTHONPATH that may be in the repository. An unknown prefix is taken for directory.
func listPythonPath(step *workload.Step, directory string) (directories []string) {
	for entry := range strings.SplitSeq(step.Env.Get("PYTHONPATH").Pattern(), ":") {
		entry = strings.TrimPrefix(entry, symbolic.Placeholder+"/")
		if entry != "" && !path.IsAbs(entry) && !strings.Contains(entry, symbolic.Placeholder) && len(directories) < maxCandidates {
			directories = append(directories, path.Join(directory, entry))
		}
	}
	return directories
}
