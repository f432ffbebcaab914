package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue/format"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/load"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler"
)

// writer writes CUE, which the formatter then indents.
type writer struct {
	strings.Builder
	scheduler scheduler.Name
	imports   string
}

func (w *writer) writeLine(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }

func renderProfiles(pkg string, schedulerName scheduler.Name, nodeTypes []*node) ([]byte, error) {
	w := writer{scheduler: schedulerName}
	nameCounts := map[string]int{}
	for _, nodeType := range nodeTypes {
		_, baseHardware := w.selectBase(nodeType)
		name := nodeType.formatProfileName(cmp.Or(baseHardware.GPUModel, nodeType.GPUModel))
		if nameCounts[name]++; nameCounts[name] > 1 {
			name += fmt.Sprint("-", nameCounts[name])
		}
		w.writeLine("\n// %s, such as %s.", diag.FormatCount(len(nodeType.names), "node"), strings.Join(strings.Fields(nodeType.names[0]), " "))
		w.openProfile(name, nodeType)
		if schedulerName == scheduler.Slurm {
			w.writeSlurmSettings(nodeType)
		} else {
			w.writeKubernetesSettings(nodeType)
		}
		w.writeLine("}")
	}
	if schedulerName == scheduler.Slurm && len(nodeTypes) > 1 {
		w.writeClusterProfile(nodeTypes)
	}
	return format.Source(fmt.Appendf(nil, "package %s\n\n%s%s", pkg, w.imports, w.String()), format.Simplify())
}

// selectBase returns the name and the hardware of the built-in profile that n extends. Both are empty if there is none.
func (w *writer) selectBase(n *node) (string, *job.Hardware) {
	if base := n.findBaseProfile(w.scheduler); base != "" {
		return base, load.GetBuiltInHardware(base)
	}
	return "", &job.Hardware{}
}

// openProfile starts the field name with the hardware of n. The caller closes its brace.
func (w *writer) openProfile(name string, n *node) {
	base, baseHardware := w.selectBase(n)
	if base == "" {
		w.writeLine("%q: {", name)
	} else {
		w.imports = fmt.Sprintf("import %q\n", job.Module+"/profiles")
		w.writeLine("%q: profiles.%s & {", name, load.FormatSelector(base))
	}
	w.writeHardware(n, baseHardware)
}

// writeClusterProfile writes one profile for all partitions. nodeTypes are in descending order of GPU count.
func (w *writer) writeClusterProfile(nodeTypes []*node) {
	var partitions []partition
	for _, nodeType := range nodeTypes {
		partitions = mergePartitions(partitions, nodeType.partitions)
	}
	w.writeLine("\n// All partitions. One with several node types has the hardware of the type with the most GPUs.")
	w.writeLine("cluster: {\ndefaults: {\ntarget: \"sbatch\"\nslurm: partition: %q\n}\npartitions: {", partitions[0].name)
	for _, p := range partitions {
		largest := nodeTypes[slices.IndexFunc(nodeTypes, func(n *node) bool {
			return slices.ContainsFunc(n.partitions, func(other partition) bool { return other.name == p.name })
		})]
		w.openProfile(p.name, largest)
		w.writeLine("nodes: <=%d", p.nodeCount)
		if largest.gpuType != "" {
			w.writeLine("defaults: slurm: gpuType: %q", largest.gpuType)
		}
		w.writeLine("}")
	}
	w.writeLine("}\n}")
}

// formatProfileName returns a name such as h100x8 or cpu96.
func (n *node) formatProfileName(model string) string {
	if n.GPUs == 0 {
		return "cpu" + n.CPUs.String()
	}
	parts := splitWords(strings.ToLower(model))
	chip := slices.IndexFunc(parts, func(word string) bool { return strings.ContainsAny(word, "0123456789") })
	return fmt.Sprintf("%sx%d", append(parts, "gpu")[max(chip, 0)], n.GPUs)
}

func formatMebibytes(size job.Size) string { return fmt.Sprint(size.Value()>>20, "Mi") }

