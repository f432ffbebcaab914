package load

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/literal"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/cuemod"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// getBuiltInPackage returns which of trainc's packages an import names, or "".
func getBuiltInPackage(spec *ast.ImportSpec) string {
	directory, name := path.Split(ast.ParseImportPath(getImportPath(spec)).Path)
	if directory != job.Module+"/" || cuemod.Packages[name] == nil {
		return ""
	}
	return name
}

func getImportPath(spec *ast.ImportSpec) string {
	text, _ := literal.Unquote(spec.Path.Value) // the parser has checked it
	return text
}

// linkBuiltInPackages links into root and its dependencies only the built-in files that each uses, so that import time
// does not grow with the number of profiles.
func linkBuiltInPackages(root *build.Instance) error {
	all := append(root.Dependencies(), root)
	// Without definitions, nothing is closed but by the schema.
	hasDefinitions := slices.ContainsFunc(all, func(in *build.Instance) bool { return slices.ContainsFunc(in.Files, declaresDefinition) })
	for _, in := range all {
		for _, usage := range findPackageUsages(in) {
			files := usage.parseSchemaFiles(hasDefinitions)
			if usage.pkg == "profiles" {
				var err error
				if files, err = usage.parseProfileFiles(); err != nil {
					return err
				}
			}
			builtIn := newBuildInstance(files)
			builtIn.ImportPath = usage.importPath
			if empty := in.LookupImport(usage.importPath); empty != nil {
				builtIn.ImportPath = empty.ImportPath
				in.Imports = slices.DeleteFunc(in.Imports, func(other *build.Instance) bool { return other == empty })
			}
			in.Imports = append(in.Imports, builtIn)
		}
	}
	return nil
}

// packageUsage lists the fields that an instance references in one built-in package.
type packageUsage struct {
	pkg, importPath string
	fields          []ast.Label
	// entirePackage is set if the syntax does not show which fields, as in profiles[name].
	entirePackage bool
}

func findPackageUsages(in *build.Instance) map[string]*packageUsage {
	usages := map[string]*packageUsage{}
	for _, file := range in.Files {
		for spec := range file.ImportSpecs() {
			pkg, path := getBuiltInPackage(spec), getImportPath(spec)
			if pkg == "" {
				continue
			}
			if usages[path] == nil {
				usages[path] = &packageUsage{pkg: pkg, importPath: path}
			}
			if spec.Name != nil {
				pkg = spec.Name.Name
			}
			usages[path].recordReferences(file, pkg)
		}
	}
	return usages
}

// recordReferences records each reference in file to the package that is imported as name.
func (u *packageUsage) recordReferences(file *ast.File, name string) {
	isPackage := func(node ast.Node) bool {
		ident, ok := node.(*ast.Ident)
		if !ok || ident.Name != name {
			return false
		}
		_, isImport := ident.Node.(*ast.ImportSpec)
		return isImport || ident.Node == nil
	}
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Package, *ast.ImportSpec:
			return false
		case *ast.Field:
			if isPackage(node.Label) {
				ast.Walk(node.Value, visit, nil)
				return false
			}
		case *ast.SelectorExpr:
			if isPackage(node.X) {
				u.fields = append(u.fields, node.Sel)
				return false
			}
		case *ast.IndexExpr:
			if key, ok := node.Index.(*ast.BasicLit); ok && isPackage(node.X) {
				u.fields = append(u.fields, key)
				return false
			}
		}
		u.entirePackage = u.entirePackage || isPackage(node)
		return true
	}
	ast.Walk(file, visit, nil)
}

func getLabelName(label ast.Label) string {
	name, _, _ := ast.LabelName(label)
	return name
}

func (u *packageUsage) parseProfileFiles() ([]*ast.File, error) {
	if u.entirePackage || len(u.fields) == 0 {
		return parsePackage(u.pkg), nil
	}
	var files []*ast.File
	for _, field := range u.fields {
		name := getLabelName(field)
		if !slices.Contains(ListBuiltInProfiles(), name) {
			return nil, &importError{diag.InvalidField.Errorf(job.GetNodeSpan(field), "no built-in profile is named %q", name).
				WithSuggestion("%s", diag.SuggestChoice(name, ListBuiltInProfiles()))}
		}
		files = appendWithRecipes(files, name+".cue")
	}
	return files, nil
}

// parseSchemaFiles replaces #Job and #Profile with _ where that has no other effect. They exist for editors: checkSchema
// validates every job and profile anyway, faster and with clearer messages than unification.
func (u *packageUsage) parseSchemaFiles(hasDefinitions bool) []*ast.File {
	if u.pkg != "schemas" {
		return nil
	}
	isOther := func(field ast.Label) bool { return getLabelName(field) != "#Job" && getLabelName(field) != "#Profile" }
	if hasDefinitions || u.entirePackage || slices.ContainsFunc(u.fields, isOther) {
		return parsePackage(u.pkg)
	}
	stub, _ := parseFileAs("cue", source.NewFile(path.Join(job.Module, u.pkg, "job.cue"), "package schemas\n#Job: _\n#Profile: _")) // the literal is valid CUE
	return []*ast.File{stub}
}

func parsePackage(pkg string) []*ast.File {
	names, _ := fs.Glob(cuemod.Packages[pkg], "*.cue") // the pattern is well formed
	var files []*ast.File
	for _, name := range names {
		files = append(files, parseBuiltInFile(pkg, name))
	}
	return files
}

func declaresDefinition(file *ast.File) (declared bool) {
	ast.Walk(file, func(node ast.Node) bool {
		if field, ok := node.(*ast.Field); ok {
			ident, ok := field.Label.(*ast.Ident)
			declared = declared || ok && strings.Contains(ident.Name, "#")
		}
		return !declared
	}, nil)
	return declared
}
