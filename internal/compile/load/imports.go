package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/errors"
	cueload "cuelang.org/go/cue/load"
	"cuelang.org/go/cue/parser"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/cuemod"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// importError is an error that is already translated to a diagnostic.
type importError struct{ diag.Diagnostic }

func (e *importError) Error() string {
	text := strings.TrimSuffix(e.Message+"; "+e.Suggestion, "; ")
	if e.Pos.IsValid() {
		return e.Pos.String() + ": " + text
	}
	return text
}

// loader is CUE's loader, with trainc's packages importable and nothing written to the user's tree.
type loader struct {
	cueload.Config
	registry  cuemod.Registry
	syntaxErr atomic.Pointer[importError] // in an imported file
}

// newLoader returns a loader for the module that contains dir, or for a virtual module if there is none.
func newLoader(dir string) (*loader, error) {
	if root := cuemod.FindRoot(dir); root != "" {
		return newModuleLoader(root, dir), nil
	}
	return newVirtualLoader(newVirtualModule(dir))
}

func newVirtualModule(dir string) *cuemod.Module { return cuemod.New(toAbsolute(dir), "jobs.invalid") }

// newVirtualLoader returns a loader for a module that is not on disk.
func newVirtualLoader(module *cuemod.Module) (*loader, error) {
	l := newModuleLoader(module.Root, module.Root)
	text, err := module.Format()
	l.Overlay[module.FileName()] = cueload.FromBytes(text)
	return l, err
}

// newModuleLoader overlays empty stubs of the built-in packages on any copy on disk. linkBuiltInPackages populates them
// once the imported fields are known.
func newModuleLoader(root, dir string) *loader {
	l := &loader{Dir: toAbsolute(dir), ModuleRoot: root, Overlay: map[string]cueload.Source{}}
	l.Registry = &l.registry
	builtInDirectory := cuemod.GetCopyDirectory(root)
	if isTraincModule(root) {
		builtInDirectory = root
	}
	for name := range cuemod.Packages {
		l.Overlay[filepath.Join(builtInDirectory, name, "empty.cue")] = cueload.FromString("package " + name)
	}
	l.ParseFile = func(name string, content any, options parser.Config) (*ast.File, error) {
		text, _ := content.([]byte)
		input := source.NewFile(getDisplayName(name), string(text))
		if directory := filepath.Dir(name); filepath.Dir(directory) == builtInDirectory && cuemod.Packages[filepath.Base(directory)] != nil {
			input = source.NewFile(input.Name, "package "+filepath.Base(directory))
		}
		file, err := parser.ParseFile(input.Name, input.Text, options)
		if err != nil {
			l.syntaxErr.Store(&importError{translateSyntaxError(input, err)[0]})
			return file, err
		}
		job.RegisterSyntax(file, input)
		return file, rewriteSyntax(file)
	}
	return l
}

// isTraincModule reports whether root is trainc's source tree, which already contains the built-in packages.
func isTraincModule(root string) bool {
	file, err := source.Open(filepath.Join(root, cuemod.ModuleFile), source.MaxSize)
	return err == nil && strings.HasPrefix(file.Text, fmt.Sprintf("module: %q", job.Module))
}

// locateFileStart returns the start of the file at path, which is empty if it cannot be read.
func locateFileStart(path string) source.Span {
	name := getDisplayName(path)
	file, _ := source.Open(name, source.MaxSize)
	return cmp.Or(file, source.NewFile(name, "")).LocateStart()
}

// getDisplayName returns the shorter of the relative and the absolute path of an imported file.
func getDisplayName(name string) string {
	if relative, err := filepath.Rel(toAbsolute("."), name); err == nil && len(relative) < len(name) {
		return relative
	}
	return name
}

