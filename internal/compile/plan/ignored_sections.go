package plan

import (
	"cmp"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/analysis/shell"
	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler"
)

// IsSlurmHostVariable reports whether the variable name configures srun or a container runtime, and not the program.
func IsSlurmHostVariable(name string) bool {
	prefix, _, _ := strings.Cut(name, "_")
	return strings.HasSuffix(name, "_VISIBLE_DEVICES") && prefix != "CUDA" ||
		slices.Contains([]string{"SLURM", "SRUN", "PMIX", "ENROOT", "PYXIS", "APPTAINER", "APPTAINERENV", "SINGULARITY", "SINGULARITYENV"}, prefix)
}

// ignoredVariable is a variable that the section of another scheduler sets.
type ignoredVariable struct {
	name string
	ref  job.FieldRef // the entry of env, or setup
	// isForProgram is true if the job itself exports the variable, and not to configure the scheduler.
	isForProgram bool
}

// checkIgnoredSections reports what the program would get from the section of another scheduler, which the target
// ignores.
func (r *Role) checkIgnoredSections() {
	if r.Scheduler == "" {
		return
	}
	var ignored []ignoredVariable
	if r.Scheduler != scheduler.Kubernetes {
		ignored = listSectionVariables(r.At("kubernetes"), r.Job.Kubernetes.Env, analyzeSetup(r.Job.Kubernetes.Setup), false)
	}
	if r.Scheduler != scheduler.Slurm {
		usage := analyzeSetup(r.Job.Slurm.Setup)
		ignored = append(ignored, listSectionVariables(r.At("slurm"), r.Job.Slurm.Env, usage, true)...)
		ignored = append(ignored, r.listExportOptionVariables()...)
		r.checkIgnoredPrograms(usage)
	}
	if len(ignored) > 0 {
		r.checkIgnoredVariables(ignored)
	}
}

func analyzeSetup(lines []string) shell.Usage {
	if len(lines) == 0 {
		return shell.Usage{}
	}
	return analyzeShell(strings.Join(lines, "\n"))
}

// listSectionVariables returns the variables that env and setup of section set. isOnHost is true for the batch shell's
// section, whose variables reach the nodes only if they are exported.
func listSectionVariables(section job.FieldRef, env job.Env, setup shell.Usage, isOnHost bool) (variables []ignoredVariable) {
	isFromProfile := map[string]bool{}
	for _, field := range cmp.Or(section.At("env").Field(), &job.Field{}).Fields {
		isFromProfile[field.Name] = field.Origin != job.FromJob
	}
	for _, entry := range env {
		if entry.Value != nil {
			variables = append(variables, ignoredVariable{entry.Key, section.At("env", entry.Key), isOnHost && !isFromProfile[entry.Key] && !IsSlurmHostVariable(entry.Key)})
		}
	}
	names := setup.Exports
	if !isOnHost {
		names = slices.Concat(setup.Sets, names)
	}
	for _, name := range names {
		variables = append(variables, ignoredVariable{name, section.At("setup"), isOnHost && isSetByJob(section.At("setup")) && !IsSlurmHostVariable(name)})
	}
	return variables
}

// listExportOptionVariables returns the variables that --export sets in slurm.directives or slurm.srunArgs.
func (r *Role) listExportOptionVariables() (variables []ignoredVariable) {
	addVariables := func(ref job.FieldRef, list string) {
		for entry := range strings.SplitSeq(list, ",") {
			if name, _, isAssignment := strings.Cut(entry, "="); isAssignment {
				variables = append(variables, ignoredVariable{name, ref, isSetByJob(ref) && !IsSlurmHostVariable(name)})
			}
		}
	}
	if ref := r.At("slurm", "directives", "export"); ref.IsSpecified() {
		addVariables(ref, ref.Field().Text)
	}
	for i, arg := range r.Job.Slurm.SrunArgs {
		text, _ := arg.Text()
		if list, isExport := strings.CutPrefix(text, "--export="); isExport {
			addVariables(r.At("slurm", "srunArgs").Item(i), list)
		}
	}
	return variables
}

func isSetByJob(ref job.FieldRef) bool {
	return ref.Field() != nil && ref.Field().Origin == job.FromJob
}

