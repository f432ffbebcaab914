package load

import (
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
)

// Entry is one job of a file, not yet loaded.
type Entry struct {
	Key string // in `jobs`; empty for a single `job`

	name  string // the default for the job's name field
	value cue.Value
}

var (
	jobPath  = cue.MakePath(cue.Str("job"))
	jobsPath = cue.MakePath(cue.Str("jobs"))
)

func (f *File) findJobs() diag.List {
	single, multiple := f.root.LookupPath(jobPath), f.root.LookupPath(jobsPath)
	switch {
	case single.Exists() && multiple.Exists() && hasFields(multiple):
		return diag.List{diag.InvalidField.Errorf(job.ConvertPosition(multiple.Pos()), "a file has either job or jobs, not both").
			WithSuggestion("move the job into jobs, or give it another name if the jobs build on it")}
	case single.Exists():
		stem := strings.TrimSuffix(filepath.Base(f.Input.Name), filepath.Ext(f.Input.Name))
		f.Entries = []Entry{{name: job.SanitizeName(stem), value: single}}
		return nil
	case multiple.Exists():
		return f.listJobs(multiple)
	}
	if diagnostics := f.checkUnsetTags(f.root); len(diagnostics) > 0 {
		return diagnostics
	}
	if f.root.Kind() == cue.ListKind {
		return diag.List{diag.InvalidField.Errorf(f.Input.LocateStart(), "the file is a list, or several YAML documents").
			WithSuggestion("put several jobs into one document, under jobs: KEY: {...}")}
	}
	if err := f.root.Err(); err != nil {
		return translateFileErrors(f.Input, err)
	}
	return diag.List{diag.InvalidField.Errorf(f.Input.LocateStart(), "the file defines no job").
		WithSuggestion("put the fields under job: {...}, or several jobs under jobs: KEY: {...}")}
}

func hasFields(value cue.Value) bool {
	fields, err := value.Fields()
	return err != nil || fields.Next()
}

func (f *File) listJobs(jobs cue.Value) diag.List {
	span := job.ConvertPosition(jobs.Pos())
	fields, err := jobs.Fields()
	if incompleteErr := jobs.Err(); incompleteErr != nil && (err != nil || jobs.Validate() == nil) {
		if diagnostics := f.checkUnsetTags(f.root); len(diagnostics) > 0 {
			return diagnostics
		}
		return translateFileErrors(f.Input, incompleteErr)
	}
	if err != nil || jobs.Kind() == cue.ListKind {
		return diag.List{diag.InvalidField.Errorf(span, "jobs must map a key to each job").
			WithSuggestion("write jobs: KEY: {...}")}
	}
	if program := jobs.LookupPath(cue.MakePath(cue.Str("run"))); slices.ContainsFunc(listFieldNames(program), func(name string) bool { return slices.Contains(programFields, name) }) {
		return diag.List{diag.InvalidField.Errorf(span, "jobs must map a key to each job, but contains the fields of a single job").
			WithSuggestion("write job: {...} for one job, or jobs: KEY: {...}")}
	}
	nameCounts := map[string]int{}
	for fields.Next() {
		key := getSelectorName(fields.Selector())
		entry := Entry{Key: key, name: job.SanitizeName(key), value: fields.Value()}
		nameCounts[entry.name]++
		f.Entries = append(f.Entries, entry)
	}
	for i, entry := range f.Entries {
		if nameCounts[entry.name] > 1 && entry.name != entry.Key {
			f.Entries[i].name = job.AppendDigest(entry.name, entry.Key)
		}
	}
	if len(f.Entries) == 0 {
		return diag.List{diag.InvalidField.Errorf(span, "jobs is empty")}
	}
	return nil
}

// CheckUnusedFields reports conflicts in top-level fields that no job uses, job fields outside the job, and a stale copy
// of the schemas.
func (f *File) CheckUnusedFields() diag.List {
	diagnostics := slices.Concat(f.misplacedFields, checkStaleCopy(f.Input.Name))
	fields, err := f.root.Fields(cue.Hidden(true), cue.Definitions(true))
	for err == nil && fields.Next() {
		if !slices.Contains([]string{"job", "jobs"}, fields.Selector().String()) {
			diagnostics.Add(translateFileErrors(f.Input, fields.Value().Validate())...)
		}
	}
	return diagnostics
}
