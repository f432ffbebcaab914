package sizing

// Capacity is a node's amount of one resource. Zero means unknown.
type Capacity struct {
	Total       int64
	Allocatable int64 // the part of Total that Kubernetes leaves for pods
}

// Check returns the limit that applies to a request, and whether requested is within that limit. A pod cannot request
// Total, since the node's daemons use a part of it.
func (c Capacity) Check(requested int64, isPod bool) (limit int64, fits bool) {
	switch {
	case isPod && c.Allocatable != 0 && (c.Total == 0 || c.Allocatable < c.Total):
		return c.Allocatable, requested <= c.Allocatable
	case isPod && requested == c.Total:
		return c.Total, c.Total == 0
	}
	return c.Total, c.Total == 0 || requested <= c.Total
}

// Occupancy is the relation between the process count and the GPU count of a node.
type Occupancy int

// The occupancies.
const (
	Balanced        Occupancy = iota // one process for each GPU, or an unknown count
	Undersubscribed                  // some GPUs are idle
	Oversubscribed                   // some processes share a GPU
)

// GetOccupancy compares processCount with gpuCount. Zero means unknown.
func GetOccupancy(processCount, gpuCount int) Occupancy {
	switch {
	case processCount == 0 || gpuCount == 0 || processCount == gpuCount:
		return Balanced
	case processCount < gpuCount:
		return Undersubscribed
	}
	return Oversubscribed
}
