package importer

import (
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/container"
	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// setSrunArgs converts the options of the srun in commands, if there is one.
func (c *converter) setSrunArgs(commands []*workload.Command) {
	i := slices.IndexFunc(commands, func(command *workload.Command) bool { return command.Context.Spawner == workload.Srun })
	if i < 1 {
		return
	}
	srun, task := commands[i-1], commands[i]
	if srun.Argv[0].Is("exec") {
		srun = &workload.Command{Pos: srun.Pos, Argv: srun.Argv[1:]}
	}
	options := task.Context.Options
	_, rest, unknown := slurm.Srun.Parse(srun.Argv[1:])
	for _, w := range rest[:len(rest)-len(task.Argv)] {
		if w.Pattern() == symbolic.Placeholder && w.Has(symbolic.Input) && !c.isAssigned(w[0].Variable) && c.generation == 0 {
			c.warnf(w.Pos(), "the file does not set this variable, so it is omitted; add any srun options to slurm.srunArgs")
		} else if w.Pattern() == symbolic.Placeholder {
			c.reject(w.Pos(), "this word may expand to srun options, and its value is unknown", "replace it with the options")
		}
	}
	for _, diagnostic := range unknown {
		if k := slices.IndexFunc(srun.Argv, func(v symbolic.Value) bool {
			return v[0].Pos.Line() == diagnostic.Pos.Line() && v[0].Pos.Column() == diagnostic.Pos.Column()
		}); k >= 0 {
			c.appendItems(newList(convertWord(c.translateValue(srun.Argv[k]))), "slurm", "srunArgs")
		}
	}
	if export, ok := workload.FindLastOption(options, "export"); ok && !strings.Contains(strings.ToUpper(export.Value.Pattern()), "ALL") {
		c.reject(export.Pos, "srun passes only some variables to the tasks, but the tasks of a job inherit all", "use --export=ALL")
	}
	if perTask, ok := workload.FindLastOption(options, "gpus-per-task"); ok && c.step.Launch == nil && c.getStepTasksPerNode().PositiveInt() > 1 {
		c.appendItems(newList(newString("--gpu-bind=per_task:"+slurm.ReadRequest([]workload.Option{perTask}).GPUsPerTask.String())), "slurm", "srunArgs")
	}
	image, _ := container.Pyxis.FindOption(options, container.Image)
	inPyxis := image.Value != nil && !c.usesWrapper && c.setImage(image.Value, container.Pyxis.Name)
	for _, option := range options {
		switch isPyxis := strings.Contains(option.Name, "container-"); {
		case c.isGeneratedOption(option):
		case !inPyxis || !isPyxis:
			c.appendItems(newList(c.convertOption("--"+option.Name, option.Value)), "slurm", "srunArgs")
		case container.Pyxis.GetRole(option.Name) == container.Mount:
			if binds := c.setMounts(option.Value); binds != nil {
				c.appendItems(newList(convertWord(word.Join(binds, ",").Prefixed(container.Pyxis.FormatOption(container.Mount)))), "slurm", "containerArgs")
			}
		case container.Pyxis.GetRole(option.Name) != container.Image:
			c.appendItems(newList(c.convertOption("--"+option.Name, option.Value)), "slurm", "containerArgs")
		}
	}
}

// checkStepSize rejects an srun whose size may differ from the one that build derives from the job.
func (c *converter) checkStepSize() {
	execContext := c.step.Context
	if execContext.Spawner != workload.Srun {
		return
	}
	for _, option := range execContext.Options {
		_, isKnown := option.Value.KnownText()
		// A launcher's counts are derived, and the job's own size is always valid.
		isJobSize := len(option.Value) == 1 && strings.HasPrefix(option.Value[0].Text, "$SLURM_") || c.step.Launch != nil && option.Name != "nodes"
		switch {
		case slices.Contains(sizeOptions, option.Name) && !isKnown && !isJobSize:
			c.reject(option.Pos, "the value of --"+option.Name+" is unknown, so the step may use only a part of the allocation", "remove the option, or write a number")
		case slices.Contains([]string{"nodelist", "exclude", "relative"}, option.Name) && c.getText("nodes") != "1" && !option.Value.Has(symbolic.HostRange):
			c.reject(option.Pos, "--"+option.Name+" restricts the step to a subset of the nodes", "start it on all nodes with one srun")
		case slices.Contains([]string{"gres", "gpus", "gpus-per-node"}, option.Name) && isKnown && execContext.GPUs.PositiveInt() == 0 && c.getCount("gpusPerNode") > 0 && c.getCount("nodes") > 0:
			c.reject(option.Pos, "--"+option.Name+" does not give each node of the step the same, positive number of GPUs", "remove the option")
		}
	}
	if c.step.Launch == nil && c.getStepTasksPerNode().PositiveInt() == 0 && execContext.Tasks.PositiveInt() > 0 {
		c.reject(execContext.Pos, "the tasks of this step do not divide evenly among the nodes", "set --nodes and --ntasks-per-node")
	}
}

// isGeneratedOption reports whether trainc generates the srun option, or makes it redundant.
func (c *converter) isGeneratedOption(option workload.Option) bool {
	switch option.Name {
	case "kill-on-bad-exit":
		return !option.Value.Is("0")
	case "cpus-per-task":
		requested, isRequested := workload.FindLastOption(c.getDirectives(), option.Name)
		return isRequested && (strings.HasPrefix(option.Value.String(), "$SLURM_") || option.Value.ProvablyEqual(requested.Value))
	case "export", "jobid": // the variables of --export are in the step's environment
		return true
	}
	return slices.Contains(sizeOptions, option.Name)
}

func (c *converter) convertOption(name string, value symbolic.Value) *job.Field {
	if value == nil {
		return newString(name)
	}
	return convertWord(c.translateValue(value).Prefixed(name + "="))
}

// setImage sets image and slurm.container. It returns false if v is known only at run time.
func (c *converter) setImage(v symbolic.Value, runtime string) bool {
	if rest, inHome := strings.CutPrefix(v.String(), "$HOME/"); inHome && !strings.Contains(rest, "$") {
		c.setField(newString("~/"+rest), "image")
	} else if image, ok := c.translateBuildTimeText(v); ok {
		image = strings.TrimPrefix(image, "docker://")
		// Build restores pyxis's # separator, and Kubernetes requires the slash.
		if registry, rest, hasRegistry := strings.Cut(image, "#"); hasRegistry && strings.ContainsAny(registry, ".:") {
			image = registry + "/" + rest
		}
		c.setField(newString(image), "image")
	} else {
		return false
	}
	if isSIF := path.Ext(c.job.Get("image").Text) == ".sif"; isSIF != (runtime == container.Apptainer.Name) {
		c.setField(newString(runtime), "slurm", "container")
	}
	return true
}

// setMounts converts a comma-separated list of SOURCE[:DESTINATION[:ro]] to mounts. If any entry is not representable,
// it converts none and returns all entries.
func (c *converter) setMounts(list symbolic.Value) (binds []word.Word) {
	mounts, isRepresentable := newStruct(), true
	for list != nil {
		var bind symbolic.Value
		if bind, list, _ = list.Cut(","); bind.Is("") {
			continue
		}
		binds = append(binds, c.translateValue(bind))
		source, rest, hasTarget := bind.Cut(":")
		target, mode, _ := rest.Cut(":")
		if !hasTarget {
			target = source
		}
		directory, known := target.KnownText()
		isRepresentable = isRepresentable && known && len(directory) > 1 && path.IsAbs(directory) && !target.DependsOnDefault() && (mode == nil || mode.Is("ro", "rw")) &&
			mounts.Get(path.Clean(directory)) == nil
		mount := withField(nil, convertPathWord(c.translateValue(source)), "host")
		if mode.Is("ro") {
			mount = withField(mount, newTrue(), "readOnly")
		}
		mounts = withField(mounts, mount, path.Clean(directory))
	}
	if !isRepresentable {
		return binds
	}
	for _, mount := range mounts.Fields {
		c.setField(mount, "mounts", mount.Name)
	}
	return nil
}

// setContainer converts an Apptainer container to job fields, and reports whether they can represent it.
func (c *converter) setContainer(started *workload.Container) bool {
	// The generated Docker command has a different network and environment, and "apptainer run" executes the image's
	// runscript.
	_, hidesVariables := container.Apptainer.FindOption(started.Options, container.CleanEnv)
	matchesGenerated := started.Runtime == container.Apptainer.Name && strings.Contains(c.file.Text, "apptainer exec") && !hidesVariables
	if !matchesGenerated || !c.setImage(started.Image, started.Runtime) {
		return false
	}
	for _, option := range started.Options {
		switch {
		case option.Name == "--nv" || option.Name == "--no-eval": // generated by trainc
		case container.Apptainer.GetRole(option.Name) == container.Mount:
			if binds := c.setMounts(option.Value); binds != nil {
				c.appendItems(newList(newString(option.Name), convertWord(word.Join(binds, ","))), "slurm", "containerArgs")
			}
		case option.Value != nil && !strings.HasPrefix(option.Name, "--"):
			c.appendItems(newList(newString(option.Name), convertWord(c.translateValue(option.Value))), "slurm", "containerArgs")
		default:
			c.appendItems(newList(c.convertOption(option.Name, option.Value)), "slurm", "containerArgs")
		}
	}
	return true
}
