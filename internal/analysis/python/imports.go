package python

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/source"
)

// module is one interpreter's instance of a module of the repository.
type module struct {
	path string // relative to the repository
	file *source.File
	// packageName is the base of relative imports.
	packageName string
	scope       *scope
	starImports []reference
	// isEager is set if its top-level calls and decorators may define options, so that they cannot be deferred.
	isEager     bool
	isSearching bool // lookUpStarImports is in progress
}

// flagFreePackages are never looked up in the repository, and define no absl flag.
var flagFreePackages = strings.Fields(`
	__future__ abc argparse ast asyncio collections concurrent contextlib copy csv dataclasses datetime enum functools gc
	glob gzip hashlib importlib inspect io itertools json logging math multiprocessing operator os pathlib pickle platform
	pprint random re shutil signal socket string subprocess sys tempfile textwrap threading time traceback types typing
	uuid warnings absl click hydra numpy omegaconf pandas torch tqdm typer typing_extensions tyro yaml`)

func isFlagFree(moduleName string) bool {
	packageName, _, _ := strings.Cut(moduleName, ".")
	return slices.Contains(flagFreePackages, packageName)
}

// findModule returns the path of the first file in searchPath that implements the module called name, or "".
func (r *Reader) findModule(searchPath []string, name string) string {
	relativePath := strings.ReplaceAll(name, ".", "/")
	for _, directory := range searchPath {
		for _, suffix := range []string{"/__init__.py", ".py"} {
			if candidate := path.Join(directory, relativePath+suffix); r.repository.HasEntry(candidate) {
				return candidate
			}
		}
	}
	return ""
}

// importModule executes the module called name once. It returns nil if the repository lacks the module.
func (in *interpreter) importModule(name string) *module {
	m, isCached := in.modules[name]
	if isCached || isFlagFree(name) {
		return m
	}
	in.consume(len(in.searchPath))
	in.modules[name] = nil
	modulePath := in.reader.findModule(in.searchPath, name)
	if modulePath == "" {
		return nil
	}
	packageName := name
	if path.Base(modulePath) != "__init__.py" {
		packageName = getParentName(name)
	}
	m, statements := in.newModule(modulePath, packageName)
	if m != nil {
		in.modules[name], m.scope.variables["__name__"] = m, name
		callDepth := in.callDepth
		in.callDepth = 0
		in.runUnconditionally(func() { (&frame{interpreter: in, scope: m.scope}).executeBlock(statements) })
		in.callDepth = callDepth
	}
	return m
}

// newModule returns nil if the file at modulePath is unreadable or malformed.
func (in *interpreter) newModule(modulePath, packageName string) (*module, []*statement) {
	parsed := in.reader.parseFile(modulePath)
	if parsed.statements == nil {
		return nil, nil
	}
	if in.program.files = append(in.program.files, parsed.file); len(in.program.files) > in.moduleLimit {
		panic(budgetExceeded{})
	}
	m := &module{path: modulePath, file: parsed.file, packageName: packageName, isEager: parsed.definesOptions}
	m.scope = newScope(nil, m)
	return m, parsed.statements
}

func getParentName(name string) string { return name[:max(strings.LastIndex(name, "."), 0)] }

// resolveImport returns the absolute name of a module that m imports, or "" if it is above the top-level package.
func (m *module) resolveImport(name string) reference {
	relativeName := strings.TrimLeft(name, ".")
	if relativeName == name {
		return reference(name)
	}
	base := m.packageName
	for range len(name) - len(relativeName) - 1 {
		base = getParentName(base)
	}
	if base == "" {
		return ""
	}
	return reference(strings.TrimSuffix(base+"."+relativeName, "."))
}

func (f *frame) executeImport(s *statement) {
	for _, imported := range s.imports {
		f.consume(1)
		from := f.scope.module.resolveImport(imported.module)
		f.imported = append(f.imported, importedName{module: string(from), name: imported.name})
		switch {
		case imported.name == "*":
			f.scope.module.starImports = append(f.scope.module.starImports, from)
		case imported.name != "":
			f.assignName(cmp.Or(imported.alias, imported.name), &deferred{compute: func() value { return f.getModuleAttribute(from, imported.name) }})
		case imported.alias != "":
			f.assignName(imported.alias, from)
		default:
			packageName, _, _ := strings.Cut(imported.module, ".")
			f.assignName(packageName, reference(packageName))
		}
	}
}

// getModuleAttribute returns a variable of a module of the repository, and otherwise a reference.
func (in *interpreter) getModuleAttribute(moduleName reference, name string) value {
	qualifiedName := moduleName + "." + reference(name)
	switch {
	case moduleName == "" || len(qualifiedName) > maxStringLength:
		return nil
	case qualifiedName == "sys.argv":
		return in.argv
	case qualifiedName == "typing.TYPE_CHECKING":
		return true // a package that imports lazily lists its exports under this condition
	case library[qualifiedName] != nil:
		return qualifiedName
	}
	if m := in.importModule(string(moduleName)); m != nil {
		if v, isFound := in.lookUpGlobal(m, name); isFound {
			return v
		}
	}
	return qualifiedName
}

func (in *interpreter) lookUpGlobal(m *module, name string) (v value, isFound bool) {
	v, isFound = m.scope.variables[name]
	if d, isDeferred := v.(*deferred); isDeferred && d.compute == nil && d.result == nil {
		return nil, false // "from . import name" in a package refers to the submodule
	}
	if !isFound {
		return in.lookUpStarImports(m, name)
	}
	return in.force(v), true
}

func (in *interpreter) lookUpStarImports(m *module, name string) (v value, isFound bool) {
	if m.isSearching {
		return nil, false
	}
	m.isSearching = true
	defer func() { m.isSearching = false }()
	for _, from := range slices.Backward(m.starImports) {
		in.consume(1)
		if qualifiedName := from + "." + reference(name); library[qualifiedName] != nil {
			return qualifiedName, true
		}
		if imported := in.importModule(string(from)); imported != nil {
			if v, isFound = in.lookUpGlobal(imported, name); isFound {
				return v, true
			}
		}
	}
	return nil, false
}
