package detect

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
)

// parseSlurmNodes reads `scontrol show nodes`, with or without --oneliner.
func parseSlurmNodes(name string, text []byte) ([]*node, error) {
	type record struct {
		line   int
		fields map[string]string
	}
	var records []record
	for i, line := range strings.Split(string(text), "\n") {
		for word := range strings.FieldsSeq(line) {
			key, value, _ := strings.Cut(word, "=")
			if key = strings.ToLower(key); key == "nodename" {
				records = append(records, record{i + 1, map[string]string{}})
			}
			// Free text, such as a node's Reason, comes after the fields that it might mimic.
			if last := len(records) - 1; last >= 0 && records[last].fields[key] == "" && value != "(null)" {
				records[last].fields[key] = value
			}
		}
	}
	var nodes []*node
	for _, r := range records {
		n, err := convertSlurmNode(r.fields)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: the node %s %w", name, r.line, r.fields["nodename"], err)
		}
		if len(n.partitions) > 0 { // a login node has none
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}

func convertSlurmNode(fields map[string]string) (*node, error) {
	cpus, _ := strconv.Atoi(cmp.Or(fields["cpuefctv"], fields["cputot"]))
	mebibytes, _ := strconv.ParseInt(fields["realmemory"], 10, 64)
	if cpus <= 0 || mebibytes <= 0 {
		return nil, errors.New(`lacks CPUTot or RealMemory; pass the complete output of "scontrol show nodes"`)
	}
	n := &node{names: []string{fields["nodename"]}, labels: map[string]string{}}
	for _, name := range splitCommaList(fields["partitions"]) {
		n.partitions = append(n.partitions, partition{name, 1})
	}
	n.CPUs = job.CPUs(cpus) * job.OneCPU
	if mebibytes > 1 { // 1 is the default of a site that does not schedule memory
		reserved, _ := strconv.ParseInt(fields["memspeclimit"], 10, 64)
		n.Memory = job.NewSize((mebibytes - reserved) << 20)
	}
	for _, feature := range splitCommaList(fields["availablefeatures"]) {
		n.labels[feature] = ""
	}
	n.readGPUs(fields["gres"])
	return n, nil
}

func splitCommaList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

// readGPUs reads a list such as gpu:h100:8(S:0,1),shard:64. Of several types of whole GPU, it selects the most numerous.
func (n *node) readGPUs(gres string) {
	counts := map[string]int{}
	for _, entry := range splitCommaList(regexp.MustCompile(`\(.*?\)|:no_consume`).ReplaceAllString(gres, "")) {
		parts := strings.Split(entry, ":")
		count, err := strconv.Atoi(parts[len(parts)-1])
		if err != nil {
			count, parts = 1, append(parts, "1")
		}
		if kind := strings.Join(parts[min(1, len(parts)-1):len(parts)-1], ":"); strings.EqualFold(parts[0], "gpu") {
			if isSliceName(kind) {
				n.sharing = slicedSharing
			} else if counts[kind] += count; counts[kind] > n.GPUs {
				n.GPUs, n.gpuType, n.GPUModel = counts[kind], kind, kind
			}
		}
	}
}
