package importer

import (
	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/launcher"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// converter converts one group of a workload to a job with one strategy. Its methods return no error: they record the
// first rejection and continue.
type converter struct {
	*input
	strategy
	trace
	group *workload.Group

	job             *job.Field
	parameters      []*parameter
	warnings        diag.List
	rejection       *diag.Diagnostic
	rejectionCauses diag.List // the input's diagnostics that caused the rejection

	step     *workload.Step     // the training step, or nil
	launcher *launcher.Launcher // the launcher of the imported job
	port     string             // the constant rendezvous port in the input
	scripts  []*script
	hasShell bool
	// changesDirectory is true if $PWD may change after the outermost script has started the launch.
	changesDirectory bool
	// startsInOtherDirectory is true if a relative path may have another meaning in a task than in the batch shell.
	startsInOtherDirectory bool
	// pathSetupLines add the launcher's directory to PATH.
	pathSetupLines []string

	// assignedName is the variable whose value is being translated, or "". That value may reference the inherited one.
	assignedName string
	// argumentList has the tags that a setup line restores as positional parameters, or is nil.
	argumentList *job.Field
	// hoistedNames is the set of the variables that import introduces.
	hoistedNames map[string]bool

	// substitutions maps a literal text to the variable that replaces it.
	substitutions job.Map[string]
	// sizeVariables maps a variable to the job field whose value it duplicates.
	sizeVariables map[string]string
	// variableDefaults maps NAME to each default in the scripts' ${NAME:-default} expansions.
	variableDefaults map[string][]string
	// requiredVariables is the set of variables that setup lines must assign; nodeVariables is the subset that nodes read.
	requiredVariables, nodeVariables map[string]bool
	// consumed is the set of manifest nodes that have been converted to job fields.
	consumed map[*yamldoc.Node]bool
	// roleReferences are the manifest nodes that contain the name of the JobSet's replicated job.
	roleReferences []*yamldoc.Node
}

func (in *input) newConverter(f strategy, group *workload.Group) *converter {
	return &converter{
		input: in, strategy: f, group: group, job: newStruct(), launcher: launcher.None,
		variableDefaults: map[string][]string{}, requiredVariables: map[string]bool{}, nodeVariables: map[string]bool{}, consumed: map[*yamldoc.Node]bool{},
		hoistedNames: map[string]bool{},
		trace: trace{
			variables: map[string]*variable{}, branchVariables: map[string]bool{}, symbols: map[uint32]bool{}, origins: map[uint32]string{},
			homePrefixes: map[uint32]bool{}, launchExpansions: map[uint32]*hoistedExpansion{},
		},
		sizeVariables: map[string]string{
			"NNODES": "nodes", "SLURM_NNODES": "nodes", "SLURM_JOB_NUM_NODES": "nodes",
			"GPUS_PER_NODE": "gpusPerNode", "SLURM_GPUS_PER_NODE": "gpusPerNode", "SLURM_GPUS_ON_NODE": "gpusPerNode",
			"SLURM_NTASKS_PER_NODE": "gpusPerNode",
		},
	}
}

// applyStrategy converts the workload with the strategy f.
func (in *input) applyStrategy(f strategy) *converter {
	groups := in.workload.Groups
	c := in.newConverter(f, groups[len(groups)-1])
	c.setField(newString(string(in.workload.Source)), "target")
	switch in.workload.Source {
	case workload.Sbatch:
		c.convertSbatch()
	case kube.HelmValues.Source:
		c.convertNemoValues()
	default:
		c.convertManifest()
	}
	c.declareCredentials()
	c.reportRequiredInputs()
	return c
}

// reject records reason, unless the strategy has been rejected already.
func (c *converter) reject(pos source.Span, reason, suggestion string) {
	if c.rejection == nil {
		d := c.newRejection(pos, reason, suggestion)
		c.rejection = &d
	}
}

// warnf adds a warning about a construct that the job omits or implements differently.
func (c *converter) warnf(pos source.Span, format string, args ...any) {
	c.warnings.Add(diag.UnsupportedField.Warnf(pos, format, args...))
}

// getLine returns the input line that contains pos.
func (in *input) getLine(pos source.Span) string { return in.file.GetLine(pos.Line()) }

// getCount returns the value of an integer field such as nodes or gpusPerNode, or 0 if it is unset or a parameter.
func (c *converter) getCount(field string) int {
	return symbolic.Text(c.getText(field), source.Span{}).PositiveInt()
}
