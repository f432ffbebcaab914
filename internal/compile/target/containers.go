package target

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target/start"
	"trainc.dev/trainc/internal/container"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/word"
)

// runtime runs the start script under srun, in a container or on the host.
type runtime struct {
	isContainer bool
	// needsSrun is set if only srun can spawn ranks in the runtime.
	needsSrun bool
	// envPrefix, if set, is the variable name prefix with which a host value overrides the image's.
	envPrefix string
	// hostPrefixes start the names of the variables that the runtime reads before the container starts.
	hostPrefixes []string
	// addHostLines, if set, prepares the batch shell for the runtime.
	addHostLines func(*sbatchWriter)
	// adaptNode, if set, changes the start script for the runtime.
	adaptNode func(*start.Node)
	// buildArgs returns the arguments between the srun options and the task's command.
	buildArgs func(*sbatchWriter) [][]word.Word
}

var runtimes = map[string]runtime{
	"none": {buildArgs: (*sbatchWriter).buildHostArgs},
	container.Pyxis.Name: {
		buildArgs: (*sbatchWriter).buildPyxisArgs, isContainer: true, needsSrun: true,
		hostPrefixes: []string{"NVIDIA_", "MELLANOX_", "ENROOT_"}, addHostLines: (*sbatchWriter).addPyxisDriver,
	},
	container.Docker.Name: {buildArgs: (*sbatchWriter).buildDockerArgs, isContainer: true, needsSrun: true, adaptNode: addDockerWatchdog},
	container.Apptainer.Name: {
		buildArgs: (*sbatchWriter).buildApptainerArgs, isContainer: true, envPrefix: container.Apptainer.EnvPrefixes[0], adaptNode: appendApptainerLibraries,
	},
}

