package cuemod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/mod/modfile"
	"cuelang.org/go/mod/modregistry"
	"cuelang.org/go/mod/module"

	"trainc.dev/trainc/internal/atomicfile"
	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
)

// languageVersion is that of new modules: the oldest CUE that trainc's packages are tested with.
const languageVersion = "v0.17.0"

// ModuleFile declares a module's name and dependencies.
const ModuleFile = "cue.mod/module.cue"

// Module is a CUE module, with its cue.mod/module.cue.
type Module struct {
	Root string
	*modfile.File
	openedText string // of the module file, when Open read it
}

// New returns a module that is not yet on disk.
func New(root, name string) *Module {
	return &Module{Root: root, File: &modfile.File{Module: name, Language: &modfile.Language{Version: languageVersion}}}
}

// FindRoot returns the nearest directory at or above dir that has a cue.mod, or "".
func FindRoot(dir string) string {
	for current, err := filepath.Abs(dir); err == nil; current = filepath.Dir(current) {
		if _, err := os.Stat(filepath.Join(current, "cue.mod")); err == nil {
			return current
		}
		if current == filepath.Dir(current) {
			break
		}
	}
	return ""
}

// Open returns the module that contains dir.
func Open(dir string) (*Module, error) {
	m := &Module{Root: FindRoot(dir)}
	if m.Root == "" {
		return nil, errors.New("this directory is not in a CUE module; start one with trainc init")
	}
	input, err := source.Open(m.FileName(), source.MaxSize)
	if err != nil {
		return m, err
	}
	m.openedText = input.Text
	if m.File, err = modfile.ParseNonStrict([]byte(input.Text), ModuleFile); err != nil {
		return m, &FileError{errors.New(cueerrors.String(cueerrors.Errors(err)[0]))}
	}
	return m, nil
}

// FileError is an error in a module file.
type FileError struct{ cause error }

func (e *FileError) Error() string { return ModuleFile + ": " + e.cause.Error() }
func (e *FileError) Unwrap() error { return e.cause }

// FileName returns the path of the module file.
func (m *Module) FileName() string { return filepath.Join(m.Root, ModuleFile) }

// Format returns the module file.
func (m *Module) Format() ([]byte, error) { return modfile.Format(m.File) }

// Save writes the module file, unless another process has changed it since Open.
func (m *Module) Save() error {
	text, err := m.Format()
	if err != nil {
		return err
	}
	return atomicfile.Update(m.Root, func() (atomicfile.Change, error) {
		current, err := source.Open(m.FileName(), source.MaxSize)
		if err == nil && current.Text != m.openedText {
			err = fmt.Errorf("%s changed while the command ran; run it again", ModuleFile)
		}
		return atomicfile.Change{Writes: []atomicfile.File{{Path: m.FileName(), Text: text}}}, err
	})
}

// Get adds the version that query selects, and its dependencies, to the module. query is a module or package path, and
// may end in @v1.2.3, @v1 or @latest. With @none, Get removes the dependency.
func (m *Module) Get(ctx context.Context, query string) (string, error) {
	parts := ast.ParseImportPath(query)
	if parts.Version == "none" {
		return parts.Path + "@none", m.removeDependency(parts.Path)
	}
	version, err := resolveVersion(ctx, parts.Path, parts.Version)
	if err != nil {
		return "", err
	}
	file, err := new(Registry).ModFile(ctx, version)
	if err != nil {
		return "", err
	}
	m.addDependency(version).Version = version.Version()
	// A published module lists its indirect dependencies too.
	for _, dependency := range file.DepVersions() {
		dep := m.addDependency(dependency)
		dep.Version = module.Versions{}.Max(dep.Version, dependency.Version())
	}
	return version.String(), nil
}

// addDependency returns a module's entry. The first major version is the one that imports get if they name none.
func (m *Module) addDependency(version module.Version) *modfile.Dep {
	if m.Deps == nil {
		m.Deps = map[string]*modfile.Dep{}
	}
	if m.Deps[version.Path()] == nil {
		m.Deps[version.Path()] = &modfile.Dep{Version: version.Version(), Default: len(m.listMajorVersions(version.BasePath())) == 0}
	}
	return m.Deps[version.Path()]
}

