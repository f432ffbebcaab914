package driver

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/analysis/rules"
	"trainc.dev/trainc/internal/compile/load"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/workload"
)

// siteProfile is a profile that applies to workloads. Profile is nil if there is none.
type siteProfile struct {
	*load.Profile
	name string // for messages
}

// checkWorkload applies the rules and the profile to w.
func (p siteProfile) checkWorkload(w *workload.Workload) diag.List {
	if p.Profile == nil {
		return rules.Check(w)
	}
	diagnostics, hardware := p.checkPartitions(w.Request, func(hardware *workload.Hardware) diag.List {
		w.Hardware = hardware
		return rules.Check(w)
	})
	w.Hardware = hardware
	return append(diagnostics, p.checkOtherRequests(w)...)
}

func (p siteProfile) checkOtherRequests(w *workload.Workload) (diagnostics diag.List) {
	for _, request := range w.OtherRequests {
		violations, _ := p.checkPartitions(request, func(*workload.Hardware) diag.List { return nil })
		diagnostics.Add(violations...)
	}
	return diagnostics
}

// checkPartitions validates request, and calls checkHardware, for each partition in which it may run. It returns the
// diagnostics and the hardware of the partition that fits best.
func (p siteProfile) checkPartitions(request workload.Request, checkHardware func(*workload.Hardware) diag.List) (diag.List, *workload.Hardware) {
	var best diag.List
	var bestHardware *workload.Hardware
	for i, name := range p.listCandidatePartitions(request) {
		partition, label := p.GetPartition(name), p.name
		if !reflect.DeepEqual(partition.Hardware, p.Hardware) {
			label = "the partition " + name
		}
		hardware := partition.Hardware.ToWorkload(label)
		diagnostics := append(checkHardware(hardware), validateRequest(request, partition, hardware)...)
		if i == 0 || cmp.Or(countErrors(diagnostics)-countErrors(best), len(diagnostics)-len(best)) < 0 {
			best, bestHardware = diagnostics, hardware
		}
	}
	if names, isKnown := request.Partition.KnownText(); isKnown && names != "" {
		best.Add(locateViolations(p.ValidatePartitionNames(names), request.Partition)...)
	}
	return best, bestHardware
}

// listCandidatePartitions returns at least one name. The name "" selects the profile alone.
func (p siteProfile) listCandidatePartitions(request workload.Request) []string {
	names, isKnown := request.Partition.KnownText()
	switch {
	case !request.HasPartitions:
		return []string{""}
	case request.Partition == nil:
		names = p.GetDefaultPartition()
	case !isKnown || request.Partition.DependsOnDefault(): // The caller may select any partition.
		names = cmp.Or(strings.Join(p.ListPartitionNames(), ","), p.GetDefaultPartition())
	}
	return slices.Compact(strings.Split(names, ","))
}

func countErrors(diagnostics diag.List) (count int) {
	for _, d := range diagnostics {
		if d.Severity == diag.Error {
			count++
		}
	}
	return count
}
