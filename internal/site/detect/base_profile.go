package detect

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/load"
	"trainc.dev/trainc/internal/scheduler"
)

// findBaseProfile returns the built-in profile to extend, or "". A cloud profile must match the node's labels, and any
// other its GPU model: a wrong base would add a fabric that the node lacks.
func (n *node) findBaseProfile(schedulerName scheduler.Name) string {
	if n.Memory.IsZero() {
		return "" // a base profile would request memory, which this cluster does not schedule
	}
	var byLabel, byModel []string
	for _, name := range load.ListBuiltInProfiles() {
		switch baseHardware := load.GetBuiltInHardware(name); {
		case baseHardware.GPUs != n.GPUs || !baseHardware.Fabric.SupportsScheduler(schedulerName):
		case len(getNodeSelector(baseHardware)) > 0:
			if !slices.ContainsFunc(getNodeSelector(baseHardware), n.lacksLabel) {
				byLabel = append(byLabel, name)
			}
		case n.hasModel(baseHardware.GPUModel):
			byModel = append(byModel, name)
		}
	}
	if len(byLabel) > 0 {
		byModel = byLabel
	}
	if len(byModel) == 0 {
		return ""
	}
	// At equal distance, the shorter name is the more general profile.
	return slices.MinFunc(byModel, func(a, b string) int {
		return cmp.Or(cmp.Compare(n.measureDistance(a), n.measureDistance(b)), len(a)-len(b))
	})
}

func getNodeSelector(baseHardware *job.Hardware) job.Map[job.Scalar] {
	if baseHardware.Kubernetes == nil {
		return nil
	}
	return baseHardware.Kubernetes.NodeSelector
}

// lacksLabel reports whether the node has a label neither as such nor, by its value, as a feature.
func (n *node) lacksLabel(label job.Entry[job.Scalar]) bool {
	_, isFeature := n.labels[string(label.Value)]
	return !isFeature && n.labels[label.Key] != string(label.Value)
}

// hasModel looks for the chip of "H100 80 GB" among the words of "NVIDIA-H100-80GB-HBM3", or of the features.
func (n *node) hasModel(model string) bool {
	chip, _, _ := strings.Cut(model, " ")
	description := cmp.Or(n.GPUModel, strings.Join(slices.Collect(maps.Keys(n.labels)), " "))
	return slices.ContainsFunc(splitWords(description), func(word string) bool { return strings.EqualFold(word, chip) })
}

func splitWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func (n *node) measureDistance(name string) float64 {
	baseHardware := load.GetBuiltInHardware(name)
	return getRelativeDifference(int64(n.CPUs), int64(baseHardware.CPUs)) + getRelativeDifference(n.Memory.Value(), baseHardware.Memory.Value())
}
