package plan

import (
	"slices"
	"strconv"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/word"
)

// Variable is an environment variable with the value that takes precedence.
type Variable struct {
	Name  string
	Value word.Word
	Ref   job.FieldRef
}

// IsFromHardware reports whether the hardware settings specify the variable.
func (v Variable) IsFromHardware() bool { return v.Ref.Path[0] == "hardware" }

// IsSetOnHost reports whether the variable is set by the batch shell, before any node starts.
func (v Variable) IsSetOnHost() bool { return v.Ref.Path[0] == string(scheduler.Slurm) }

// NewNameSet returns the set of the names of variables.
func NewNameSet(variables []Variable) map[string]bool {
	names := make(map[string]bool, len(variables))
	for _, variable := range variables {
		names[variable.Name] = true
	}
	return names
}

// RankVariables are the variables that a launcher sets for each process.
var RankVariables = []string{"RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE"}

// bashVariables are the variables that bash resets, makes read-only or does not export.
var bashVariables = []string{
	"_", "BASH", "BASHOPTS", "BASHPID", "BASH_ALIASES", "BASH_ARGC", "BASH_ARGV", "BASH_ARGV0", "BASH_CMDS", "BASH_COMMAND",
	"BASH_LINENO", "BASH_REMATCH", "BASH_SOURCE", "BASH_SUBSHELL", "BASH_VERSINFO", "BASH_VERSION", "DIRSTACK", "EPOCHREALTIME",
	"EPOCHSECONDS", "EUID", "FUNCNAME", "GROUPS", "HISTCMD", "IFS", "LINENO", "OLDPWD", "OPTERR", "OPTIND", "PIPESTATUS", "PPID",
	"PWD", "RANDOM", "SECONDS", "SHELLOPTS", "SHLVL", "SRANDOM", "UID",
}

func (r *Role) resolveEnv() {
	var variables []Variable // a nil Value removes the variable
	values := map[string]word.Word{}
	addVariables := func(ref job.FieldRef, env job.Env) {
		for _, entry := range env {
			variable := Variable{Name: entry.Key, Ref: ref.At("env", entry.Key)}
			if entry.Value != nil {
				variable.Value = append(word.Word{}, entry.Value.Word...)
				// A value that extends its own variable extends the value that it overrides, which is never exported.
				if overridden := values[entry.Key]; overridden != nil {
					variable.Value = variable.Value.Substitute(entry.Key, overridden)
				}
			}
			values[entry.Key] = variable.Value
			variables = append(variables, variable)
		}
	}
	for _, section := range r.hardwareSections {
		addVariables(section.ref, section.Env)
		if r.Scheduler == scheduler.Kubernetes && section.Kubernetes != nil {
			addVariables(section.ref.At("kubernetes"), section.Kubernetes.Env)
		} else if r.Scheduler == scheduler.Slurm && section.Slurm != nil {
			addVariables(section.ref.At("slurm"), section.Slurm.Env)
		}
	}
	addVariables(r.At(), r.Job.Env)
	addVariables(r.At(string(r.Scheduler)), map[scheduler.Name]job.Env{scheduler.Kubernetes: r.Job.Kubernetes.Env, scheduler.Slurm: r.Job.Slurm.Env}[r.Scheduler])

	r.Env = sortByDependency(variables)
	for _, variable := range r.Env {
		r.checkVariable(variable)
		r.checkVariableSize(variable)
	}
	for _, secret := range r.Job.Secrets {
		r.checkVariable(Variable{Name: secret.Key, Ref: r.At("secrets", secret.Key)})
	}
}

// sortByDependency keeps the last value of each variable, and sorts it after the variables that it references.
func sortByDependency(variables []Variable) []Variable {
	pending := make(map[string]Variable, len(variables))
	for _, variable := range variables {
		pending[variable.Name] = variable
	}
	var sorted []Variable
	var visit func(name string)
	visit = func(name string) {
		variable := pending[name]
		if delete(pending, name); variable.Value == nil {
			return
		}
		for _, dependency := range variable.Value.Variables() {
			visit(dependency.Variable)
		}
		sorted = append(sorted, variable)
	}
	for _, variable := range variables {
		visit(variable.Name)
	}
	return sorted
}

// IsDerivedVariable reports whether trainc or the launcher sets a variable, so that the job must not.
func (r *Role) IsDerivedVariable(name string) bool {
	if slices.Contains(job.RunTimeVariables, name) {
		return true
	}
	option, _ := launcher.Torchrun.LookupVariable(name)
	return r.Launcher != launcher.None && (slices.Contains(RankVariables, name) || launcher.IsDerived(option.Role))
}

// NewDerivedVariableError returns the error for a derived variable that the job sets to value.
func (r *Role) NewDerivedVariableError(ref job.FieldRef, name, value string) diag.Diagnostic {
	expectedCounts := map[string]int{
		"NNODES": r.NodeCount, "PET_NNODES": r.NodeCount, "GPUS_PER_NODE": r.GPUsPerNode, "WORLD_SIZE": r.GetRankCount(),
		"LOCAL_WORLD_SIZE": r.ProcessesPerNode, "PET_NPROC_PER_NODE": r.ProcessesPerNode,
	}
	d := ref.Errorf(diag.InvalidField, "trainc or the launcher sets %s, so the job cannot set it", name)
	if expected, isCount := expectedCounts[name]; isCount {
		if actual, err := strconv.Atoi(value); err == nil && actual != expected {
			d = ref.Errorf(diag.GPUCountMismatch, "%s is %d, but the value derived from the job's size is %d", name, actual, expected)
		}
	}
	if name == "MASTER_PORT" {
		return d.WithSuggestion("set run.port instead")
	}
	return d.WithSuggestion("remove it; the program inherits the derived value")
}

func (r *Role) checkVariable(v Variable) {
	text, isLiteral := v.Value.Text()
	_, isSecret := r.Job.Secrets.Get(v.Name)
	switch {
	case r.IsDerivedVariable(v.Name):
		r.diagnostics.Add(r.NewDerivedVariableError(v.Ref, v.Name, text))
	case slices.Contains(bashVariables, v.Name) && (r.Scheduler != scheduler.Kubernetes || !strings.HasSuffix(v.Name, "UID")): // bash keeps an inherited UID
		r.diagnostics.Add(v.Ref.Errorf(diag.InvalidField, "bash reserves %s, so the program would not get this value", v.Name).WithSuggestion("use another name"))
	case v.Value == nil:
	case isSecret:
		r.diagnostics.Add(v.Ref.Errorf(diag.InvalidField, "%s is also defined in secrets", v.Name).WithSuggestion("remove one of the two"))
	case v.Name == "CUDA_VISIBLE_DEVICES" && isLiteral:
		visibleCount := len(strings.FieldsFunc(text, func(char rune) bool { return char == ',' }))
		if visibleCount < min(r.GPUsPerNode, r.ProcessesPerNode) {
			r.diagnostics.Add(v.Ref.Errorf(diag.GPUCountMismatch, "CUDA_VISIBLE_DEVICES exposes %s for %s", diag.FormatCount(visibleCount, "GPU"), diag.FormatCount(r.ProcessesPerNode, "process")).
				WithSuggestion("remove it, and lower gpusPerNode to request fewer GPUs"))
		}
	}
}
