package load

import (
	"context"
	"path/filepath"

	"cuelang.org/go/cue/ast"
	cueload "cuelang.org/go/cue/load"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/cuemod"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// CheckTidy reports each import in the CUE files at paths that module and its dependencies do not provide, and each
// dependency that is not needed.
func CheckTidy(ctx context.Context, module *cuemod.Module, paths []string) (diag.List, error) {
	var diagnostics diag.List
	var importPaths []string
	importErrors := map[string]error{}
	for _, path := range paths {
		if filepath.Ext(path) != ".cue" {
			continue
		}
		input, err := source.Open(path, source.MaxDataSize)
		if err != nil {
			return nil, err
		}
		syntax, err := parseFile(input)
		if err != nil {
			diagnostics.Add(translateSyntaxError(input, err)...)
			continue
		}
		for _, spec := range listModuleImports(syntax) {
			importPath := getImportPath(spec)
			if _, isLoaded := importErrors[importPath]; !isLoaded {
				importErrors[importPath], importPaths = loadImport(module.Root, spec), append(importPaths, importPath)
			}
			if err := importErrors[importPath]; err != nil {
				d := translateFileErrors(input, err)[0]
				if d.Pos = job.GetNodeSpan(spec.Path); d.Cause == diag.RegistryFailure {
					return nil, &importError{d}
				}
				diagnostics.Add(d)
			}
		}
	}
	if len(diagnostics) > 0 {
		return diagnostics, nil
	}
	unused, err := module.ListUnusedDependencies(ctx, importPaths)
	for _, path := range unused {
		diagnostics.Add(diag.InvalidField.Errorf(locateFileStart(module.FileName()), "the module depends on %s, but no file imports it", path).
			WithSuggestion("run trainc mod get %s@none", path))
	}
	return diagnostics, err
}

// loadImport loads the package that spec imports in the module at root, and its imports, without evaluating them.
func loadImport(root string, spec *ast.ImportSpec) error {
	l, name := newModuleLoader(root, root), filepath.Join(root, "trainc-import.cue")
	l.Overlay[name] = cueload.FromString("import " + spec.Path.Value)
	if err := cueload.Instances([]string{name}, &l.Config)[0].Err; err != nil {
		return l.translateError(err)
	}
	return nil
}
