// Package python determines which arguments a Python program accepts, without running it.
//
// An abstract interpreter follows the program through the repository's imports until each path parses the command
// line. Each supported library is a file of models, which the interpreter calls instead of that library. A parser that
// reaches code which the interpreter cannot follow is incomplete, and proves nothing.
package python

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// Limits on one command. The longest known one has 400 words.
const (
	maxWords      = 5000
	maxMismatches = 100
	// maxListedNames bounds the names in one suggestion.
	maxListedNames = 20
)

// Repository provides files by slash-separated paths relative to its root.
type Repository interface {
	Open(path string) (*source.File, error)
	// ListDirectory returns the sorted names in the directory at path, or nil.
	ListDirectory(path string) []string
	HasEntry(path string) bool
}

// Command is an invocation of a Python program. Its paths are relative to the repository's root.
type Command struct {
	// Exactly one of Script and Module is set.
	Script, Module string
	// Directory is the working directory.
	Directory  string
	PythonPath []string
	Args       []symbolic.Value
}

// Reader caches the programs of one repository. It is safe for concurrent use.
type Reader struct {
	repository Repository
	files      cache[string, parsedFile]
	configs    cache[string, *configFile]
	programs   cache[programKey, *program]
}

// NewReader returns a Reader for repository.
func NewReader(repository Repository) *Reader { return &Reader{repository: repository} }

type cache[K comparable, V any] struct{ entries sync.Map }

// get returns the result of the first compute that was given for key.
func (c *cache[K, V]) get(key K, compute func() V) V {
	entry, isCached := c.entries.Load(key)
	if !isCached {
		entry, _ = c.entries.LoadOrStore(key, sync.OnceValue(compute))
	}
	return entry.(func() V)()
}

type parsedFile struct {
	file           *source.File
	statements     []*statement // nil if the file is unreadable or malformed
	definesOptions bool
}

func (r *Reader) parseFile(filePath string) parsedFile {
	return r.files.get(filePath, func() parsedFile {
		file, err := r.repository.Open(filePath)
		if err != nil {
			return parsedFile{}
		}
		markers := []string{"add_argument", "parse_args", "import click", "typer", "DEFINE_", "ConfigStore"}
		return parsedFile{file, parseModule(file.Text), source.ContainsAny(file.Text, markers...)}
	})
}

// program is the result of an interpretation. It is immutable.
type program struct {
	parses []parse
	// isExhaustive is set if every path that does not fail reaches a final parse.
	isExhaustive   bool
	hasDynamicCode bool
	// acceptsConfigFile is set if some path reads its options from a file that the first argument names.
	acceptsConfigFile bool
	// inspectedWords are those that the program looks for in sys.argv. The interpretation assumes that they are absent.
	inspectedWords map[string]bool
	searchPath     []string
	files          []*source.File
}

// parse is a call that parses the command line.
type parse struct {
	pos     source.Span
	grammar grammar
	// uncertainty is why the program may accept what grammar rejects. If it is "", the parse is final.
	uncertainty string
	isRewritten bool // the program may have changed the words
}

// grammar is the command line syntax of a parser.
type grammar interface{ match(m *matcher) }

type programKey struct{ path, packageName, searchPath string }

// Check returns the mismatches between the arguments of command and its program.
func (r *Reader) Check(command Command) []workload.ArgumentMismatch {
	p := r.loadProgram(command)
	if p == nil || len(command.Args) > maxWords {
		return nil
	}
	isInspected := false
	for i, word := range command.Args {
		name, _, _ := strings.Cut(word.Pattern(), "=")
		if name == "-h" || name == "--help" || i == 0 && p.acceptsConfigFile && !strings.HasPrefix(name, "-") {
			return nil
		}
		isInspected = isInspected || p.inspectedWords[name]
	}
	var common []workload.ArgumentMismatch
	isFirst := true
	for _, current := range p.parses {
		if p.isExhaustive && current.uncertainty != "" {
			continue
		}
		m := &matcher{reader: r, program: p, command: command, parse: current}
		switch {
		case isInspected:
			m.uncertainty = "the program inspects sys.argv itself"
		case p.hasDynamicCode:
			m.uncertainty = "the program calls exec or eval"
		case !p.isExhaustive:
			m.uncertainty = cmp.Or(m.uncertainty, "the program may not reach this parser")
		}
		if current.grammar.match(m); isFirst {
			common, isFirst = m.mismatches, false
		} else {
			common = Intersect(common, m.mismatches)
		}
	}
	return common
}

