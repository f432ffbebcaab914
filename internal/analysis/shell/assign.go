package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// evalAssign evaluates a scalar or an array assignment.
func (s *shell) evalAssign(x *syntax.Assign) workload.Variable {
	name, pos := x.Name.Value, s.getSpan(x.Name)
	var old array
	if x.Append {
		old = s.lookupVariable(name)
	}
	switch {
	case x.Index != nil || x.Array != nil && slices.ContainsFunc(x.Array.Elems, hasIndex):
		s.invalidateVariable(name, pos)
	case x.Array != nil:
		words := make([]*syntax.Word, len(x.Array.Elems))
		for i, element := range x.Array.Elems {
			words[i] = element.Value
		}
		items := slices.Concat(old.items, s.expandFields(words))
		s.checkQuotedHostList(words, items)
		s.ConsumeBudget(len(items) / 8)
		s.setArray(name, array{items, old.isIncomplete || slices.ContainsFunc(items, hasUnknownWordCount)}, pos)
	case x.Append:
		s.setVariable(name, s.concatValues(old.getFirst(), s.expandWord(x.Value)), pos)
	default:
		s.setVariable(name, s.expandWord(x.Value), pos)
	}
	return workload.Variable{Name: name, Value: s.variables[name].getFirst(), Pos: pos}
}

func hasIndex(element *syntax.ArrayElem) bool { return element.Index != nil || element.Value == nil }

// evalDeclaration runs export, local, declare and readonly.
func (s *shell) evalDeclaration(x *syntax.DeclClause) status {
	variant := x.Variant.Value
	exports, isLocal := variant == "export", s.locals != nil && variant != "export" && variant != "readonly"
	var assigned []workload.Variable
	for _, arg := range x.Args {
		if arg.Name == nil {
			for _, word := range s.expandFields([]*syntax.Word{arg.Value}) {
				if text := word.Pattern(); strings.HasPrefix(text, "-") {
					exports, isLocal = exports || strings.Contains(text, "x"), isLocal && !strings.Contains(text, "g")
					if !exports && strings.ContainsAny(text, "fp") { // The printed definitions are equivalent to an eval of unknown text.
						s.writeOutput(s.concatValues(newLiteral("eval "), s.newSymbol(symbolic.Unknown, x)))
					}
				} else if exports {
					s.exportWord(word)
				}
			}
			continue
		}
		name := arg.Name.Value
		if _, saved := s.locals[name]; isLocal && !saved {
			s.locals[name] = s.variables[name]
		}
		if !arg.Naked {
			assigned = append(assigned, s.evalAssign(arg))
		} else if isLocal {
			s.setArray(name, array{}, s.getSpan(arg))
		}
		for _, prefix := range x.Assigns {
			// A prefix assignment persists only if the command exports it, as in a=1 export a.
			if arg.Naked && exports && prefix.Name.Value == name {
				assigned = append(assigned, s.evalAssign(prefix))
			}
		}
		if exports {
			s.exportVariable(name)
		}
	}
	s.checkFolding(variant, toNodes(x.Args))
	s.recordCommand(x, []value{s.locateLiteral(variant, getStartOffset(x.Variant))}).Assigns = assigned
	return succeeded
}

// exportWord exports word, a NAME=VALUE or a NAME that results from expansion or quote removal.
func (s *shell) exportWord(word value) {
	before, v, assigns := word.Cut("=")
	name, known := before.KnownText()
	switch {
	case !known && !isNonCommand(word):
		s.hasUnknownAssignments = true
	case !syntax.ValidName(name):
		s.reportInvalidExport(word)
	case assigns:
		s.setVariable(name, v, before.Pos())
		fallthrough
	default:
		s.exportVariable(name)
	}
}

// restoreVariables restores the saved variables that a function or a prefix assignment shadowed.
func (s *shell) restoreVariables(saved map[string]*variable) {
	for name, old := range saved {
		if s.variables[name] = old; old == nil {
			delete(s.variables, name)
		}
	}
}

// evalRead runs read and mapfile.
func (s *shell) evalRead(args []value, splitsLines bool) {
	var names []value
	readsAll, isArray := false, splitsLines
	for i := 0; i < len(args); i++ {
		text := args[i].Pattern()
		switch {
		case !strings.HasPrefix(text, "-"):
			names = append(names, args[i])
		case strings.HasSuffix(text, "a"):
			isArray = true
		case strings.ContainsAny(text[len(text)-1:], "dpnNu") && i+1 < len(args):
			i++
			readsAll = readsAll || strings.HasSuffix(text, "d") && args[i].Is("")
		}
	}
	input := s.stdin
	if !readsAll && !splitsLines {
		input, _, _ = input.Cut("\n")
	}
	for _, name := range names {
		switch {
		case input == nil || len(names) > 1 || s.commandTemplate.Repeated:
			s.invalidateVariable(name.String(), name.Pos())
		case isArray:
			f := fieldSplitter{separators: s.getSeparators()}
			if splitsLines {
				f.separators = "\n"
			}
			f.appendSplit(input)
			s.ConsumeBudget(len(f.words))
			s.setArray(name.String(), array{f.finishWords(), hasUnknownWordCount(input)}, name.Pos())
		case input.Has(symbolic.HostList):
			s.setVariable(name.String(), symbolic.Symbol(symbolic.FirstHost, input.String(), input.Pos()), name.Pos())
		default:
			s.setVariable(name.String(), trimValue(input, s.getSeparators()), name.Pos())
		}
	}
}

func trimValue(v value, cutset string) value {
	text := v.Pattern()
	rest := strings.TrimLeft(text, cutset)
	from := len(text) - len(rest)
	return v.Slice(from, from+len(strings.TrimRight(rest, cutset)))
}

func (s *shell) unsetVariables(names []value) {
	for _, name := range names {
		s.variables[name.String()] = &variable{}
	}
}
