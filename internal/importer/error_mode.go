package importer

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
)

// errorMode is the set of shell options that determine whether a failure ends a script.
type errorMode struct{ errexit, pipefail, nounset bool }

// generatedErrorMode is the mode of the scripts that build generates.
var generatedErrorMode = errorMode{errexit: true, pipefail: true}

// getInitialErrorMode returns the mode that the command line or the shebang of script sets.
func (c *converter) getInitialErrorMode(s *script) errorMode {
	if commands := c.getCallerCommands(s); len(commands) > 0 && (s != c.scripts[0] || c.group.Pod != nil) {
		return errorMode{}.applyCommand(commands[len(commands)-1].Argv)
	}
	return errorMode{}.applyCommand(c.getShebangArgv())
}

// getShebangArgv returns the interpreter in the first line of the file, with its options.
func (in *input) getShebangArgv() []symbolic.Value {
	return splitWords(strings.TrimPrefix(in.getLine(in.file.LocateStart()), "#!"))
}

func splitWords(line string) (words []symbolic.Value) {
	for text := range strings.FieldsSeq(strings.TrimSuffix(line, ";")) {
		words = append(words, symbolic.Text(text, source.Span{}))
	}
	return words
}

// applyCommand returns the mode after argv, if that is a set command or a shell invocation, and otherwise m.
func (m errorMode) applyCommand(argv []symbolic.Value) errorMode {
	if len(argv) == 0 || !argv[0].Is("set") && !shell.IsShell(argv[0].Pattern()) {
		return m
	}
	return m.applyOptions(argv[1:])
}

func (m errorMode) applyOptions(args []symbolic.Value) errorMode {
	for ; len(args) > 0; args = args[1:] {
		text := args[0].Pattern()
		if strings.IndexAny(text, "-+") != 0 || strings.HasPrefix(text, "--") {
			break
		}
		name, isEnabled := "", text[0] == '-'
		if strings.Contains(text, "o") && len(args) > 1 {
			args = args[1:]
			name = args[0].Pattern()
		}
		if name == "errexit" || strings.Contains(text, "e") {
			m.errexit = isEnabled
		}
		if name == "nounset" || strings.Contains(text, "u") {
			m.nounset = isEnabled
		}
		if name == "pipefail" {
			m.pipefail = isEnabled
		}
	}
	return m
}

// formatChange returns the set command that changes errexit and pipefail from m to next, or nil if they are equal.
func (m errorMode) formatChange(next errorMode) []string {
	signs := map[bool]string{true: " -", false: " +"}
	options := ""
	if m.errexit != next.errexit {
		options += signs[next.errexit] + "e"
	}
	if m.pipefail != next.pipefail {
		options += signs[next.pipefail] + "o pipefail"
	}
	if options == "" {
		return nil
	}
	return []string{"set" + options}
}

// isErrorModeCommand reports whether argv only changes -e, -u, -x or pipefail. Import writes such commands anew.
func isErrorModeCommand(argv []symbolic.Value) bool {
	return len(argv) > 1 && argv[0].Is("set") && !slices.ContainsFunc(argv[1:], func(v symbolic.Value) bool {
		text := v.Pattern()
		return !v.Is("pipefail", "errexit", "nounset", "xtrace") && (strings.IndexAny(text, "-+") != 0 || len(text) < 2 || strings.Trim(text[1:], "euxvoE") != "")
	})
}

// formatRetainedStatements returns the retained statements of script in order, each in its original error mode.
func (c *converter) formatRetainedStatements(script *script) (lines []string) {
	mode := generatedErrorMode
	for _, s := range script.before {
		if s.disposition != retained {
			continue
		}
		if next := mode; s.canFail() {
			next.errexit = s.errorMode.errexit || s.isInAndList
			if s.hasPipeline || s.runsUnknownCode {
				next.pipefail = s.errorMode.pipefail
			}
			lines, mode = append(lines, mode.formatChange(next)...), next
		}
		lines = append(lines, c.formatStatement(s))
	}
	return append(lines, mode.formatChange(generatedErrorMode)...)
}
