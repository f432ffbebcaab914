// Package driver checks one file at a time, in the same way for every command. It classifies the file, compiles or reads
// it, applies the rules and the policy, scans for secrets, and applies suppression comments and .trainc.yaml.
package driver

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"trainc.dev/trainc/internal/analysis/reader"
	"trainc.dev/trainc/internal/compile/load"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/driver/suppress"
	"trainc.dev/trainc/internal/git"
	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/workload"
)

// Mode is the command for which files are checked.
type Mode int

// The modes.
const (
	// Vet classifies a file by its content. A job needs no target, and Tags may be undeclared or unset.
	Vet Mode = iota
	// Build treats every file as a job file, and requires a target.
	Build
	// Explain treats every CUE file as a job file.
	Explain
	// Import ignores .trainc.yaml. For a hand-written file it also skips suppression comments and the secret scan.
	Import
)

// Options apply to every file that a Driver checks.
type Options struct {
	Mode    Mode
	Profile string   // overrides the profile of the job and of .trainc.yaml
	Target  string   // overrides the target of the job
	Tags    []string // KEY=VALUE
	Job     string   // the key or name of the only job to check, or "" for all jobs
	RunID   string   // or "". Only Build mode reports a job that needs one.
	// ReportProgress, if set, is called from any goroutine after each job of a job file.
	ReportProgress func(doneCount, totalCount int)
	// InspectJob, if set, is called from any goroutine for each valid job of a job file. w is read back from the job's
	// output, and is nil if no scheduler receives that output. The Driver retains neither p nor w.
	InspectJob func(index int, p *plan.Plan, w *workload.Workload)
}

// Driver checks files. It is safe for concurrent use.
type Driver struct {
	Repositories git.Cache

	options             Options
	files               source.FileSet
	getWorkingDirectory func() (string, error) // cached
	configs             sync.Map               // directory to func() (*config, error)
	profiles            sync.Map               // profileKey to func() (siteProfile, error)
	programs            reader.ProgramResolver
}

// New returns a Driver with empty caches.
func New(options Options) *Driver {
	d := &Driver{options: options, getWorkingDirectory: sync.OnceValues(os.Getwd)}
	d.files.IsPrivate = d.isPrivate
	return d
}

// Kind is the classification of a file.
type Kind int

// The kinds.
const (
	NoJob       Kind = iota // a library of profiles, a script without a job, or an unrelated file
	JobFile                 // the compiler's input
	HandWritten             // a script, a manifest or Helm values
)

// Skipped is the Status of a file that is not checked.
const Skipped = reader.Unrelated

// Result describes a checked file.
type Result struct {
	Kind   Kind
	Status reader.Status
	Reason string // why Status is not reader.Checked
	// Diagnostics are all diagnostics of the file, sorted.
	Diagnostics diag.List

	// Outputs are those of a JobFile. They are valid only if Diagnostics has no error.
	Outputs []target.Output
	// Workloads are those of a HandWritten file, and ReaderDiagnostics the diagnostics that belong to none of them.
	Workloads         []CheckedWorkload
	ReaderDiagnostics diag.List
}

// CheckedWorkload is a workload with its rule and policy diagnostics.
type CheckedWorkload struct {
	*workload.Workload
	Diagnostics diag.List
}

// CheckFile checks file. Problems in its text are diagnostics; the error is for invalid options, an invalid
// .trainc.yaml, an exceeded limit or a failed registry.
func (d *Driver) CheckFile(file *source.File) (Result, error) {
	settings, err := d.findSettings(file.Name)
	if err != nil {
		return Result{}, err
	}
	if d.options.Mode != Import { // an imported job sources its files at run time, so their values stay unknown
		file = d.Attach(file)
	}
	var result Result
	switch {
	case d.requiresJobFile(file):
		result, err = d.checkJobFile(file, settings)
	case isBinary(file):
		result = Result{Status: Skipped, Reason: "binary"}
	case IsJobFile(file):
		result, err = d.checkJobFile(file, settings)
	default:
		result, err = d.checkOtherFile(file, settings)
	}
	if index := slices.IndexFunc(result.Diagnostics, isRegistryFailure); index >= 0 && err == nil {
		failure := result.Diagnostics[index]
		err = fmt.Errorf("%s: %s; %s", failure.Pos, failure.Message, failure.Suggestion)
		result.Diagnostics = slices.DeleteFunc(result.Diagnostics, isRegistryFailure)
	}
	result.Diagnostics = settings.applyLevels(result.Diagnostics).Sorted()
	return result, err
}

// checkOtherFile checks a file that IsJobFile rejects.
func (d *Driver) checkOtherFile(file *source.File, settings fileSettings) (Result, error) {
	if diagnostics, isLibrary := load.CheckLibrary(file); isLibrary {
		return Result{Status: reader.Checked, Diagnostics: suppress.Apply(append(diagnostics, secret.Scan(file)...), file)}, nil
	}
	result, err := d.checkHandWritten(file, settings)
	switch {
	case err != nil || result.Kind == HandWritten:
	case d.options.Mode == Explain && isCUEJob(file.Text): // on standard input, for example
		return d.checkJobFile(file, settings)
	case mayContainSecrets(file):
		result.Status, result.Reason = reader.Undecidable, "it defines no job, so it is checked for secrets only"
		result.Diagnostics = suppress.Apply(secret.Scan(file), file)
	}
	return result, err
}

func isRegistryFailure(d diag.Diagnostic) bool { return d.Cause == diag.RegistryFailure }
