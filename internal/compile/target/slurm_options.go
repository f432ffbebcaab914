package target

import (
	"errors"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/container"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
)

// sizeOptions maps each option that would override the job's size to the rule that reports it.
var sizeOptions = map[string]diag.Rule{
	"nodes": diag.NodeCountMismatch,

	"ntasks": diag.TaskCountMismatch, "ntasks-per-node": diag.TaskCountMismatch, "ntasks-per-gpu": diag.TaskCountMismatch,
	"ntasks-per-socket": diag.TaskCountMismatch,

	"gres": diag.GPUCountMismatch, "gpus": diag.GPUCountMismatch, "gpus-per-node": diag.GPUCountMismatch,
	"gpus-per-task": diag.GPUCountMismatch, "gpus-per-socket": diag.GPUCountMismatch, "tres-per-task": diag.GPUCountMismatch,
}

func newSizeOptionError(ref job.FieldRef, name string) diag.Diagnostic {
	return ref.Errorf(sizeOptions[name], "--%s would change the size that trainc derives from the job", name).
		WithSuggestion("remove it, and use nodes, gpusPerNode, slurm.gpuRequest or resources.devices")
}

// conflictingOptions maps an option to the generated option that it conflicts with.
var conflictingOptions = map[string]string{"mem-per-cpu": "mem", "mem-per-gpu": "mem", "cpus-per-gpu": "cpus-per-task", "no-requeue": "requeue"}

func (w *sbatchWriter) appendUserDirectives(directives []directive) []directive {
	for _, entry := range w.Job.Slurm.Directives {
		ref := w.At("slurm", "directives", entry.Key)
		option, ok := w.lookUpOption(slurm.Sbatch, ref, entry.Key)
		if !ok {
			continue
		}
		added := directive{name: option.Name}
		if entry.Value.IsBool {
			if added.name, added.value = slurm.FormatBoolean(option.Name, !entry.Value.IsFalse()); added.name == "" {
				continue
			}
		} else {
			added.value, _ = entry.Value.Text()
		}
		conflictIndex := slices.IndexFunc(directives, func(d directive) bool {
			return d.name == added.name || d.name == conflictingOptions[added.name] || conflictingOptions[d.name] == added.name
		})
		switch err := slurm.CheckValue(added.name, added.value); {
		case slices.Contains(directives, added):
		case sizeOptions[added.name] != "":
			w.diagnostics.Add(newSizeOptionError(ref, added.name))
		case conflictIndex >= 0:
			w.diagnostics.Add(ref.Errorf(diag.InvalidField, "--%s conflicts with the --%s that trainc derives from the job's fields", added.name, directives[conflictIndex].name).
				WithSuggestion("remove it, and set the field"))
		case added.name == "wrap":
			w.diagnostics.Add(ref.Errorf(diag.InvalidField, "--wrap would replace the script").WithSuggestion("use run.shell"))
		case option.Arity == cmdline.RequiredValue && added.value == "":
			w.diagnostics.Add(ref.Errorf(diag.InvalidField, "--%s needs a value", added.name))
		case option.Arity == cmdline.NoValue && added.value != "":
			w.diagnostics.Add(ref.Errorf(diag.InvalidField, "--%s takes no value", added.name).WithSuggestion("write true"))
		case err != nil && added.value != "":
			w.diagnostics.Add(ref.Errorf(diag.InvalidField, "sbatch rejects the value of --%s: %v", added.name, err))
		default:
			added.origin = w.EncodeOrigin(plan.FromValue, ref)
			directives = append(directives, added)
		}
	}
	return directives
}

// lookUpOption resolves a name, alias or abbreviation. It accepts an unknown name that is not a typo, because a newer
// Slurm or a site's plugin may define it.
func (w *sbatchWriter) lookUpOption(program slurm.Program, ref job.FieldRef, optionText string) (cmdline.Spec, bool) {
	option, err := program.Lookup(optionText)
	unknown, ok := errors.AsType[*slurm.UnknownOption](err)
	if !ok {
		return option, true
	}
	name := strings.TrimLeft(optionText, "-")
	if !unknown.IsTypo && job.SanitizeName(name) == strings.ReplaceAll(name, "_", "-") {
		if len(unknown.Candidates) > 0 {
			w.diagnostics.Add(ref.Locate(slurm.NewUnknownOptionDiagnostic(source.Span{}, unknown)))
		}
		return cmdline.Spec{Name: name, Arity: cmdline.OptionalValue}, true
	}
	w.diagnostics.Add(ref.Errorf(diag.InvalidField, "%v", err).WithSuggestion("%s", unknown.Suggestion()))
	return option, false
}

