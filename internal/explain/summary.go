package explain

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
)

// These formats are shared by the text and the SVG.

func (j *Job) formatTitle() string { return cmp.Or(j.Name, filepath.Base(j.File)) }

// formatSubtitle names the target and the launcher.
func (j *Job) formatSubtitle() string {
	return joinNonEmpty(", ", cmp.Or(j.Target, "no target"), j.Launcher)
}

func (j *Job) formatSizeEquation() string {
	equation := fmt.Sprintf("%s x %s = %s", j.Nodes.formatWithNoun("node"), j.GPUsPerNode.formatWithNoun("GPU"), j.GPUs.formatWithNoun("GPU"))
	switch {
	case j.GPUs == 0:
		equation = j.Nodes.formatWithNoun("node") + " without GPUs"
	case j.GPUsPerNode == Unknown:
		equation = j.Nodes.formatWithNoun("node") + ", " + j.GPUs.formatWithNoun("GPU")
	}
	if hardware := joinNonEmpty(", ", j.GPUModel, j.Fabric); hardware != "" {
		equation += " (" + hardware + ")"
	}
	if e := j.Elastic; e != nil {
		equation += fmt.Sprintf("; elastic from %s to %s", e.MinNodes, e.MaxNodes.formatWithNoun("node"))
	}
	return equation
}

func (j *Job) formatRankEquation() string {
	if j.Parallel == unknownParallel {
		return j.Ranks.formatWithNoun("rank") + "; the parallel sizes are unknown"
	}
	var terms []string
	for _, a := range j.Parallel.listFactors() {
		if a.size > 1 || a.kind == "data" || a.size == Unknown && a.kind != "context" {
			terms = append(terms, fmt.Sprint(a.kind, " ", a.size))
		}
	}
	return j.Ranks.formatWithNoun("rank") + " = " + strings.Join(terms, " x ")
}

func (j *Job) formatBatchEquation() string {
	b := j.Batch
	if b == unknownBatch {
		return "the batch sizes are unknown"
	}
	return fmt.Sprintf("global batch %s = micro batch %s x accumulation %s x data %s", b.Global, b.Micro, b.Accumulation, j.Parallel.Data)
}

func joinNonEmpty(separator string, texts ...string) string {
	var nonEmpty []string
	for _, text := range texts {
		if text != "" {
			nonEmpty = append(nonEmpty, text)
		}
	}
	return strings.Join(nonEmpty, separator)
}
