package importer

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/analysis/shell"
)

// The classes of commands, by what they can observe or change. A command that is in no class is opaque.
var (
	// transparentCommands read no variable of the job, and set only those that their arguments name.
	transparentCommands = strings.Fields(`: true false [ test echo printf date hostname pwd which read mapfile readarray exit set shift let getopts
		cd mkdir cat cp mv rm ln ls chmod touch tee sed grep head tail sleep ulimit umask unset trap nvidia-smi scontrol
		basename dirname realpath readlink cut tr wc sort uniq seq expr shuf nproc whoami id getent mktemp`)
	// queryCommands have no effect other than their output.
	queryCommands = strings.Fields(`echo printf date hostname pwd which cat ls sed awk grep head tail nvidia-smi scontrol
		basename dirname realpath readlink cut tr wc sort uniq seq expr shuf nproc whoami id getent`)
	// assigningBuiltins set or unset the variables that their arguments name.
	assigningBuiltins = strings.Fields("read mapfile readarray unset getopts let")
)

// effects describes what a statement may do to its shell. It is derived from the syntax alone.
type effects struct {
	assigned []string // the variables that it may set or unset, once for each assignment
	// isPlainAssignment is true for a list of NAME=VALUE, with or without export, that assigns nothing else.
	isPlainAssignment bool
	readsHereDocument bool // a plain assignment with read, whose exit status is 1
	// runsUnknownCode is true if it sources a file, evaluates text or calls a function, which may access any variable.
	runsUnknownCode    bool
	altersExpansion    bool // it changes IFS, a shell option or an alias
	exportsAll         bool // it runs set -a
	setsArguments      bool // it runs shift or set --
	hasSideEffects     bool // one of its expansions does more than produce a value
	substitutesProgram bool // one of its command substitutions is opaque
	hasPipeline        bool
	isDeferred         bool // it defines a function or a trap, which reads its variables later
}

// analyzeEffects returns the effects of stmt. functions is the set of the declared functions, which it extends.
func analyzeEffects(stmt *syntax.Stmt, text string, functions map[string]bool) (e effects) {
	var assignedByExpansion []string
	syntax.Walk(stmt, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CmdSubst:
			e.addSubstitution(n, text)
			return false
		case *syntax.CallExpr:
			e.addCall(n, text, functions)
		case *syntax.DeclClause:
			e.runsUnknownCode = e.runsUnknownCode || slices.ContainsFunc(n.Args, func(arg *syntax.Assign) bool {
				return arg.Name == nil && (!strings.HasPrefix(arg.Value.Lit(), "-") || strings.Contains(arg.Value.Lit(), "n"))
			})
			for _, arg := range n.Args {
				if arg.Naked && arg.Name != nil && n.Variant.Value != "export" {
					e.assigned = append(e.assigned, arg.Name.Value)
				}
			}
		case *syntax.FuncDecl:
			if e.isDeferred = true; n.Name != nil {
				functions[n.Name.Value] = true
			}
		case *syntax.Assign:
			if n.Name != nil && !n.Naked {
				e.assigned = append(e.assigned, n.Name.Value)
			}
		case *syntax.WordIter:
			e.assigned = append(e.assigned, n.Name.Value)
		case *syntax.BinaryCmd:
			e.hasPipeline = e.hasPipeline || n.Op == syntax.Pipe || n.Op == syntax.PipeAll
		case *syntax.ParamExp:
			e.runsUnknownCode = e.runsUnknownCode || n.Excl && n.Index == nil
			if n.Exp != nil && n.Param != nil && strings.HasSuffix(n.Exp.Op.String(), "=") {
				assignedByExpansion = append(assignedByExpansion, n.Param.Value)
			}
			e.hasSideEffects = e.hasSideEffects || n.Exp != nil && strings.HasSuffix(n.Exp.Op.String(), "?")
		case *syntax.BinaryArithm:
			if target, ok := n.X.(*syntax.Word); ok && strings.HasSuffix(n.Op.String(), "=") && !slices.Contains([]string{"==", "!=", "<=", ">="}, n.Op.String()) {
				assignedByExpansion = append(assignedByExpansion, target.Lit())
			}
		case *syntax.UnaryArithm:
			if target, ok := n.X.(*syntax.Word); ok && (n.Op == syntax.Inc || n.Op == syntax.Dec) {
				assignedByExpansion = append(assignedByExpansion, target.Lit())
			}
		}
		return true
	})
	e.assigned = append(e.assigned, assignedByExpansion...)
	e.isPlainAssignment = hasAssignmentSyntax(stmt) && len(assignedByExpansion) == 0 && !e.runsUnknownCode
	e.isPlainAssignment = e.isPlainAssignment || len(e.assigned) == 1 && findDefaultAssignment(stmt) != nil
	e.altersExpansion = e.altersExpansion || e.isPlainAssignment && slices.Contains(e.assigned, "IFS")
	if match := hereDocumentReadPattern.FindStringSubmatch(getNodeText(stmt, text)); match != nil && len(assignedByExpansion) == 0 {
		e.assigned, e.isPlainAssignment, e.readsHereDocument = []string{match[2]}, true, true
	}
	return e
}