// loadValue evaluates the instance through CUE's loader.
func (in *instance) loadValue(ctx *cue.Context, tags []string) (cue.Value, error) {
	// Tags alone need no module, whose file takes the loader two milliseconds to check.
	l := &loader{Dir: toAbsolute(in.dir), Overlay: map[string]cueload.Source{}}
	l.Registry = &l.registry
	if slices.ContainsFunc(in.files, func(file *ast.File) bool { return len(listModuleImports(file)) > 0 }) {
		var err error
		if l, err = newLoader(in.dir); err != nil {
			return cue.Value{}, err
		}
	}
	l.Tags = tags
	var names []string
	for _, file := range in.files {
		name := toAbsolute(file.Filename)
		if filepath.Ext(name) != ".cue" {
			name += ".cue"
		}
		l.Overlay[name] = cueload.FromFile(file)
		names = append(names, name)
	}
	return l.evaluateArguments(ctx, names...)
}

// loadPackage evaluates a package of the module at dir, or of its dependencies.
// An import path that names a full version needs no module.
func loadPackage(ctx *cue.Context, importPath, dir string) (cue.Value, error) {
	l, err := newLoader(dir)
	if parts := ast.ParseImportPath(importPath); strings.Contains(parts.Version, ".") || parts.Version == "latest" {
		module := newVirtualModule(filepath.Join(os.TempDir(), "trainc-profile"))
		if _, err = module.Get(context.Background(), importPath); err == nil {
			l, err = newVirtualLoader(module)
		}
		parts.Version = ""
		importPath = parts.String()
	}
	if err != nil {
		return cue.Value{}, err
	}
	return l.evaluateArguments(ctx, importPath)
}

func (l *loader) evaluateArguments(ctx *cue.Context, args ...string) (cue.Value, error) {
	instance := cueload.Instances(args, &l.Config)[0]
	if instance.Err != nil {
		return cue.Value{}, l.translateError(instance.Err)
	}
	return evaluateInstance(ctx, instance)
}

// translateError translates an import failure to an importError. It returns other errors unchanged.
func (l *loader) translateError(err errors.Error) error {
	if _, moduleErr := cuemod.Open(l.Dir); errors.As(moduleErr, new(*cuemod.FileError)) {
		return &importError{diag.InvalidField.Errorf(locateFileStart(filepath.Join(l.ModuleRoot, cuemod.ModuleFile)),
			"%v", errors.Unwrap(moduleErr)).WithSuggestion("fix the module file, or delete it and run trainc init")}
	}
	if syntax := l.syntaxErr.Load(); syntax != nil {
		return syntax
	}
	failure := l.registry.FirstError()
	missing := regexp.MustCompile(`cannot find module providing package ([^\s:@]+)`).FindStringSubmatch(err.Error())
	if failure == nil && missing == nil {
		return err
	}
	if failure == nil {
		failure = &cuemod.Error{Message: "no module provides the package " + missing[1], Suggestion: l.suggestProvider(missing[1])}
	}
	span := job.ConvertPosition(errors.Errors(err)[0].Position())
	d := diag.InvalidField.Errorf(span, "%s", failure.Message).WithSuggestion("%s", failure.Suggestion)
	if failure.IsRegistryFailure {
		d.Cause = diag.RegistryFailure
	}
	return &importError{d}
}

// suggestProvider returns a suggestion for making pkg importable.
func (l *loader) suggestProvider(pkg string) string {
	module, err := cuemod.Open(l.Dir)
	switch {
	case strings.HasPrefix(pkg+"/", job.Module+"/"):
		var builtIn []string
		for _, name := range slices.Sorted(maps.Keys(cuemod.Packages)) {
			builtIn = append(builtIn, path.Join(job.Module, name))
		}
		return diag.SuggestChoice(pkg, builtIn)
	case err != nil:
		return "run trainc init to start a module, then trainc mod get " + pkg
	case strings.HasPrefix(pkg+"/", module.ModuleRootPath()+"/"):
		return "check the path: this module has no CUE files in ." + strings.TrimPrefix(pkg, module.ModuleRootPath())
	}
	return "run trainc mod get " + pkg
}
