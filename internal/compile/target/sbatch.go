package target

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target/start"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// sbatchWriter renders an sbatch script: the directives, the host setup, and one step that runs the start script on each
// node.
type sbatchWriter struct {
	scriptWriter
	runtime runtime
}

func writeSbatch(p *plan.Plan) (Output, diag.List) {
	w := &sbatchWriter{scriptWriter: newScriptWriter(p)}
	w.selectRuntime()
	w.checkFields()
	w.checkStepSize()
	directives := w.listDirectives()
	w.checkSecretsExported(directives)
	// A job array writes a section once if it is identical in all jobs.
	var sections []string
	for _, addSection := range []func(){w.addName, w.addSizeCheck, w.addHostSetup, w.addRequeue, w.addDownloads, w.addStartScript, w.addStep} {
		w.lines = nil
		addSection()
		sections = append(sections, start.JoinLines(w.lines))
	}
	output := Output{Name: p.Job.Name, Extension: ".sbatch", Text: formatBatchScript(formatHeader(p), directives, sections)}
	if p.Job.Slurm.Array != nil {
		output.ArrayElement = newArrayElement(p, directives, sections)
	}
	if bytes.Contains(output.Text, []byte("\r\n")) {
		// Only setup and shell are written unquoted.
		w.diagnostics.Add(w.Ref.At("run").Errorf(diag.InvalidField, "setup or shell has Windows line endings, which sbatch rejects").WithSuggestion(`remove each \r`))
	}
	return output, w.diagnostics
}

func formatBatchScript(header string, directives []directive, sections []string) []byte {
	lines := []string{shebang, header}
	for _, d := range directives {
		lines = append(lines, d.String())
	}
	return []byte(start.JoinLines(append(lines, start.StrictMode, "")) + strings.Join(sections, ""))
}

func (w *sbatchWriter) checkFields() {
	if ref := w.Ref.At("resources", "memoryLimit"); w.Ref.At("resources", "memory").IsSpecified() && !w.Resources.MemoryLimit.Equal(w.Resources.Memory.Quantity) {
		w.reject(ref, "Slurm uses the memory request as the limit", "remove it, or make the two equal")
	}
	for _, use := range w.ListVariableUses() {
		if use.Variable == "NODE_RANK" && w.isOnHost(use) {
			w.diagnostics.Add(w.NewUnavailableVariableError(use, "the batch shell expands it once, for all nodes").WithSuggestion("move it to run.setup or env"))
		}
	}
}

// isOnHost reports whether the batch shell, and not a task, reads a variable.
func (w *sbatchWriter) isOnHost(use plan.VariableUse) bool {
	section, field := use.Ref.Path[0], use.Ref.Path[1]
	if section == "env" && w.runtime.readsVariable(field) {
		return true
	}
	return section != "run" && section != "env" || section == "run" && field == "launcherArgs" && w.Command.Distributor != nil
}

// getTasksPerNode returns the number of start script instances on each node.
func (w *sbatchWriter) getTasksPerNode() int {
	if w.Launcher.LaunchMode != workload.PerNode {
		return w.ProcessesPerNode
	}
	return 1
}

func (w *sbatchWriter) addName() {
	w.addLines(start.FormatExport("JOB_NAME", word.Literal(w.Job.Name)))
	if w.Job.Build.RunID != "" {
		w.addLines(w.formatIDExports("")) // in an array, this section differs for each task
	}
}

