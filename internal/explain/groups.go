package explain

import (
	"fmt"

	"trainc.dev/trainc/internal/diag"
)

// Group describes the parallel groups of one kind by the group of rank 0, whose ranks are 0, Stride, 2 x Stride and so
// on.
type Group struct {
	Kind   string `json:"kind"`
	Size   int    `json:"size"`
	Stride int    `json:"stride"`
	Nodes  Count  `json:"nodes"` // the node count of rank 0's group
	// CrossesNodes is set if any group of this kind is known to span several nodes.
	CrossesNodes bool `json:"crossesNodes"`
}

// getStride returns the distance between consecutive ranks of a group. In Megatron's order the tensor index changes
// fastest, then context, data and pipeline. Expert groups are a second partition of each pipeline stage.
func (j *Job) getStride(kind string) Count {
	switch p := j.Parallel; {
	case kind == "tensor":
		return 1
	case kind == "context":
		return p.Tensor
	case kind == "data":
		return p.Tensor.multiply(p.Context)
	case kind == "expert":
		return p.expertTensor
	case j.Ranks > 0 && p.Pipeline > 0:
		return j.Ranks / p.Pipeline
	}
	return Unknown
}

type axis struct {
	kind string
	size Count
}

// listFactors returns the sizes that multiply to the number of ranks.
func (p Parallel) listFactors() []axis {
	return []axis{{"tensor", p.Tensor}, {"context", p.Context}, {"data", p.Data}, {"pipeline", p.Pipeline}}
}

// computeGroups sets Groups from the parallel sizes.
func (j *Job) computeGroups() {
	for _, a := range append(j.Parallel.listFactors(), axis{"expert", j.Parallel.Expert}) {
		stride := j.getStride(a.kind)
		if a.size < 2 || stride < 1 {
			continue
		}
		group := Group{Kind: a.kind, Size: int(a.size), Stride: int(stride), Nodes: Unknown}
		if perNode := j.ProcessesPerNode; perNode > 0 {
			group.Nodes = min(a.size, (a.size-1)*stride/perNode+1)
			// Groups interleave within blocks of size x stride ranks, so a node's rank count must be a multiple of that.
			group.CrossesNodes = j.Nodes != 1 && j.Ranks != perNode && perNode%(a.size*stride) != 0
		}
		j.Groups = append(j.Groups, group)
		if group.Kind == "tensor" && group.CrossesNodes {
			j.addCrossNodeWarning(group.Size, int(j.ProcessesPerNode))
		}
	}
}

func (j *Job) addCrossNodeWarning(size, perNode int) {
	first := perNode / size * size
	j.Warnings = append(j.Warnings, fmt.Sprintf(
		"the tensor group of ranks %d-%d crosses nodes, so every layer waits on the network; use a tensor size that divides the %s of a node",
		first, first+size-1, diag.FormatCount(perNode, "rank")))
}

// getGroupIndex returns the index of rank within its group of the given kind, such as its replica or its stage.
func (j *Job) getGroupIndex(rank Count, kind string) Count {
	for _, group := range j.Groups {
		if group.Kind == kind && rank != Unknown {
			return rank / Count(group.Stride) % Count(group.Size)
		}
	}
	return Unknown
}

// formatMembers lists the ranks of rank 0's group.
func (g Group) formatMembers() string {
	switch last := (g.Size - 1) * g.Stride; {
	case g.Size == 2:
		return fmt.Sprintf("0, %d", last)
	case g.Stride == 1:
		return fmt.Sprintf("0-%d", last)
	case g.Size == 3:
		return fmt.Sprintf("0, %d, %d", g.Stride, last)
	case g.Size == 4:
		return fmt.Sprintf("0, %d, %d, %d", g.Stride, 2*g.Stride, last)
	default:
		return fmt.Sprintf("0, %d, %d ... %d", g.Stride, 2*g.Stride, last)
	}
}

// formatScope describes whether the group's traffic leaves a node.
func (g Group) formatScope() string {
	switch {
	case g.Nodes != 1:
		return "across " + g.Nodes.formatWithNoun("node")
	case g.CrossesNodes:
		return "some cross nodes"
	}
	return "within a node"
}
