package driver

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/load"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// validateRequest returns a diagnostic for each known value of request that violates rules. hardware may be nil.
func validateRequest(request workload.Request, rules load.Rules, hardware *workload.Hardware) diag.List {
	var values requestValues
	values.addSize(request, hardware)
	for _, property := range request.Properties {
		values.addProperty(property)
	}
	var diagnostics diag.List
	for i, violations := range rules.ValidateFields(values.fields) {
		diagnostics.Add(locateViolations(violations, values.origins[i])...)
	}
	return diagnostics
}

// locateViolations returns violations at the position of origin.
func locateViolations(violations diag.List, origin symbolic.Value) (located diag.List) {
	for _, d := range violations {
		if d.Pos = origin.Pos(); d.Pos.IsValid() {
			located.Add(workload.DowngradeOnDefault(d, origin)...)
		}
	}
	return located
}

// requestValues are the known values of a request as job fields, each with the value in the file that it comes from.
type requestValues struct {
	fields  []load.FieldValue
	origins []symbolic.Value
}

func (v *requestValues) addField(name string, field job.Field, origin symbolic.Value) {
	v.fields, v.origins = append(v.fields, load.FieldValue{Path: strings.Split(name, "."), Value: field}), append(v.origins, origin)
}

func (v *requestValues) addProperty(property workload.Property) {
	text, isKnown := property.Value.KnownText()
	if !isKnown || text == "" || property.IsFallback {
		return
	}
	field := job.Field{Kind: job.String, Text: text}
	switch property.Name {
	case workload.Image:
		field.Text = job.NormalizeImage(text)
	case workload.Exclusive:
		field.Kind = job.Bool
	}
	v.addField(string(property.Name), field, property.Value)
}

// addCount adds count, if it is positive, at the position of operand, from which it is computed.
func (v *requestValues) addCount(name string, count int, operand symbolic.Value) {
	field := job.Field{Kind: job.Number, Text: strconv.Itoa(count), Origin: job.Derived}
	if count == operand.PositiveInt() {
		field.Origin = job.FromJob
	}
	if count > 0 {
		v.addField(name, field, operand)
	}
}

// addSize adds the maximum node and GPU counts of the groups that have GPUs, or of all groups if none has.
func (v *requestValues) addSize(request workload.Request, hardware *workload.Hardware) {
	groups := slices.DeleteFunc(slices.Clone(request.Groups), func(group *workload.Group) bool { return group.GPUs == nil || group.GPUs.Is("0") })
	if len(groups) == 0 {
		groups = request.Groups
	}
	var nodeCount, gpuCount int
	var largest symbolic.Value
	hasKnownNodes, hasKnownGPUs := true, true
	for _, group := range groups {
		nodes := group.GetMaxNodes()
		_, isKnown := nodes.Int()
		hasKnownNodes, hasKnownGPUs = hasKnownNodes && isKnown, hasKnownGPUs && isKnown && group.GPUs.PositiveInt() > 0
		nodeCount, gpuCount = nodeCount+nodes.PositiveInt(), gpuCount+nodes.PositiveInt()*group.GPUs.PositiveInt()
		if largest == nil || nodes.PositiveInt() >= largest.PositiveInt() {
			largest = nodes
		}
		v.addCount("gpusPerNode", group.GPUs.PositiveInt(), group.GPUs)
	}
	total := request.TotalGPUs
	if hasKnownNodes {
		v.addCount("nodes", nodeCount, largest)
	} else if total.PositiveInt() > 0 && largest == nil && hardware != nil { // The scheduler selects the node count.
		gpusPerNode := cmp.Or(hardware.GPUs, total.PositiveInt())
		v.addCount("nodes", (total.PositiveInt()+gpusPerNode-1)/gpusPerNode, total)
	}
	if total != nil {
		v.addCount("gpus", total.PositiveInt(), total)
	} else if hasKnownGPUs && len(groups) > 0 {
		v.addCount("gpus", gpuCount, largest.DerivedFrom(groups[0].GPUs))
	}
}