// checkIgnoredVariables reports an error for each of ignored that the job expands, and one warning for each section with
// others that the program may read. A variable that the job also specifies for this scheduler, even as null, is exempt.
func (r *Role) checkIgnoredVariables(ignored []ignoredVariable) {
	isHandled := NewNameSet(r.Env)
	for _, entry := range slices.Concat(r.Job.Env, map[scheduler.Name]job.Env{scheduler.Kubernetes: r.Job.Kubernetes.Env, scheduler.Slurm: r.Job.Slurm.Env}[r.Scheduler]) {
		isHandled[entry.Key] = true
	}
	for _, secret := range r.Job.Secrets {
		isHandled[secret.Key] = true
	}
	setup := slices.Concat(r.Run.Setup, map[scheduler.Name][]string{scheduler.Kubernetes: r.Job.Kubernetes.Setup, scheduler.Slurm: r.Job.Slurm.Setup}[r.Scheduler])
	usage := analyzeSetup(append(setup, r.Run.Shell))
	for _, name := range slices.Concat(usage.Sets, usage.Exports, job.RunTimeVariables) {
		isHandled[name] = true
	}
	readers := r.mapVariableReaders()
	var (
		unreadNames []string
		unreadRef   job.FieldRef
	)
	for _, variable := range ignored {
		if isHandled[variable.name] {
			continue
		}
		isHandled[variable.name] = true
		// The image or the node also sets a search path, so its readers still work.
		if reader, isRead := readers[variable.name]; isRead && variable.name != "PATH" {
			r.diagnostics.Add(reader.Errorf(diag.UnsupportedField, "%s uses %s, which only %s sets, and the %s target ignores that section",
				reader, variable.name, variable.ref.Path[:2], r.Job.Target).WithSuggestion("set %s in env or run.setup", variable.name))
		} else if variable.isForProgram {
			if unreadNames = append(unreadNames, variable.name); len(unreadNames) == 1 {
				unreadRef = variable.ref
			}
		}
	}
	if len(unreadNames) > 0 {
		r.diagnostics.Add(unreadRef.Warnf(diag.UnsupportedField, "the %s target ignores the slurm section, so the program does not get %s", r.Job.Target, diag.JoinWords(unreadNames, "or")).
			WithSuggestion("move it to env; if only Slurm needs it, write env: %s: null", unreadNames[0]))
	}
}

// mapVariableReaders maps each variable that the job requires to a field that reads it.
func (r *Role) mapVariableReaders() map[string]job.FieldRef {
	readers := map[string]job.FieldRef{}
	for _, use := range slices.Backward(r.ListVariableUses()) {
		readers[use.Variable] = use.Ref
	}
	if command := job.ToWords(r.Run.Command); len(command) > 2 {
		program, _ := command[0].Text()
		if script, _ := command[len(command)-1].Text(); shell.IsShell(program) {
			for _, name := range analyzeShell(script).ListInputs() {
				readers[name] = r.Ref.At("run", "command")
			}
		}
	}
	return readers
}

// effectCommands are the utilities that change the files or the directory of the program, or that run other commands.
var effectCommands = []string{
	"aws", "cd", "cp", "curl", "gcloud", "git", "gsutil", "gunzip", "hf", "huggingface-cli", "ln", "make", "mv", "pip", "pip3",
	"pushd", "rsync", "source", "tar", "trap", "unzip", "uv", "wget",
}

// checkIgnoredPrograms warns if slurm.setup, whose usage is given, may do a part of the job's work.
func (r *Role) checkIgnoredPrograms(usage shell.Usage) {
	programs := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(slices.Concat(usage.Calls, usage.NestedCalls)))), func(name string) bool {
		return !slices.Contains(effectCommands, name) && (shell.IsGeneralUtility(name) || slices.Contains(usage.Sets, name) ||
			slices.Contains(scheduler.SlurmBatch.Utilities, name) || slices.Contains([]string{"", ":", "let", "read", "return", "shift"}, name))
	})
	if usage.WritesFile {
		programs = append(programs, "its redirection to a file")
	}
	if ref := r.At("slurm", "setup"); len(programs) > 0 && isSetByJob(ref) {
		r.diagnostics.Add(ref.Warnf(diag.UnsupportedField, "the %s target ignores slurm.setup, so the job does not run %s", r.Job.Target, diag.JoinWords(programs, "or")).
			WithSuggestion("move what the program needs to run.setup or into the image"))
	}
}
