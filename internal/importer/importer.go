// Package importer turns a hand-written job file into a CUE job.
//
// It starts from the Workload that vet reads. A converter populates a tree of fields, which is formatted as CUE and
// compiled. If the most portable strategy is rejected, the next one is tried; the last ones copy the launch to
// run.shell.
package importer

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/driver"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// Result is the result of an import. Job is nil if Diagnostics has an error.
type Result struct {
	Job         []byte
	Diagnostics diag.List
}

// input is a parsed input file.
type input struct {
	file        *source.File // with a token in place of each credential
	header      *header      // nil for a hand-written file
	credentials []credential
	workload    *workload.Workload
	diagnostics diag.List // as vet reports them
	// commands maps an offset to the commands that start there, other than those in $(...).
	commands map[workload.ScriptOffset][]*workload.Command
	// assignments maps a variable to the values that are assigned to it, in order.
	assignments map[string][]symbolic.Value
}

// ImportFile converts file. It returns an error only if a resource limit is exceeded.
func ImportFile(file *source.File) (Result, error) {
	in := &input{file: file}
	if !utf8.ValidString(file.Text) || strings.ContainsAny(file.Text, "\x00"+symbolic.Placeholder+referenceStart+referenceEnd) {
		return newRejectedResult(in.newRejection(source.Span{}, "the file is not UTF-8 text", "convert it with iconv")), nil
	}
	if driver.IsJobFile(file) {
		return newRejectedResult(in.newRejection(source.Span{}, "the file is already a trainc job", "use trainc build")), nil
	}
	findings, includedWarnings := findCredentials(file)
	in.file, in.credentials = redactCredentials(findings)
	in.header = parseHeader(in.file)
	unfolded, err := in.readWorkload()
	if err != nil {
		return Result{}, err
	}
	if in.workload != nil && len(in.credentials) > 0 {
		in.diagnostics.Add(findExposedSecrets(file)...)
	}
	result := newRejectedResult(in.diagnostics...)
	if in.workload != nil {
		result = in.convertWorkload()
	}
	if result.Job != nil {
		result.Diagnostics.Add(markRepaired(unfolded)...)
	}
	if in.header != nil {
		result.Diagnostics.Add(in.header.newSourceWarning())
	}
	// Excerpts show the user's text, which has the same lines as in.file.
	for i, d := range result.Diagnostics {
		if d.Pos.IsValid() {
			result.Diagnostics[i].Pos = file.LocateColumn(d.Pos.Line(), d.Pos.Column()).WithLen(d.Pos.Len())
		}
	}
	result.Diagnostics = append(result.Diagnostics, includedWarnings...).Sorted()
	return result, nil
}

func newRejectedResult(reasons ...diag.Diagnostic) Result { return Result{Diagnostics: reasons} }

func (in *input) newRejection(pos source.Span, reason, suggestion string) diag.Diagnostic {
	if !pos.IsValid() {
		pos = in.file.LocateFile()
	}
	return diag.UnsupportedField.Errorf(pos, "cannot import: %s", reason).WithSuggestion("%s", suggestion)
}

func checkFile(file *source.File, tags []string) (driver.Result, error) {
	return driver.New(driver.Options{Mode: driver.Import, Tags: tags}).CheckFile(file)
}

// readWorkload sets in.workload, or adds the rejection to in.diagnostics. It returns the diagnostics of the folded YAML
// scalars that it converted.
func (in *input) readWorkload() (unfolded diag.List, err error) {
	result, err := checkFile(in.file, nil)
	if text, repairedDiagnostics := unfoldScalars(in.file.Text, result.ReaderDiagnostics); len(repairedDiagnostics) > 0 {
		in.file, unfolded = in.file.WithText(text), repairedDiagnostics
		result, err = checkFile(in.file, nil)
	}
	jobs := result.Workloads
	if len(jobs) > 1 && jobs[0].Source == workload.Submitter {
		jobs = jobs[:1]
	}
	if reason, pos, suggestion := checkImportable(jobs); reason != "" {
		in.diagnostics = append(filterErrors(result.ReaderDiagnostics), in.newRejection(pos, reason, suggestion))
		return nil, err
	}
	in.workload, in.diagnostics = jobs[0].Workload, slices.Concat(result.ReaderDiagnostics, jobs[0].Diagnostics)
	in.commands, in.assignments = map[workload.ScriptOffset][]*workload.Command{}, map[string][]symbolic.Value{}
	for _, command := range in.workload.Commands {
		if !command.Substituted {
			in.commands[command.Location] = append(in.commands[command.Location], command)
		}
		for _, v := range command.Assigns {
			in.assignments[v.Name] = append(in.assignments[v.Name], v.Value)
		}
	}
	return unfolded, err
}

