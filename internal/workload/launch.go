package workload

import (
	"slices"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
)

// LaunchMode specifies how many instances of a launcher a job starts.
type LaunchMode int

// The launch modes.
const (
	PerNode    LaunchMode = iota // one on each node
	PerProcess                   // the scheduler or the start script starts each process
	Once                         // one per job, which connects to the other nodes
)

// The roles of a launcher's options.
const (
	NoRole cmdline.Role = iota
	Nodes
	ProcessesPerNode
	Processes // the total on all nodes
	NodeRank
	Address
	Port
	Endpoint // HOST[:PORT]
	Backend  // of the rendezvous
	RendezvousID
	Standalone
	Hosts      // a host list or a host file
	Transport  // how the launcher connects to the other nodes
	Module     // the program is a Python module
	Executable // the program is not run by Python
	Strategy   // selects a distribution strategy
	Config     // the path of the launcher's configuration file
)

// Launch is an invocation of a launcher, as resolved by the launcher's descriptor.
type Launch struct {
	Name    string
	Options *cmdline.Table
	Pos     source.Span
	Command []symbolic.Value // the words before the options
	// Settings are in ascending precedence: the configuration file, the environment, then the flags.
	Settings []Setting
	// Incomplete is set if unknown words or an unreadable configuration file may contain more settings.
	Incomplete bool

	Mode               LaunchMode
	MinNodes, MaxNodes symbolic.Value // nil if no setting specifies them
	Nodes              symbolic.Value // the node count that the launcher waits for, if it is fixed
	ProcessesPerNode   symbolic.Value
	WorldSize          symbolic.Value

	RunsPython      bool // the launcher starts the interpreter, and the program is a script or a module
	UsesGPUs        bool
	PassesLocalRank bool // the program receives a --local_rank argument
	// UsesAllocation is set if the launcher distributes its ranks over the scheduler's tasks.
	// Such a rank may be any program, including another launcher, and may share a GPU.
	UsesAllocation bool
	// RequiresTaskPerRank is set if the launcher rejects more ranks than the job has tasks.
	RequiresTaskPerRank bool
	// LacksHosts is set if the launcher requires a host list to use other nodes, and has none.
	LacksHosts bool
	// MayConfigureNodes is set if a file outside the repository may set the node count.
	MayConfigureNodes bool
	// PerNodeSuggestion, if set, is the change that switches Mode from Once to PerNode.
	PerNodeSuggestion string
	// SpreadSuggestion is set if the launcher fills the first nodes with ProcessesPerNode ranks each, and leaves fewer for
	// the last. It is the change that distributes them evenly.
	SpreadSuggestion string
	// Diagnostics are specific to the launcher. The rules report them.
	Diagnostics diag.List
}

// Origin is the source of a Setting.
type Origin int

// The origins.
const (
	FromFlag Origin = iota
	FromEnv
	FromConfig
)

// Setting is one option of a launcher.
type Setting struct {
	Option
	Role   cmdline.Role
	Origin Origin
	Words  []symbolic.Value // the command-line words, if Origin is FromFlag
}

// Get returns the setting with the highest precedence for role. Its Name is empty if there is none.
func (l *Launch) Get(role cmdline.Role) Setting {
	for _, setting := range slices.Backward(l.Settings) {
		if setting.Role == role {
			return setting
		}
	}
	return Setting{}
}

// HasRole reports whether a setting has role.
func (l *Launch) HasRole(role cmdline.Role) bool { return l.Get(role).Name != "" }

// GetProcessCount returns the setting that specifies the number of processes, per node or in total.
func (l *Launch) GetProcessCount() Setting {
	if l.HasRole(ProcessesPerNode) {
		return l.Get(ProcessesPerNode)
	}
	return l.Get(Processes)
}
