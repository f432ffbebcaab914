package importer

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// The shell evaluator serves vet, so it approximates: it assumes that a sourced file changes no variable, for example.
// A value is exact if the evaluator's result is what bash computes, with a symbol for each part that is known only at
// run time. Import writes only exact values to fields. Exactness is proved from an allowlist of syntax.

// findInexactNode returns the first node of s whose value is not provably exact, or nil.
func (c *converter) findInexactNode(script *script, s *statement) (inexact syntax.Node) {
	text := s.script.Text
	getStart := func(n syntax.Node) uint32 { return text.Pos(getOffset(n.Pos()), getOffset(n.End())).Start }
	root := syntax.Node(s.Stmt)
	var derivedWords map[*syntax.Word]bool
	hereDocuments := map[*syntax.Word]bool{}
	if s == script.launch {
		if call := script.findLaunchCall(); call != nil {
			root, derivedWords = call, c.findDerivedWords(call, text)
		}
	}
	syntax.Walk(root, func(n syntax.Node) bool {
		isExact := true
		switch n := n.(type) {
		case *syntax.Word:
			if derivedWords[n] {
				return false
			}
			isExact = hereDocuments[n] || c.traceTildes(n, getStart(n))
		case *syntax.Assign:
			isExact = n.Index == nil && (!n.Append || c.isAssigned(n.Name.Value) && c.isExactVariable(n.Name.Value) || n.Array != nil && !c.isAssigned(n.Name.Value))
		case *syntax.Redirect:
			if n.Hdoc != nil {
				hereDocuments[n.Hdoc] = true
			}
		case *syntax.ArrayElem:
			isExact = n.Index == nil
		case *syntax.SglQuoted:
			isExact = !n.Dollar || !strings.Contains(strings.NewReplacer(`\n`, "", `\t`, "").Replace(n.Value), `\`)
		case *syntax.ProcSubst, *syntax.ExtGlob:
			isExact = false
		case *syntax.ParamExp, *syntax.ArithmExp, *syntax.CmdSubst:
			p, _ := n.(*syntax.ParamExp)
			isSymbol, isBranchValue := c.isSymbol(n, getStart(n)), s == script.launch && p != nil && p.Param != nil && p.Exp == nil && c.branchVariables[p.Param.Value]
			if s == script.launch && (isSymbol || p != nil && p.Param != nil && p.Exp == nil && !c.isAssigned(p.Param.Value)) {
				c.launchExpansions[getStart(n)] = &hoistedExpansion{script: script, code: text.Slice(getOffset(n.Pos()), getOffset(n.End()))}
			}
			if isSymbol {
				return false
			}
			isExact = isBranchValue || c.isExactExpansion(script, n) && (p == nil || p.Exp == nil || p.Exp.Op != syntax.AssignUnsetOrNull || s.isPlainAssignment)
		}
		if inexact == nil && n != nil && (!isExact || c.altersExpansion) {
			inexact = n
		}
		return true
	})
	return inexact
}

// isSymbol reports whether the evaluator represents the entire expansion n, at the offset start, by one symbol. bash then
// evaluates n in the job too, so its content does not matter.
func (c *converter) isSymbol(n syntax.Node, start uint32) bool {
	p, isParameter := n.(*syntax.ParamExp)
	if !isParameter || p.Param == nil {
		return c.symbols[start]
	}
	name := p.Param.Value
	index, _ := p.Index.(*syntax.Word)
	isList := name == "@" || name == "*" || index != nil && (index.Lit() == "@" || index.Lit() == "*")
	isPlain := p.Index == nil && p.Slice == nil && p.Repl == nil && !p.Length && !p.Excl && (p.Exp == nil || p.Exp.Op <= syntax.AssignUnsetOrNull)
	return c.symbols[start] && !isList && (!isPlain || name == "RANDOM" || name == "SRANDOM")
}

// traceTildes records a leading ~ of w, at the offset start, and reports whether w has no other tilde expansion.
func (c *converter) traceTildes(w *syntax.Word, start uint32) bool {
	for i, part := range w.Parts {
		literal, ok := part.(*syntax.Lit)
		if !ok {
			continue
		}
		text := literal.Value
		if i == 0 && strings.HasPrefix(text, "~") {
			if c.isAssigned("HOME") || !strings.HasPrefix(text, "~/") && w.Lit() != "~" {
				return false
			}
			c.homePrefixes[start] = true
		}
		if strings.Contains(text, ":~") || strings.Contains(text, "=~") {
			return false
		}
	}
	return true
}

func (c *converter) isExactExpansion(script *script, n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.ParamExp:
		return c.isExactParameter(script, n)
	case *syntax.ArithmExp:
		return c.isExactArithmetic(n)
	case *syntax.CmdSubst:
		return len(n.Stmts) == 1 && isHereDocumentOutput(n.Stmts[0])
	}
	return false
}

// isHereDocumentOutput reports whether stmt is cat <<EOF.
func isHereDocumentOutput(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) == 1 && call.Args[0].Lit() == "cat" && len(stmt.Redirs) == 1 && stmt.Redirs[0].Op == syntax.Hdoc
}

func (c *converter) isExactParameter(script *script, p *syntax.ParamExp) bool {
	if p.Param == nil || p.Excl || p.Slice != nil || p.Repl != nil || p.Length {
		return false
	}
	name := p.Param.Value
	if shell.IsArgumentParameter(name) {
		// The tag args contains the arguments after the numbered ones.
		isExact := c.shiftCount >= 0 && (isPositionalParameter(name) || name == "@" && p.Exp == nil && (script != c.scripts[0] || c.argumentCount <= c.shiftCount))
		return isExact && (p.Exp == nil || p.Exp.Op == syntax.DefaultUnsetOrNull || p.Exp.Op == syntax.ErrorUnsetOrNull)
	}
	value := c.getVariable(name).value
	switch index, _ := p.Index.(*syntax.Word); {
	case !c.isExactVariable(name):
		return false
	case p.Index != nil:
		return p.Exp == nil && index != nil && c.isAssigned(name) && (index.Lit() == "@" || decimalPattern.MatchString(index.Lit()))
	case p.Exp == nil || p.Exp.Op == syntax.ErrorUnset || p.Exp.Op == syntax.ErrorUnsetOrNull:
		return true
	case p.Exp.Op == syntax.DefaultUnsetOrNull || p.Exp.Op == syntax.AssignUnsetOrNull:
		return !c.isAssigned(name) || !isUnknown(value) || len(value) == 1 && value[0].Kind == symbolic.Input
	}
	isRemoval := slices.Contains([]syntax.ParExpOperator{syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix}, p.Exp.Op)
	return isRemoval && !isUnknown(value) && !value.DependsOnDefault() && p.Exp.Word != nil && p.Exp.Word.Lit() != "" && !strings.Contains(p.Exp.Word.Lit(), `\`)
}

// isExactVariable reports whether the evaluator has the exact current value of the variable name.
func (c *converter) isExactVariable(name string) bool {
	v := c.getVariable(name)
	switch {
	case !syntax.ValidName(name) || isShellVariable(name) && !slices.Contains([]string{"HOME", "PWD", "HOSTNAME"}, name):
		return false
	case v.assignmentCount == 0 || c.isProvided(name):
		return true
	}
	return v.isExact && v.generation == c.generation
}

// isShellVariable reports whether bash itself sets or interprets the variable name.
func isShellVariable(name string) bool {
	return strings.HasPrefix(name, "BASH") || slices.Contains(shellVariables, name)
}

var shellVariables = strings.Fields(`_ CDPATH EPOCHREALTIME EPOCHSECONDS EUID GLOBIGNORE HOME HOSTNAME IFS LINENO OLDPWD OPTARG OPTIND OSTYPE
	PIPESTATUS PPID PWD RANDOM REPLY SECONDS SHLVL SRANDOM UID`)

// decimalPattern excludes a leading zero, which makes a number octal.
var decimalPattern = regexp.MustCompile(`^-?(0|[1-9][0-9]*)$`)

// isExactArithmetic reports whether every operand of expression is a decimal number.
func (c *converter) isExactArithmetic(expression *syntax.ArithmExp) bool {
	isExact := true
	syntax.Walk(expression, func(n syntax.Node) bool {
		literal, ok := n.(*syntax.Lit)
		switch {
		case !ok || decimalPattern.MatchString(literal.Value):
		case !c.isAssigned(literal.Value):
			isExact = isExact && (slurm.IsVariable(literal.Value) || decimalPattern.MatchString(c.findPodVariable(literal.Value).Get("value").String()))
		default:
			isExact = isExact && c.isExactVariable(literal.Value) && decimalPattern.MatchString(c.getVariable(literal.Value).value.String())
		}
		return true
	})
	return isExact
}

// requireExactLaunch rejects the strategy if a word of the launch in script is inexact and starts before endOffset.
func (c *converter) requireExactLaunch(script *script, endOffset int) {
	if n := script.inexactNode; n != nil && getOffset(n.Pos()) < endOffset {
		c.rejectInexactValue(script.at.Script.Text.Pos(getOffset(n.Pos()), getOffset(n.End())))
	}
}

func (c *converter) rejectInexactValue(pos source.Span) {
	c.reject(pos, "the launch depends on a value that import cannot resolve", "assign it to a separate variable, exactly once, directly before the launch")
}

// findDerivedWords returns the set of the words of call that are launcher flags which trainc derives, or their values.
func (c *converter) findDerivedWords(call *syntax.CallExpr, text *symbolic.Index) map[*syntax.Word]bool {
	if c.step.Launch == nil || c.isVerbatim && c.step.Context.Spawner == workload.Srun {
		return nil
	}
	wordCounts := map[uint32]int{}
	for _, setting := range c.step.Launch.Settings {
		if setting.Origin == workload.FromFlag && launcher.IsDerived(setting.Role) && len(setting.Words) > 0 {
			wordCounts[setting.Words[0].Pos().Start] = len(setting.Words)
		}
	}
	derived := map[*syntax.Word]bool{}
	for i, w := range call.Args {
		wordCount := wordCounts[text.Pos(getOffset(w.Pos()), getOffset(w.End())).Start]
		for _, flagWord := range call.Args[i:min(i+wordCount, len(call.Args))] {
			derived[flagWord] = true
		}
	}
	return derived
}
