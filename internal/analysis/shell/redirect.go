package shell

import (
	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
)

// evalRedirected evaluates stmt with its redirections. Output to a file is recorded, since scripts generate configs and
// scripts, and then read them.
func (s *shell) evalRedirected(stmt *syntax.Stmt) status {
	var (
		stdin, path value
		output      = value{}
	)
	for _, r := range stmt.Redirs {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = s.expandHeredoc(r)
		case syntax.WordHdoc:
			stdin = s.concatValues(s.expandWord(r.Word), newLiteral("\n"))
		case syntax.RdrIn:
			if stdin = s.files[s.expandWord(r.Word).String()]; stdin == nil {
				stdin = s.newSymbol(symbolic.Unknown, r.Word)
			}
		case syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll, syntax.RdrClob:
			if r.N != nil && r.N.Value != "1" {
				continue
			}
			if path = s.expandWord(r.Word); r.Op == syntax.AppOut || r.Op == syntax.AppAll {
				output = s.concatValues(s.files[path.String()])
			}
		}
	}
	exitStatus := s.withContext(func(c *context) {
		if stdin != nil {
			c.stdin = stdin
		}
		if path != nil {
			c.stdout, c.commandTemplate.Captured = &output, !path.Is("/dev/stdout", "/dev/stderr")
		}
	}, func() status {
		if stmt.Cmd == nil && stdin != nil { // $(< file)
			s.writeOutput(stdin)
		}
		return s.evalCommand(stmt.Cmd)
	})
	if path != nil && !path.Is("/dev/null") {
		if s.commandTemplate.Repeated {
			output = newUnknown(path)
		}
		s.files[path.String()] = output
	}
	return exitStatus
}

func (s *shell) expandHeredoc(r *syntax.Redirect) value {
	if r.Hdoc == nil {
		return newEmpty()
	}
	escapable := "$`\\"
	if source.ContainsAny(s.getSourceText(r.Word), `'`, `"`, `\`) {
		escapable = ""
	}
	var f fieldSplitter
	s.expandQuoted(&f, r.Hdoc.Parts, escapable)
	body := s.joinWords(f.finishWords(), " ")
	if r.Op != syntax.DashHdoc {
		return body
	}
	atLineStart := true
	return removeBytes(body, func(text string, i int) bool {
		indent := atLineStart && text[i] == '\t'
		atLineStart = indent || text[i] == '\n'
		return indent
	})
}
