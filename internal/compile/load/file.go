// Package load converts a job file to jobs. It evaluates the CUE, validates each job against the schema and its profile,
// applies defaults, derives values, and translates CUE's errors to diagnostics.
package load

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/encoding/json"
	"cuelang.org/go/encoding/yaml"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/limit"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/yamldoc"
)

// Options are the command-line flags that affect loading.
type Options struct {
	Profile string   // overrides the job's field
	Target  string   // overrides the job's field
	Tags    []string // key=value
	// CheckOnly is set when no output is requested. Tags then apply to many files, so an undeclared or unset tag is not an
	// error.
	CheckOnly bool
	// Schedulers maps each target to the job section that it reads, such as "slurm".
	Schedulers map[string]string
}

// File is an evaluated job file.
type File struct {
	Input *source.File
	// Entries are its jobs, in order. They may be loaded at the same time.
	Entries []Entry
	// PackageFiles are the other files of its package that were loaded with it.
	PackageFiles []*source.File

	options    Options
	root       cue.Value
	profile    *profile               // from the flag, or nil
	conditions map[string]source.Span // see syntaxScanner.conditions
	// hasOptionalFields is set if the job may contain a constraint, such as nodes?: <=4, that reading it would miss.
	hasOptionalFields bool
	profiles          sync.Map // see getReferencedProfile
	misplacedFields   diag.List
}

// Open evaluates a job file. Problems in the file are returned as diagnostics; the error is for invalid options.
func Open(input *source.File, options Options) (_ *File, diagnostics diag.List, _ error) {
	defer recoverPanic(input, &diagnostics)
	file := &File{Input: input, options: options}
	defer limit.StartWatchdog(input.Name)()
	go getJobSchema() // on another core, while the file is evaluated
	var yamlErr *yamldoc.SyntaxError
	format := detectFormat(input)
	if format == "yaml" {
		var err error
		if yamlErr, err = checkYAML(input); err != nil {
			return nil, nil, err
		}
	}
	syntax, err := parseFileAs(format, input)
	if err != nil && yamlErr != nil { // unlike CUE's error, it names causes such as a tab
		return nil, diag.List{diag.InvalidField.Errorf(yamlErr.Pos, "syntax error: %s", yamlErr.Message)}, nil
	} else if err != nil {
		return nil, translateSyntaxError(input, err), nil
	}
	instance, err := newInstance(input.Name, syntax)
	if errors.Is(err, errTooDeep) {
		return nil, nil, err
	}
	if err == nil {
		scanner := scanSyntax(instance.files)
		if len(scanner.diagnostics) > 0 {
			return nil, scanner.diagnostics, nil
		}
		// YAML's aliases are gone by now, so a field with an anchor would look unused.
		if format != "yaml" || !strings.Contains(input.Text, "&") {
			file.misplacedFields = scanner.findMisplacedFields(syntax.Decls)
		}
		file.PackageFiles, file.conditions = instance.sharedFiles, scanner.conditions
		file.hasOptionalFields = scanner.hasOptionalFields || slices.ContainsFunc(instance.files, needsLoader)
		if options.Tags, err = instance.validateTags(options); err != nil {
			return nil, nil, err
		}
		file.root, err = instance.buildValue(cuecontext.New(), options.Tags)
	}
	if err != nil {
		return nil, translateFileErrors(input, err), nil
	}
	if options.Profile != "" {
		if file.profile, diagnostics, err = openProfile(options.Profile, filepath.Dir(input.Name)); file.profile == nil {
			return nil, diagnostics, err
		}
	}
	if diagnostics := file.findJobs(); len(diagnostics) > 0 {
		return nil, diagnostics, nil
	}
	if p := file.profile; p != nil && p.tree == nil && len(file.Entries) > 1 {
		p.cache = newPolicyCache(p.value)
	}
	return file, nil, nil
}

// recoverPanic converts a panic in CUE, which malformed input can cause, to a diagnostic about input.
func recoverPanic(input *source.File, diagnostics *diag.List) {
	if cause := recover(); cause != nil {
		*diagnostics = diag.List{diag.InvalidField.Errorf(input.LocateStart(), "the file cannot be evaluated: %v", cause).
			WithSuggestion("look for an unusual character, such as a Unicode line separator; if there is none, this is a bug in trainc")}
	}
}

// parseFile parses input in the format that detectFormat returns.
func parseFile(input *source.File) (*ast.File, error) { return parseFileAs(detectFormat(input), input) }

// parseFileAs parses input in format, and registers it so that CUE's positions convert to spans.
func parseFileAs(format string, input *source.File) (syntax *ast.File, err error) {
	defer func() {
		if err == nil {
			job.RegisterSyntax(syntax, input)
		}
	}()
	name, text := input.Name, []byte(input.Text)
	switch format {
	case "yaml":
		// A closing --- would start a second, empty document.
		if body, ok := bytes.CutSuffix(bytes.TrimRight(text, " \n"), []byte("\n---")); ok {
			text = text[:len(body)+1]
		}
		file, err := yaml.Extract(name, text)
		if err == nil {
			quoteHashes(file)
		}
		return file, err
	case "json":
		data, err := json.Extract(name, text)
		return &ast.File{Filename: name, Decls: []ast.Decl{&ast.EmbedDecl{Expr: data}}}, err
	default:
		return parser.ParseFile(name, text)
	}
}

// detectFormat returns the format that the extension of name implies. Without a known extension, as on standard input,
// text that parses as CUE is CUE.
func detectFormat(input *source.File) string {
	name, text := input.Name, input.Text
	switch extension := strings.ToLower(filepath.Ext(name)); extension {
	case ".cue", ".json", ".yaml":
		return extension[1:]
	case ".yml":
		return "yaml"
	}
	if _, err := parser.ParseFile(name, text); err != nil || !strings.ContainsAny(text, `"{`) {
		if _, err := yaml.Extract(name, text); err == nil {
			return "yaml"
		}
	}
	return "cue"
}

// Select keeps only the job with that key.
func (f *File) Select(key string) error {
	var keys []string
	for _, entry := range f.Entries {
		if entry.Key == key {
			f.Entries = []Entry{entry}
			return nil
		}
		keys = append(keys, entry.Key)
	}
	if keys[0] == "" {
		return fmt.Errorf("--job selects from `jobs`, and %s has a single `job`", f.Input.Name)
	}
	if nearest := diag.FindNearest(key, keys); nearest != "" {
		keys = []string{nearest}
	}
	const maxListed = 10
	suggestion := diag.SuggestChoice(key, keys)
	if len(keys) > maxListed {
		suggestion = fmt.Sprintf("its jobs are %s and %d more", strings.Join(keys[:maxListed], ", "), len(keys)-maxListed)
	}
	return fmt.Errorf("%s has no job %q; %s", f.Input.Name, key, suggestion)
}

// checkYAML returns the first syntax error in input, and rejects an alias bomb, which CUE's decoder would expand.
func checkYAML(input *source.File) (first *yamldoc.SyntaxError, limitErr error) {
	for document := range yamldoc.Split(input) {
		_, err := document.Parse()
		syntaxErr, isSyntaxError := errors.AsType[*yamldoc.SyntaxError](err)
		if err != nil && !isSyntaxError {
			return nil, err
		}
		first = cmp.Or(first, syntaxErr)
	}
	return first, nil
}
