package kube

import (
	"strconv"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/yamldoc"
)

// readCount returns the integer field of parent, or fallback if it is absent. The result is symbolic if a template may
// set it.
func readCount(parent *yamldoc.Node, field string, fallback symbolic.Value) symbolic.Value {
	var matches []*yamldoc.Node
	for name, value := range parent.Fields() {
		if name == field {
			matches = append(matches, value)
		}
	}
	n := parent.Get(field)
	number, isNumber := n.Int()
	switch {
	case len(matches) != 1 && parent.IsIncomplete():
		return symbolic.Symbol(symbolic.Unknown, field, parent.Pos())
	case n == nil:
		return fallback
	case isNumber:
		return symbolic.Text(strconv.FormatInt(number, 10), n.Pos())
	}
	return NewInput(n.Text, n.Pos())
}

// combineCounts applies operation to a and b. The result has the position of a.
func combineCounts(a, b symbolic.Value, operation func(a, b int) int) symbolic.Value {
	x, knownA := a.Int()
	y, knownB := b.Int()
	if !knownA || !knownB {
		return symbolic.Symbol(symbolic.Unknown, a.String()+" and "+b.String(), a.Pos())
	}
	return symbolic.Number(operation(x, y), a.Pos())
}

func addCounts(a, b symbolic.Value) symbolic.Value {
	switch {
	case b == nil:
		return a
	case a == nil:
		return b
	}
	return combineCounts(a, b, func(a, b int) int { return a + b })
}

// multiplyCounts returns a times b. A placeholder times 1 is preserved, so that it equals its other uses.
func multiplyCounts(a, b symbolic.Value) symbolic.Value {
	switch {
	case b.Is("1"):
		return a
	case a.Is("1"):
		return b
	}
	return combineCounts(a, b, func(a, b int) int { return a * b })
}

// newGroupIndex returns the symbolic index of a pod within its group.
func newGroupIndex(sourceText string, pos source.Span) symbolic.Value {
	return symbolic.Value{{Kind: symbolic.NodeRank, Text: sourceText, Pos: pos, PerGroup: true}}
}

// NewInput returns a placeholder that is substituted before the job is submitted.
func NewInput(sourceText string, pos source.Span) symbolic.Value {
	return symbolic.Value{{Kind: symbolic.Input, Text: sourceText, Pos: pos, Expected: true}}
}

// ReadScalar returns the text of n, an Input if n is a placeholder, or nil if n is absent.
func ReadScalar(n *yamldoc.Node) symbolic.Value {
	switch {
	case n == nil:
		return nil
	case n.IsPlaceholder():
		return NewInput(n.Text, n.Pos())
	}
	return symbolic.Text(n.Text, n.Pos())
}
