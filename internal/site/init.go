// Package site initializes a directory of jobs, or a library of profiles.
package site

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/mod/modfile"

	"trainc.dev/trainc/internal/atomicfile"
	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/load"
	"trainc.dev/trainc/internal/compile/target"
	"trainc.dev/trainc/internal/cuemod"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/source"
)

//go:embed templates
var templates embed.FS

// Options are the flags of trainc init.
type Options struct {
	Profile, Target, Module string
	Library                 bool
}

const (
	hookFile = ".pre-commit-config.yaml"
	hook     = `- repo: local
  hooks:
  - id: trainc-vet
    name: trainc vet
    entry: trainc vet
    language: system
    pass_filenames: false
    always_run: true
`
)

// Init writes the files that dir lacks, all or none, and logs each to log.
func Init(ctx context.Context, dir string, options Options, log io.Writer) error {
	module, err := resolveModule(dir, options.Module)
	if err != nil {
		return err
	}
	initialFile, err := renderInitialFile(ctx, module, options)
	if err != nil {
		return err
	}
	moduleText, err := module.Format()
	if err != nil {
		return err
	}
	copyFiles, err := cuemod.ListCopyFiles(module.Root)
	if err != nil {
		return err
	}
	var c changeBuilder
	if err := atomicfile.Update(dir, func() (atomicfile.Change, error) {
		c.addFile(filepath.Join(dir, initialFile.Path), initialFile.Text)
		c.addFile(toRelativePath(module.FileName()), moduleText)
		c.addIfAbsent(toRelativePath(cuemod.GetCopyDirectory(module.Root)), copyFiles...)
		if _, stale := cuemod.FindStaleCopy(module.Root); stale {
			fmt.Fprintln(&c.log, "  it is stale; run trainc mod refresh")
		}
		hooks := toRelativePath(filepath.Join(findRepositoryRoot(dir), hookFile))
		c.addFile(hooks, []byte("repos:\n"+hook))
		if text, err := os.ReadFile(hooks); err == nil && !bytes.Contains(text, []byte("trainc")) {
			fmt.Fprint(&c.log, "  add this to its repos:\n", hook)
		}
		return c.Change, nil
	}); err != nil {
		return err
	}
	_, err = c.log.WriteTo(log)
	return err
}

// resolveModule returns the module that contains dir, or a new one. If name is set, the module's root is dir.
func resolveModule(dir, name string) (*cuemod.Module, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if outer := cuemod.FindRoot(root); outer == root || outer != "" && name == "" {
		module, err := cuemod.Open(root)
		if err == nil && name != "" && name != module.Module {
			err = fmt.Errorf("this is the module %s already; to rename it, edit cue.mod/module.cue", module.Module)
		}
		if !os.IsNotExist(err) {
			return module, err
		}
	}
	module := cuemod.New(root, cmp.Or(name, "example.com/"+job.SanitizeName(filepath.Base(root))))
	module.Source = &modfile.Source{Kind: "self"}
	if err := module.Init(); err != nil {
		return nil, fmt.Errorf("--module: %w; write it like example.com/clusters@v1", err)
	}
	return module, nil
}

// findRepositoryRoot returns the directory of pre-commit's configuration: the root of the Git repository, or else dir.
func findRepositoryRoot(dir string) string {
	absoluteDirectory, err := filepath.Abs(dir)
	if err != nil {
		return dir
	}
	return cmp.Or(source.FindGitRoot(absoluteDirectory), dir)
}

func toRelativePath(path string) string {
	workingDirectory, _ := os.Getwd() // on failure Rel fails too, and path is returned unchanged
	if relative, err := filepath.Rel(workingDirectory, path); err == nil {
		return relative
	}
	return path
}

// templateData is the input of the templates.
type templateData struct {
	Import, Reference string // of the profile
	Target, Image     string
}

