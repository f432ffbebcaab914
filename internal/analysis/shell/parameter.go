package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
)

// expandParameter expands $NAME and ${...}.
func (s *shell) expandParameter(x *syntax.ParamExp) []value {
	if x.Param == nil || x.Excl || x.Names != 0 {
		return []value{s.newSymbol(symbolic.Unknown, x)}
	}
	s.checkUnclosedExpansion(x)
	name, index := x.Param.Value, getVariableName(x.Index)
	if name == "@" || name == "*" {
		index = name
	}
	if index == "@" || index == "*" {
		return s.expandAllElements(x, index == "*")
	}
	v := s.tagVariable(s.lookupElement(name, x), name, s.getSpan(x))
	switch {
	case x.Length:
		if text, known := v.KnownText(); known {
			return []value{symbolic.Number(len(text), s.getSpan(x)).DerivedFrom(v)}
		}
		return []value{s.newSymbol(symbolic.Unknown, x)}
	case x.Exp != nil && x.Exp.Op >= syntax.AlternateUnset && x.Exp.Op <= syntax.AssignUnsetOrNull:
		return []value{s.expandDefault(v, x)}
	case x.Exp != nil || x.Slice != nil || x.Repl != nil:
		return []value{s.expandStringOperation(v, x)}
	}
	return []value{v}
}

// tagVariable records in v that it was read from the variable name at pos.
func (s *shell) tagVariable(v value, name string, pos source.Span) value {
	isSecret := secret.IsName(name)
	return v.Map(func(p *symbolic.Part) {
		if !p.Pos.IsValid() {
			p.Pos = pos
		}
		if p.Variable == "" && syntax.ValidName(name) {
			p.Variable = name
		}
		if isSecret {
			p.Secret = name
		}
		if p.Secret == name {
			p.SecretPos = pos
		}
	})
}

func (s *shell) lookupElement(name string, x *syntax.ParamExp) value {
	if n, err := strconv.Atoi(name); err == nil && n > 0 {
		switch {
		case n <= len(s.params.items):
			return s.params.items[n-1]
		case s.params.isIncomplete:
			return value{{Kind: symbolic.Input, Text: "$" + strconv.Itoa(n+s.shiftCount), Expected: true}}
		}
		return newEmpty()
	}
	switch {
	case name == "#" && !s.params.isIncomplete:
		return newLiteral(strconv.Itoa(len(s.params.items)))
	case name == "$":
		name = "RANDOM" // a process id varies in the same way
	case !syntax.ValidName(name):
		return s.newSymbol(symbolic.Unknown, x)
	}
	a := s.lookupVariable(name)
	if x.Index == nil {
		return a.getFirst()
	}
	i, known := s.evalSubscript(x.Index)
	switch isHostList := a.getFirst().Has(symbolic.HostList); {
	case isHostList && known && i == 0:
		return s.newSymbol(symbolic.FirstHost, x)
	case isHostList && known:
		return s.newSymbol(symbolic.OtherHost, x)
	case !known || a.isIncomplete || i < 0 || i >= len(a.items):
		return s.newSymbol(symbolic.Unknown, x)
	}
	return a.items[i]
}

// evalSubscript evaluates a subscript. The key of an associative array is not known.
func (s *shell) evalSubscript(expr syntax.ArithmExpr) (int, bool) {
	operands := s.workload.Operands
	defer func() { s.workload.Operands = operands }()
	return s.evalArithmetic(expr).Int()
}

// expandAllElements expands $@, ${NAME[@]} and their forms with *.
func (s *shell) expandAllElements(x *syntax.ParamExp, isFoldedBetween bool) []value {
	a := s.params
	if name := x.Param.Value; syntax.ValidName(name) {
		a = s.lookupVariable(name)
	} else if a.isIncomplete {
		a.items = append(slices.Clip(a.items), value{{Kind: symbolic.Input, Text: "$@", Pos: s.getSpan(x), Expected: true}})
	}
	switch {
	case x.Length && len(a.items) == 1 && a.getFirst().Has(symbolic.HostList):
		return []value{s.attributeToNode(s.getNodeCount(), x)}
	case x.Length && !a.isIncomplete:
		return []value{symbolic.Number(len(a.items), s.getSpan(x))}
	case x.Repl != nil && x.Repl.All && !isFoldedBetween && s.getSourceText(x) == `${@//\$/\$\$}`:
		// Generated scripts escape each $ with this expansion. Evaluating it keeps the arguments known.
		doubled := make([]value, len(a.items))
		for i, item := range a.items {
			doubled[i] = item.Map(func(p *symbolic.Part) {
				if p.Kind == symbolic.Literal {
					p.Text = strings.ReplaceAll(p.Text, "$", "$$")
				}
			})
		}
		return doubled
	case x.Length || x.Slice != nil || x.Repl != nil || x.Exp != nil:
		return []value{s.newSymbol(symbolic.Unknown, x)}
	case isFoldedBetween:
		separators := s.getSeparators()
		return []value{s.joinWords(a.items, separators[:min(len(separators), 1)])}
	}
	s.ConsumeBudget(len(a.items))
	return slices.Clone(a.items)
}

