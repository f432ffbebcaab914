package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/workload"
)

// isFoldedBetween reports whether two offsets share a line of the script but not of the file, as in a folded YAML scalar.
func (s *shell) isFoldedBetween(from, to int) bool {
	return s.execContext.Spawner == workload.Kubelet && from < to && to < len(s.source.Text) &&
		!strings.Contains(s.source.Text[from:to], "\n") && s.source.Pos(to, to).Line() == s.source.Pos(from, from).Line()+1
}

func (s *shell) reportFolded(word string, offset int, format string, args ...any) {
	s.Diagnostics.Add(diag.BrokenScript.Errorf(s.source.Pos(offset, offset+len(word)), "YAML joins this line to the one above, so "+format, args...).
		WithSuggestion("make the script a literal block, with | in place of >").WithCause(diag.FoldedScalar))
}

// checkFolding reports an argument of program that was a separate command before YAML folded the lines.
func (s *shell) checkFolding(program string, words []syntax.Node) {
	for i := 1; i < len(words); i++ {
		word := s.getSourceText(words[i])
		if !s.startsStatement(word) || !s.isImplausibleArgument(program, word) {
			continue
		}
		if _, end := s.getOffsets(words[i-1]); s.isFoldedBetween(end-1, getStartOffset(words[i])) && (program == "set" || !strings.HasPrefix(s.getSourceText(words[i-1]), "-")) {
			s.reportFolded(word, getStartOffset(words[i]), "%s is only an argument of %s", word, program)
			return
		}
	}
}

// checkFoldedComment reports a command that YAML folded into the preceding comment.
func (s *shell) checkFoldedComment(offset int, comment string) {
	for i := 1; i < len(comment) && s.execContext.Spawner == workload.Kubelet; i++ {
		if comment[i-1] != ' ' {
			continue
		}
		if word, _, _ := strings.Cut(comment[i:], " "); s.startsStatement(word) && s.isFoldedBetween(offset+i-2, offset+i) {
			s.reportFolded(word, offset+i, "%s is part of the comment", word)
			return
		}
	}
}

func toNodes[T syntax.Node](list []T) []syntax.Node {
	all := make([]syntax.Node, len(list))
	for i, node := range list {
		all[i] = node
	}
	return all
}

// startsStatement reports whether word is far more often a command than an argument.
func (s *shell) startsStatement(word string) bool {
	class := s.host.ClassifyCommand(word)
	return class == LauncherCommand || class == LauncherOrPackage || slices.Contains([]string{"echo", "export", "source", "cd",
		"sudo", "pip", "mkdir", "set", "ulimit", "sleep", "python", "python3", "apt-get", "git", "curl", "wget"}, word)
}

// isImplausibleArgument reports whether word cannot be an intended argument of program.
func (s *shell) isImplausibleArgument(program, word string) bool {
	isLauncher := s.host.ClassifyCommand(word) == LauncherCommand
	if slices.Contains([]string{"apt-get", "apt", "yum", "dnf", "apk", "conda", "pip", "pip3", "which"}, program) {
		return isLauncher || slices.Contains([]string{"echo", "export", "source", "cd", "mkdir"}, word)
	}
	return s.IsUtilityCommand(program) && program != "sudo" || program == "sh" || strings.HasPrefix(program, "python") && !isLauncher
}
