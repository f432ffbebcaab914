package shell

import (
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
)

// sourcedScript is a parsed file, which all the scripts that source it share.
type sourcedScript struct {
	text            *symbolic.Index
	hasPlaceholders bool
	parsedScript
}

// sourceFile evaluates the file args[0], if the script has written it or the repository contains it.
func (s *shell) sourceFile(args []value) (exitStatus status) {
	if len(args) == 0 {
		return status{}
	}
	if len(args) > 1 {
		defer func(params array, shiftCount int) { s.params, s.shiftCount = params, shiftCount }(s.params, s.shiftCount)
		s.params, s.shiftCount = newParameters(args[1:]), 0
	}
	if script, isWritten := s.files[args[0].String()]; isWritten {
		exitStatus = s.evalText(script)
	} else if file := s.openSourcedFile(args[0]); file != nil {
		exitStatus = s.evalSourcedFile(file)
	} else {
		s.hasUnknownAssignments = s.hasUnknownAssignments || !isActivation(args[0].String())
	}
	if s.flow == flowReturn {
		s.flow = flowNext
	}
	return exitStatus
}

// evalSourcedFile evaluates file, unless that is in progress: a guard is assumed to end a cycle.
func (s *shell) evalSourcedFile(file *source.File) status {
	if slices.Contains(s.sourcedFiles, file) || file.Name == s.ScriptFile.Name || !s.enterLevel() {
		return status{}
	}
	defer s.leaveLevel()
	script := source.Memoize(file, func() sourcedScript {
		text := symbolic.FileText(file).WithPlaceholders()
		index := text.Index()
		return sourcedScript{index, text.Has(symbolic.Input), parseWithRepairs(index.Text, func(int) bool { return true })}
	})
	s.sourcedFiles = append(s.sourcedFiles, file)
	defer func() { s.sourcedFiles = s.sourcedFiles[:len(s.sourcedFiles)-1] }()
	return s.withContext(func(c *context) { c.source = script.text }, func() status {
		s.ConsumeBudget(len(file.Text) >> 6)
		s.reportParseResult(script.parsedScript, script.hasPlaceholders)
		return s.evalStatements(script.stmts, false)
	})
}

// openSourcedFile returns the repository's file at name, or nil.
func (s *shell) openSourcedFile(name value) *source.File {
	// The activation script of a virtual environment is not the user's code.
	if s.ScriptFile == nil || path.Base(name.Pattern()) == "activate" {
		return nil
	}
	origin, relativePath, isResolved := s.resolvePath(name)
	if !isResolved {
		return nil
	}
	file, _ := origin.OpenIncluded(relativePath) // an unreadable file may set any variable
	return file
}

// resolvePath returns name as a path from the directory of origin. The job is assumed to start in the directory of the
// script, or at the root of the repository.
func (s *shell) resolvePath(name value) (origin *source.File, relativePath string, isResolved bool) {
	name = slices.DeleteFunc(slices.Clone(name), func(p symbolic.Part) bool { return p.IsText() && p.Text == "" })
	if text, isKnown := name.KnownText(); isKnown {
		isRelative := !path.IsAbs(text) && !strings.HasPrefix(text, "~")
		return s.ScriptFile, path.Join(s.workingDirectory, text), isRelative && !s.isDirectoryUnknown && s.execContext.Container == nil
	}
	if len(name) == 0 {
		return nil, "", false
	}
	if len(name) > 1 && !name[1].IsText() && strings.HasPrefix(name[1].Text, "pwd") { // $(cd DIRECTORY && pwd) has a part for each command
		name = slices.Delete(name, 1, 2)
	}
	rest, isKnown := append(newEmpty(), name[1:]...).KnownText()
	switch expansion := name[0].Text; {
	case !isKnown || rest != "" && rest[0] != '/':
	case source.ContainsAny(expansion, "dirname", "${0%/*}", "${BASH_SOURCE%/*}", "${BASH_SOURCE[0]%/*}") && source.ContainsAny(expansion, "$0", "${0", "BASH_SOURCE"):
		origin = s.ScriptFile
		if strings.Contains(expansion, "BASH_SOURCE") && name[0].Pos.File != nil {
			origin = name[0].Pos.File
		}
		parentCount := max(strings.Count(expansion, "dirname")-1, 0) + strings.Count(expansion, "/..")
		return origin, path.Join(strings.Repeat("../", parentCount), "."+rest), true
	case source.ContainsAny(expansion, "_SUBMIT_DIR", "--show-toplevel"):
		return s.ScriptFile, path.Clean("." + rest), true
	case slices.Contains([]string{"$PWD", "$(pwd)", "`pwd`"}, expansion):
		return s.ScriptFile, path.Join(s.workingDirectory, "."+rest), !s.isDirectoryUnknown
	}
	return nil, "", false
}

// changeDirectory records the effect of cd, pushd or popd on the paths of sourced files.
func (s *shell) changeDirectory(args []value) {
	if len(args) == 0 || args[len(args)-1].Is("-") {
		s.isDirectoryUnknown = true
		return
	}
	origin, directory, isResolved := s.resolvePath(args[len(args)-1])
	s.workingDirectory, s.isDirectoryUnknown = directory, !isResolved || origin != s.ScriptFile || len(directory) > maxPathLength
}

// maxPathLength is Linux's PATH_MAX.
const maxPathLength = 4096

// isActivation reports whether file activates a Python environment, modules or a login profile. Such a file sets no
// counts.
func isActivation(file string) bool {
	return slices.Contains([]string{"activate", "conda.sh", "mamba.sh", "modules.sh", ".bashrc", ".bash_profile", "profile"}, path.Base(file)) ||
		strings.Contains(file, "conda") && strings.Contains(file, "hook")
}
