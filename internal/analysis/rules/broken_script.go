package rules

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// checkScriptArguments reports unintended arguments of a launcher or a program. The evaluator reports errors in the
// shell text.
func checkScriptArguments(_ *workload.Workload, step *workload.Step) diag.List {
	for _, word := range slices.Concat([]symbolic.Value{step.Program}, step.Args) {
		if text := word.Pattern(); strings.IndexAny(text, "–—") == 0 && len(text) > len("–") && !strings.Contains(text, " ") {
			return diag.List{diag.BrokenScript.Errorf(word.Pos(), "this starts with a typographic dash, so it is not a flag").WithSuggestion("type - or --")}
		}
	}
	if d, ok := checkUnicodeSpaces(step.Argv); ok {
		return diag.List{d}
	}
	if l := step.Launch; l != nil {
		for _, option := range listLaunchCounts(step) {
			if d, ok := checkLaunchValue(step, option); ok {
				return workload.DowngradeOnDefault(d, option.Value)
			}
		}
		hasCountFlag := l.Get(workload.ProcessesPerNode).Origin == workload.FromFlag && step.Launch.GetProcessCount().Name != "" // not just --help
		switch name := l.Name; {
		case step.Program.Is(`\`):
			return diag.List{diag.BrokenScript.Errorf(step.Program.Pos(), "%s treats this backslash as the script to run", name).
				WithSuggestion("make it the last character of its line, and put the string in double quotes")}
		case l.RunsPython && step.Interpreter != nil && step.Interpreter[0].Pattern() != symbolic.Placeholder:
			return diag.List{diag.BrokenScript.Errorf(step.Interpreter[0].Pos(), "%s starts Python itself, and treats this word as the script", name).
				WithSuggestion("remove it")}
		case step.Program == nil && !l.Incomplete && hasCountFlag && step.InShell:
			return diag.List{diag.BrokenScript.Warnf(l.Pos, "%s is given no script to run", name)}
		}
	}
	if command := step.JoinedCommand; command != nil {
		return diag.List{diag.BrokenScript.Errorf(command.Pos(), "the line above ends with a backslash, so %s is only an argument", command).
			WithSuggestion("remove that backslash")}
	}
	return nil
}

func isSingleQuoted(word symbolic.Value) bool {
	pos := word.Pos()
	return pos.IsValid() && strings.Contains(pos.File.Text[max(pos.Start, 1)-1:min(int(pos.Start)+1, len(pos.File.Text))], "'")
}

// checkUnicodeSpaces finds a space such as U+00A0, at which the shell does not split, in a command's or an option's name
// or before an option. Elsewhere it may be part of a quoted value.
func checkUnicodeSpaces(argv []symbolic.Value) (d diag.Diagnostic, ok bool) {
	isUnicodeSpace := func(r rune) bool { return r > unicode.MaxASCII && unicode.IsSpace(r) }
	for i, word := range argv {
		text := word.Pattern()
		offset := strings.IndexFunc(text, isUnicodeSpace)
		if offset < 0 || strings.Contains(text, " ") || i > 0 && text[0] != '-' && isSingleQuoted(word) {
			continue
		}
		char, size := utf8.DecodeRuneInString(text[offset:])
		isInOptionName := text[0] == '-' && !strings.Contains(text[:offset], "=")
		if i == 0 || offset == 0 || isInOptionName || strings.HasPrefix(text[offset+size:], "-") || strings.HasSuffix(text[:offset], ".py") {
			return diag.BrokenScript.Errorf(word.Slice(offset, offset+size).Pos(), "this is a non-breaking or other Unicode space (%U), so the shell does not split the word here", char).
				WithSuggestion("replace it with an ordinary space"), true
		}
	}
	return d, false
}

func checkLaunchValue(step *workload.Step, option workload.Option) (d diag.Diagnostic, ok bool) {
	text, known := option.Value.KnownText()
	pos := option.Locate(step.Pos)
	switch _, reference, unexpanded := strings.Cut(text, "$"); {
	case option.Name == step.Launch.Get(workload.NodeRank).Name && len(option.Value) == 1 && option.Value.Has(symbolic.CurrentHost):
		return workload.AddOriginNote(diag.BrokenScript.Errorf(pos, "%s gets the name of the %s, which is not a number", option.Name, getNodeNoun(step)), option.Value), true
	case !known || option.Value.Has(symbolic.Unset):
	case unexpanded:
		// In a manifest, a variable that the pod does not define is a placeholder for envsubst, and the manifest reader checks
		// the container's command.
		ok = step.Context.Spawner != workload.Kubelet || step.InShell && step.Env.Get(strings.Trim(reference, "{}()")) != nil
		d = diag.BrokenScript.Errorf(pos, "%s gets the text %s, which no shell expands", option.Name, text).WithSuggestion("run the command through bash -c")
	case text == "" || text == "=" || strings.HasPrefix(text, "--"):
		// An empty variable is often a template placeholder.
		return downgradeIf(text != "=" && step.Program.PositiveInt() == 0, diag.BrokenScript.Errorf(pos, "%s has no value", option.Name)), true
	case option.Name == step.Launch.GetProcessCount().Name && strings.ContainsAny(text, ":(,*+") ||
		option.Name == step.Launch.Get(workload.Nodes).Name && strings.ContainsAny(text, "(,*+"):
		return workload.AddOriginNote(diag.BrokenScript.Errorf(pos, "%s gets %q, which is not a number", option.Name, text), option.Value).
			WithSuggestion("use an integer, such as $SLURM_GPUS_ON_NODE, and $((...)) for arithmetic"), true
	}
	return d, ok
}