// addSizeCheck stops a job whose allocation differs from its directives, which sbatch's command line and SBATCH_ variables
// override. The launcher would wait for the missing ranks until the time limit.
func (w *sbatchWriter) addSizeCheck() {
	taskCount := w.NodeCount * w.getTasksPerNode()
	condition := fmt.Sprintf("${SLURM_JOB_NUM_NODES:-%d} == %[1]d && ${SLURM_NTASKS:-%d} == %[2]d", w.NodeCount, taskCount)
	size := diag.FormatCount(w.NodeCount, "node") + ", " + diag.FormatCount(taskCount, "task")
	if w.GPUsPerNode > 0 && w.Job.Slurm.GPURequest != "none" {
		condition += fmt.Sprintf(" && ${SLURM_GPUS_ON_NODE:-%d} >= %[1]d", w.GPUsPerNode)
		size += ", " + diag.FormatCount(w.GPUsPerNode, "GPU") + " per node"
	}
	w.addLines(
		plan.SizeCheckFunction+"() { (("+condition+")); }",
		plan.SizeCheckFunction+` || { echo "sbatch options overrode the job's size (`+size+`): change it in the job file" >&2; exit 1; }`,
	)
}

func (w *sbatchWriter) addHostSetup() {
	if w.Job.Build.RunID == "" {
		w.addLines(w.formatIDExports("$SLURM_JOB_ID"))
	}
	w.addLines(
		"export RESTART_COUNT=${SLURM_RESTART_COUNT:-0}",
		fmt.Sprintf("export NNODES=%d GPUS_PER_NODE=%d", w.NodeCount, w.GPUsPerNode),
		`MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)`,
	)
	w.addLines("export MASTER_ADDR " + w.formatPortAssignment("SLURM_JOB_ID"))
	setup := w.SplitHostSetup()
	w.addLines(setup.BeforeModules...)
	w.addActivation(setup.ReloadsModules)
	for _, variable := range w.listHostEnv() {
		w.addLines(w.MarkValue(variable.Ref, start.FormatExport(variable.Name, variable.Value)))
	}
	w.addLines(setup.BeforeReload...)
	if setup.ReloadsModules {
		w.addActivation(false)
	}
	w.addLines(setup.AfterModules...)
	w.addSecrets("submit")
	if w.runtime.addHostLines != nil {
		w.runtime.addHostLines(w)
	}
	if prefix := w.runtime.envPrefix; prefix != "" {
		for _, variable := range w.listHostEnv() {
			w.addLines(start.FormatExport(prefix+variable.Name, word.Variable(variable.Name)))
		}
	}
	w.addLines("")
}

// addActivation loads the modules and the Python environment. isRepeated is set if the same lines follow later.
func (w *sbatchWriter) addActivation(isRepeated bool) {
	slurm := w.Job.Slurm
	if len(slurm.Modules) > 0 {
		command := start.FormatCommand("", word.Literals(append([]string{"module", "load"}, slurm.Modules...)...))
		if isRepeated {
			command += " || true # repeated after slurm.setup has changed the modules"
		}
		w.addLines(command)
	}
	if slurm.Conda != nil {
		w.addLines(`eval "$(conda shell.bash hook)"`, "conda activate "+start.ExpandHome(slurm.Conda.Word).Shell())
	}
	if slurm.Venv != nil {
		w.addLines("source " + start.ExpandHome(slurm.Venv.Word).Append(word.Literal("/bin/activate")).Shell())
	}
}

// listHostEnv returns slurm.env, and the variables of env that the batch shell or the container runtime reads.
func (w *sbatchWriter) listHostEnv() []plan.Variable {
	isRequired := map[string]bool{}
	for _, use := range w.ListVariableUses() {
		if w.isOnHost(use) {
			isRequired[use.Variable] = true
		}
	}
	var variables []plan.Variable
	for _, variable := range slices.Backward(w.Env) {
		if variable.IsSetOnHost() || isRequired[variable.Name] || w.runtime.readsVariable(variable.Name) {
			variables = append(variables, variable)
			for _, dependency := range variable.Value.Variables() {
				isRequired[dependency.Variable] = true
			}
		}
	}
	slices.Reverse(variables)
	return variables
}

