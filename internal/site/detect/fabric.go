package detect

import (
	"maps"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
)

// minSharedDeviceCount exceeds the adapter count of any node. From this value on, the count is the number of pods that
// may share the device.
const minSharedDeviceCount = 33

// nonNetworkWords are words in the names of common resources that are not RDMA adapters.
var nonNetworkWords = strings.Fields("gpu gpumem gpucores vgpu pgpu mig tpu neuron neuroncore neurondevice gaudi fpga sgx qat kvm tun vhost fuse eni privateipv4address ip")

// findFabricDevice returns the resource whose name identifies it as the node's fast network, or nil.
func (n *node) findFabricDevice(preferred *job.Device) *job.Device {
	for _, name := range append([]string{preferred.Name}, slices.Sorted(maps.Keys(n.devices))...) {
		switch count := n.devices[name]; {
		case count == 0 || !containsWord(name, "rdma", "ib", "infiniband", "roce", "efa", "mlnxnics"):
		case count >= minSharedDeviceCount:
			return &job.Device{Name: name, Count: 1}
		default:
			return &job.Device{Name: name, Count: count}
		}
	}
	return nil
}

// listUnidentifiedResources returns the resources that may be SR-IOV pools, which a site names freely. isProbable is set if
// their names, or a label of the node, indicates that they are.
func (n *node) listUnidentifiedResources() (names []string, isProbable bool) {
	names = slices.DeleteFunc(slices.Sorted(maps.Keys(n.devices)), func(name string) bool {
		return containsWord(name, nonNetworkWords...) || isSliceName(name)
	})
	for label, value := range n.labels {
		isProbable = isProbable || value == "true" && containsWord(label, "rdma", "sriov", "15b3") // 15b3 is Mellanox's PCI vendor ID.
	}
	vendorNames := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !containsWord(name, "nvidia", "mellanox", "openshift", "sriov")
	})
	if len(vendorNames) > 0 {
		return vendorNames, true
	}
	return names, isProbable && len(names) > 0
}

// containsWord reports whether one of the words of text, in lower case, is in words.
func containsWord(text string, words ...string) bool {
	return slices.ContainsFunc(splitWords(strings.ToLower(text)), func(word string) bool { return slices.Contains(words, word) })
}
