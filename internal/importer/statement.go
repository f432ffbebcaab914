package importer

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/workload"
)

// statement is one top-level statement of a script.
type statement struct {
	*syntax.Stmt
	script                 *workload.Script
	startOffset, endOffset int // offsets in the script
	usage
	effects
	disposition disposition
	errorMode   errorMode // in which it runs
	isExact     bool      // the evaluator has the exact value of each word
	isInAndList bool      // && joins it to the launch
	// followsOpaque and followsUnknownCode classify the earlier statements. followsRead is true if one of those reads a
	// variable that this one assigns.
	followsOpaque, followsUnknownCode, followsRead bool
}

// disposition is the result of classifying a statement.
type disposition int

const (
	undecided disposition = iota
	converted             // represented by job fields, or derived by trainc
	retained              // copied to a setup field
)

// usage adds the importer's classification of commands to shell.Usage.
type usage struct{ shell.Usage }

func analyzeUsage(root syntax.Node) usage { return usage{shell.AnalyzeUsage(root)} }

func (u usage) callsOnly(names string) bool {
	return !u.WritesFile && !slices.ContainsFunc(u.Calls, func(call string) bool { return !slices.Contains(strings.Fields(names), call) })
}

// getAssignedNames returns the variables that the statement sets or exports.
func (s *statement) getAssignedNames() []string { return slices.Concat(s.assigned, s.Exports) }

// isAssignmentOnly reports whether the statement runs no command except to assign variables.
func (s *statement) isAssignmentOnly() bool {
	return len(s.getAssignedNames()) > 0 && !s.isDeferred && s.callsOnly(": true [ test echo read mapfile readarray")
}

func (s *statement) isPrintOnly() bool {
	return len(s.getAssignedNames()) == 0 && len(s.Calls) > 0 && !s.hasSideEffects && !s.isDeferred && s.callsOnly("echo printf date hostname pwd which")
}

// isOpaque reports whether the statement runs a command that may read or set any exported variable.
func (s *statement) isOpaque() bool {
	return s.runsUnknownCode || s.substitutesProgram || slices.ContainsFunc(s.Calls, func(call string) bool { return !slices.Contains(transparentCommands, call) })
}

// canFail reports whether the error mode can affect the statement.
func (s *statement) canFail() bool {
	if s.isPlainAssignment && !s.readsHereDocument {
		return len(s.Exports) == 0 && s.hasSubstitution()
	}
	_, isFunction := s.Cmd.(*syntax.FuncDecl)
	return !isFunction && (len(s.Calls) != 1 || s.hasSubstitution() || !s.callsOnly("echo trap"))
}

func (s *statement) hasSubstitution() bool {
	return strings.Contains(strings.ReplaceAll(s.getSourceText(), "$((", ""), "$(") || strings.Contains(s.getSourceText(), "`")
}

// dependsOnDirectory reports whether an assignment may have another value in another working directory.
func (s *statement) dependsOnDirectory() bool {
	return s.hasSubstitution() || slices.Contains(s.Reads, "PWD") || strings.Contains(s.getSourceText(), "=(")
}

func (s *statement) getLocation() workload.ScriptOffset {
	return workload.ScriptOffset{Script: s.script, Offset: s.startOffset}
}

func (s *statement) getSpan() source.Span { return s.script.Text.Pos(getOffset(s.Pos()), s.endOffset) }

func (s *statement) getSourceText() string { return s.script.Text.Text[getOffset(s.Pos()):s.endOffset] }

func (s *statement) containsOffset(at workload.ScriptOffset) bool {
	return at.Script == s.script && s.startOffset <= at.Offset && at.Offset < s.endOffset
}

func getOffset(pos syntax.Pos) int { return int(pos.Offset()) }

// listStatements returns the statements of launch.Script. Blocks, subshells and && chains that contain launch are
// flattened.
func listStatements(launch workload.ScriptOffset, functions map[string]bool) (all []*statement) {
	text := launch.Script.Text.Text
	var add func(stmts []*syntax.Stmt, isInAndList bool)
	add = func(stmts []*syntax.Stmt, isInAndList bool) {
		for _, stmt := range stmts {
			s := &statement{Stmt: stmt, script: launch.Script, startOffset: getOffset(stmt.Pos()), endOffset: findEndOffset(stmt, text), isInAndList: isInAndList}
			if parts := splitCompound(stmt); parts != nil && s.containsOffset(launch) {
				_, isAndList := stmt.Cmd.(*syntax.BinaryCmd)
				add(parts, isAndList)
			} else if !strings.HasPrefix(s.getSourceText(), plan.SizeCheckFunction) { // build generates that again
				s.usage, s.effects = analyzeUsage(stmt), analyzeEffects(stmt, text, functions)
				all = append(all, s)
			}
		}
	}
	add(launch.Script.Statements, false)
	return all
}

func splitCompound(stmt *syntax.Stmt) []*syntax.Stmt {
	if stmt.Negated || stmt.Background || len(stmt.Redirs) > 0 {
		return nil
	}
	switch command := stmt.Cmd.(type) {
	case *syntax.Block:
		return command.Stmts
	case *syntax.Subshell:
		return command.Stmts
	case *syntax.BinaryCmd:
		// errexit ignores a negated command, so only && can test it.
		if parts := flattenAndChain(stmt); command.Op == syntax.AndStmt && !slices.ContainsFunc(parts, func(part *syntax.Stmt) bool { return part.Negated }) {
			return parts
		}
	}
	return nil
}

func flattenAndChain(stmt *syntax.Stmt) []*syntax.Stmt {
	if and, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && and.Op == syntax.AndStmt {
		return append(flattenAndChain(and.X), and.Y)
	}
	return []*syntax.Stmt{stmt}
}

// findEndOffset returns the end offset of stmt in text, including its heredoc bodies.
func findEndOffset(stmt *syntax.Stmt, text string) int {
	end := getOffset(stmt.End())
	syntax.Walk(stmt, func(n syntax.Node) bool {
		if r, ok := n.(*syntax.Redirect); ok && r.Hdoc != nil {
			end = max(end, getOffset(r.Hdoc.End()))
		}
		return true
	})
	return min(end, len(text))
}
