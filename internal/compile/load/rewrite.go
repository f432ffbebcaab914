package load

import (
	"fmt"
	"strconv"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/limit"
	"trainc.dev/trainc/internal/source"
)

var errTooDeep = fmt.Errorf("nested deeper than the limit of %d levels", limit.MaxDepth)

// rewriteSyntax prepares file for evaluation in one pass. It rejects deep nesting, normalizes numbers and tags,
// and adds size checks to operations that can allocate a terabyte before the watchdog runs.
func rewriteSyntax(file *ast.File) (err error) {
	depth := 0
	ast.Walk(file, func(node ast.Node) bool {
		if isNestingNode(node) {
			if depth++; depth > limit.MaxDepth && err == nil {
				err = fmt.Errorf("%s: %w", job.ConvertPosition(node.Pos()), errTooDeep)
			}
		}
		return true
	}, func(node ast.Node) {
		if isNestingNode(node) {
			depth--
		}
		switch node := node.(type) {
		case *ast.CallExpr:
			limitCall(node)
		case *ast.BinaryExpr:
			switch {
			case node.Op == token.QUO:
				normalizeQuotient(node)
			case node.Op != token.MUL:
			case isStringExpr(node.X, limit.MaxDepth):
				node.Y = limitRepeatCount(node.Y, node.X)
			case isStringExpr(node.Y, limit.MaxDepth):
				node.X = limitRepeatCount(node.X, node.Y)
			}
		case *ast.BasicLit:
			expandExponent(node)
		case *ast.Field:
			inferTagType(node)
		}
	})
	return err
}

func isNestingNode(node ast.Node) bool {
	switch node.(type) {
	case *ast.StructLit, *ast.ListLit, *ast.ParenExpr, *ast.CallExpr:
		return true
	}
	return false
}

func isCallTo(call *ast.CallExpr, function string) bool {
	selector, ok := call.Fun.(*ast.SelectorExpr)
	return ok && getLabelName(selector.Sel) == function
}

// isStringExpr reports whether the syntax proves that node is a string, following at most maxDepth references.
func isStringExpr(node ast.Node, maxDepth int) bool {
	if maxDepth == 0 {
		return false
	}
	switch node := node.(type) {
	case *ast.BasicLit:
		return node.Kind == token.STRING
	case *ast.Interpolation:
		return true
	case *ast.CallExpr:
		return isCallTo(node, "Repeat") || isCallTo(node, "Join")
	case *ast.ParenExpr:
		return isStringExpr(node.X, maxDepth-1)
	case *ast.BinaryExpr:
		return isStringExpr(node.X, maxDepth-1)
	case *ast.Ident:
		return isStringExpr(node.Node, maxDepth-1)
	}
	return false
}

// limitCall guards the size argument of those standard library functions whose result is as large as that argument.
func limitCall(call *ast.CallExpr) {
	switch {
	case len(call.Args) == 2 && isCallTo(call, "Repeat"):
		call.Args[1] = limitRepeatCount(call.Args[1], call.Args[0])
	case len(call.Args) == 2 && isCallTo(call, "Lsh"), len(call.Args) == 3 && isCallTo(call, "Set"):
		call.Args[1] = limitSize(call.Args[1], call.Args[1], maxBitIndex, fmt.Sprintf("the bit index exceeds the limit of %d", maxBitIndex))
	}
}

const maxBitIndex = 1 << 16

func limitRepeatCount(count, repeated ast.Expr) ast.Expr {
	size := ast.NewBinExpr(token.MUL, count, ast.NewCall(ast.NewPredeclared("len"), repeated))
	return limitSize(count, size, source.MaxSize, fmt.Sprintf("it repeats something past the limit of %d MiB for a value", source.MaxSize>>20))
}

// limitSize returns an expression that evaluates to argument, or to an error with message if size exceeds maxSize.
func limitSize(argument, size ast.Expr, maxSize int, message string) ast.Expr {
	failure := ast.NewCall(ast.NewPredeclared("error"), ast.NewString(message))
	ast.SetPos(failure, argument.Pos())
	return selectIf(ast.NewBinExpr(token.GTR, size, ast.NewLit(token.INT, strconv.Itoa(maxSize))), failure, argument)
}
