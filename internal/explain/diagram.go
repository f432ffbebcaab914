package explain

import (
	"fmt"
	"slices"
	"strings"
)

// The text and the SVG share one diagram, whose size is independent of the job's.
const (
	cellsPerRow = 8
	maxRowCount = 8
)

// row contains up to cellsPerRow GPUs of one node.
type row struct {
	label    string // empty on a node's later rows
	cells    []cell
	ellipsis string // represents the rows that are omitted after this one
}

// cell is a GPU, or a process of a CPU job.
type cell struct {
	rank           Count
	isIdle         bool // it is known to have no rank
	stage, replica Count
	// startsGroup and endsGroup mark the boundaries of a tensor group.
	startsGroup, endsGroup bool
}

func (c cell) String() string {
	switch {
	case c.isIdle:
		return "-"
	case c.rank == Unknown:
		return "?"
	}
	return c.rank.String()
}

// buildDiagram returns nil if both the GPU count and the process count per node are unknown.
func (j *Job) buildDiagram() []row {
	slotCount := max(j.GPUsPerNode, j.ProcessesPerNode)
	if slotCount < 1 {
		return nil
	}
	rowsPerNode := (slotCount + cellsPerRow - 1) / cellsPerRow
	rowIndexes := j.selectRows(rowsPerNode)
	rows := make([]row, len(rowIndexes))
	for i, index := range rowIndexes {
		node, first := index/rowsPerNode, index%rowsPerNode*cellsPerRow
		if i == 0 || rowIndexes[i-1]/rowsPerNode != node {
			rows[i].label = fmt.Sprint("node ", node)
		}
		for slot := first; slot < min(first+cellsPerRow, slotCount); slot++ {
			rows[i].cells = append(rows[i].cells, j.newCell(node, slot))
		}
		if i+1 < len(rowIndexes) && rowIndexes[i+1] > index+1 {
			rows[i].ellipsis = "..."
			if skipped := rowIndexes[i+1]/rowsPerNode - node - 1; skipped > 0 {
				rows[i].ellipsis += " " + skipped.formatWithNoun("more node")
			}
		}
	}
	if j.Nodes == Unknown {
		rows[len(rows)-1].ellipsis = "... the number of nodes is unknown"
	}
	return rows
}

// selectRows returns the indexes of the rows to show. For a large job these are the first and last rows, and the
// boundary between the first two pipeline stages.
func (j *Job) selectRows(rowsPerNode Count) []Count {
	rowCount := max(j.Nodes, 1) * rowsPerNode
	var rows []Count
	switch stage := j.getStride("pipeline"); {
	case rowCount <= maxRowCount:
		for i := range rowCount {
			rows = append(rows, i)
		}
		return rows
	case j.Parallel.Pipeline > 1 && stage > 0 && j.ProcessesPerNode > 0:
		stageBoundary := stage/j.ProcessesPerNode*rowsPerNode + stage%j.ProcessesPerNode/cellsPerRow
		rows = []Count{0, 1, stageBoundary - 1, stageBoundary, rowCount - 2, rowCount - 1}
	default:
		rows = []Count{0, 1, 2, 3, rowCount - 2, rowCount - 1}
	}
	slices.Sort(rows)
	return slices.DeleteFunc(slices.Compact(rows), func(i Count) bool { return i < 0 || i >= rowCount })
}

func (j *Job) newCell(node, slot Count) cell {
	c := cell{rank: Unknown}
	if perNode := j.ProcessesPerNode; perNode != Unknown {
		rank := node*perNode + slot
		if c.isIdle = slot >= perNode || j.Ranks != Unknown && rank >= j.Ranks; !c.isIdle {
			c.rank = rank
		}
	}
	c.stage, c.replica = j.getGroupIndex(c.rank, "pipeline"), j.getGroupIndex(c.rank, "data")
	if shard := j.getGroupIndex(c.rank, "tensor"); shard != Unknown {
		c.startsGroup, c.endsGroup = shard == 0, shard == j.Parallel.Tensor-1
	}
	return c
}

// getHueIndex returns a color index below n: by pipeline stage if there are stages, or else by replica.
func (c cell) getHueIndex(n int) int {
	if c.stage != Unknown {
		return int(c.stage) % n
	}
	return c.replica.toInt() % n
}

// formatIndexRanges formats the group indexes of r's cells, or returns "" if they are unknown. If a stage ends within
// the row, the replica index restarts: "8-11,0-3".
func (r row) formatIndexRanges(position func(cell) Count) string {
	var indexes []Count
	for _, c := range r.cells {
		if p := position(c); p != Unknown && !slices.Contains(indexes, p) {
			indexes = append(indexes, p)
		}
	}
	var runs []string
	for first, last := 0, 0; first < len(indexes); first = last + 1 {
		for last = first; last+1 < len(indexes) && indexes[last+1] == indexes[last]+1; {
			last++
		}
		if runs = append(runs, indexes[first].String()); last > first {
			runs[len(runs)-1] += "-" + indexes[last].String()
		}
	}
	return strings.Join(runs, ",")
}