func (w *writer) writeHardware(n *node, baseHardware *job.Hardware) {
	if n.sharing != "" {
		w.writeLine("// %s", n.sharing)
	}
	w.writeLine("hardware: {\ngpus: %d", n.GPUs)
	if baseHardware.GPUModel == "" && n.GPUModel != "" {
		w.writeLine("gpuModel: %q", n.GPUModel)
	}
	if n.GPUResource != "" && n.GPUResource != cmp.Or(baseHardware.GPUResource, "nvidia.com/gpu") {
		w.writeLine("gpuResource: %q", n.GPUResource)
	}
	w.writeLine("cpus: %d", max(1, n.CPUs/job.OneCPU))
	if !n.Memory.IsZero() {
		w.writeLine("memory: %q", formatMebibytes(n.Memory))
	}
	if n.Allocatable.CPUs != 0 && !n.Allocatable.Memory.IsZero() {
		w.writeLine("allocatable: {\ncpus: %q\nmemory: %q\n}", n.Allocatable.CPUs.Quantity(), formatMebibytes(n.Allocatable.Memory))
	}
	if w.scheduler == scheduler.Kubernetes && n.GPUs > 0 {
		w.writeNodeSelector(n, baseHardware)
		w.writeFabric(n, baseHardware.Fabric)
	}
	w.writeLine("}")
}

func (w *writer) writeNodeSelector(n *node, baseHardware *job.Hardware) {
	labels := append([]string{instanceType}, modelLabels...)
	if i := slices.IndexFunc(labels, func(label string) bool { return n.labels[label] != "" }); i >= 0 && len(getNodeSelector(baseHardware)) == 0 {
		w.writeLine("kubernetes: nodeSelector: %q: %q", labels[i], n.labels[labels[i]])
	}
}

// writeFabric overrides the device that the base profile requests, since a pod that requests an absent device stays
// pending.
func (w *writer) writeFabric(n *node, baseFabric *job.Fabric) {
	if baseFabric == nil {
		if device := w.selectFabricDevice(n, &job.Device{}); device != nil {
			w.writeLine("fabric: {\nname: \"RDMA\"\nkubernetes: {\ndevice: {name: %q, count: %d}\ncapabilities: [\"IPC_LOCK\"]\n}\n}", device.Name, device.Count)
		}
		return
	}
	expected := baseFabric.Kubernetes.Device
	if expected == nil {
		return
	}
	switch device := w.selectFabricDevice(n, expected); {
	case device == nil:
		w.writeLine("// No device for %s was identified. Without one, jobs communicate over TCP.\nfabric: kubernetes: device: count: 0", baseFabric.Name)
	case *device != *expected:
		w.writeLine("fabric: kubernetes: device: {name: %q, count: %d}", device.Name, device.Count)
	}
}

// selectFabricDevice returns the resource of the node's fast network, or nil, and writes a comment if that is uncertain.
func (w *writer) selectFabricDevice(n *node, preferred *job.Device) *job.Device {
	if device := n.findFabricDevice(preferred); device != nil {
		return device
	}
	names, isProbable := n.listUnidentifiedResources()
	if isProbable {
		w.writeLine("// Probably SR-IOV pools: %s.", strings.Join(names, ", "))
		w.writeLine("// A pod also needs their networks in the annotation k8s.v1.cni.cncf.io/networks.")
		if len(names) > 1 {
			w.writeLine("// Request the others under defaults.resources.devices.")
		}
		return &job.Device{Name: names[0], Count: 1}
	}
	if len(names) > 0 {
		w.writeLine("// If %s is an RDMA adapter, set it as fabric.kubernetes.device.", diag.JoinWords(names, "or"))
	}
	return nil
}

func (w *writer) writeSlurmSettings(n *node) {
	w.writeLine("nodes: <=%d\npartitions: {", len(n.names))
	for _, p := range n.partitions {
		w.writeLine("%q: nodes: <=%d", p.name, p.nodeCount)
	}
	w.writeLine("}\ndefaults: {\ntarget: \"sbatch\"\nslurm: partition: %q", n.partitions[0].name)
	if n.gpuType != "" {
		w.writeLine("slurm: gpuType: %q", n.gpuType)
	}
	w.writeLine("}")
}

func (w *writer) writeKubernetesSettings(n *node) {
	w.writeLine("defaults: {\ntarget: \"jobset\"")
	if len(n.taints) > 0 {
		w.writeLine("kubernetes: tolerations: [")
		for _, taint := range n.taints {
			w.writeLine("{key: %q, operator: \"Equal\", value: %q, effect: %q},", taint.Key, taint.Value, taint.Effect)
		}
		w.writeLine("]")
	}
	w.writeLine("}")
}
