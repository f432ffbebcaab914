package cuemod

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/mod/modconfig"
	"cuelang.org/go/mod/modregistry"
	"cuelang.org/go/mod/module"
	"cuelang.org/go/mod/modzip"

	"trainc.dev/trainc/internal/compile/job"
)

// Release is a version of a module, ready to publish.
type Release struct {
	Version module.Version
	// Files are the module file, the CUE files, the license and the README, relative to the root. No other file is uploaded.
	Files []string
	root  rootDirectory
}

// PrepareRelease checks that the module can be published as that version.
func (m *Module) PrepareRelease(version string) (*Release, error) {
	v, err := module.NewVersion(m.QualifiedModule(), version)
	switch {
	case !strings.HasPrefix(version, m.MajorVersion()+".") || err != nil || !v.IsCanonical():
		return nil, fmt.Errorf("the module is %s, so its versions are like %s.2.3, not %q", m.QualifiedModule(), m.MajorVersion(), version)
	case os.Getenv("CUE_REGISTRY") == "":
		return nil, errors.New("set CUE_REGISTRY to the registry to publish to")
	}
	for _, directory := range []string{"pkg", "gen", "usr"} {
		vendored, _ := os.ReadDir(filepath.Join(m.Root, "cue.mod", directory)) // most modules lack them
		if i := slices.IndexFunc(vendored, func(entry fs.DirEntry) bool { return entry.Name() != job.Module }); i >= 0 {
			return nil, fmt.Errorf("the module's users would not get cue.mod/%s/%s; depend on it with trainc mod get instead", directory, vendored[i].Name())
		}
	}
	r := &Release{Version: v, Files: []string{ModuleFile}, root: rootDirectory(m.Root)}
	return r, fs.WalkDir(os.DirFS(m.Root), ".", r.addFile)
}

func (r *Release) addFile(name string, entry fs.DirEntry, err error) error {
	switch {
	case err != nil || name == ".":
		return err
	case entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "cue.mod" || FindRoot(r.root.join(name)) != string(r.root)):
		return fs.SkipDir
	case entry.IsDir() || path.Ext(name) != ".cue" && !strings.HasPrefix(name, "LICENSE") && !strings.HasPrefix(name, "README"):
		return nil
	case !entry.Type().IsRegular():
		return fmt.Errorf("%s is a link, which a published module cannot contain", name)
	}
	r.Files = append(r.Files, name)
	text, err := os.ReadFile(r.root.join(name))
	if bytes.Contains(text, []byte("@extern(embed)")) {
		return fmt.Errorf("%s embeds other files, which trainc does not publish; use cue mod publish", name)
	}
	return err
}

// Publish uploads the release. It never replaces a version, since cached copies would not be updated.
func (r *Release) Publish(ctx context.Context) error {
	var archive bytes.Buffer
	//nolint:staticcheck // It has no successor yet, and cue mod publish uses it too.
	if err := modzip.Create(&archive, r.Version, r.Files, r.root); err != nil {
		return err
	}
	resolver, err := modconfig.NewResolver(getRegistryConfig())
	if err != nil {
		return err
	}
	client := modregistry.NewClientWithResolver(resolver)
	if _, err = client.GetModule(ctx, r.Version); err == nil {
		return fmt.Errorf("%s is published already; choose a new version", r.Version)
	} else if errors.Is(err, modregistry.ErrNotFound) || errors.Is(err, errForbidden) {
		err = client.PutModule(ctx, r.Version, bytes.NewReader(archive.Bytes()), int64(archive.Len()))
	}
	if err != nil {
		translated := translateError(r.Version.String(), err)
		if _, isUnreachable := errors.AsType[*unreachableError](err); isUnreachable {
			translated.Suggestion = "check CUE_REGISTRY and the network"
		}
		return translated
	}
	return nil
}

// rootDirectory implements modzip's file access for a module.
type rootDirectory string

func (r rootDirectory) join(name string) string                 { return filepath.Join(string(r), name) }
func (rootDirectory) Path(name string) string                   { return name }
func (r rootDirectory) Lstat(name string) (os.FileInfo, error)  { return os.Lstat(r.join(name)) }
func (r rootDirectory) Open(name string) (io.ReadCloser, error) { return os.Open(r.join(name)) }
