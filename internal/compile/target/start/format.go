package start

import (
	"fmt"
	"strings"

	"trainc.dev/trainc/internal/word"
)

// JoinLines returns lines as a script.
func JoinLines(lines []string) string {
	var script strings.Builder
	for _, line := range lines {
		script.WriteString(strings.TrimRight(line, "\n") + "\n")
	}
	return script.String()
}

// FormatExport returns the line that sets a variable.
func FormatExport(name string, value word.Word) string { return "export " + name + "=" + value.Shell() }

// ExpandHome replaces a leading ~ in path with $HOME.
func ExpandHome(path word.Word) word.Word {
	if text, isLiteral := path.Text(); strings.HasPrefix(text, "~/") || isLiteral && text == "~" {
		return word.Variable("HOME").Append(word.Literal(text[1:])).Append(path[1:])
	}
	return path
}

// FormatHereDocument returns command with text, which must end in a newline, as its standard input. suffix follows the
// redirection.
func FormatHereDocument(command, suffix, delimiter, text string) string {
	for strings.Contains(word.StripMarkers(text), delimiter+"\n") {
		delimiter += "_"
	}
	return fmt.Sprintf("%s <<'%s'%s\n%s%[2]s", command, delimiter, suffix, text)
}

// FormatCommand formats a command on one line if it fits maxLineLength. Otherwise each of parts, each long option and
// each Hydra override starts a line.
func FormatCommand(indent string, parts ...[]word.Word) string {
	const maxLineLength = 80
	var singleLine, multiLine strings.Builder
	for _, part := range parts {
		for i, w := range part {
			text, _ := w.Text()
			name, _, isAssignment := strings.Cut(text, "=")
			if multiLine.Len() > 0 && (i == 0 || strings.HasPrefix(text, "--") || isAssignment && !strings.Contains(name, " ")) {
				multiLine.WriteString(" \\\n " + indent)
			}
			source := " " + w.Shell()
			singleLine.WriteString(source)
			multiLine.WriteString(source)
		}
	}
	if len(word.StripMarkers(singleLine.String())) > maxLineLength {
		return indent + multiLine.String()[1:]
	}
	return indent + singleLine.String()[1:]
}
