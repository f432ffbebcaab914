// Package detect writes site profiles from a scheduler's node list.
package detect

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cuelang.org/go/cue/ast"
	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/source"
)

// node is one node, or all the nodes of one type.
type node struct {
	names []string
	job.Hardware
	// labels are a Kubernetes node's labels. A Slurm node's features are there with no value.
	labels map[string]string

	gpuType    string
	partitions []partition
	// sharing describes how the node divides its GPUs, or is empty.
	sharing string

	devices map[string]int // extended resources, other than GPUs
	taints  []corev1.Taint
}

// partition is a Slurm partition, with the number of its nodes that have one type.
type partition struct {
	name      string
	nodeCount int
}

// GenerateProfiles reads the output of `kubectl get nodes -o json` or `scontrol show
// nodes`, and returns a CUE file with one profile for each node type.
func GenerateProfiles(input *source.File, pkg string) ([]byte, error) {
	if !ast.IsValidIdent(pkg) || strings.ContainsAny(pkg[:1], "#_") {
		return nil, fmt.Errorf("%q cannot be the name of a CUE package", pkg)
	}
	name, text := input.Name, []byte(input.Text)
	schedulerName, read := scheduler.Slurm, parseSlurmNodes
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		schedulerName, read = scheduler.Kubernetes, parseKubernetesNodes
	}
	nodes, err := read(name, text)
	if err != nil {
		return nil, err
	}
	if len(nodes) == 0 {
		return nil, fmt.Errorf(`%s lists no nodes for jobs; give the output of "kubectl get nodes -o json" or "scontrol show nodes"`, name)
	}
	return renderProfiles(pkg, schedulerName, groupNodeTypes(nodes))
}

// groupNodeTypes merges nodes of the same type, and sorts them by descending GPU count.
func groupNodeTypes(nodes []*node) []*node {
	var merged []*node
	for _, n := range nodes {
		if i := slices.IndexFunc(merged, n.hasSameType); i >= 0 {
			merged[i].merge(n)
		} else {
			merged = append(merged, n)
		}
	}
	slices.SortStableFunc(merged, func(a, b *node) int { return b.GPUs - a.GPUs })
	return merged
}

// hasSameType tolerates the 5% difference in memory that occurs between firmware versions.
func (n *node) hasSameType(other *node) bool {
	return n.GPUs == other.GPUs && n.GPUModel == other.GPUModel && n.GPUResource == other.GPUResource && n.CPUs == other.CPUs && n.sharing == other.sharing &&
		n.labels[instanceType] == other.labels[instanceType] && getRelativeDifference(n.Memory.Value(), other.Memory.Value()) < 0.05
}

// getRelativeDifference returns the difference of two amounts as a fraction of the larger.
func getRelativeDifference(a, b int64) float64 {
	return float64(max(a, b)-min(a, b)) / float64(max(a, b, 1))
}

// merge keeps the resources and labels that both nodes have, so that a job fits either.
func (n *node) merge(other *node) {
	n.names = append(n.names, other.names...)
	n.Memory = job.NewSize(min(n.Memory.Value(), other.Memory.Value()))
	n.Allocatable.Memory = job.NewSize(min(n.Allocatable.Memory.Value(), other.Allocatable.Memory.Value()))
	n.Allocatable.CPUs = min(n.Allocatable.CPUs, other.Allocatable.CPUs)
	maps.DeleteFunc(n.labels, func(key, value string) bool {
		otherValue, ok := other.labels[key]
		return !ok || otherValue != value
	})
	n.taints = slices.DeleteFunc(n.taints, func(taint corev1.Taint) bool { return !slices.Contains(other.taints, taint) })
	// One node whose adapters are down must not remove the fabric from the profile.
	for name, count := range other.devices {
		n.devices[name] = max(n.devices[name], count)
	}
	n.partitions = mergePartitions(n.partitions, other.partitions)
}

// mergePartitions adds the node counts of others to partitions.
func mergePartitions(partitions, others []partition) []partition {
	for _, other := range others {
		if i := slices.IndexFunc(partitions, func(p partition) bool { return p.name == other.name }); i >= 0 {
			partitions[i].nodeCount += other.nodeCount
		} else {
			partitions = append(partitions, other)
		}
	}
	return partitions
}

// slicedSharing describes a node with MIG slices.
const slicedSharing = "MIG slices are not counted as GPUs."

// isSliceName reports whether name contains a MIG profile, as "h100_1g.10gb" and "A100-SXM4-40GB-MIG-1g.5gb" do.
func isSliceName(name string) bool { return getSlicePattern().MatchString(name) }

var getSlicePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\dg[._]\d+gb`) })
