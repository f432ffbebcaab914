package load

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"trainc.dev/trainc/internal/cuemod"
	"trainc.dev/trainc/internal/source"
)

// instance is a file together with those files of its package that define no job.
type instance struct {
	dir         string
	files       []*ast.File    // the named file first
	sharedFiles []*source.File // the sources of files[1:]
}

func newInstance(name string, syntax *ast.File) (*instance, error) {
	in := &instance{dir: filepath.Dir(name), files: []*ast.File{syntax}}
	if err := rewriteSyntax(syntax); err != nil || syntax.PackageName() == "" {
		return in, err
	}
	for _, dir := range listPackageDirectories(in.dir) {
		for _, shared := range listSharedFiles(dir) {
			if shared.pkg != syntax.PackageName() || filepath.Clean(name) == shared.Name {
				continue
			}
			// Evaluation writes to the syntax tree, so each instance parses its own.
			file, err := parseFileAs("cue", shared.File)
			if err != nil {
				return nil, &importError{translateSyntaxError(shared.File, err)[0]}
			}
			if err := rewriteSyntax(file); err != nil {
				return nil, err
			}
			in.files, in.sharedFiles = append(in.files, file), append(in.sharedFiles, shared.File)
		}
	}
	return in, nil
}

// buildValue evaluates the instance. It skips CUE's loader where possible, since that costs more than the rest of a build.
func (in *instance) buildValue(ctx *cue.Context, tags []string) (cue.Value, error) {
	if len(tags) > 0 || slices.ContainsFunc(in.files, needsLoader) {
		return in.loadValue(ctx, tags)
	}
	return buildFiles(ctx, in.files)
}

func buildFiles(ctx *cue.Context, files []*ast.File) (cue.Value, error) {
	return evaluateInstance(ctx, newBuildInstance(files))
}

func newBuildInstance(files []*ast.File) *build.Instance {
	instance := build.NewContext().NewInstance("", nil)
	for _, file := range files {
		_ = instance.AddSyntax(file) // the instance keeps the error
	}
	return instance
}

// evaluateInstance returns an error only if evaluation failed entirely. Conflicts remain in the value, so that each is reported
// with the job that it affects.
func evaluateInstance(ctx *cue.Context, instance *build.Instance) (cue.Value, error) {
	if instance.Err != nil {
		return cue.Value{}, instance.Err
	}
	if err := linkBuiltInPackages(instance); err != nil {
		return cue.Value{}, err
	}
	value := ctx.BuildInstance(instance)
	if _, err := value.Fields(); err != nil && value.Err() != nil {
		return value, value.Err()
	}
	return value, nil
}

// needsLoader reports whether a file imports more than CUE's standard library
// and trainc's packages, or has a file attribute such as @if.
func needsLoader(file *ast.File) bool {
	if slices.ContainsFunc(listModuleImports(file), func(spec *ast.ImportSpec) bool { return getBuiltInPackage(spec) == "" }) {
		return true
	}
	return slices.ContainsFunc(file.Preamble(), func(decl ast.Decl) bool {
		_, ok := decl.(*ast.Attribute)
		return ok
	})
}

// listModuleImports returns a file's imports other than those of CUE's standard library.
func listModuleImports(file *ast.File) []*ast.ImportSpec {
	return slices.DeleteFunc(slices.Collect(file.ImportSpecs()), func(spec *ast.ImportSpec) bool {
		first, _, _ := strings.Cut(spec.Path.Value, "/")
		return !strings.Contains(first, ".")
	})
}

// listPackageDirectories returns dir and, in a module, its parents up to the module's root.
func listPackageDirectories(dir string) []string {
	directories := []string{dir}
	root := cuemod.FindRoot(dir)
	for current := toAbsolute(dir); root != "" && current != root; current = filepath.Dir(current) {
		directories = append(directories, filepath.Join(directories[len(directories)-1], ".."))
	}
	return directories
}

func toAbsolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

type sharedFile struct {
	*source.File
	pkg string
}

// sharedFileCache maps a directory to its shared files, so that checking many jobs in one directory parses each file
// once.
var sharedFileCache sync.Map

func listSharedFiles(dir string) []sharedFile {
	list, _ := sharedFileCache.LoadOrStore(dir, sync.OnceValue(func() []sharedFile { return readSharedFiles(dir) }))
	return list.(func() []sharedFile)()
}

func readSharedFiles(dir string) []sharedFile {
	entries, _ := os.ReadDir(dir) // an unreadable directory has no shared files
	var shared []sharedFile
	for _, entry := range entries {
		base, ok := strings.CutSuffix(entry.Name(), ".cue")
		if !ok || strings.IndexAny(base, "._") == 0 || strings.HasSuffix(base, "_test") || strings.HasSuffix(base, "_tool") {
			continue
		}
		input, err := source.Open(filepath.Join(dir, entry.Name()), source.MaxSize)
		if err != nil {
			continue
		}
		if file, _ := parser.ParseFile(input.Name, input.Text); file != nil && !definesJob(file.Decls) {
			shared = append(shared, sharedFile{input, file.PackageName()})
		}
	}
	return shared
}

// definesJob reports whether decls contain a `job` field, or a `jobs` field that has more than patterns.
func definesJob(decls []ast.Decl) bool {
	return slices.ContainsFunc(decls, func(decl ast.Decl) bool {
		switch decl := decl.(type) {
		case *ast.Comprehension:
			body, ok := decl.Value.(*ast.StructLit)
			return ok && definesJob(body.Elts)
		case *ast.EmbedDecl:
			body, ok := decl.Expr.(*ast.StructLit)
			return ok && definesJob(body.Elts)
		case *ast.Field:
			name := getLabelName(decl.Label)
			return decl.Constraint == token.ILLEGAL && (name == "job" || name == "jobs" && !hasOnlyPatterns(decl.Value))
		}
		return false
	})
}

func hasOnlyPatterns(expr ast.Expr) bool {
	body, ok := expr.(*ast.StructLit)
	return ok && !slices.ContainsFunc(body.Elts, func(decl ast.Decl) bool {
		field, ok := decl.(*ast.Field)
		if ok {
			_, ok = field.Label.(*ast.ListLit)
		}
		return !ok
	})
}
