package explain

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/driver"
	"trainc.dev/trainc/internal/report"
	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/workload"
)

// Options are the flags that affect an explanation.
type Options struct {
	driver.Options
	// Brief omits from a sweep's jobs the fields that RenderTable does not show, which are most of the work.
	Brief bool
}

// DescribeFile describes the jobs of file, with their credentials masked. It describes a hand-written job despite its
// errors, and the jobs of a job file only if the file has none.
func DescribeFile(file *source.File, options Options) ([]*Job, diag.List, error) {
	masker := report.NewMasker(options.Tags).WithFindings(secret.FindReachable(driver.New(options.Options).Attach(file)))
	var mutex sync.Mutex
	compiledJobs := map[int]*Job{}
	options.Mode = driver.Explain
	options.InspectJob = func(index int, p *plan.Plan, w *workload.Workload) {
		j := describeCompiledJob(p, w, options, masker.WithFindings(nil)) // a copy of masker, since calls are concurrent
		mutex.Lock()
		defer mutex.Unlock()
		compiledJobs[index] = j
	}
	result, err := driver.New(options.Options).CheckFile(file)
	var jobs []*Job
	switch {
	case err != nil:
	case result.Kind == driver.NoJob:
		err = fmt.Errorf("%s contains no supported job: a CUE or YAML job, a training manifest, Helm values or an sbatch script", file.Name)
	case result.Kind == driver.HandWritten && (options.Target != "" || len(options.Tags) > 0):
		err = fmt.Errorf("%s is hand-written, so --target and -t cannot change it", file.Name)
	case result.Kind == driver.HandWritten && options.RunID != "":
		err = fmt.Errorf("%s is hand-written, so --run-id cannot change it", file.Name)
	case result.Kind == driver.HandWritten:
		jobs = describeHandWrittenJobs(result, masker)
	case !result.Diagnostics.HasErrors():
		for _, index := range slices.Sorted(maps.Keys(compiledJobs)) {
			jobs = append(jobs, compiledJobs[index])
		}
	}
	return jobs, result.Diagnostics, err
}

func describeCompiledJob(p *plan.Plan, w *workload.Workload, options Options, masker *secret.Masker) *Job {
	registerPlanSecrets(masker, p)
	j := describePlan(p, w, masker)
	if options.Brief && p.Key != "" {
		j.Commands, j.Rendezvous = nil, Rendezvous{}
	} else {
		j.Values = listValues(p, options.Options)
	}
	j.finalize(masker)
	return j
}

// describeHandWrittenJobs adds a warning to each job that has unsuppressed errors, since an SVG file is often shared
// without the diagnostics.
func describeHandWrittenJobs(result driver.Result, masker *secret.Masker) []*Job {
	type diagnosticKey struct {
		pos  source.Span
		rule diag.Rule
	}
	isReported := map[diagnosticKey]bool{}
	for _, d := range result.Diagnostics {
		isReported[diagnosticKey{d.Pos, d.Rule}] = true
	}
	var jobs []*Job
	for _, w := range result.Workloads {
		var ruleNames []string
		for _, d := range w.Diagnostics.Sorted() {
			if d.Severity == diag.Error && d.Rule != diag.ExposedSecret && d.Rule != diag.PlaintextSecret && isReported[diagnosticKey{d.Pos, d.Rule}] && !slices.Contains(ruleNames, string(d.Rule)) {
				ruleNames = append(ruleNames, string(d.Rule))
			}
		}
		j := describeWorkload(w.Workload, masker)
		if len(ruleNames) > 0 {
			j.Warnings = append(j.Warnings, "the job will not run as shown: see "+diag.JoinWords(ruleNames, "and"))
		}
		j.finalize(masker)
		jobs = append(jobs, j)
	}
	return jobs
}

// finalize computes the groups, and masks every credential.
func (j *Job) finalize(masker *secret.Masker) {
	j.computeGroups()
	for _, text := range j.listMaskableTexts() {
		*text = masker.Mask(*text)
	}
	for i, v := range j.Values {
		j.Values[i].Name, j.Values[i].Value = masker.Mask(v.Name), masker.Mask(v.Value)
	}
}

// WriteJSON writes an array of the jobs.
func WriteJSON(w io.Writer, jobs []*Job) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(jobs)
}
