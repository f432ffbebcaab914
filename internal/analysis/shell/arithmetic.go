package shell

import (
	"math"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
)

func (s *shell) evalArithmetic(expr syntax.ArithmExpr) value {
	if expr == nil || !s.enterLevel() {
		return newUnknown(nil)
	}
	defer s.leaveLevel()
	switch x := expr.(type) {
	case *syntax.Word:
		v := s.expandWord(x)
		if name := x.Lit(); syntax.ValidName(name) {
			v = s.tagVariable(s.lookupVariable(name).getFirst(), name, s.getSpan(x))
		}
		if text, known := v.KnownText(); known && source.ContainsAny(text, "+", "*", "/", " - ") {
			return s.evalArithmeticText(v)
		}
		return v
	case *syntax.ParenArithm:
		return s.evalArithmetic(x.X)
	case *syntax.UnaryArithm:
		return s.evalUnary(x)
	case *syntax.BinaryArithm:
		return s.evalBinary(x)
	}
	return newUnknown(nil)
}

// evalArithmeticText parses text as an arithmetic expression, and evaluates it.
func (s *shell) evalArithmeticText(text value) value {
	outer := s.source
	defer func() { s.source = outer }()
	s.source = text.Index()
	if !s.ConsumeBudget(len(s.source.Text)) {
		return newUnknown(text)
	}
	expr, err := syntax.NewParser().Arithmetic(strings.NewReader(truncateCommentRuns(s.source.Text)))
	if err != nil || expr == nil || int(expr.End().Offset()) < len(strings.TrimRight(s.source.Text, whitespace)) {
		return newUnknown(text)
	}
	return s.evalArithmetic(expr)
}

func (s *shell) evalLet(expr syntax.ArithmExpr) {
	if quoted, ok := expr.(*syntax.Word); ok {
		s.evalArithmeticText(s.expandWord(quoted))
		return
	}
	s.evalArithmetic(expr)
}

func (s *shell) evalUnary(x *syntax.UnaryArithm) value {
	v, op := s.evalArithmetic(x.X), x.Op.String()
	switch x.Op {
	case syntax.Inc, syntax.Dec:
		updated := s.applyOperator(v, op[:1], newLiteral("1"))
		if s.setVariable(getVariableName(x.X), updated, s.getSpan(x)); !x.Post {
			return updated
		}
		return v
	case syntax.Not:
		op = "=="
	}
	return s.applyOperator(newLiteral("0"), op, v)
}

func (s *shell) evalBinary(x *syntax.BinaryArithm) value {
	if op, assigns := parseAssignOperator(x.Op); assigns {
		v := s.evalArithmetic(x.Y)
		if op != "" {
			v = s.applyOperator(s.evalArithmetic(x.X), op, v)
		}
		s.setVariable(getVariableName(x.X), v, s.getSpan(x))
		return v
	}
	left := s.evalArithmetic(x.X)
	if branches, ok := x.Y.(*syntax.BinaryArithm); ok && x.Op == syntax.TernQuest {
		switch compareValues(left, "-ne", newLiteral("0")) {
		case yes:
			return s.evalArithmetic(branches.X)
		case no:
			return s.evalArithmetic(branches.Y)
		}
		return newUnknown(left)
	}
	return s.applyOperator(left, x.Op.String(), s.evalArithmetic(x.Y))
}

// parseAssignOperator returns the binary operator of an assignment, such as "+" for +=, and whether op assigns.
func parseAssignOperator(op syntax.BinAritOperator) (string, bool) {
	if slices.Contains([]syntax.BinAritOperator{syntax.Eql, syntax.Neq, syntax.Leq, syntax.Geq}, op) {
		return "", false
	}
	return strings.CutSuffix(op.String(), "=")
}

func getVariableName(expr syntax.ArithmExpr) string {
	if word, ok := expr.(*syntax.Word); ok {
		return word.Lit()
	}
	return ""
}

// applyOperator returns a op b. An Unset operand is returned unchanged, so that it is reported where the result is used.
func (s *shell) applyOperator(a value, op string, b value) value {
	for _, operand := range []value{a, b} {
		if len(operand) != 1 {
			continue
		}
		if p := operand[0]; p.Kind == symbolic.Unset || p.Kind == symbolic.Input && !p.Expected && p.Text == "$"+p.Variable {
			s.workload.Operands = append(s.workload.Operands, p)
			if p.Kind == symbolic.Unset {
				return operand
			}
		}
	}
	x, xKnown := a.Int()
	y, yKnown := b.Int()
	if !xKnown || !yKnown {
		operands := slices.Concat(a, b)
		kind := getDerivedKind(operands)
		if op == "+" && len(operands) == 2 && (xKnown || yKnown) && operands.Has(symbolic.NodeRank, symbolic.TaskRank) {
			kind = symbolic.PerTask // a rank plus a constant still differs between tasks
		}
		return symbolic.Symbol(kind, "...", source.Span{}).DerivedFrom(a, b)
	}
	if n, ok := computeInteger(x, op, y); ok {
		return symbolic.Derive(n, a, b)
	}
	return newUnknown(a)
}

func computeInteger(x int, op string, y int) (int, bool) {
	switch {
	case op == "+":
		return x + y, true
	case op == "-":
		return x - y, true
	case op == "*":
		return x * y, true
	case op == "/" && y != 0:
		return x / y, true
	case op == "%" && y != 0:
		return x % y, true
	case op == "**":
		power := math.Pow(float64(x), float64(y))
		return int(power), y >= 0 && math.Abs(power) <= math.MaxInt32
	case op == "<<" && y >= 0 && y < 32:
		return x << y, true
	}
	result, ok := map[string]bool{
		"==": x == y, "!=": x != y, "<": x < y, "<=": x <= y, ">": x > y, ">=": x >= y,
		"&&": x != 0 && y != 0, "||": x != 0 || y != 0,
	}[op]
	if result {
		return 1, true
	}
	return 0, ok
}

// getDerivedKind returns the kind of a value that is computed only from v.
func getDerivedKind(v value) symbolic.Kind {
	switch {
	case v.Has(symbolic.PerTask):
		return symbolic.PerTask
	case v.Has(symbolic.Unknown, symbolic.Input, symbolic.NodeRank, symbolic.TaskRank, symbolic.LocalRank, symbolic.CurrentHost):
		return symbolic.Unknown
	case v.Has(symbolic.JobWide):
		return symbolic.JobWide
	}
	return symbolic.Unknown
}
