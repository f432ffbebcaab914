package workload

import (
	"path"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
)

// Spawner identifies what starts the instances of a command.
type Spawner int

// The spawners.
const (
	BatchShell Spawner = iota // one copy, on the first node
	Srun
	Kubelet // one copy in each pod
	Remote  // ssh or an equivalent, on a host that the file does not determine
)

// ExecContext specifies the nodes, tasks and GPUs on which commands run.
type ExecContext struct {
	Spawner      Spawner
	Pos          source.Span // of the spawning command
	Group        *Group
	Nodes        symbolic.Value
	Tasks        symbolic.Value // on all nodes together
	TasksPerNode symbolic.Value
	GPUs         symbolic.Value // on each node
	GPUsPerTask  symbolic.Value // set if GPUs are bound to tasks
	Options      []Option       // the options of srun, including those of plugins
	Properties   []Property     // that a step's options specify
	Container    *Container
	// IsOnFirstNode is set if a step is restricted to the first node.
	IsOnFirstNode bool
}

// NewSingleTaskContext returns the context of one task that spawner starts on a node of parent.
func NewSingleTaskContext(spawner Spawner, parent *ExecContext) *ExecContext {
	one := symbolic.Derive(1)
	return &ExecContext{Spawner: spawner, Group: parent.Group, Nodes: one, Tasks: one, TasksPerNode: one, GPUs: parent.GPUs}
}

// GetHostKind returns the symbolic kind of the host name in c.
func (c *ExecContext) GetHostKind() symbolic.Kind {
	if c.Spawner == BatchShell || c.IsOnFirstNode {
		return symbolic.FirstHost
	}
	return symbolic.CurrentHost
}

// Container is a container that a script starts.
type Container struct {
	Runtime string // pyxis, apptainer, singularity, docker, podman, shifter or enroot
	Image   symbolic.Value
	Options []Option
	// Isolated is set if the container receives only the variables that Options name.
	Isolated bool
}

// Command is one simple command, after expansion.
type Command struct {
	Pos     source.Span
	Argv    []symbolic.Value // empty for a bare assignment
	Context *ExecContext
	// Source is the command as written, and Statement the whole top-level statement around it.
	// Commands of one statement share StatementPos.
	Source, Statement string
	StatementPos      source.Span
	// Location is the command's offset in its script. A command inside eval has that of the eval.
	Location ScriptOffset
	// Assigns are the variables that the command sets.
	Assigns Env
	// Trace is where set -x or bash -x turned tracing on, if it is on.
	Trace source.Span

	Conditional    bool // it depends on a condition that the file does not determine
	ByLocalRank    bool // a test of the local rank comes before it, so not every task may run it
	ByNodeRank     bool // a test of the node's rank selects it, so not every node may run it
	Repeated       bool // it is in a loop
	Background     bool
	Internal       bool // a function or a builtin such as echo, for which no process starts
	Captured       bool // its output goes to a pipe, a file or $(...), and not to the log
	InShell        bool // a shell runs it, not the kubelet
	IsExport       bool // it is the export builtin
	InInfiniteLoop bool // its top-level statement is a while loop that never exits
	InOrList       bool // its top-level statement contains ||
	Substituted    bool // it is inside $(...)
}

// Name returns the base name of the program, with symbolic.Placeholder for unknown parts.
func (c *Command) Name() string {
	if len(c.Argv) == 0 {
		return ""
	}
	return path.Base(c.Argv[0].Pattern())
}

// Step is a command that starts the job's processes, or may: a launcher,
// Python, or any other program that srun or a pod is given.
type Step struct {
	*Command
	Env     Env              // what the program inherits
	Wrapper []symbolic.Value // words before the launcher, such as "uv run"
	Launch  *Launch          // nil if the program is started directly
	// Interpreter is Python and its options, if the program is given to it directly.
	Interpreter []symbolic.Value
	Program     symbolic.Value // a script, a module or an executable
	Module      bool
	Args        []symbolic.Value
	Counts      Counts
	Rendezvous  Rendezvous
	// CommandCount is the number of the workload's Commands up to and including that of the step.
	CommandCount int
	// ArgumentMismatches are those between Args and the source code of Program.
	ArgumentMismatches []ArgumentMismatch
	// JoinedCommand is the argument that would start the next command, were it not for a trailing backslash.
	JoinedCommand symbolic.Value
	// FailureMask is the later command or operator that hides a failure of the step from the scheduler.
	FailureMask diag.Note
}

// ProcessesPerNode returns the number of training processes that the launcher starts on a node, or nil.
func (s *Step) ProcessesPerNode() symbolic.Value {
	if s.Launch == nil {
		return nil
	}
	return s.Launch.ProcessesPerNode
}

// GPUs returns the number of GPUs that the scheduler assigns to one instance of the step.
func (s *Step) GPUs() symbolic.Value {
	if s.Context.GPUsPerTask != nil {
		return s.Context.GPUsPerTask
	}
	return s.Context.GPUs
}

// WorldSize returns the number of ranks, or nil if the file does not determine it.
func (s *Step) WorldSize() symbolic.Value {
	switch {
	case s.Launch != nil:
		return s.Launch.WorldSize
	case s.Context.Spawner == Srun && s.Context.TasksPerNode.PositiveInt() > 1:
		return s.Context.Tasks // A single task per node may spawn more processes.
	}
	return MultiplyCounts(s.Counts.Nodes.Value, s.Counts.Devices.Value)
}

// MultiplyCounts returns a times b, or nil unless both are positive integers.
func MultiplyCounts(a, b symbolic.Value) symbolic.Value {
	if a.PositiveInt() == 0 || b.PositiveInt() == 0 {
		return nil
	}
	return symbolic.Derive(a.PositiveInt()*b.PositiveInt(), a, b)
}

// IsOpaque reports whether the step is a script or a program that may start a launcher.
func (s *Step) IsOpaque() bool {
	return s.Launch == nil && s.Interpreter == nil && !strings.HasSuffix(s.Program.Pattern(), ".py")
}

// Counts are the sizes in a program's arguments and configuration. The Name of an unspecified size is empty.
type Counts struct {
	Nodes, Devices, World                           Option
	Tensor, Pipeline, Context, Expert, ExpertTensor Option
	GPUs                                            Option // that the program uses on each node, whatever its process count
	Heads, Experts                                  Option // of the model
	Micro, Accumulation, Global                     Option
	// RequiresNodes and RequiresDevices are set if the framework is known to require that many nodes, and processes per node.
	RequiresNodes, RequiresDevices bool
	// Partial is set if a configuration file or unknown words may contain more sizes.
	Partial bool
}
