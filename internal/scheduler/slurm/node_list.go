package slurm

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// countListedNodes returns the number of hosts in --nodelist, or nil if the option is absent, unknown or a file name.
func countListedNodes(options []workload.Option) symbolic.Value {
	option, _ := workload.FindLastOption(options, "nodelist")
	list, isKnown := option.Value.KnownText()
	if !isKnown || list == "" || strings.Contains(list, "/") {
		return nil
	}
	isInBrackets := false
	patterns := strings.Fields(strings.Map(func(r rune) rune {
		if isInBrackets = r == '[' || isInBrackets && r != ']'; r == ',' && !isInBrackets {
			return ' '
		}
		return r
	}, list))
	slices.Sort(patterns)
	nodeCount := 0.0 // a float, since the product of the ranges may overflow an int
	for _, pattern := range slices.Compact(patterns) {
		hostCount := 1.0
		for _, suffix := range strings.Split(pattern, "[")[1:] {
			ranges, _, _ := strings.Cut(suffix, "]")
			hostCount *= countIndexes(ranges)
		}
		nodeCount += hostCount
	}
	return symbolic.Number(int(min(nodeCount, math.MaxInt32)), option.Value.Pos())
}

// countIndexes returns the number of indexes in ranges, such as "1-4,7".
func countIndexes(ranges string) (indexCount float64) {
	for indexRange := range strings.SplitSeq(ranges, ",") {
		firstText, lastText, _ := strings.Cut(indexRange, "-")
		first, _ := strconv.Atoi(firstText)
		last, _ := strconv.Atoi(lastText)
		indexCount += float64(max(last-first, 0)) + 1
	}
	return indexCount
}
