// Package reader converts hand-written job files to workloads. It detects the file type from the content.
package reader

import (
	"slices"

	"trainc.dev/trainc/internal/analysis/reader/manifest"
	"trainc.dev/trainc/internal/analysis/reader/script"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/workload"
)

// Status is the extent to which a file was analyzed.
type Status string

// The statuses.
const (
	Checked     Status = "checked"
	Undecidable Status = "undecidable" // a job whose launch command is unresolved
	Unrelated   Status = "skipped"
)

// Result is the outcome of reading one file.
type Result struct {
	Status    Status
	Reason    string // unless Checked
	Workloads []*workload.Workload
	// Diagnostics are those that require the source text. The rules report the others.
	Diagnostics diag.List
	// Err is the limit that the file exceeds. If it is set, the file was not read completely.
	Err error
}

// A reader returns no workloads and no diagnostics for a file that is not its kind.
type readFunc func(*source.File) ([]*workload.Workload, diag.List, error)

var readers = []readFunc{script.ReadSlurmScript, manifest.Read}

// ReadFile reads the workloads of file. Referenced config files are resolved relative to its directory.
func ReadFile(file *source.File) Result {
	for _, read := range readers {
		workloads, diagnostics, err := read(file)
		if err != nil {
			return Result{Status: Undecidable, Err: err}
		}
		if len(workloads) == 0 && len(diagnostics) == 0 {
			continue
		}
		result := Result{Status: Checked, Workloads: workloads, Diagnostics: diagnostics}
		for _, w := range workloads {
			if len(w.Unresolved) > 0 && !slices.ContainsFunc(w.Steps, isResolvedLaunch) {
				result.Status, result.Reason = Undecidable, w.Unresolved[0].Text
				break
			}
		}
		return result
	}
	return Result{Status: Unrelated, Reason: "not a job file"}
}

// isResolvedLaunch reports whether step shows a launcher and its settings. The job's other commands are then auxiliary.
func isResolvedLaunch(step *workload.Step) bool { return step.Launch != nil && !step.Launch.Incomplete }
