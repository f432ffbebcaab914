package load

import (
	"regexp"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"
	"github.com/cockroachdb/apd/v3"
)

// maxExponent limits the digits that an exponent may expand to.
const maxExponent = 400

// formatNumber formats a number for Python's int() and float(). A decimal literal keeps its digits,
// since 1.0 is not 1 to Lightning and 12.10 is not version 12.1. Other numbers get the shortest
// decimal: 500 and not 5.0E+2.
func formatNumber(value cue.Value) string {
	encoded, _ := value.MarshalJSON() // value is a number
	if value.Kind() == cue.IntKind {
		return string(encoded)
	}
	number, _, err := apd.NewFromString(string(encoded))
	if err != nil || max(number.Exponent, -number.Exponent) > maxExponent {
		return string(encoded)
	}
	// getLiteralText unifies, which is slow, and the literal matters only for trailing zeros.
	if text := number.Text('f'); number.Exponent < 0 && !strings.HasSuffix(text, "0") {
		return text
	}
	if text := getLiteralText(value); !strings.Contains(text, ".") || strings.ContainsAny(text, "eE") {
		number.Reduce(number)
	} else if strings.HasSuffix(text, ".") && number.Exponent == 0 {
		return number.Text('f') + ".0"
	}
	return number.Text('f')
}

// getLiteralText returns the unsigned literal that a number originates from, or "" if it is computed.
func getLiteralText(value cue.Value) string {
	// With several conjuncts, Source returns the origin of the result and not the field.
	node := value.Unify(getBuiltInContext().BuildExpr(ast.NewIdent("_"))).Source()
	if signed, ok := node.(*ast.UnaryExpr); ok {
		node = signed.X
	}
	if number, ok := node.(*ast.BasicLit); ok {
		return number.Value
	}
	return ""
}

// trimZeroFraction converts "2.0" to "2", and returns other text unchanged.
func trimZeroFraction(text string) string {
	if integer, fraction, ok := strings.Cut(text, "."); ok && strings.Trim(fraction, "0") == "" {
		return integer
	}
	return text
}

// normalizeQuotient rewrites a division so that an integer result interpolates as digits: CUE formats
// 1000/2 as 5.0E+2 and 1024/16 as 64.0, and int() rejects both. Its value and type do not change.
func normalizeQuotient(division *ast.BinaryExpr) {
	original := *division
	exact := func() ast.Expr { return ast.NewIdent("quotient") }
	// CUE keeps 34 digits, so adding and subtracting 2e33 rounds to a float with the exponent 0.
	rounded := func() ast.Expr {
		offset := ast.NewLit(token.FLOAT, "2"+strings.Repeat("0", 33)+"e0")
		return ast.NewBinExpr(token.SUB, ast.NewBinExpr(token.ADD, exact(), offset), offset)
	}
	binding := &ast.Comprehension{
		Clauses: []ast.Clause{&ast.ForClause{Value: ast.NewIdent("quotient"), Source: ast.NewList(&original)}},
		Value:   ast.NewStruct(ast.Embed(selectIf(ast.NewBinExpr(token.EQL, rounded(), exact()), rounded(), exact()))),
	}
	division.X = &ast.ParenExpr{Lparen: original.Pos(), X: &ast.IndexExpr{X: ast.NewList(binding), Index: ast.NewLit(token.INT, "0")}}
	division.Op, division.Y = token.MUL, &ast.BasicLit{ValuePos: original.End().Add(-1), Kind: token.INT, Value: "1"}
}

// selectIf returns `[if condition {then}, otherwise][0]`.
func selectIf(condition, then, otherwise ast.Expr) ast.Expr {
	guarded := &ast.Comprehension{Clauses: []ast.Clause{&ast.IfClause{Condition: condition}}, Value: ast.NewStruct(ast.Embed(then))}
	return &ast.IndexExpr{X: ast.NewList(guarded, otherwise), Index: ast.NewLit(token.INT, "0")}
}

// expandExponent rewrites the literal 1e5 as 100000e0, which is still a float.
func expandExponent(number *ast.BasicLit) {
	if number.Kind != token.FLOAT || !strings.ContainsAny(number.Value, "eE") {
		return
	}
	if decimal, _, err := apd.NewFromString(number.Value); err == nil && decimal.Exponent > 0 && decimal.Exponent <= maxExponent {
		number.Value = decimal.Text('f') + "e0"
	}
}

// hashPattern matches an abbreviated commit hash that YAML parses as a float, such as 1234e56.
var hashPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9]+e[0-9]+$`) })

const minHashLength = 7

// quoteHashes converts such floats to strings in a YAML file, where no quotes distinguish the two.
func quoteHashes(file *ast.File) {
	ast.Walk(file, nil, func(node ast.Node) {
		number, ok := node.(*ast.BasicLit)
		if !ok || number.Kind != token.FLOAT {
			return
		}
		// CUE's decoder gives this prefix to an integer that overflows 64 bits, and then fails to parse it.
		text, overflows := strings.CutPrefix(number.Value, "number & ")
		if len(text) >= minHashLength && (overflows || hashPattern().MatchString(text)) {
			number.Kind, number.Value = token.STRING, literal.String.Quote(text)
		}
	})
}