func (w *sbatchWriter) addStartScript() {
	node := start.Node{Prologue: []string{"export NODE_RANK=$SLURM_NODEID"}}
	if distributor := w.Command.Distributor; distributor != nil {
		// Slurm's variables describe the launcher's daemons, not the ranks.
		node.Rank, node.LocalRank = distributor.Rank, distributor.LocalRank
		node.Prologue = []string{fmt.Sprintf("export NODE_RANK=$((%s / %d))", distributor.Rank[1:], w.getTasksPerNode())}
	} else if w.Launcher.LaunchMode != workload.PerNode {
		node.Rank, node.LocalRank = "$SLURM_PROCID", "$SLURM_LOCALID"
	}
	// Exported inside the container, these variables also override the image's values.
	isOnHost := plan.NewNameSet(w.listHostEnv())
	node.Env = slices.DeleteFunc(slices.Clone(w.Env), func(v plan.Variable) bool { return isOnHost[v.Name] })
	w.adaptToContainer(&node)
	w.defineStartScript("task", node)
}

func (w *sbatchWriter) addStep() {
	buildSpawnCommand := w.buildSrunCommand
	if w.Command.Distributor != nil {
		buildSpawnCommand = w.buildDistributorCommand
	}
	task := append(word.Literals("bash", "-c"), word.Variable("start_script"))
	step := w.MarkLaunch(start.FormatCommand("", slices.Concat(buildSpawnCommand(), w.runtime.buildArgs(w), [][]word.Word{task})...))
	if w.Resume == nil {
		w.addLines(w.appendRetry(step))
	} else {
		w.addLines("trap resume USR1", step+" &", w.appendRetry("wait $!")+" # a trap would wait for a command in the foreground")
	}
}

func (w *sbatchWriter) buildSrunCommand() [][]word.Word {
	// --export=ALL overrides an --export=NONE from the site or the submitter.
	srun := word.Literals("srun", "--kill-on-bad-exit=1", "--export=ALL")
	if cpus := w.getCPUsPerTask(); cpus > 0 {
		// In Slurm 22.05 and 23.02, srun does not inherit this option from sbatch.
		srun = append(srun, word.Literal(fmt.Sprint("--cpus-per-task=", cpus)))
	}
	w.checkSrunArgs()
	return [][]word.Word{srun, w.MarkWords(w.At("slurm", "srunArgs"), w.Job.Slurm.SrunArgs...)}
}

// buildDistributorCommand returns the command of a launcher that replaces srun.
func (w *sbatchWriter) buildDistributorCommand() [][]word.Word {
	name := w.Launcher.Name
	if slices.ContainsFunc(cmp.Or(w.At("slurm", "srunArgs").Field(), &job.Field{}).Fields, func(arg *job.Field) bool { return arg.Origin == job.FromJob }) {
		w.reject(w.At("slurm", "srunArgs"), name+" replaces srun", "use run.launcherArgs")
	}
	if w.runtime.needsSrun {
		w.reject(w.Ref.At("run", "launcher"), name+" runs on the host, and cannot start ranks in pyxis or Docker",
			`use the launcher "direct" with slurm.srunArgs: ["--mpi=pmix"], or slurm.container: "apptainer"`)
	}
	w.addLines("export SLURM_EXPORT_ENV=ALL # for the srun with which " + name + " spawns ranks on the other nodes")
	return [][]word.Word{w.Command.Distributor.Words}
}

// addDownloads copies on the host, so that the image needs no gcloud.
func (w *sbatchWriter) addDownloads() {
	for _, download := range w.Job.Downloads {
		destination := word.Literal(download.Key)
		if m := w.FindMount(download.Key); m != nil && m.Host != nil {
			destination = getHostPath(*m).Append(word.Literal(strings.TrimPrefix(path.Clean(download.Key), m.Path)))
		} else if w.runtime.isContainer {
			w.reject(w.At("downloads", download.Key), "the download runs on the host, outside the container", "put it under a host mount")
		}
		step := word.Literals("srun", fmt.Sprint("--ntasks=", w.NodeCount), "--ntasks-per-node=1", "--kill-on-bad-exit=1", "--export=ALL")
		w.addLines(w.appendRetry(start.FormatCommand("", step, buildDownloadCommand(download.Value, destination))), "")
	}
}
