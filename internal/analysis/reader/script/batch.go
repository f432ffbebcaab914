// Package script reads the shell in a job file: sbatch scripts, scripts that
// call sbatch, and the commands of containers.
package script

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// maxJobs limits the jobs that are read from one file.
const maxJobs = 16

// file collects the jobs of one file.
type file struct {
	*source.File
	scheduler   *scheduler.Batch
	workloads   []*workload.Workload
	diagnostics diag.List
	err         error
}

// ReadSlurmScript reads an sbatch script, or a shell script that calls sbatch, salloc or srun. It returns nothing for any other file.
func ReadSlurmScript(input *source.File) ([]*workload.Workload, diag.List, error) {
	f := &file{File: input}
	for _, batch := range scheduler.All {
		isMentioned := slices.ContainsFunc([]string{batch.Marker[len("#"):], batch.SubmitCommand, batch.AllocateCommand, batch.StepCommand},
			func(keyword string) bool { return strings.Contains(f.Text, keyword) })
		if !isMentioned || len(f.workloads) > 0 || !isScript(batch, f.Name, f.Text) {
			continue
		}
		f.scheduler = batch
		script := symbolic.FileText(input).WithPlaceholders()
		if h := parseHeader(batch, script); h.isJob() {
			f.diagnostics.Add(checkSbatchEncoding(input)...)
			f.readJob(script, h, nil, nil)
		} else if isShell(f.Text) {
			f.readSubmitter(script)
		}
	}
	if f.Encoding == source.UTF16 && (len(f.workloads) > 0 || strings.HasPrefix(f.Text, "#!") && IsShellFile(input)) {
		f.diagnostics.Add(newEncodingError(f.LocateStart(), "the script is in UTF-16, which neither sbatch nor a shell reads", "save it as UTF-8"))
	}
	return f.workloads, f.diagnostics, f.err
}

// isScript distinguishes a script from documentation or a program that quotes one.
func isScript(batch *scheduler.Batch, name, text string) bool {
	extension := strings.ToLower(path.Ext(name))
	if strings.HasPrefix(text, "#!") || hasShellExtension(name) {
		return true
	}
	return !slices.Contains([]string{".md", ".rst", ".txtar", ".yaml", ".yml", ".py"}, extension) &&
		len(batch.ParseHeader(symbolic.Text(text, source.Span{}).Index()).Options) > 0
}

func hasShellExtension(name string) bool {
	return slices.Contains([]string{".sh", ".bash", ".sbatch", ".slurm"}, strings.ToLower(path.Ext(name)))
}

// IsShellFile reports whether file is a shell script, with or without directives.
func IsShellFile(file *source.File) bool {
	return hasShellExtension(file.Name) || strings.HasPrefix(file.Text, "#!") && isShell(file.Text)
}

// isShell reports whether text has no shebang, or one that names a supported shell.
func isShell(text string) bool {
	line, _, _ := strings.Cut(text, "\n")
	interpreter, hasShebang := strings.CutPrefix(line, "#!")
	return !hasShebang || slices.ContainsFunc(strings.Fields(interpreter), shell.IsShell)
}

func (f *file) checkShebang(script *symbolic.Index) {
	if strings.HasPrefix(script.Text, "#!") || strings.HasPrefix(script.Text, symbolic.Placeholder) {
		return
	}
	if i := strings.Index(script.Text, "#!/"); i >= 0 && i < strings.Index(script.Text, f.scheduler.Marker) {
		f.diagnostics.Add(diag.BrokenScript.Errorf(script.Pos(i, len(script.Text)), "sbatch rejects a script that does not start with #!").
			WithSuggestion("move this to the very top of the file").WithCause(diag.MissingShebang))
		return
	}
	// Without any shebang, the file may be a template fragment.
	f.diagnostics.Add(diag.BrokenScript.Warnf(script.Pos(0, len(script.Text)), "sbatch rejects a script that does not start with #!").
		WithSuggestion("make #!/bin/bash the first line").WithCause(diag.MissingShebang))
}

// readJob adds the workload that results from submitting script with the options commandLine and the environment env.
func (f *file) readJob(script symbolic.Value, header header, commandLine []workload.Option, env workload.Env) {
	pos := cmp.Or(script.Pos(), f.LocateFile())
	w := &workload.Workload{Source: f.scheduler.Source, Pos: pos, Directives: slices.Concat(header.Options, commandLine), Skipped: header.skipped}
	f.workloads = append(f.workloads, w)
	f.diagnostics.Add(header.Diagnostics...)
	f.checkShebang(header.script)

	h := newHost(w, f)
	// Late directives are applied, so that a late header causes one diagnostic and not several.
	options := slices.Concat(header.listLateOptions(), w.Directives)
	if len(header.Separators) > 0 {
		start := 0
		for _, end := range append(header.Separators, len(header.Options)) {
			h.addOtherRequest(header.Options[start:end])
			start = end
		}
		options = nil
		h.MarkUnresolved(pos, "the job is heterogeneous")
	}
	h.job = f.scheduler.NewAllocation(options, header.script.Text)
	context, exported := h.applyAllocation(h.job)
	w.HasPartitions = w.HasPartitions && len(header.Separators) == 0
	if !isShell(header.script.Text) {
		h.MarkUnresolved(pos, "the script is not bash")
		return
	}
	h.EvaluateScript(context, slices.Concat(env, exported), script)
	h.resolveEnvironmentFacts()
	f.collectDiagnostics(h)
}

// applyAllocation sets the name and the request of the workload from job, and returns job.ResolveBatchShell.
func (h *host) applyAllocation(job scheduler.Allocation) (*workload.ExecContext, workload.Env) {
	context, env := job.ResolveBatchShell()
	context.Pos, context.Group.Pos = h.w.Pos, h.w.Pos
	properties := h.w.Properties
	h.w.Name, h.w.Request = job.GetName(), job.GetRequest()
	h.w.Properties = append(h.w.Properties, properties...)
	return context, env
}

func (f *file) collectDiagnostics(h *host) {
	f.diagnostics.Add(h.Diagnostics...)
	if h.Err != nil {
		f.err = fmt.Errorf("%s: %w", f.Name, h.Err)
	}
}