func renderInitialFile(ctx context.Context, module *cuemod.Module, options Options) (target.File, error) {
	var s templateData
	profile, err := s.selectProfile(ctx, module, options)
	if err != nil {
		return target.File{}, err
	}
	name := "clusters.cue"
	if !options.Library {
		name, err = "job.cue", s.selectTarget(profile, options.Target)
	}
	if err != nil {
		return target.File{}, err
	}
	var text bytes.Buffer
	if err := template.Must(template.ParseFS(templates, "templates/"+name+".tmpl")).Execute(&text, s); err != nil {
		return target.File{}, err
	}
	formatted, err := format.Source(text.Bytes())
	return target.File{Path: name, Text: formatted}, err
}

func (s *templateData) selectProfile(ctx context.Context, module *cuemod.Module, options Options) (*load.Profile, error) {
	separatorIndex := strings.LastIndex(options.Profile, ":")
	location, field := options.Profile[:max(separatorIndex, 0)], options.Profile[separatorIndex+1:]
	parts := ast.ParseImportPath(location)
	if strings.HasSuffix(location, ".cue") || strings.HasPrefix(location, ".") || strings.Contains(parts.Version, ".") || parts.Version == "latest" {
		return nil, errors.New("--profile: a job imports its profile, so give a built-in name or IMPORTPATH:FIELD; trainc mod get adds a library")
	}
	spec := options.Profile
	if _, err := os.Stat(module.FileName()); err != nil && location != "" && !strings.HasPrefix(location, job.Module+"/") {
		versioned, err := addLibrary(ctx, module, parts)
		if err != nil {
			return nil, err
		}
		spec = versioned + ":" + field
	}
	profile, diagnostics, err := load.OpenProfile(spec, module.Root)
	switch {
	case err != nil:
		return nil, err
	case profile == nil:
		return nil, fmt.Errorf("%s: %s", diagnostics[0].Pos, diagnostics[0].Message)
	case location != "":
		s.Import, s.Reference = location, parts.Qualifier+"."+load.FormatSelector(field)
	case options.Library:
		s.Import, s.Reference = job.Module+"/profiles", "profiles."+load.FormatSelector(strings.ToLower(field))
	default:
		s.Reference = strconv.Quote(strings.ToLower(field))
	}
	return profile, nil
}

// addLibrary makes module, which is not yet on disk, depend on the newest version that provides library. It returns the
// import path with that version.
func addLibrary(ctx context.Context, module *cuemod.Module, library ast.ImportPath) (string, error) {
	version, err := module.Get(ctx, library.String())
	if err != nil {
		return "", err
	}
	_, library.Version, _ = strings.Cut(version, "@")
	return library.String(), module.Download(ctx)
}

func (s *templateData) selectTarget(profile *load.Profile, name string) error {
	profileTarget := profile.GetFieldText("target")
	t, ok := target.Lookup(cmp.Or(name, profileTarget, "jobset"))
	if !ok {
		return fmt.Errorf("there is no target %q; %s", name, diag.SuggestChoice(name, target.ListNames()))
	}
	if t.Name != profileTarget {
		s.Target = t.Name
	}
	if t.Scheduler == scheduler.Kubernetes && profile.GetFieldText("image") == "" {
		s.Image = "registry.example.com/train:1.0"
	}
	if node := profile.Hardware; node != nil && node.Fabric != nil && !node.Fabric.SupportsScheduler(t.Scheduler) {
		return fmt.Errorf("the profile has no settings with which the %s target can use %s; choose another target or profile", t.Name, node.Fabric.Name)
	}
	return nil
}

// changeBuilder collects the files to write, and the log to print once they are written.
type changeBuilder struct {
	atomicfile.Change
	log bytes.Buffer
}

func (c *changeBuilder) addFile(path string, text []byte) {
	c.addIfAbsent(path, atomicfile.File{Path: path, Text: text})
}

// addIfAbsent adds files, which are at or below path, unless path exists.
func (c *changeBuilder) addIfAbsent(path string, files ...atomicfile.File) {
	if _, err := os.Lstat(path); err == nil {
		fmt.Fprintln(&c.log, "kept", path)
	} else {
		c.Writes = append(c.Writes, files...)
		fmt.Fprintln(&c.log, "wrote", path)
	}
}
