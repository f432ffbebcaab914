package rules

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// checkPlaintextSecrets scans each command after expansion, and so reports a credential that reaches it through a
// function's parameter or a loop. The text scan reports the other cases.
func checkPlaintextSecrets(w *workload.Workload) (diagnostics diag.List) {
	for _, command := range w.Commands {
		isIndirect := func(p symbolic.Part) bool { return isIndirectLiteral(p, command) }
		if !slices.ContainsFunc(command.Argv, func(v symbolic.Value) bool { return slices.ContainsFunc(v, isIndirect) }) &&
			!slices.ContainsFunc(command.Assigns, func(v workload.Variable) bool { return slices.ContainsFunc(v.Value, isIndirect) }) {
			continue
		}
		line := formatExpandedCommand(command).Index()
		for _, credential := range secret.Find("", line.Text) {
			if literal := line.Slice(credential.Start, credential.End); literal.Pos().Len() == credential.End-credential.Start && slices.ContainsFunc(literal, isIndirect) {
				diagnostics.Add(diag.PlaintextSecret.Errorf(literal.Pos(), "a credential is written in plain text").
					WithNote(command.Pos, "it is used here").WithSuggestion("revoke it, then supply the new one at run time"))
			}
		}
	}
	return diagnostics
}

// isIndirectLiteral reports whether p is text from outside command that is long enough for a credential.
func isIndirectLiteral(p symbolic.Part, command *workload.Command) bool {
	const minLength = 6
	isInside := p.Pos.File == command.Pos.File && command.Pos.Start <= p.Pos.Start && int(p.Pos.Start-command.Pos.Start) < len(command.Source)
	return p.Kind == symbolic.Literal && len(p.Text) >= minLength && p.Pos.IsValid() && !isInside
}

// formatExpandedCommand returns the assignments and the words of command as one line of shell code.
func formatExpandedCommand(command *workload.Command) (line symbolic.Value) {
	appendWord := func(prefix string, word symbolic.Value) {
		quote := ""
		if strings.Contains(word.Pattern(), " ") {
			quote = `"`
		}
		line = append(append(append(line, symbolic.Part{Text: prefix + quote}), word...), symbolic.Part{Text: quote + " "})
	}
	for _, v := range command.Assigns {
		appendWord(v.Name+"=", v.Value)
	}
	for _, word := range command.Argv {
		appendWord("", word)
	}
	return line
}