// getNodeCount is the length of a HostList.
func (s *shell) getNodeCount() value {
	if nodes := s.execContext.Group.Nodes; nodes != nil {
		return nodes
	}
	return symbolic.Symbol(symbolic.JobWide, "...", source.Span{})
}

// expandDefault expands ${NAME:-WORD} and the operators =, + and ?. An Input is assumed to be unset.
func (s *shell) expandDefault(v value, x *syntax.ParamExp) value {
	name, op := x.Param.Value, x.Exp.Op.String()
	input := ""
	if len(v) == 1 && v.Has(symbolic.Input, symbolic.Unset) && strings.HasPrefix(v[0].Text, "$") {
		input = strings.Trim(v[0].Text, "${}")
	}
	isAbsent := isEmpty(v)
	if op[0] != ':' && isAbsent == yes && len(s.lookupVariable(name).items) > 0 {
		isAbsent = no
	}
	switch action := op[len(op)-1]; {
	case action == '?':
		s.markExpected(name)
		return v.Map(func(p *symbolic.Part) { p.Expected = true })
	case action == '+' && isAbsent == yes:
		return newEmpty()
	case action == '+' && isAbsent == no:
		return s.expandWord(x.Exp.Word)
	case action == '+':
		return s.newSymbol(symbolic.Unknown, x)
	case isAbsent == no || isAbsent == maybe && input == "":
		return v
	default:
		fallback := s.expandWord(x.Exp.Word).Map(func(p *symbolic.Part) {
			if p.Default == "" {
				p.Default = input
			}
		})
		if fallback.Is("") && input != "" {
			return v.Map(func(p *symbolic.Part) { p.Kind, p.Expected = symbolic.Input, true })
		}
		if action == '=' {
			s.setVariable(name, fallback, s.getSpan(x))
		}
		return fallback
	}
}

// expandStringOperation expands substring, pattern removal and replacement operators, if all operands are known.
func (s *shell) expandStringOperation(v value, x *syntax.ParamExp) value {
	const maxLength = 4096
	known := len(v.Pattern()) <= maxLength && !v.Has(symbolic.Unset) && s.ConsumeBudget(64)
	requireText := func(v value) string {
		text, ok := v.KnownText()
		known = known && ok && len(text) <= maxLength/16
		return text
	}
	newWord := func(text string) *syntax.Word {
		return &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}}
	}
	evalNumber := func(expr syntax.ArithmExpr) syntax.ArithmExpr {
		if expr == nil {
			return nil
		}
		return newWord(requireText(s.evalArithmetic(expr)))
	}
	edit := syntax.ParamExp{Param: &syntax.Lit{Value: "v"}}
	switch {
	case x.Slice != nil:
		edit.Slice = &syntax.Slice{Offset: evalNumber(x.Slice.Offset), Length: evalNumber(x.Slice.Length)}
	case x.Repl != nil:
		with := &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: requireText(s.expandWord(x.Repl.With))}}}
		edit.Repl = &syntax.Replace{All: x.Repl.All, Orig: newWord(requireText(s.expandWord(x.Repl.Orig))), With: with}
	case x.Exp.Op == syntax.OtherParamOps:
		return s.newSymbol(symbolic.Unknown, x)
	default:
		edit.Exp = &syntax.Expansion{Op: x.Exp.Op, Word: newWord(requireText(s.expandWord(x.Exp.Word)))}
	}
	// A secret stays unknown, since masking would not match the modified text.
	_, isSecret := v.Find(func(p symbolic.Part) bool { return p.Secret != "" })
	if text, ok := v.KnownText(); ok && known && !isSecret {
		config := &expand.Config{Env: expand.ListEnviron("v=" + text)}
		if text, err := expand.Literal(config, &syntax.Word{Parts: []syntax.WordPart{&edit}}); err == nil {
			return symbolic.Text(text, s.getSpan(x)).DerivedFrom(v)
		}
	}
	return s.newSymbol(getDerivedKind(v), x)
}