func (m *Module) listMajorVersions(base string) (paths []string) {
	for path := range m.Deps {
		if strings.HasPrefix(path, base+"@") {
			paths = append(paths, path)
		}
	}
	return paths
}

func (m *Module) removeDependency(base string) error {
	paths := m.listMajorVersions(base)
	if len(paths) == 0 {
		return fmt.Errorf("%s does not depend on %s", m.Module, base)
	}
	for _, path := range paths {
		delete(m.Deps, path)
	}
	return nil
}

// Download puts every dependency in the cache.
func (m *Module) Download(ctx context.Context) error {
	if err := m.InitNonStrict(); err != nil {
		return err
	}
	var registry Registry
	for _, version := range m.DepVersions() {
		if _, err := registry.ModFile(ctx, version); err != nil {
			return err
		}
		if _, err := registry.Fetch(ctx, version); err != nil {
			return err
		}
	}
	return nil
}

// ListUnusedDependencies returns the base paths of the dependencies that provide none of importPaths, and that no
// dependency which does requires.
func (m *Module) ListUnusedDependencies(ctx context.Context, importPaths []string) ([]string, error) {
	isUsed := map[string]bool{}
	for _, version := range m.DepVersions() {
		if !slices.ContainsFunc(importPaths, func(path string) bool {
			return strings.HasPrefix(ast.ParseImportPath(path).Path+"/", version.BasePath()+"/")
		}) {
			continue
		}
		file, err := new(Registry).ModFile(ctx, version)
		if err != nil {
			return nil, err
		}
		for _, used := range append(slices.Clone(file.DepVersions()), version) {
			isUsed[used.BasePath()] = true
		}
	}
	var unused []string
	for _, version := range m.DepVersions() {
		if !isUsed[version.BasePath()] {
			unused = append(unused, version.BasePath())
		}
	}
	return unused, nil
}

// resolveVersion finds the module that provides pkg, by the longest prefix of its path. An exact version that is cached
// needs no registry.
func resolveVersion(ctx context.Context, pkg, requested string) (module.Version, error) {
	if err := module.CheckImportPath(pkg); err != nil {
		return module.Version{}, err
	}
	var prefixes []string
	for prefix := pkg; prefix != "."; prefix = path.Dir(prefix) {
		if prefix == job.Module {
			return module.Version{}, fmt.Errorf("%s is built into trainc, and is never a dependency", job.Module)
		}
		prefixes = append(prefixes, prefix)
		if version, err := module.NewVersion(prefix, requested); err == nil && requested != "" {
			if _, err := cachedRegistry.FetchFromCache(version); err == nil {
				return version, nil
			}
		}
	}
	cause := modregistry.ErrNotFound
	for _, prefix := range prefixes {
		versions, err := cachedRegistry.ModuleVersions(ctx, prefix)
		if errors.Is(err, errForbidden) {
			cause = err // a shorter prefix may be the module
		} else if err != nil {
			return module.Version{}, translateError(prefix, err)
		}
		if selected := selectVersion(versions, requested); selected != "" {
			return module.NewVersion(prefix, selected)
		} else if len(versions) > 0 {
			return module.Version{}, &Error{fmt.Sprintf("%s has no version %s", prefix, requested), "use " + diag.JoinWords(versions[max(0, len(versions)-5):], "or"), false}
		}
	}
	return module.Version{}, translateError(pkg, cause)
}

// selectVersion returns the newest version that matches, and a pre-release only if there is no other.
func selectVersion(versions []string, requested string) (selected string) {
	for _, version := range slices.Backward(versions) {
		if requested != "" && requested != "latest" && !strings.HasPrefix(version+".", requested+".") {
			continue
		}
		if !strings.Contains(version, "-") {
			return version
		}
		selected = cmp.Or(selected, version)
	}
	return selected
}
