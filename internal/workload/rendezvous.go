package workload

import (
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
)

// RendezvousKind specifies how the processes of a step find each other and obtain their ranks.
type RendezvousKind int

// The rendezvous kinds.
const (
	EnvRendezvous        RendezvousKind = iota // the program reads MASTER_ADDR and MASTER_PORT
	StaticRendezvous                           // each node is given its rank
	DynamicRendezvous                          // the backend assigns the ranks
	StandaloneRendezvous                       // each node is a separate world
)

// Confidence is the certainty with which a reader derives a fact.
type Confidence int

// The confidence levels.
const (
	Unproven Confidence = iota // the file has no evidence for the fact
	Probable
	Certain
)

// Rendezvous is the resolved rendezvous of a step.
type Rendezvous struct {
	Kind    RendezvousKind
	Backend symbolic.Value
	// Address is the setting that contains Host, and AddressOption the option that is expected to.
	Address       Setting
	AddressOption string
	Host          symbolic.Value
	Port          Option
	// InfersAddress is set if the launcher does not require AddressOption.
	InfersAddress bool
	// Defaults are the values that the launcher uses for unset options. Empty values are unknown.
	Defaults struct{ Backend, Host, Port, NodeRank string }
	// Defect, if set, is a launcher-specific reason why several nodes cannot connect.
	Defect *diag.Diagnostic

	// SharedRank is the confidence that the node rank is expanded once for all nodes.
	SharedRank Confidence
	// IsRankLoopInvariant is set if the node rank is 0 in each iteration of a loop of single-node steps.
	IsRankLoopInvariant bool
}

// NewEnvRendezvous returns the rendezvous that torch.distributed reads from env.
func NewEnvRendezvous(env Env) Rendezvous {
	return Rendezvous{Host: env.Get("MASTER_ADDR"), Port: Option{Value: env.Get("MASTER_PORT")}}
}
