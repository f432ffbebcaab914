package launcher

import (
	"slices"
	"strconv"
	"strings"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// Request specifies the processes that a launcher starts.
type Request struct {
	Nodes, ProcessesPerNode int
	GPUsPerNode             int
	CPUsPerNode             int         // or 0 if not known
	OneMachine              bool        // the nodes are processes of one machine
	SharesGPUs              bool        // a node has only the GPUs in CUDA_VISIBLE_DEVICES, but can access others
	Port                    int         // run.port, or 0
	Elastic                 *Elastic    // or nil
	Extra                   []word.Word // run.launcherArgs
	Wrapper                 []word.Word // precedes each command that requires the job's Python environment
	// Kind is workload.Module, workload.Executable, or workload.NoRole for a Python file.
	Kind    cmdline.Role
	Program []word.Word // with its arguments
}

// Elastic is the node range and the restart limit of an elastic job.
type Elastic struct{ MinNodes, MaxNodes, Restarts int }

// Command is the command line of one node, or of one process.
type Command struct {
	Prelude  []string    // shell lines that come before it
	Launcher []word.Word // up to the program
	Program  []word.Word
	// Substitutes is set if the launcher reads the program's words as templates,
	// in which $$ is a dollar sign and ${local_rank} the rank.
	Substitutes bool
	// Spawns is set if the workers are descendants of the command, which gives them LOCAL_RANK.
	Spawns bool
	// Unreachable, if set, is the reason why a signal cannot be delivered to the workers.
	Unreachable string
	// PortOwner, if set, is the component of the launcher that already listens on Request.Port.
	PortOwner string
	// WaitsForPeers is set if the command on node 0 exits only after the workers of all nodes have.
	WaitsForPeers bool
	// KeepsShell is set if the prelude installs a trap, so that the shell must outlive the command.
	KeepsShell bool
	// Distributor is set if the launch mode is workload.Once.
	Distributor *Distributor
}

// Distributor is the command that starts the start script for each process, instead of the scheduler's step command.
type Distributor struct {
	Words []word.Word
	// Rank and LocalRank are shell expressions for the ranks that it assigns to each process.
	Rank, LocalRank string
}

// The variables that every target sets on each node.
var (
	nodeRank = word.Variable("NODE_RANK")
	address  = word.Variable("MASTER_ADDR")
	port     = word.Variable("MASTER_PORT")
)

// renderProgram returns a command that runs the program without a launcher.
func renderProgram(_ *Launcher, request Request) Command {
	interpreter := map[cmdline.Role][]string{workload.NoRole: {"python3", "-u"}, workload.Module: {"python3", "-u", "-m"}}
	return Command{Launcher: word.Literals(interpreter[request.Kind]...), Program: request.Program}
}

// renderCommand terminates flags with "--". Otherwise argparse would parse a
// program's --log as an abbreviation of one of the launcher's options.
func (l *Launcher) renderCommand(request Request, flags []word.Word) Command {
	words := slices.Concat(word.Literals(l.Commands[0]...), flags, request.Extra)
	if request.Kind != workload.NoRole {
		words = append(words, word.Literal(l.Options.GetName(request.Kind)))
	}
	return Command{Launcher: append(words, word.Literal("--")), Program: request.Program, Spawns: true}
}

func (l *Launcher) formatOption(role cmdline.Role, value word.Word) word.Word {
	return value.Prefixed(l.Options.GetName(role) + "=")
}

func (l *Launcher) formatCount(role cmdline.Role, count int) word.Word {
	return l.formatOption(role, word.Literal(strconv.Itoa(count)))
}

// formatDeviceIndexes returns "0,1,...", with count indexes.
func formatDeviceIndexes(count int) string {
	indexes := make([]string, count)
	for i := range indexes {
		indexes[i] = strconv.Itoa(i)
	}
	return strings.Join(indexes, ",")
}

// findOption returns the canonical name of the first option in words that has role, or "".
func (l *Launcher) findOption(words []word.Word, role cmdline.Role) string {
	for _, w := range words {
		text, _ := w.Text()
		if spec := l.lookupWord(text); spec.Role == role {
			return spec.Name
		}
	}
	return ""
}

// AcceptsArguments reports whether the launcher has a command line for run.launcherArgs.
func (l *Launcher) AcceptsArguments() bool { return l.Options != nil || l.DerivedOptions != nil }

// FindDerivedOption returns the name of the option in text if build derives that option, and otherwise "".
func (l *Launcher) FindDerivedOption(text string) string {
	if spec := l.lookupWord(text); IsDerived(spec.Role) {
		return spec.Name
	}
	if name, _, _ := strings.Cut(text, "="); slices.Contains(l.DerivedOptions, name) {
		return name
	}
	return ""
}

// IsDerived reports whether build derives the options that have role, so that a job must not set them.
func IsDerived(role cmdline.Role) bool {
	return role != workload.NoRole && role != workload.Strategy && role != workload.Config
}

// RenderStaticOptions returns the launcher's options for the size of request and a static rendezvous.
func (l *Launcher) RenderStaticOptions(request Request) []word.Word {
	return []word.Word{
		l.formatCount(workload.Nodes, request.Nodes), l.formatCount(workload.ProcessesPerNode, request.ProcessesPerNode),
		l.formatOption(workload.NodeRank, nodeRank), l.formatOption(workload.Address, address), l.formatOption(workload.Port, port),
	}
}
