package workload

import (
	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/symbolic"
)

// Script is the text that one shell runs: a file, or the word after bash -c.
type Script struct {
	Text       *symbolic.Index
	Statements []*syntax.Stmt
	Caller     ScriptOffset // the command that starts the shell
}

// ScriptOffset is an offset in a script. Script is nil for a command that no shell starts.
type ScriptOffset struct {
	Script *Script
	Offset int
}
