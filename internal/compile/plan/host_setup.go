package plan

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/word"
)

// SizeCheckFunction is the function with which a batch script compares its allocation to the job's size.
const SizeCheckFunction = "has_expected_size"

// HostSetup is slurm.setup, split so that slurm.modules are loaded when the job starts.
type HostSetup struct {
	// BeforeModules is the leading statements that initialize or reset the module system.
	BeforeModules []string
	// BeforeReload ends with a later statement that resets it. It is empty unless ReloadsModules is set.
	BeforeReload   []string
	ReloadsModules bool
	AfterModules   []string
}

// SplitHostSetup splits slurm.setup at statement boundaries.
func (p *Plan) SplitHostSetup() HostSetup {
	texts := p.Job.Slurm.Setup
	script := strings.Join(texts, "\n")
	var prefixEnd, reloadEnd int // offsets in script
	if len(p.Job.Slurm.Modules) > 0 {
		statements, isLeading := parseStatements(script), true
		for i, statement := range statements {
			end := len(script)
			if i+1 < len(statements) {
				end = int(statements[i+1].Pos().Offset())
			}
			isLeading = isLeading && isModulePreparation(statement)
			if isLeading {
				prefixEnd, reloadEnd = end, end
			} else if ResetsModules(statement) {
				reloadEnd = end
			}
		}
	}
	return HostSetup{
		BeforeModules: p.sliceHostSetup(0, prefixEnd),
		BeforeReload:  p.sliceHostSetup(prefixEnd, reloadEnd), ReloadsModules: reloadEnd > prefixEnd,
		AfterModules: p.sliceHostSetup(reloadEnd, len(script)),
	}
}

// sliceHostSetup returns the marked text of slurm.setup between two offsets, which count a newline between its items.
func (p *Plan) sliceHostSetup(start, end int) (texts []string) {
	ref := p.At("slurm", "setup")
	for i, text := range p.Job.Slurm.Setup {
		if low, high := max(start, 0), min(end, len(text)); low < high || text == "" && start <= 0 && end > 0 {
			kind := FromShell
			if low > 0 {
				kind = FromValue // offsets in the slice are not offsets in the field
			}
			texts = append(texts, word.MarkText(p.EncodeOrigin(kind, getElementRef(ref, i)), strings.TrimRight(text[low:high], "\n")))
		}
		start, end = start-len(text)-1, end-len(text)-1
	}
	return texts
}

// ResetsModules reports whether statement has a command that unloads all modules, or changes where they are searched.
func ResetsModules(statement *syntax.Stmt) bool {
	return slices.ContainsFunc(listCalls(statement), isModuleReset)
}

func isModuleReset(argv []string) bool {
	if len(argv) == 0 || argv[0] != "module" && argv[0] != "ml" {
		return false
	}
	i := slices.IndexFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	return i >= 0 && slices.Contains([]string{"purge", "force-purge", "reset", "restore", "use"}, argv[1+i])
}

// isModulePreparation reports whether statement only initializes or resets the module system. It must read no variable,
// since slurm.env or a module may set it.
func isModulePreparation(statement *syntax.Stmt) bool {
	calls := listCalls(statement)
	readsVariable := slices.ContainsFunc(shell.AnalyzeUsage(statement).ListInputs(), func(name string) bool { return name != "HOME" && name != "USER" })
	return len(calls) > 0 && !readsVariable && !slices.ContainsFunc(calls, func(argv []string) bool {
		isInitialization := isSourceCommand(argv) &&
			(slices.Contains([]string{"modules.sh", "lmod.sh"}, path.Base(argv[1])) || strings.HasSuffix(argv[1], "/init/bash"))
		return !isInitialization && !isModuleReset(argv) && argv[0] != "true"
	})
}

func isSourceCommand(argv []string) bool {
	return len(argv) > 1 && (argv[0] == "source" || argv[0] == ".")
}

// parseStatements returns nil for a syntax error, which is reported when the output is read back.
func parseStatements(script string) []*syntax.Stmt {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	return file.Stmts
}

// listCalls returns the commands in statements, outside function definitions. A word that is not a plain literal is empty.
func listCalls(statements ...*syntax.Stmt) (calls [][]string) {
	for _, statement := range statements {
		syntax.Walk(statement, func(node syntax.Node) bool {
			if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
				argv := make([]string, len(call.Args))
				for i, arg := range call.Args {
					argv[i] = arg.Lit()
				}
				calls = append(calls, argv)
			}
			_, isFunction := node.(*syntax.FuncDecl)
			return !isFunction
		})
	}
	return calls
}

// SetsTrap reports whether the shell lines in setup set a trap for signal, such as "USR1" or "EXIT".
func SetsTrap(setup []string, signal string) bool {
	script := word.StripMarkers(strings.Join(setup, "\n"))
	return strings.Contains(script, "trap") && slices.ContainsFunc(listCalls(parseStatements(script)...), func(argv []string) bool {
		return argv[0] == "trap" && len(argv) > 2 && slices.ContainsFunc(argv[2:], func(name string) bool {
			return strings.TrimPrefix(strings.ToUpper(name), "SIG") == signal || name == "0" && signal == "EXIT"
		})
	})
}

// MayAssign reports whether the shell lines in setup mention the variable name, or run shell code from elsewhere.
func MayAssign(setup []string, name string) bool {
	script := strings.Join(setup, "\n")
	return strings.Contains(script, name) ||
		slices.ContainsFunc(listCalls(parseStatements(script)...), func(argv []string) bool { return isSourceCommand(argv) || argv[0] == "eval" })
}