// hereDocumentReadPattern matches the idiom that assigns a whole heredoc to a variable.
var hereDocumentReadPattern = regexp.MustCompile(`^(IFS= )?read (?:-rd|-r -d) (?:''|"") (\w+) *<< *['"]?\w+['"]?( \|\| true)?(\n|$)`)

// hasAssignmentSyntax reports whether stmt consists of assignments, and sets no attribute that changes a value.
func hasAssignmentSyntax(stmt *syntax.Stmt) bool {
	if stmt.Negated || stmt.Background || len(stmt.Redirs) > 0 {
		return false
	}
	switch command := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		return len(command.Args) == 0
	case *syntax.DeclClause:
		isExport := command.Variant.Value == "export"
		return (isExport || command.Variant.Value == "declare" || command.Variant.Value == "readonly") && len(command.Args) > 0 && len(command.Assigns) == 0 &&
			!slices.ContainsFunc(command.Args, func(arg *syntax.Assign) bool {
				return arg.Name == nil && (isExport || arg.Value.Lit() != "-a") || arg.Name != nil && arg.Naked && !isExport
			})
	}
	return false
}

// findDefaultAssignment returns the expansion in stmt if stmt is : "${NAME:=VALUE}", which is equivalent to
// NAME=${NAME:-VALUE}, or nil.
func findDefaultAssignment(stmt *syntax.Stmt) *syntax.ParamExp {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) != 2 || call.Args[0].Lit() != ":" || len(call.Assigns)+len(stmt.Redirs) > 0 || stmt.Background {
		return nil
	}
	parts := call.Args[1].Parts
	if quoted, ok := parts[0].(*syntax.DblQuoted); ok && len(parts) == 1 {
		parts = quoted.Parts
	}
	if len(parts) != 1 {
		return nil
	}
	if p, ok := parts[0].(*syntax.ParamExp); ok && p.Exp != nil && p.Exp.Op == syntax.AssignUnsetOrNull {
		return p
	}
	return nil
}

func (e *effects) addSubstitution(substitution *syntax.CmdSubst, text string) {
	syntax.Walk(substitution, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CallExpr:
			if len(n.Args) == 0 {
				break
			}
			name := n.Args[0].Lit()
			if name == "srun" && strings.Contains(getNodeText(n, text), " hostname") {
				name = "hostname"
			}
			e.hasSideEffects = e.hasSideEffects || !slices.Contains(queryCommands, name)
			e.substitutesProgram = e.substitutesProgram || !slices.Contains(queryCommands, name) && !slices.Contains(transparentCommands, name)
		case *syntax.Redirect:
			e.hasSideEffects = e.hasSideEffects || shell.IsFileOutput(n)
		case *syntax.BinaryCmd:
			e.hasPipeline = true
		}
		return true
	})
}

func (e *effects) addCall(call *syntax.CallExpr, text string, functions map[string]bool) {
	if len(call.Args) == 0 {
		return
	}
	name := call.Args[0].Lit()
	args := make([]string, len(call.Args)-1)
	for i, arg := range call.Args[1:] {
		args[i] = strings.Trim(getNodeText(arg, text), `"'`)
	}
	switch {
	case name == "source" || name == "." || name == "eval":
		e.runsUnknownCode = e.runsUnknownCode || len(args) == 0 || !isActivationCode(args[0])
	case functions[name] || name == "builtin" || name == "command" && !slices.Contains(args, "-v") || isComputedName(call.Args[0], text):
		e.runsUnknownCode = true
	case slices.Contains(assigningBuiltins, name) || name == "printf" && slices.Contains(args, "-v"):
		for _, arg := range args {
			if variable, _, _ := strings.Cut(arg, "["); syntax.ValidName(variable) {
				e.assigned = append(e.assigned, variable)
			} else if name == "unset" && !strings.HasPrefix(arg, "-") {
				e.runsUnknownCode = true
			}
		}
	case name == "shift":
		e.setsArguments = true
	case name == "trap":
		e.isDeferred = true
	case name == "shopt" || name == "alias":
		e.altersExpansion = true
	case name == "set":
		for i, arg := range args {
			isOption := strings.IndexAny(arg, "-+") == 0 && arg != "--"
			e.exportsAll = e.exportsAll || arg == "allexport" || isOption && strings.Contains(arg, "a")
			e.altersExpansion = e.altersExpansion || arg == "noglob" || isOption && strings.ContainsAny(arg, "fBk")
			e.setsArguments = e.setsArguments || !isOption && (i == 0 || !strings.HasSuffix(args[i-1], "o"))
		}
	}
}

// isComputedName reports whether the command name w may expand to a builtin or a function.
func isComputedName(w *syntax.Word, text string) bool {
	return w.Lit() == "" && !strings.Contains(getNodeText(w, text), "/")
}

// isActivationCode reports whether the argument of source or eval only activates conda, a virtual environment or
// modules. Such code sets search paths, and no variable of the script.
func isActivationCode(argument string) bool {
	return slices.Contains([]string{"activate", "conda.sh", "mamba.sh", "modules.sh"}, path.Base(argument)) ||
		strings.HasPrefix(argument, "$(") && strings.Contains(argument, "shell.bash hook")
}

func getNodeText(n syntax.Node, text string) string {
	return text[min(getOffset(n.Pos()), len(text)):min(getOffset(n.End()), len(text))]
}
