package load

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/cuemod"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/limit"
	"trainc.dev/trainc/internal/source"
)

var (
	// libraryPattern matches text that only a trainc library contains.
	libraryPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`"trainc\.dev/|\bhardware:(?s:.*)\bgpus:|\bdefaults:(?s:.*)\b(slurm|target: *"(?i:jobset|pytorchjob|sbatch)")`)
	})
	// layerPattern matches a file that restricts an imported profile. Unrelated files may match too.
	layerPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(nodes|gpus|gpusPerNode|maxTime|partitions|slurm|kubernetes|defaults)[?!]?:`)
	})
	// profileFields distinguish a profile from other structs.
	profileFields = []string{"hardware", "defaults", "volumes", "maxTime", "partitions"}
)

// CheckLibrary checks the profiles in a CUE file that defines no job. It also reports whether the file is a trainc
// library.
func CheckLibrary(input *source.File) (diagnostics diag.List, isLibrary bool) {
	name := input.Name
	if !strings.EqualFold(filepath.Ext(name), ".cue") {
		return nil, false
	}
	if strings.Contains(filepath.ToSlash(name), "cue.mod/pkg/"+job.Module+"/") {
		return checkStaleCopy(name), true
	}
	matchesLibrary := libraryPattern().MatchString(input.Text)
	if !matchesLibrary && (!layerPattern().MatchString(input.Text) || isUnrelatedModule(filepath.Dir(name))) {
		return nil, false
	}
	defer limit.StartWatchdog(name)()
	root, diagnostics := openFile(input)
	if !root.Exists() {
		return diagnostics, matchesLibrary
	}
	c := libraryChecker{file: input}
	c.findProfiles(root, 0)
	if !matchesLibrary && !c.hasProfile {
		return nil, false
	}
	if len(c.diagnostics) == 0 {
		c.diagnostics = append(translateFileErrors(input, root.Validate()), checkStaleCopy(name)...)
	}
	return c.diagnostics, c.hasProfile || len(c.diagnostics) > 0
}

// isUnrelatedModule reports whether dir is in a module that has dependencies and no copy of trainc's packages. vet does
// not download dependencies only to classify a file.
func isUnrelatedModule(dir string) bool {
	module, err := cuemod.Open(dir)
	if err != nil || len(module.Deps) == 0 {
		return false
	}
	_, err = os.Stat(cuemod.GetCopyDirectory(module.Root))
	return err != nil
}

type libraryChecker struct {
	file        *source.File
	hasProfile  bool
	diagnostics diag.List
}

// findProfiles finds profiles at the top of a file, and in groups such as sites: onprem: {...}.
func (c *libraryChecker) findProfiles(group cue.Value, depth int) {
	fields, err := group.Fields()
	for err == nil && depth < 3 && fields.Next() {
		if value := fields.Value(); isProfile(value) {
			c.hasProfile = true
			c.diagnostics.Add(checkProfile(c.file, value, false)...)
		} else if name := getSelectorName(fields.Selector()); name != "job" && name != "jobs" {
			c.findProfiles(value, depth+1)
		}
	}
}

func isProfile(value cue.Value) bool {
	return slices.ContainsFunc(profileFields, func(name string) bool {
		field := value.LookupPath(cue.MakePath(cue.Str(name)))
		return field.Exists() && field.IncompleteKind() != cue.ListKind
	})
}

// checkProfile reports errors in a profile that would otherwise appear only for some jobs, or never.
func checkProfile(file *source.File, value cue.Value, inheritsHardware bool) diag.List {
	if diagnostics := translateFileErrors(file, value.Validate()); len(diagnostics) > 0 {
		return diagnostics
	}
	profileSource := job.Source{File: file, Root: readJob(value, job.FromJob)}
	diagnostics := append(checkSchema(profileSource, job.FromJob), checkRuleNames(profileSource.At(), value, getJobSchema())...)
	if len(diagnostics) > 0 {
		return diagnostics
	}
	if hardware := profileSource.Root.Get("hardware"); hardware != nil && hardware.Get("gpus") == nil && !inheritsHardware {
		diagnostics.Add(profileSource.At("hardware").Errorf(diag.InvalidField, "hardware needs the field gpus").WithSuggestion("set hardware.gpus, or extend a built-in profile"))
	}
	if defaults := profileSource.Root.Get("defaults"); defaults != nil {
		source := job.Source{File: file, Root: defaults}
		_, violations := unifyWithPolicy(value, source, keepAll)
		for _, d := range append(violations, checkMaxTime(source.At("time"), profileSource.Root.Get("maxTime"))...) {
			d.Message = "the profile's defaults violate its rules: " + d.Message
			diagnostics.Add(d.WithSuggestion("change the default, or the rule"))
		}
	}
	return append(diagnostics, checkPartitions(file, value)...)
}

// checkRuleNames reports rules for fields that the schema lacks. CUE accepts such rules, but they never apply.
func checkRuleNames(ref job.FieldRef, value cue.Value, s *schemaType) diag.List {
	if s == nil || s.object == nil || s.object.allowsAnyField {
		return nil
	}
	var diagnostics diag.List
	fields, err := value.Fields(cue.Optional(true))
	for err == nil && fields.Next() {
		name := getSelectorName(fields.Selector())
		if name == "partitions" && len(ref.Path) == 0 {
			continue // see checkPartitions
		}
		if s.lookupField(name) != nil {
			diagnostics.Add(checkRuleNames(ref.At(name), fields.Value(), s.lookupField(name))...)
		} else if sourceNode, ok := fields.Value().Source().(*ast.Field); ok && ref.At(name).Field() == nil {
			d := newUnknownFieldError(ref.At(name), s)
			d.Pos = job.GetNodeSpan(sourceNode.Label)
			diagnostics.Add(d)
		}
	}
	return diagnostics
}

var staleCopyCache sync.Map

// checkStaleCopy warns if the module of a file has a copy of trainc's packages that differs from them.
func checkStaleCopy(name string) diag.List {
	root := cuemod.FindRoot(filepath.Dir(name))
	if root == "" {
		return nil
	}
	check, _ := staleCopyCache.LoadOrStore(root, sync.OnceValues(func() (string, bool) { return cuemod.FindStaleCopy(root) }))
	file, stale := check.(func() (string, bool))()
	if !stale {
		return nil
	}
	return diag.List{diag.InvalidField.Warnf(locateFileStart(file),
		"this copy of trainc's packages is stale: trainc uses its own, but cue and editors read the copy").WithSuggestion("run trainc mod refresh")}
}