// checkSecretsExported rejects a secret from the submitting shell that the --export directive excludes.
func (w *sbatchWriter) checkSecretsExported(directives []directive) {
	index := slices.IndexFunc(directives, func(d directive) bool { return d.name == "export" })
	if index < 0 {
		return
	}
	list := directives[index].value
	for _, secret := range w.Job.Secrets {
		if secret.Value.File == nil && !slurm.ExportsVariable(list, secret.Key) && !plan.MayAssign(w.Job.Slurm.Setup, secret.Key) {
			w.diagnostics.Add(w.At("secrets", secret.Key).Errorf(diag.InvalidField, "%s comes from the submitting shell, and the --export directive excludes it", secret.Key).
				WithSuggestion("set secrets.%s.file, or list %[1]s in slurm.directives.export", secret.Key))
		}
	}
}

// checkSrunArgs rejects the unknown options in slurm.srunArgs.
func (w *sbatchWriter) checkSrunArgs() {
	for i, arg := range w.Job.Slurm.SrunArgs {
		text, _ := arg.Text()
		optionText, _, _ := strings.Cut(text, "=")
		if len(text) > 1 && text[0] == '-' && text[1] != '-' {
			optionText = text[:2]
		}
		if strings.HasPrefix(optionText, "-") {
			w.lookUpOption(slurm.Srun, w.At("slurm", "srunArgs").Item(i), optionText)
		}
	}
}

// sizeVariables maps each variable from which srun reads a size to the equivalent option.
var sizeVariables = map[string]string{
	"SLURM_NNODES": "nodes", "SLURM_JOB_NUM_NODES": "nodes", "SLURM_NTASKS": "ntasks", "SLURM_NPROCS": "ntasks",
	"SLURM_NTASKS_PER_NODE": "ntasks-per-node", "SLURM_GRES": "gres", "SLURM_GPUS": "gpus",
	"SLURM_GPUS_PER_NODE": "gpus-per-node", "SLURM_GPUS_PER_TASK": "gpus-per-task",
}

// checkStepSize rejects each pass-through that would change the size of the job's step.
func (w *sbatchWriter) checkStepSize() {
	w.checkSizeOptions(w.At("slurm", "srunArgs"), w.Job.Slurm.SrunArgs, true)
	w.checkSizeOptions(w.At("slurm", "containerArgs"), w.Job.Slurm.ContainerArgs, w.GetContainerRuntime() == container.Pyxis.Name)
	for _, variable := range w.listHostEnv() {
		if option := sizeVariables[variable.Name]; option != "" {
			w.diagnostics.Add(variable.Ref.Errorf(sizeOptions[option], "srun reads %s as --%s, which would change the size that trainc derives from the job", variable.Name, option).
				WithSuggestion("remove it, or move it to env if only the program reads it"))
		}
	}
}

// checkSizeOptions rejects the size options in args, the list at ref. If isForSrun is set, they may be abbreviated or bundled.
func (w *sbatchWriter) checkSizeOptions(ref job.FieldRef, args []job.Text, isForSrun bool) {
	for i, arg := range args {
		text, _ := arg.Text()
		name, _, _ := strings.Cut(text, "=")
		options := []cmdline.Option{{Name: strings.Replace(name, "--", "", 1)}}
		if isForSrun { // The second word is the value of an option that requires one.
			options, _, _ = slurm.Srun.Parse([]symbolic.Value{symbolic.Text(text, source.Span{}), symbolic.Number(1, source.Span{})})
		}
		for _, option := range options {
			if strings.HasPrefix(text, "-") && sizeOptions[option.Name] != "" {
				w.diagnostics.Add(newSizeOptionError(ref.Item(i), option.Name))
			}
		}
	}
}
