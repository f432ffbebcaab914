package explain

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// maxCommandCount limits the commands shown for a script that starts a launcher in a loop.
const maxCommandCount = 4

func (r workloadReader) readCommands() {
	for _, step := range r.steps {
		argv := slices.Concat(step.Wrapper, step.Argv)
		if len(argv) == 0 && step.Program != nil { // a chart assembles the command
			argv = append([]symbolic.Value{step.Program}, step.Args...)
		}
		words := make([]string, len(argv))
		for i, v := range argv {
			words[i] = formatValue(v, r.masker)
		}
		if command := (Command{r.describeExecutor(step), formatCommandLine(words)}); len(argv) > 0 && !slices.Contains(r.Commands, command) {
			if len(r.Commands) == maxCommandCount {
				r.addNote(step.Pos, "later commands are omitted")
				return
			}
			r.Commands = append(r.Commands, command)
		}
	}
}

// describeExecutor returns the nodes or processes that run step.
func (r workloadReader) describeExecutor(step *workload.Step) string {
	switch context := step.Context; {
	case context.Spawner == workload.BatchShell:
		return firstNode
	case context.Spawner == workload.Remote:
		return "a remote shell"
	case context.Spawner == workload.Kubelet && len(r.w.Groups) > 1:
		return "each " + context.Group.Name + " pod"
	case !context.TasksPerNode.Is("1"):
		return eachProcess
	case toCount(context.Nodes) != Unknown && toCount(context.Nodes) < r.Nodes:
		return "each of " + toCount(context.Nodes).formatWithNoun("node")
	}
	return eachNode
}

const (
	eachNode    = "each node"
	eachProcess = "each process"
	firstNode   = "the first node"
)

// formatCommandLine wraps words into continued lines, with each flag on the same line as its value.
func formatCommandLine(words []string) string {
	var arguments []string
	for i, w := range words {
		if i > 0 && expectsValue(words[i-1]) && !strings.HasPrefix(w, "-") {
			arguments[len(arguments)-1] += " " + w
		} else {
			arguments = append(arguments, w)
		}
	}
	return strings.Join(packWords(arguments, textWidth-len(`     \`)), " \\\n  ")
}

func expectsValue(w string) bool { return strings.HasPrefix(w, "-") && !strings.Contains(w, "=") }

// formatValue formats v as a shell word. It masks literal text before quoting, since masker would not match a quoted
// credential.
func formatValue(v symbolic.Value, masker *secret.Masker) string {
	var text, literal strings.Builder
	flushLiteral := func() {
		if literal.Len() > 0 {
			text.WriteString(quoteWord(masker.Mask(literal.String())))
			literal.Reset()
		}
	}
	for i, part := range v {
		switch {
		case part.Kind == symbolic.Unset, i > 0 && part.Secret != "" && part.Secret == v[i-1].Secret:
		case part.Kind == symbolic.Literal && part.Secret == "":
			literal.WriteString(part.Text)
		default:
			flushLiteral()
			text.WriteString(formatSymbol(part))
		}
	}
	if flushLiteral(); text.Len() == 0 {
		return "''"
	}
	return text.String()
}

// formatSymbol formats a part whose text is unknown or secret.
func formatSymbol(part symbolic.Part) string {
	switch {
	case part.Secret != "":
		return "${" + part.Secret + "}"
	case part.Kind == symbolic.FirstHost && hasShellExpansion(part.Text):
		return "<first-node>" // the source text, such as `hostname`, would suggest a different value on each node
	case part.Variable != "" && part.Kind != symbolic.Input && !hasShellExpansion(part.Text): // an operator's variable has no source text
		return "${" + part.Variable + "}"
	}
	return part.Text
}

func hasShellExpansion(sourceText string) bool { return strings.ContainsAny(sourceText, "$`") }

func quoteWord(text string) string {
	if text == secret.Redacted {
		return text
	}
	return word.Quote(strings.ReplaceAll(text, "\x00", "")) // bash removes NUL bytes too
}
