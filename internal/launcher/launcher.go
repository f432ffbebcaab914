// Package launcher describes the programs that start training processes.
// Each has one descriptor, which both resolves and renders its command line.
package launcher

import (
	"iter"
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// Launcher describes one way to start the processes of a job.
type Launcher struct {
	Name       string // the value of run.launcher
	LaunchMode workload.LaunchMode
	// Commands are the word sequences that start the launcher. Render uses the first.
	Commands [][]string
	Package  string // the Python package that installs it, if any
	Options  *cmdline.Table
	// HasSimilarOptions is set if options that Options omits resemble those that it has.
	HasSimilarOptions bool
	// EnvPrefix, if set, precedes an option's upper-case name in the variable that sets the option.
	EnvPrefix string
	// Resolve derives the facts of an invocation. It is nil if there are no Commands.
	Resolve func(*Invocation)

	// Render returns the command for a request. If it is nil, vet reads the launcher and build does not offer it.
	Render func(*Launcher, Request) Command
	// DerivedOptions are the options without a role that build derives from the job.
	DerivedOptions []string
	// RunsDriver is set if the program runs once, and is not a rank.
	RunsDriver bool
}

// All lists the launchers.
var All = []*Launcher{
	Torchrun,
	Accelerate,
	DeepSpeed,
	Direct,
	MPIRun,
	Ray,
	JAX,
	None,
	Horovod,
}

// Lookup returns the launcher that build offers under name, or nil.
func Lookup(name string) *Launcher {
	if i := slices.IndexFunc(All, func(l *Launcher) bool { return l.Name == name && l.Render != nil }); i >= 0 {
		return All[i]
	}
	return nil
}

// FindByProgram returns the launcher whose executable is name, or nil.
func FindByProgram(name string) *Launcher {
	for _, l := range All {
		if name != "python" && slices.ContainsFunc(l.Commands, func(command []string) bool { return command[0] == name }) {
			return l
		}
	}
	return nil
}

// MatchCommand returns the launcher that argv starts, or nil, and the number of words before its options.
func MatchCommand(argv []symbolic.Value) (*Launcher, int) {
	if len(argv) == 0 {
		return nil, 0
	}
	program, start := path.Base(argv[0].Pattern()), 1
	if IsPython(argv[0]) {
		program, start = "python", CountInterpreterWords(argv)
	}
	for _, l := range All {
		for _, command := range l.Commands {
			end := start + len(command) - 1
			if command[0] == program && end <= len(argv) &&
				slices.EqualFunc(argv[start:end], command[1:], func(value symbolic.Value, text string) bool { return value.Is(text) }) {
				return l, end
			}
		}
	}
	return nil, 0
}

// MatchWords returns the launcher that the words of a job file start: directly, through a wrapper such as "uv run", or
// as the first command of bash -c.
func MatchWords(words []word.Word) *Launcher {
	argv := ToValues(words)
	if len(argv) > 2 && argv[0].Is("bash", "sh") && strings.HasSuffix(argv[1].Pattern(), "c") {
		return MatchWords(word.Literals(strings.Fields(strings.TrimPrefix(argv[2].Pattern(), "exec "))...))
	}
	for index := range ListCommandStarts(argv) {
		if l, _ := MatchCommand(argv[index:]); l != nil {
			return l
		}
	}
	return nil
}

// ListCommandStarts yields each index of argv at which the executed command may start. Only a wrapper has more than one.
func ListCommandStarts(argv []symbolic.Value) iter.Seq[int] {
	return func(yield func(int) bool) {
		isWrapped := len(argv) > 0 && (IsWrapper(argv) || path.Base(argv[0].Pattern()) == "env")
		for i := range argv {
			if !yield(i) || !isWrapped || IsPython(argv[i]) || path.Ext(argv[i].Pattern()) == ".py" {
				return
			}
		}
	}
}

// IsWrapper reports whether argv starts with a command that only runs its arguments, such as "uv run" or "timeout 1h".
func IsWrapper(argv []symbolic.Value) bool {
	name := path.Base(argv[0].Pattern())
	return slices.Contains([]string{"time", "nohup", "timeout", "sudo", "stdbuf", "nice", "numactl", "taskset", "setsid",
		"unbuffer", "nsys", "ncu", "tini", "dumb-init"}, name) ||
		len(argv) > 1 && argv[1].Is("run") && slices.Contains([]string{"uv", "conda", "mamba", "micromamba", "poetry", "pixi", "pdm", "pipenv"}, name)
}

// ToValues converts the words of a job file to symbolic values without positions.
func ToValues(words []word.Word) []symbolic.Value {
	argv := make([]symbolic.Value, len(words))
	for i, w := range words {
		for _, piece := range w {
			if piece.Variable != "" {
				argv[i] = append(argv[i], symbolic.Symbol(symbolic.Input, "$"+piece.Variable, source.Span{})...)
			} else {
				argv[i] = append(argv[i], symbolic.Text(piece.Text, source.Span{})...)
			}
		}
	}
	return argv
}

// LookupVariable returns the option that the environment variable name sets.
func (l *Launcher) LookupVariable(name string) (cmdline.Spec, bool) {
	option, ok := strings.CutPrefix(name, l.EnvPrefix)
	if !ok || l.EnvPrefix == "" {
		return cmdline.Spec{}, false
	}
	return l.Options.Lookup("--" + strings.ToLower(option))
}

// lookupWord returns the option in text, such as "--nproc-per-node=8". It is zero if there is none.
func (l *Launcher) lookupWord(text string) (spec cmdline.Spec) {
	if name, _, _ := strings.Cut(text, "="); strings.HasPrefix(name, "-") {
		spec, _ = l.Options.Lookup(name)
	}
	return spec
}
