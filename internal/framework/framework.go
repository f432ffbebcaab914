// Package framework describes training frameworks: the arguments and
// configuration files from which each reads its node, parallel and batch sizes.
package framework

import (
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// Framework describes one training framework. Every field is optional.
type Framework struct {
	// Commands are the word sequences with which the framework starts its own ranks.
	Commands [][]string
	// Configure passes the size and the rendezvous to one of Commands. It returns false if the user's arguments set them.
	Configure func(launcher.Request, *launcher.Command) bool
	// SelectCount returns the field of counts that the argument key sets, or nil. Keys are normalized by cmdline.NormalizeKey.
	SelectCount func(counts *workload.Counts, key string) *workload.Option
	// Resolve runs after the arguments are assigned, and completes program.Counts.
	Resolve func(program *Program)
}

// All lists the frameworks, in the order in which they are resolved.
var All = []*Framework{TorchDistributed, Megatron, Lightning, TorchTitan, Transformers, DeepSpeed, Verl, LLaMAFactory, Swift, Composer, Torchtune, Axolotl}

// MatchCommand returns the framework whose own launcher words start, or nil, and the number of wrapper words before it.
func MatchCommand(words []word.Word) (*Framework, int) {
	argv := launcher.ToValues(words)
	for start := range launcher.ListCommandStarts(argv) {
		for _, f := range All {
			for _, command := range f.Commands {
				if end := start + len(command); end <= len(argv) && slices.EqualFunc(argv[start:end], command, func(arg symbolic.Value, expected string) bool {
					return path.Base(arg.Pattern()) == expected
				}) {
					return f, start
				}
			}
		}
	}
	return nil, 0
}

// hasOption reports whether one of words starts with one of prefixes.
func hasOption(words []word.Word, prefixes ...string) bool {
	return slices.ContainsFunc(words, func(w word.Word) bool {
		text, _ := w.Text()
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
	})
}

// ReadSizes returns the parallel and batch sizes among a program's arguments.
func ReadSizes(args []symbolic.Value) workload.Counts {
	step := &workload.Step{Args: args}
	program := resolveProgram(step, func(symbolic.Value) ([]workload.Option, bool) { return nil, false })
	if step.Counts.Micro.Name == "" {
		step.Counts.Micro = program.autoMicro
	}
	step.Counts.Accumulation = program.autoAccumulation
	return step.Counts
}

// Program is a step whose counts are being resolved.
type Program struct {
	*workload.Step
	arguments  []workload.Option
	readConfig launcher.ConfigReader
	// usesOverrides is set if a count is a key of a configuration file, which may contain the others.
	usesOverrides bool
	// autoMicro and autoAccumulation replace the value "auto" in a DeepSpeed configuration.
	autoMicro, autoAccumulation workload.Option
}

// ResolveCounts sets step.Counts from the arguments of step and the configuration files that they name.
func ResolveCounts(step *workload.Step, readConfig launcher.ConfigReader) {
	resolveProgram(step, readConfig)
}

func resolveProgram(step *workload.Step, readConfig launcher.ConfigReader) *Program {
	step.Counts.Partial = true
	program := &Program{Step: step, arguments: parseArguments(step.Args), readConfig: readConfig}
	for _, argument := range program.arguments {
		key := cmdline.NormalizeKey(argument.Name)
		for _, f := range All {
			if f.SelectCount == nil {
				continue
			}
			if count := f.SelectCount(&step.Counts, key); count != nil {
				*count = argument
				program.usesOverrides = program.usesOverrides || !strings.HasPrefix(argument.Name, "--") || strings.Contains(key, ".")
			}
		}
	}
	for _, f := range All {
		if f.Resolve != nil {
			f.Resolve(program)
		}
	}
	// An unknown word that is not the value of an option may contain more counts.
	for i, arg := range step.Args {
		isValue := i > 0 && cmdline.IsOption(step.Args[i-1]) && !strings.Contains(step.Args[i-1].Pattern(), "=") && arg.String() != "$@"
		step.Counts.Partial = step.Counts.Partial || arg.Pattern() == symbolic.Placeholder && !isValue
	}
	return program
}

// IsCountArgument reports whether a framework reads a count from the argument name.
func IsCountArgument(name string) bool {
	key := cmdline.NormalizeKey(name)
	return slices.ContainsFunc(All, func(f *Framework) bool {
		return f.SelectCount != nil && f.SelectCount(new(workload.Counts), key) != nil
	})
}

// parseArguments returns each --name VALUE, --name=VALUE and Hydra override name=VALUE in words.
func parseArguments(words []symbolic.Value) (arguments []workload.Option) {
	parser := cmdline.Parser{HasValue: func(words []symbolic.Value) bool {
		return !cmdline.IsOption(words[1]) && !strings.Contains(words[1].Pattern(), "=")
	}}
	for len(words) > 0 {
		var matches []cmdline.Match
		matches, words = parser.Parse(words)
		for _, match := range matches {
			if match.Value != nil {
				arguments = append(arguments, match.Option)
			}
		}
		if len(words) > 0 && !cmdline.IsOption(words[0]) {
			if name, value, isOverride := words[0].Cut("="); isOverride {
				arguments = append(arguments, workload.Option{Name: name.String(), Value: value, Pos: name.Pos()})
			}
			words = words[1:]
		}
	}
	return arguments
}

// findArgument returns the last argument whose normalized name is one of keys. It is zero if there is none.
func (p *Program) findArgument(keys ...string) workload.Option {
	for _, argument := range slices.Backward(p.arguments) {
		if slices.Contains(keys, cmdline.NormalizeKey(argument.Name)) {
			return argument
		}
	}
	return workload.Option{}
}
