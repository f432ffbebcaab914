package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// This file reports valid bash syntax that is probably unintended.

// checkContinuation reports stmt if it is a continuation line that is disconnected from previous.
func (s *shell) checkContinuation(previous, stmt *syntax.Stmt, last status) {
	before, end := s.getOffsets(previous)
	from, to := s.getOffsets(stmt)
	if end > from || from == to || strings.HasPrefix(s.source.Text[before:end], "-") { // previous is already reported
		return
	}
	text, between := s.source.Text[from:to], s.source.Text[end:from]
	hasSpace := strings.HasSuffix(s.source.Text[before:end], `\ `)
	isAdjacent := strings.Contains(between, `\`) || strings.Count(between, "\n") < 2
	if text[0] != '-' && (!hasSpace || !isAdjacent) {
		return
	}
	diagnostic := diag.BrokenScript.Errorf(s.source.Pos(from, from+strings.IndexAny(text+" ", "= \t\n")),
		"this line runs as a separate command, so it is not passed to the command above")
	switch hash := strings.IndexByte(between, '#'); {
	case hasSpace:
		diagnostic = diagnostic.WithNote(s.source.Pos(end-2, end), "a backslash continues a line only as its last character").
			WithSuggestion("remove what follows the backslash")
	case hash >= 0:
		diagnostic = diagnostic.WithNote(s.source.Pos(end+hash, from), "a comment ends the command, even between continued lines").
			WithSuggestion("move the comment above the command")
	case strings.Contains(between, `\`):
		diagnostic = diagnostic.WithSuggestion("remove the empty line, which ends the command")
	default:
		diagnostic = diagnostic.WithNote(s.source.Pos(end-1, end), "the command ends here").WithSuggestion(`end that line with \`)
	}
	// Unused options are often kept below a complete command.
	if !isAdjacent || s.commandTemplate.Conditional && len(last.steps) == 0 {
		diagnostic.Severity = diag.Warning
	}
	s.Diagnostics.Add(diagnostic)
}

func (s *shell) checkCall(x *syntax.CallExpr, command *workload.Command) {
	if len(command.Argv) == 0 {
		return
	}
	name := x.Args[0].Lit()
	s.checkFolding(name, toNodes(x.Args))
	s.checkProgram(command)
	mayBeVariable := syntax.ValidName(name) && !s.IsUtilityCommand(name) && s.functions[name].body == nil
	switch {
	case mayBeVariable && len(x.Args) > 1 && strings.HasPrefix(s.getSourceText(x.Args[1]), "="):
		s.reportSpacedAssignment(name, s.getSpan(x))
	case len(x.Assigns) == 1 && x.Assigns[0].Value == nil && x.Assigns[0].Array == nil && len(x.Args) == 1 && isNonCommand(command.Argv[0]):
		s.reportSpacedAssignment(x.Assigns[0].Name.Value, s.getSpan(x))
	case isDollarAssignment(x.Args[0]):
		s.Diagnostics.Add(diag.BrokenScript.Warnf(s.getSpan(x.Args[0]), "the $ makes this a command, so no variable is set").WithSuggestion("remove the first $"))
	case s.host.ClassifyCommand(name) == DirectiveKeyword:
		s.Diagnostics.Add(diag.IgnoredDirective.Errorf(s.getSpan(x.Args[0]), "without its # this line is a command, and %s reads no further", strings.ToLower(name)).
			WithSuggestion("write #%s", name))
	}
}

// isDollarAssignment reports $NAME=VALUE.
func isDollarAssignment(word *syntax.Word) bool {
	if len(word.Parts) < 2 {
		return false
	}
	_, isVariable := word.Parts[0].(*syntax.ParamExp)
	rest, isText := word.Parts[1].(*syntax.Lit)
	return isVariable && isText && strings.HasPrefix(rest.Value, "=")
}

// isNonCommand reports whether a word cannot be a program.
func isNonCommand(word value) bool {
	_, isNumber := word.Int()
	return isNumber || word.Has(symbolic.FirstHost, symbolic.JobWide)
}

func (s *shell) reportSpacedAssignment(name string, pos source.Span) {
	diagnostic := diag.BrokenScript.Errorf(pos, "a space beside = makes this a command, so %s is not set", name).
		WithSuggestion("write %s=VALUE", name)
	if !s.errexit && s.ConsumeBudget(len(s.source.Text)>>10) && !source.ContainsAny(s.source.Text, "$"+name, "${"+name) {
		diagnostic.Severity = diag.Warning
	}
	s.Diagnostics.Add(diagnostic)
}

func (s *shell) reportInvalidExport(word value) {
	diagnostic := diag.BrokenScript.Warnf(word.Pos(), "export treats this word as a variable name, and rejects it").
		WithSuggestion("remove the spaces around =, and quote a value that contains spaces")
	if s.errexit && !s.commandTemplate.Conditional {
		diagnostic.Severity = diag.Error
	}
	s.Diagnostics.Add(diagnostic)
}

// checkProgram reports a command line or an assignment that is used as a program name.
func (s *shell) checkProgram(command *workload.Command) {
	program := command.Argv[0]
	text := strings.TrimSpace(program.Pattern())
	first, _, hasSpace := strings.Cut(text, " ")
	if name, _, assigns := strings.Cut(first, "="); assigns && syntax.ValidName(name) {
		s.Diagnostics.Add(diag.BrokenScript.Errorf(program.Pos(), "%s=... is treated as the program to run, not as an assignment", name).
			WithNote(source.Span{}, "only a shell performs assignments, and only those that are literal in its script").
			WithSuggestion("export the variable, or put env before it"))
	} else if hasSpace && (strings.Contains(text, " -") || strings.Contains(text, ".py")) && !strings.Contains(first, symbolic.Placeholder) {
		s.Diagnostics.Add(diag.BrokenScript.Errorf(program.Pos(), "this entire command line is treated as one program name").
			WithSuggestion("pass it as separate words, or to bash -c"))
	}
}

// checkInlineScript reports bash -c followed by separate words instead of one script.
func (s *shell) checkInlineScript(args []value) {
	script, known := args[0].KnownText()
	if !known || len(args) == 1 || strings.Contains(script, "$") {
		return
	}
	if isFlag := strings.HasPrefix(args[1].Pattern(), "--") && !args[1].Is("--"); isFlag || !strings.ContainsAny(script, whitespace) {
		s.Diagnostics.Add(diag.BrokenScript.Errorf(args[1].Pos(), "the shell runs only the first word after -c, and ignores this word and the following ones").
			WithSuggestion("quote the entire command as one string"))
	}
}

// checkUnclosedExpansion reports ${NAME/path without a closing brace, which consumes the following lines as a pattern.
func (s *shell) checkUnclosedExpansion(x *syntax.ParamExp) {
	if x.Repl != nil && x.Rbrace.Line() > x.Dollar.Line()+1 {
		s.Diagnostics.Add(diag.BrokenScript.Errorf(s.getSpan(x), "this ${ is not closed until line %d", s.source.Pos(int(x.Rbrace.Offset()), 0).Line()).
			WithSuggestion("write ${%s}", x.Param.Value))
	}
}

// checkQuotedHostList reports quotes that prevent the field splitting of a host list.
func (s *shell) checkQuotedHostList(words []*syntax.Word, items []value) {
	if len(words) != 1 || len(items) != 1 || !items[0].Has(symbolic.HostList) || s.getNodeCount().PositiveInt() == 1 {
		return
	}
	if text := s.getSourceText(words[0]); strings.HasPrefix(text, `"`) && !strings.Contains(text, "[@]") {
		s.Diagnostics.Add(diag.BrokenScript.Errorf(s.getSpan(words[0]), "the quotes make one word of all the host names").WithSuggestion("remove the quotes"))
	}
}