// checkImportable returns a non-empty reason unless jobs is exactly one workload of a supported kind.
func checkImportable(jobs []driver.CheckedWorkload) (reason string, pos source.Span, suggestion string) {
	if len(jobs) == 0 {
		return "the file contains no JobSet, PyTorchJob, nemo-on-gke values or sbatch script", pos, ""
	}
	w := jobs[0]
	unresolved := diag.Note{Pos: w.Pos, Text: "the workload has no pods"}
	if len(w.Unresolved) > 0 {
		unresolved = w.Unresolved[0]
	}
	switch {
	case len(jobs) > 1:
		return "the file contains " + diag.FormatCount(len(jobs), "job"), jobs[1].Pos, "import each job from a separate file"
	case w.Source == workload.Submitter:
		return "this script only submits a job, whose script is not in this file", unresolved.Pos,
			"import the script that it passes to sbatch, then add this script's sbatch options to the job"
	case w.Source == kube.HelmValues.Source && len(w.Steps) == 0:
		return "these are not complete values of the nemo-on-gke chart, and import supports no other chart", w.Pos, "import the output of helm template"
	case !slices.Contains([]workload.Source{workload.Sbatch, kube.JobSet.Source, kube.PyTorchJob.Source, kube.HelmValues.Source, ""}, w.Source):
		return "import supports only a JobSet, a PyTorchJob, nemo-on-gke values or an sbatch script", w.Pos, ""
	case len(w.Groups) == 0:
		return unresolved.Text, unresolved.Pos, "replace the placeholders, then import the file"
	}
	return "", pos, ""
}

// strategy selects how the job represents the launch.
type strategy struct {
	matchesProfile  bool // use a built-in profile if one matches
	usesWrapper     bool // start a container through run.wrapper
	isVerbatim      bool // copy the launch as shell code
	defersExpansion bool // expand the launch command in the batch shell
}

var strategies = []strategy{{matchesProfile: true}, {}, {usesWrapper: true}, {isVerbatim: true}, {isVerbatim: true, defersExpansion: true}}

// convertWorkload returns the job of the first strategy that compiles. For a built file, the job's output must also
// equal that file.
func (in *input) convertWorkload() Result {
	if ambiguityErrors := in.getAmbiguityErrors(); len(ambiguityErrors) > 0 {
		return newRejectedResult(append(ambiguityErrors, in.newRejection(ambiguityErrors[0].Pos, "this error makes the file's intent ambiguous", "fix this error first"))...)
	}
	var (
		reasons       diag.List
		previous      []byte
		differingLine int
	)
	for _, f := range strategies {
		c := in.applyStrategy(f)
		text, err := c.formatJobFile()
		if err != nil {
			c.reject(source.Span{}, err.Error(), "")
		}
		if c.rejection == nil && bytes.Equal(text, previous) {
			continue
		}
		previous = text
		output, diagnostics := c.compileCandidate(text)
		switch {
		case c.rejection != nil:
			reasons = append(filterErrors(c.rejectionCauses), *c.rejection) // the last strategy is the most general one
		case in.header == nil:
			return Result{text, c.collectDiagnostics(diagnostics)}
		default:
			line := findFirstDifference(in.file.Text, string(output))
			if line == 0 {
				return Result{Job: text}
			}
			differingLine = max(differingLine, line)
		}
	}
	if differingLine > 0 {
		return newRejectedResult(in.newRejection(in.file.LocateColumn(differingLine, 1),
			"the imported job would build into a file that differs from this line on",
			"to import it as a hand-written file, delete the header comment, and compare the outputs"))
	}
	return newRejectedResult(reasons...)
}

// compileCandidate compiles text, and records a rejection if that fails.
func (c *converter) compileCandidate(text []byte) (output []byte, diagnostics diag.List) {
	if c.rejection != nil {
		return nil, nil
	}
	result, err := checkFile(source.NewFile("job.cue", string(text)), c.getStubTags())
	if err != nil {
		c.reject(source.Span{}, err.Error(), "")
		return nil, nil
	}
	if errors := filterErrors(result.Diagnostics); len(errors) > 0 {
		c.rejectionCauses = slices.DeleteFunc(slices.Clone(c.diagnostics), func(d diag.Diagnostic) bool { return d.Rule != errors[0].Rule })
		pos := c.workload.Pos
		if len(c.rejectionCauses) > 0 {
			pos = c.rejectionCauses[0].Pos
		}
		c.reject(pos, "the job would not build: "+errors[0].Message, cmp.Or(errors[0].Suggestion, "fix this error first"))
		return nil, nil
	}
	return result.Outputs[0].Text, result.Diagnostics
}

func filterErrors(diagnostics diag.List) diag.List {
	return slices.DeleteFunc(slices.Clone(diagnostics), func(d diag.Diagnostic) bool { return d.Severity != diag.Error })
}
