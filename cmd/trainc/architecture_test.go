package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/launcher"
)

const internalPrefix = "trainc.dev/trainc/internal/"

// parseProduct returns the non-test files of each package under internal, by its path from there.
func parseProduct(t *testing.T) map[string][]*ast.File {
	packages := map[string][]*ast.File{}
	requireNoError(t, fs.WalkDir(os.DirFS("../../internal"), ".", func(name string, _ fs.DirEntry, err error) error {
		if name == "e2e" {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join("../../internal", name), nil, parser.SkipObjectResolution)
		directory := filepath.ToSlash(filepath.Dir(name))
		packages[directory] = append(packages[directory], file)
		return err
	}))
	return packages
}

var (
	codeSpan = regexp.MustCompile("`([a-z/]+)`")
	tableRow = regexp.MustCompile(`(?m)^\| (\w*) *\| (.*?) \|.*\|(.*)\|$`)
)

// readImportTable returns the packages that each package may import, according to docs/architecture.md.
// The columns are layer, packages, responsibility and imports. An import is a package or a layer.
func readImportTable(t *testing.T) map[string][]string {
	page, err := os.ReadFile("../../docs/architecture.md")
	requireNoError(t, err)
	listNames := func(cell string) (names []string) {
		for _, match := range codeSpan.FindAllStringSubmatch(cell, -1) {
			names = append(names, match[1])
		}
		return names
	}
	layers, allowed := map[string][]string{}, map[string][]string{}
	for _, row := range tableRow.FindAllStringSubmatch(string(page), -1) {
		layer, packages, imports := row[1], listNames(row[2]), listNames(row[3])
		layers[layer] = append(layers[layer], packages...)
		for word := range strings.FieldsSeq(strings.ReplaceAll(row[3], ",", " ")) {
			imports = append(imports, layers[word]...)
		}
		for _, name := range packages {
			allowed[name] = imports
		}
	}
	for name := range allowed {
		allowed[name] = slices.Concat(allowed[name], layers["base"])
	}
	return allowed
}

func TestImportsFollowTheTable(t *testing.T) {
	allowed, packages := readImportTable(t), parseProduct(t)
	if documented, actual := slices.Sorted(maps.Keys(allowed)), slices.Sorted(maps.Keys(packages)); !slices.Equal(documented, actual) {
		t.Errorf("the table lists\n%v\nbut the packages are\n%v", documented, actual)
	}
	for name, files := range packages {
		for _, file := range files {
			for _, spec := range file.Imports {
				if imported, ok := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), internalPrefix); ok && !slices.Contains(allowed[name], imported) {
					t.Errorf("%s imports %s, which the table does not allow", name, imported)
				}
			}
		}
	}
}

func TestGenericPackagesNameNoDescriptor(t *testing.T) {
	var names []string
	for _, descriptor := range launcher.All {
		names = append(names, descriptor.Name)
	}
	for _, descriptor := range kube.Kinds {
		names = append(names, string(descriptor.Source))
	}
	// These names are also general terms.
	names = slices.DeleteFunc(names, func(name string) bool {
		return slices.Contains([]string{"none", "direct", "job", "pod"}, strings.ToLower(name))
	})
	pattern := regexp.MustCompile(`(?i)\b(` + strings.Join(names, "|") + `)\b`)
	wordStart := regexp.MustCompile(`([a-z])([A-Z])`)
	packages := parseProduct(t)
	for _, name := range []string{"analysis/rules", "workload", "explain"} {
		for _, file := range packages[name] {
			ast.Inspect(file, func(node ast.Node) bool {
				var text string
				switch node := node.(type) {
				case *ast.Ident:
					text = node.Name + " " + wordStart.ReplaceAllString(node.Name, "$1 $2")
				case *ast.BasicLit:
					text = node.Value
				}
				if match := pattern.FindString(text); match != "" {
					t.Errorf("%s names %s in %s", name, match, text)
				}
				return true
			})
		}
	}
}