// readsVariable reports whether the runtime reads the variable name on the host.
func (r runtime) readsVariable(name string) bool {
	return slices.ContainsFunc(r.hostPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// adaptToContainer changes the start script for the container that it runs in, if any.
func (w *sbatchWriter) adaptToContainer(node *start.Node) {
	if w.runtime.isContainer {
		node.Prologue = append(node.Prologue, "[[ -w ${TMPDIR:-/tmp} ]] || export TMPDIR=/tmp # the container may lack the host's")
	}
	if w.runtime.adaptNode != nil {
		w.runtime.adaptNode(node)
	}
}

func (w *sbatchWriter) selectRuntime() {
	image, ref := w.Image, w.At("slurm", "container")
	name := w.GetContainerRuntime()
	if specified := w.Job.Slurm.Container; specified != name && ref.IsSpecified() && ref.Field().Origin == job.FromJob {
		w.diagnostics.Add(ref.Errorf(diag.InvalidField, "slurm.container is %q, but the job has no image", specified).WithSuggestion("add an image, or remove it"))
	}
	if name == container.Pyxis.Name && path.Ext(image) == ".sif" {
		w.reject(w.Ref.At("image"), "pyxis cannot run a SIF file", `set slurm.container to "apptainer", or use a .sqsh file`)
	}
	w.runtime = runtimes[name]
	if name == "none" && image != "" && ref.Field().Origin != job.FromJob {
		w.diagnostics.Add(w.Ref.At("image").Warnf(diag.UnsupportedField, "the profile runs jobs outside containers, so the image is not used").
			WithSuggestion(`set slurm: container: "none" in the job to confirm this`))
	}
	if shm := w.Ref.At("resources", "shm"); shm.IsSpecified() && (name != container.Docker.Name || w.getTasksPerNode() > 1) {
		w.reject(shm, "the tasks share the host's /dev/shm", "remove it, or set hardware.shm, which only pods use")
	}
}

// listBindMounts returns each mount as SOURCE:DESTINATION[:ro], which all runtimes accept. The hardware's host files
// follow, with hostFileFlags.
func (w *sbatchWriter) listBindMounts(hostFileFlags string) []word.Word {
	var binds []word.Word
	for _, m := range w.listHostMounts() {
		if text, _ := getHostPath(m).Text(); strings.ContainsAny(text+m.Path, ",:") {
			w.reject(m.Ref, "the container runtime parses , and : in a path as separators", "mount a parent directory")
		}
		spec := ":" + m.Path
		if m.ReadOnly {
			spec += ":ro"
		}
		binds = append(binds, getHostPath(m).Append(word.Literal(spec)))
	}
	for _, settings := range w.ListHostSettings() {
		for _, file := range settings.HostFiles {
			if w.FindMount(file) == nil {
				binds = append(binds, word.Literal(file+":"+file+":"+hostFileFlags))
			}
		}
	}
	return binds
}

// writesToImage reports whether one of the job's files may be outside all mounts.
func (w *sbatchWriter) writesToImage() bool {
	return slices.ContainsFunc(w.Files, func(file plan.File) bool { return file.AbsolutePath == "" || w.FindMount(file.AbsolutePath) == nil })
}

func (w *sbatchWriter) listDeviceFiles() []string {
	var files []string
	for _, settings := range w.ListHostSettings() {
		files = append(files, settings.DeviceFiles...)
	}
	return files
}

// listHostVariables returns the host variables that the start script reads. Passing only names keeps secrets out of the
// process list.
func (w *sbatchWriter) listHostVariables() []string {
	names := slices.DeleteFunc(slices.Clone(job.RunTimeVariables), func(name string) bool { return name == "NODE_RANK" })
	if w.SetsRunID {
		names = append(names, "RUN_ID")
	}
	for _, secret := range w.Job.Secrets {
		names = append(names, secret.Key)
	}
	for _, variable := range w.listHostEnv() {
		names = append(names, variable.Name)
	}
	return names
}

func (w *sbatchWriter) listContainerArgs() []word.Word {
	return w.MarkWords(w.At("slurm", "containerArgs"), w.Job.Slurm.ContainerArgs...)
}

func (w *sbatchWriter) buildHostArgs() [][]word.Word {
	w.checkMountsWithoutContainer("use the host's path in the job, or add an image")
	if len(w.Job.Slurm.ContainerArgs) > 0 && w.At("slurm", "containerArgs").Field().Origin == job.FromJob {
		w.reject(w.At("slurm", "containerArgs"), "the job runs in no container", "remove it, or add an image")
	}
	return nil
}

func (w *sbatchWriter) buildPyxisArgs() [][]word.Word {
	binds := w.listBindMounts("ro+nofail")
	// pyxis has no option for devices, so their directories are mounted, if the node has them.
	var directories []string
	for _, file := range w.listDeviceFiles() {
		if path.Dir(file) != "/dev" {
			file = path.Dir(file)
		}
		if !slices.Contains(directories, file) {
			directories, binds = append(directories, file), append(binds, word.Literal(file+":"+file+":nofail"))
		}
	}
	words := []word.Word{
		w.formatPyxisImage().Prefixed(container.Pyxis.FormatOption(container.Image)),
		// Without this option, the image's variable of the same name takes precedence.
		word.Literal(container.Pyxis.FormatOption(container.Env) + strings.Join(w.listHostVariables(), ",")),
	}
	if len(binds) > 0 {
		words = append(words, word.Join(binds, ",").Prefixed(container.Pyxis.FormatOption(container.Mount)))
	}
	if w.writesToImage() {
		words = append(words, word.Literal("--container-writable"))
	}
	return [][]word.Word{words, w.listContainerArgs()}
}

// addPyxisDriver requests the NVIDIA driver, which enroot otherwise mounts only for an image that sets these variables.
// They override the image's, so the capabilities are those of NVIDIA's PyTorch images.
func (w *sbatchWriter) addPyxisDriver() {
	if w.GetGPUCount() > 0 && strings.HasPrefix(w.GetGPUResource(), "nvidia.com/") {
		w.addLines(
			"export NVIDIA_VISIBLE_DEVICES=${NVIDIA_VISIBLE_DEVICES:-all} # without these two, enroot mounts no driver",
			"export NVIDIA_DRIVER_CAPABILITIES=${NVIDIA_DRIVER_CAPABILITIES:-compute,utility,video}",
		)
	}
}

// formatPyxisImage separates the registry with #, which every enroot release accepts and some require.
func (w *sbatchWriter) formatPyxisImage() word.Word {
	image := w.Image
	registry, repository, hasSlash := strings.Cut(image, "/")
	switch {
	case w.IsImageFile() && strings.IndexAny(image, "./~") != 0:
		image = "./" + image // without the prefix, pyxis parses a registry reference
	case w.IsImageFile() || strings.Contains(image, "#"):
	case hasSlash && (strings.ContainsAny(registry, ".:") || registry == "localhost"):
		image = registry + "#" + repository
	}
	return start.ExpandHome(word.Literal(image))
}

// buildApptainerArgs passes no variables or devices, because Apptainer inherits them from the host.
func (w *sbatchWriter) buildApptainerArgs() [][]word.Word {
	// Without --no-eval, a shell would evaluate the variables' values.
	words := word.Literals(container.Apptainer.Name, "exec", "--no-eval")
	if w.GetGPUCount() > 0 && strings.HasPrefix(w.GetGPUResource(), "amd.com/") {
		words = append(words, word.Literal("--rocm"))
	} else if w.GetGPUCount() > 0 {
		words = append(words, word.Literal("--nv"))
	}
	if w.writesToImage() {
		words = append(words, word.Literal("--writable-tmpfs"))
	}
	for _, bind := range w.listBindMounts("ro") {
		words = append(words, bind.Prefixed(container.Apptainer.FormatOption(container.Mount)))
	}
	image := w.Image
	if !w.IsImageFile() && !strings.Contains(image, "://") {
		image = "docker://" + strings.Replace(image, "#", "/", 1)
	}
	return [][]word.Word{words, w.listContainerArgs(), {start.ExpandHome(word.Literal(image))}}
}

// appendApptainerLibraries keeps the GPU driver's directory in an LD_LIBRARY_PATH that is set inside the container.
func appendApptainerLibraries(node *start.Node) {
	if i := slices.IndexFunc(node.Env, func(v plan.Variable) bool { return v.Name == "LD_LIBRARY_PATH" }); i >= 0 {
		node.Env[i].Value = node.Env[i].Value.Append(word.Literal(":/.singularity.d/libs"))
	}
}

// addDockerWatchdog terminates the container when its client exits, because Slurm's SIGKILL reaches only the client. The
// daemon then closes the container's standard input.
func addDockerWatchdog(node *start.Node) {
	node.Prologue = append(node.Prologue,
		"({ read -r || kill -KILL $$; } <&0 &>/dev/null &) # standard input ends when Slurm kills the Docker client",
		"exec </dev/null",
	)
}

// formatDockerRunScript returns the script that starts the client in each task, where the allocated GPUs are first known.
// The Docker daemon is outside Slurm's cgroup, and would expose all GPUs. The client's standard input is a pipe that it
// also holds open for writing, so the container reads an end of file only after the client has exited.
func (w *sbatchWriter) formatDockerRunScript() string {
	gpus := `--gpus "\"device=${SLURM_STEP_GPUS:-$CUDA_VISIBLE_DEVICES}\"" `
	if w.GetGPUCount() == 0 {
		gpus = ""
	} else if w.Job.Slurm.GPURequest == "none" {
		gpus = "--gpus=all "
	}
	devices := ""
	for _, file := range w.listDeviceFiles() {
		if isOptionalDevice(file) {
			devices += "$(test -e " + file + " && echo --device=" + file + ") "
		}
	}
	return "exec docker run " + gpus + devices + `"$@" <> <(:)`
}

// isOptionalDevice reports whether file is an entry of /dev, such as the directory of all adapters, which a node may lack.
// A profile names a single adapter only if the nodes have it.
func isOptionalDevice(file string) bool { return path.Dir(file) == "/dev" && word.Quote(file) == file }

func (w *sbatchWriter) buildDockerArgs() [][]word.Word {
	if w.IsImageFile() || strings.Contains(w.Image, "#") {
		w.reject(w.Ref.At("image"), "Docker pulls images from a registry", `write it as "registry.example.com/train:1.4", or use pyxis`)
	}
	if w.GetGPUCount() > 0 && !strings.HasPrefix(w.GetGPUResource(), "nvidia.com/") {
		w.reject(w.At("slurm", "container"), "Docker's --gpus supports only NVIDIA GPUs", "use another container runtime")
	}
	// --init forwards scancel's signal to the program. The image's entrypoint would take the command as its arguments.
	args := []string{"bash", "-c", w.formatDockerRunScript(), "docker", "--rm", "--init", "--interactive", "--entrypoint=env", "--network=host", "--ulimit=memlock=-1"}
	if shm := w.RequestedResources.Shm; shm.IsZero() {
		args = append(args, "--ipc=host")
	} else {
		args = append(args, "--shm-size="+strconv.FormatInt(shm.Value(), 10))
	}
	for _, file := range w.listDeviceFiles() {
		if !isOptionalDevice(file) {
			args = append(args, "--device="+file)
		}
	}
	for _, name := range w.listDockerVariables() {
		args = append(args, container.Docker.FormatOption(container.Env)+name)
	}
	words := word.Literals(args...)
	for _, bind := range w.listBindMounts("ro") {
		words = append(words, bind.Prefixed(container.Docker.FormatOption(container.Mount)))
	}
	return [][]word.Word{words, w.listContainerArgs(), word.Literals(w.Image)}
}

// listDockerVariables adds the variables that other runtimes inherit: Slurm's, and those that an expand reads.
func (w *sbatchWriter) listDockerVariables() []string {
	names := append(w.listHostVariables(), "SLURM_JOB_ID", "SLURM_NODEID", "SLURM_PROCID", "SLURM_LOCALID")
	words := slices.Concat(w.Launch.Program, w.Launch.Extra, job.ToWords(w.Run.Wrapper))
	if workdir := w.Run.Workdir; workdir != nil {
		words = append(words, workdir.Word)
	}
	// The host's search paths would override the image's.
	excluded := append([]string{"PATH", "LD_LIBRARY_PATH", "PYTHONPATH", "HOME", "PWD", "NODE_RANK"}, plan.RankVariables...)
	for _, variable := range w.Env {
		words, excluded = append(words, variable.Value), append(excluded, variable.Name)
	}
	for _, w := range words {
		for _, piece := range w.Variables() {
			if !slices.Contains(names, piece.Variable) && !slices.Contains(excluded, piece.Variable) {
				names = append(names, piece.Variable)
			}
		}
	}
	return names
}
