package driver

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"trainc.dev/trainc/internal/analysis/reader"
	"trainc.dev/trainc/internal/compile"
	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/load"
	"trainc.dev/trainc/internal/compile/target"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/driver/suppress"
	"trainc.dev/trainc/internal/limit"
	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/source"
)

// checkJobFile compiles file. The profile from .trainc.yaml only validates: in Build and Explain mode it is applied in a
// second pass, so that the output depends on nothing but the job and the flags.
func (d *Driver) checkJobFile(file *source.File, settings fileSettings) (Result, error) {
	if len(file.Text) > source.MaxSize {
		return Result{}, fmt.Errorf("%w for a job file", source.NewTooLargeError(file.Name, source.MaxSize))
	}
	validation := d.options
	validation.Mode, validation.Profile = Vet, cmp.Or(d.options.Profile, settings.profile)
	if d.options.Mode == Vet {
		return jobFileChecker{validation, file, &d.programs}.checkFile()
	}
	result, err := jobFileChecker{d.options, file, &d.programs}.checkFile()
	if err != nil || result.Diagnostics.HasErrors() || validation.Profile == d.options.Profile {
		return result, err
	}
	validation.InspectJob = nil
	validated, err := jobFileChecker{validation, file, &d.programs}.checkFile()
	result.Diagnostics.Add(validated.Diagnostics...)
	return result, err
}

// jobFileChecker is one compilation of a job file.
type jobFileChecker struct {
	Options
	file     *source.File
	programs *reader.ProgramResolver
}

func (c jobFileChecker) checkFile() (Result, error) {
	options := load.Options{Profile: c.Profile, Target: c.Target, Tags: c.Tags, CheckOnly: c.Mode == Vet}
	loaded, diagnostics, err := compile.Open(c.file, options, c.Job)
	if err != nil {
		return Result{}, err
	}
	result, literals := Result{Kind: JobFile, Status: reader.Checked}, secret.Scan(c.file)
	if loaded != nil {
		if result.Outputs, diagnostics = c.checkJobs(loaded); !diagnostics.HasErrors() {
			diagnostics.Add(c.filterSuppressed(loaded.CheckUnusedFields())...)
		}
		for _, packageFile := range loaded.PackageFiles {
			literals.Add(secret.Scan(c.file.GetFileSet().Attach(packageFile))...)
		}
	}
	result.Diagnostics = mergeSecrets(diagnostics, suppress.Apply(literals, c.file))
	return result, nil
}

// checkJobs checks the jobs of loaded in parallel.
func (c jobFileChecker) checkJobs(loaded *load.File) ([]target.Output, diag.List) {
	jobCount := len(loaded.Entries)
	units, diagnostics := make([]compile.Unit, jobCount), make([]diag.List, jobCount)
	var doneCount atomic.Int64
	var pool errgroup.Group
	pool.SetLimit(runtime.GOMAXPROCS(0))
	for i, entry := range loaded.Entries {
		pool.Go(func() error {
			defer limit.StartWatchdog(strings.TrimSuffix(c.file.Name+": "+entry.Key, ": "))()
			units[i], diagnostics[i] = c.checkJob(loaded, i)
			if c.ReportProgress != nil {
				c.ReportProgress(int(doneCount.Add(1)), jobCount)
			}
			return nil
		})
	}
	_ = pool.Wait() // no job returns an error
	return compile.Link(units, slices.Concat(diagnostics...))
}

// checkJob returns the result for the first partition that the job at index fits, or else for the first that it names.
func (c jobFileChecker) checkJob(loaded *load.File, index int) (compile.Unit, diag.List) {
	var rejection diag.List
	for loadedJob, diagnostics := range loaded.Load(loaded.Entries[index]) {
		unit, diagnostics := c.compileJob(loadedJob, diagnostics, index, len(loaded.Entries))
		if !diagnostics.HasErrors() {
			return unit, diagnostics
		}
		if rejection == nil {
			rejection = diagnostics
		}
	}
	return compile.Unit{}, rejection
}

// compileJob compiles loadedJob, which is nil if diagnostics has an error, and reads its output back.
func (c jobFileChecker) compileJob(loadedJob *load.LoadedJob, diagnostics diag.List, index, jobCount int) (compile.Unit, diag.List) {
	if loadedJob == nil {
		return compile.Unit{}, c.filterSuppressed(diagnostics)
	}
	loadedJob.Build = job.Build{RunID: c.RunID, JobCount: jobCount}
	j, compileDiagnostics := compile.Resolve(loadedJob, c.Mode == Build || c.Mode == Import)
	if !c.preventsOutput(compileDiagnostics) {
		compileDiagnostics.Add(j.Render()...)
	}
	diagnostics.Add(compileDiagnostics...)
	if c.preventsOutput(compileDiagnostics) {
		return j.Unit, c.filterSuppressed(diagnostics)
	}
	if c.Mode != Import {
		diagnostics.Add(checkLogDirectories(j.Plan)...)
	}
	output := newOutputChecker(j)
	if c.Mode != Import {
		output.programs = c.programs
	}
	diagnostics = c.filterSuppressed(append(diagnostics, output.checkOutput(diagnostics)...))
	if c.InspectJob != nil && !diagnostics.HasErrors() {
		c.InspectJob(index, j.Plan, output.getScheduledWorkload())
	}
	return j.Unit, diagnostics
}

// preventsOutput reports whether diagnostics has an unsuppressed error that invalidates the plan. A policy violation does
// not, so one run reports the violations in both the job and its output.
func (c jobFileChecker) preventsOutput(diagnostics diag.List) bool {
	return slices.DeleteFunc(c.filterSuppressed(diagnostics), func(d diag.Diagnostic) bool { return d.Rule == diag.PolicyViolation }).HasErrors()
}

// filterSuppressed also retains the errors that leave no output, or an output that differs from the job.
func (c jobFileChecker) filterSuppressed(diagnostics diag.List) diag.List {
	if len(diagnostics) == 0 {
		return nil
	}
	if c.Mode != Build { // the id differs for each run, so a job file is valid without it
		diagnostics = slices.DeleteFunc(slices.Clone(diagnostics), func(d diag.Diagnostic) bool { return d.Cause == diag.MissingRunID })
	}
	var mandatory, suppressible diag.List
	for _, d := range diagnostics {
		if d.Severity == diag.Error && (d.Rule == diag.InvalidField || d.Rule == diag.UnsupportedField) {
			mandatory.Add(d)
		} else {
			suppressible.Add(d)
		}
	}
	return slices.Concat(mandatory, suppress.Apply(suppressible, c.file))
}

// mergeSecrets appends literals to diagnostics, except those on a line that already has a plaintext-secret diagnostic.
func mergeSecrets(diagnostics, literals diag.List) diag.List {
	type lineKey struct {
		fileName string
		number   int
	}
	isReported := map[lineKey]bool{}
	for _, d := range diagnostics {
		if d.Rule == diag.PlaintextSecret {
			isReported[lineKey{d.Pos.FileName(), d.Pos.Line()}] = true
		}
	}
	return append(diagnostics, slices.DeleteFunc(literals, func(d diag.Diagnostic) bool { return isReported[lineKey{d.Pos.FileName(), d.Pos.Line()}] })...)
}
