package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/symbolic"
)

// getDefiniteText returns the text of v if it can decide a condition. A default cannot, since the caller may override
// it.
func getDefiniteText(v value) (string, bool) {
	text, known := v.KnownText()
	return text, known && !v.DependsOnDefault() && !v.Has(symbolic.Unset)
}

func isEmpty(v value) tristate {
	if text, ok := getDefiniteText(v); ok {
		return toTristate(text == "")
	}
	if slices.ContainsFunc(v, func(p symbolic.Part) bool {
		return p.Kind > symbolic.Input || p.Kind == symbolic.Literal && p.Text != ""
	}) {
		return no
	}
	return maybe
}

func compareValues(a value, op string, b value) tristate {
	x, xOK := getDefiniteText(a)
	y, yOK := getDefiniteText(b)
	if !xOK || !yOK {
		return maybe
	}
	switch op {
	case "=", "==":
		return toTristate(x == y)
	case "!=":
		return toTristate(x != y)
	}
	m, mOK := a.Int()
	n, nOK := b.Int()
	result, ok := computeInteger(m, map[string]string{"-eq": "==", "-ne": "!=", "-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">="}[op], n)
	if !mOK || !nOK || !ok {
		return maybe
	}
	return toTristate(result == 1)
}

func (s *shell) evalUnaryTest(op string, v value) tristate {
	for _, p := range v {
		if p.Kind == symbolic.Input && p.Variable != "" {
			s.markExpected(p.Variable)
		}
	}
	switch op {
	case "-z":
		return isEmpty(v)
	case "-n":
		return isEmpty(v).not()
	case "-v":
		s.markExpected(v.String())
	}
	return maybe
}

// matchPattern reports whether subject matches pattern, as in case or [[ == ]].
func (s *shell) matchPattern(subject value, pattern *syntax.Word) tristate {
	if pattern.Lit() == "*" {
		return yes
	}
	text, textOK := getDefiniteText(subject)
	glob, globOK := getDefiniteText(s.expandWord(pattern))
	if !textOK || !globOK || strings.ContainsAny(glob, "[") || !s.ConsumeBudget(len(text)*len(glob)>>8) {
		return maybe
	}
	// path.Match stops * at a slash, which the shell does not do here.
	matches, err := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(text, "/", "\x00"))
	if err != nil {
		return maybe
	}
	return toTristate(matches)
}

// evalTest evaluates [[ ... ]].
func (s *shell) evalTest(expr syntax.TestExpr) tristate {
	if !s.enterLevel() {
		return maybe
	}
	defer s.leaveLevel()
	switch x := expr.(type) {
	case *syntax.Word:
		return s.evalUnaryTest("-n", s.expandWord(x))
	case *syntax.ParenTest:
		return s.evalTest(x.X)
	case *syntax.UnaryTest:
		if x.Op == syntax.TsNot {
			return s.evalTest(x.X).not()
		}
		if word, ok := x.X.(*syntax.Word); ok {
			return s.evalUnaryTest(x.Op.String(), s.expandWord(word))
		}
	case *syntax.BinaryTest:
		left, leftOK := x.X.(*syntax.Word)
		right, rightOK := x.Y.(*syntax.Word)
		switch op := x.Op.String(); {
		case op == "&&":
			return s.evalTest(x.X).and(s.evalTest(x.Y))
		case op == "||":
			return s.evalTest(x.X).or(s.evalTest(x.Y))
		case !leftOK || !rightOK:
		case op == "=" || op == "==":
			return s.matchPattern(s.expandWord(left), right)
		case op == "!=":
			return s.matchPattern(s.expandWord(left), right).not()
		default:
			return compareValues(s.expandWord(left), op, s.expandWord(right))
		}
	}
	return maybe
}

// evalTestArguments evaluates the arguments of test and [.
func (s *shell) evalTestArguments(args []value) tristate {
	switch {
	case len(args) > 4:
	case len(args) > 1 && args[0].Is("!"):
		return s.evalTestArguments(args[1:]).not()
	case len(args) == 1 && !args[0].Is("-n", "-z"):
		return s.evalUnaryTest("-n", args[0])
	case len(args) == 2:
		return s.evalUnaryTest(args[0].String(), args[1])
	case len(args) == 3:
		return compareValues(args[0], args[1].String(), args[2])
	}
	return maybe
}