// Intersect returns the mismatches that two parsers both have.
func Intersect(first, second []workload.ArgumentMismatch) (common []workload.ArgumentMismatch) {
	for _, a := range first {
		if i := slices.IndexFunc(second, func(b workload.ArgumentMismatch) bool { return a.Message == b.Message }); i >= 0 {
			uncertainty := cmp.Or(a.Uncertainty, second[i].Uncertainty)
			if !a.IsNearMiss {
				a = second[i]
			}
			a.Uncertainty = uncertainty
			common = append(common, a)
		}
	}
	return common
}

// HasParser reports whether Check can return a mismatch for the program of command.
func (r *Reader) HasParser(command Command) bool {
	p := r.loadProgram(command)
	return p != nil && len(p.parses) > 0
}

// loadProgram returns nil if the repository lacks the program.
func (r *Reader) loadProgram(command Command) *program {
	key, directory := programKey{path: command.Script}, command.Directory
	if command.Script != "" {
		directory = path.Dir(command.Script)
	}
	searchPath := listSearchPath(directory, command.PythonPath)
	if command.Module != "" {
		key.path, key.packageName = r.findModule(searchPath, command.Module+".__main__"), command.Module
		if key.path == "" {
			key.path, key.packageName = r.findModule(searchPath, command.Module), getParentName(command.Module)
		}
	}
	if key.path == "" {
		return nil
	}
	key.searchPath = strings.Join(searchPath, "\x00")
	return r.programs.get(key, func() *program { return r.interpret(key, searchPath) })
}

// listSearchPath returns sys.path. It ends with the directories from which the repository's packages may be installed: each
// ancestor of directory, and its src directory.
func listSearchPath(directory string, pythonPath []string) []string {
	searchPath := append([]string{directory}, pythonPath...)
	for ; ; directory = path.Dir(directory) {
		for _, candidate := range []string{directory, path.Join(directory, "src")} {
			if !slices.Contains(searchPath, candidate) {
				searchPath = append(searchPath, candidate)
			}
		}
		if directory == path.Dir(directory) {
			return searchPath
		}
	}
}

func (r *Reader) interpret(key programKey, searchPath []string) (result *program) {
	result = &program{inspectedWords: map[string]bool{}, searchPath: searchPath}
	defer func() {
		if cause := recover(); cause != nil && cause != (budgetExceeded{}) {
			panic(cause)
		}
	}()
	in := &interpreter{reader: r, searchPath: searchPath, modules: map[string]*module{}, program: result, argv: &commandLine{}, moduleLimit: maxModules}
	entry, statements := in.newModule(key.path, key.packageName)
	if entry != nil {
		entry.isEager, entry.scope.variables["__name__"] = true, "__main__"
		in.entry = entry
		result.isExhaustive = (&frame{interpreter: in, scope: entry.scope}).executeBlock(statements) == 0 &&
			slices.ContainsFunc(result.parses, func(p parse) bool { return p.uncertainty == "" })
	}
	return result
}

// recordParse records that g parses words, which is None for sys.argv[1:]. If uncertainty is "", a rejection is fatal,
// so that the rest of the path is irrelevant.
func (c *call) recordParse(g grammar, words value, uncertainty string) {
	if words == (none{}) {
		words = &commandLine{start: 1, isModified: c.argv.isModified}
	}
	if fixed, isList := words.(*list); isList && !fixed.isOpen && !slices.Contains(fixed.items, nil) && !slices.Contains(fixed.items, value(commandWord{})) {
		return
	}
	arguments, isCommandLine := words.(*commandLine)
	isRewritten := !isCommandLine || arguments.isModified || arguments.start != 1
	if isRewritten {
		uncertainty = "the program changes its arguments before it parses them"
	}
	c.consume(len(c.program.parses))
	c.program.parses = append(c.program.parses, parse{c.pos, g, uncertainty, isRewritten})
	if c.isHalted = uncertainty == ""; !c.isHalted {
		c.moduleLimit = min(c.moduleLimit, len(c.program.files)+maxModulesAfterParse)
	}
}
