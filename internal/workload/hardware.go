package workload

import (
	"strings"

	"trainc.dev/trainc/internal/sizing"
)

// Hardware is the node that a profile describes. Zero means unknown.
type Hardware struct {
	Profile                string
	GPUs                   int
	MilliCPUs, MemoryBytes sizing.Capacity
	Fabric                 Fabric
}

// Fabric is the high-speed network between nodes. Name is empty if there is none.
type Fabric struct {
	Name   string
	Device string // the extended resource that gives a pod access to it
	// HasPlugin is set if NCCL uses a network plugin for it instead of the InfiniBand transport.
	HasPlugin bool
}

// TransportVariables are the environment variables that can disable a fabric.
var TransportVariables = []string{"NCCL_IB_DISABLE", "NCCL_NET"}

// IsDisabledBy reports whether setting the environment variable name to value makes NCCL use TCP instead of f.
func (f Fabric) IsDisabledBy(name, value string) bool {
	return f.Name != "" && (name == "NCCL_NET" && strings.EqualFold(value, "socket") || name == "NCCL_IB_DISABLE" && value == "1" && !f.HasPlugin)
}
