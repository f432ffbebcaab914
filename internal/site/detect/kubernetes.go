package detect

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/compile/job"
)

const instanceType = corev1.LabelInstanceTypeStable

// modelLabels are the node labels in which clouds and vendors record the GPU model.
var modelLabels = []string{"cloud.google.com/gke-accelerator", "nvidia.com/gpu.product", "amd.com/gpu.product-name"}

// parseKubernetesNodes reads a list of nodes, or one node.
func parseKubernetesNodes(name string, text []byte) ([]*node, error) {
	var list struct {
		corev1.Node
		Items []corev1.Node `json:"items"`
	}
	if err := json.Unmarshal(text, &list); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			name = fmt.Sprintf("%s:%d", name, 1+bytes.Count(text[:syntax.Offset], []byte("\n")))
		}
		return nil, fmt.Errorf(`%s: this is not the output of "kubectl get nodes -o json": %w`, name, err)
	}
	var nodes []*node
	for _, item := range append(list.Items, list.Node) {
		if n := convertKubernetesNode(item); n.CPUs > 0 && !slices.ContainsFunc(item.Spec.Taints, n.isSystemTaint) {
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}

// isSystemTaint reports whether taint reserves the node for the cluster's services. A GPU node may have any other role.
func (n *node) isSystemTaint(taint corev1.Taint) bool {
	role, isRole := strings.CutPrefix(taint.Key, "node-role.kubernetes.io/")
	return isRole && (n.GPUs == 0 || slices.Contains([]string{"control-plane", "controlplane", "master", "etcd"}, role))
}

// countWholeGPUs corrects n.GPUs if the node advertises MIG slices or time-sliced replicas as GPUs.
func (n *node) countWholeGPUs() {
	getCount := func(label string) int {
		count, _ := strconv.Atoi(n.labels[label])
		return count
	}
	model, isShared := strings.CutSuffix(n.GPUModel, "-SHARED")
	replicaCount := max(getCount("nvidia.com/gpu.replicas"), getCount("cloud.google.com/gke-max-shared-clients-per-gpu"), 1)
	physicalCount := cmp.Or(getCount("nvidia.com/gpu.count"), n.GPUs/replicaCount)
	switch {
	case n.GPUs == 0:
	case isSliceName(model) || n.labels["cloud.google.com/gke-gpu-partition-size"] != "":
		n.GPUs, n.GPUModel, n.GPUResource, n.sharing = 0, "", "", slicedSharing
	case physicalCount > 0 && physicalCount < n.GPUs:
		n.sharing = fmt.Sprintf("The nodes advertise %d time-sliced replicas, so pods may share a GPU.", n.GPUs)
		n.GPUs, n.GPUModel = physicalCount, model
	case isShared:
		n.sharing = "The GPUs are time-sliced, and no label gives their number: correct hardware.gpus."
		n.GPUs, n.GPUModel = 1, model
	}
}

func convertKubernetesNode(item corev1.Node) *node {
	n := &node{names: []string{item.Name}, labels: item.Labels, devices: map[string]int{}}
	capacity, allocatable := item.Status.Capacity, item.Status.Allocatable
	n.CPUs, n.Memory = job.CPUs(capacity.Cpu().MilliValue()), job.NewSize(capacity.Memory().Value())
	n.Allocatable.CPUs, n.Allocatable.Memory = job.CPUs(allocatable.Cpu().MilliValue()), job.NewSize(allocatable.Memory().Value())
	for name, amount := range capacity {
		switch name, count := string(name), int(amount.Value()); {
		case count == 0:
		case strings.HasSuffix(name, ".com/gpu"), strings.HasSuffix(name, ".com/gpu.shared") && n.GPUs == 0:
			n.GPUs, n.GPUResource = count, name
		case strings.Contains(name, "/"):
			n.devices[name] = count
		}
	}
	for _, label := range modelLabels {
		n.GPUModel = cmp.Or(n.GPUModel, n.labels[label])
	}
	n.countWholeGPUs()
	for _, taint := range item.Spec.Taints {
		// Built-in taints mark an unhealthy node, and every GPU job already tolerates the GPU taint.
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && taint.Key != n.GPUResource && !strings.Contains(taint.Key, "node.kubernetes.io/") &&
			!strings.Contains(taint.Key, "ClusterAutoscaler") {
			n.taints = append(n.taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
		}
	}
	return n
}
