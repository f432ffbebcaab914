package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Usage lists the names that a syntax tree sets, reads and calls. It is derived without evaluation.
type Usage struct {
	Sets    []string // variables and functions, once for each assignment
	Exports []string
	Reads   []string // variables, positional parameters and functions
	Calls   []string // commands outside $(...), with "" for a computed name
	// NestedCalls are the commands in function bodies and inside $(...).
	NestedCalls []string
	WritesFile  bool // output is redirected to a file

	// required are the parameters that are expanded without a default, and assigned are the
	// targets of NAME=VALUE. Both include function bodies.
	required, assigned []string
}

// ListInputs returns the parameters that are expanded without a default and are never assigned.
func (u Usage) ListInputs() []string {
	assigned := slices.Sorted(slices.Values(u.assigned))
	return slices.DeleteFunc(slices.Clone(u.required), func(name string) bool {
		_, isAssigned := slices.BinarySearch(assigned, name)
		return isAssigned
	})
}

// AnalyzeUsage returns the Usage of root.
func AnalyzeUsage(root syntax.Node) (u Usage) {
	var visit func(n syntax.Node, substituted bool)
	visit = func(n syntax.Node, substituted bool) {
		syntax.Walk(n, func(n syntax.Node) bool {
			switch n := n.(type) {
			case *syntax.CmdSubst:
				for _, stmt := range n.Stmts {
					visit(stmt, true)
				}
				return false
			case *syntax.FuncDecl:
				body := AnalyzeUsage(n.Body)
				u.Reads = append(u.Reads, slices.DeleteFunc(body.Reads, IsArgumentParameter)...)
				u.NestedCalls = append(append(u.NestedCalls, body.Calls...), body.NestedCalls...)
				u.required, u.assigned = append(u.required, body.required...), append(u.assigned, body.assigned...)
				if n.Name != nil {
					u.Sets = append(u.Sets, n.Name.Value)
				}
				return false
			case *syntax.CallExpr:
				u.addCall(n, substituted)
			case *syntax.Redirect:
				u.WritesFile = u.WritesFile || !substituted && IsFileOutput(n)
			default:
				u.addVariables(n)
			}
			return true
		})
	}
	visit(root, false)
	return u
}

func (u *Usage) addCall(call *syntax.CallExpr, substituted bool) {
	if len(call.Args) == 0 {
		return
	}
	name := call.Args[0].Lit()
	u.Reads = append(u.Reads, name)
	if substituted {
		u.NestedCalls = append(u.NestedCalls, name)
	} else {
		u.Calls = append(u.Calls, name)
	}
	for _, arg := range call.Args[1:] {
		switch {
		case name == "trap":
			u.Reads = append(u.Reads, strings.FieldsFunc(joinLiterals(arg), func(r rune) bool { return !syntax.ValidName("_" + string(r)) })...)
		case slices.Contains([]string{"read", "mapfile", "readarray"}, name) && syntax.ValidName(arg.Lit()):
			u.Sets = append(u.Sets, arg.Lit())
		}
	}
	switch name {
	case "getopts":
		u.Reads = append(u.Reads, "@")
	case "shift":
		u.Reads = append(u.Reads, "1")
	}
}

func (u *Usage) addVariables(n syntax.Node) {
	switch n := n.(type) {
	case *syntax.DeclClause:
		for _, arg := range n.Args {
			if arg.Name == nil && !strings.HasPrefix(arg.Value.Lit(), "-") {
				u.Calls = append(u.Calls, "")
			} else if arg.Name != nil && n.Variant.Value == "export" {
				u.Exports = append(u.Exports, arg.Name.Value)
			}
		}
	case *syntax.Assign:
		if n.Name != nil && !n.Naked {
			u.Sets, u.assigned = append(u.Sets, n.Name.Value), append(u.assigned, n.Name.Value)
		}
		if n.Append {
			u.Reads = append(u.Reads, n.Name.Value)
		}
	case *syntax.WordIter:
		u.Sets = append(u.Sets, n.Name.Value)
	case *syntax.ParamExp:
		if n.Param == nil {
			return
		}
		u.Reads = append(u.Reads, n.Param.Value)
		if n.Exp == nil {
			u.required = append(u.required, n.Param.Value)
		} else if n.Exp.Op == syntax.AssignUnset || n.Exp.Op == syntax.AssignUnsetOrNull {
			u.Sets = append(u.Sets, n.Param.Value)
		}
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		syntax.Walk(n, func(operand syntax.Node) bool {
			if name, ok := operand.(*syntax.Lit); ok && syntax.ValidName(name.Value) {
				u.Reads = append(u.Reads, name.Value)
			}
			return true
		})
		if _, isValue := n.(*syntax.ArithmExp); !isValue {
			u.Calls = append(u.Calls, "let")
		}
	}
}

// joinLiterals joins the literal text of a word, quoted or not.
func joinLiterals(w *syntax.Word) (text string) {
	syntax.Walk(w, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Lit:
			text += n.Value
		case *syntax.SglQuoted:
			text += n.Value
		}
		return true
	})
	return text
}

// IsArgumentParameter reports whether name is a parameter that depends on the arguments: 1 to 99, @, * or #.
func IsArgumentParameter(name string) bool {
	index, err := strconv.Atoi(name)
	return err == nil && index > 0 && index < 100 || name == "@" || name == "*" || name == "#"
}

// IsFileOutput reports whether r redirects output to a path outside /dev.
func IsFileOutput(r *syntax.Redirect) bool {
	return slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll, syntax.RdrClob}, r.Op) &&
		!strings.HasPrefix(r.Word.Lit(), "/dev/")
}
