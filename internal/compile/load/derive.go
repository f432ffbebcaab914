package load

import (
	"slices"
	"strconv"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/sizing"
)

// maxAssumedGPUsPerNode is the maximum GPU count that is assumed to fit one node of unknown hardware.
const maxAssumedGPUsPerNode = 8

// getCount returns the integer at path, and whether it is resolved yet.
func (s *resolver) getCount(path ...string) (int, bool) {
	field := s.tree.Get(path...)
	if !field.HasValue() {
		return 0, false
	}
	n, err := strconv.Atoi(field.Text)
	return n, err == nil
}

// deriveField sets the field at path to n if it is unset. Diagnostics about it point to the first of causes that is
// specified.
func (s *resolver) deriveField(path job.Path, n int, causes ...string) {
	if !s.isUnset(path...) {
		return
	}
	if declared := s.tree.Get(path...); declared != nil && isParameter(declared.Value) {
		// The field references a tag, so a missing -t must be an error and not the value 1.
		if s.diagnostics = s.file.checkUnsetTags(s.root); s.hasFailed() {
			return
		}
	}
	field := &job.Field{Kind: job.Number, Text: strconv.Itoa(n), Origin: job.Derived}
	if i := slices.IndexFunc(causes, func(cause string) bool { return s.getRef(cause).Field().HasValue() && s.getRef(cause).IsSpecified() }); i >= 0 {
		field.Cause = s.tree.Get(causes[i])
	}
	s.setField(path, field)
}

func (s *resolver) deriveGPUsPerNode() {
	if !s.isUnset("gpusPerNode") {
		return
	}
	gpus, hasGPUs := s.getCount("gpus")
	nodes, hasNodes := s.getCount("nodes")
	hardwareGPUs, hasHardware := s.getCount("hardware", "gpus")
	switch {
	case hasGPUs && hasNodes && gpus%nodes != 0:
		s.diagnostics.Add(s.getRef("gpus").Errorf(diag.GPUCountMismatch, "%s do not divide over %s", diag.FormatCount(gpus, "GPU"), diag.FormatCount(nodes, "node")).
			WithSuggestion("request %s GPUs, or omit gpus", sizing.FormatNearestMultiples(gpus, nodes)))
	case hasGPUs && hasNodes:
		s.deriveField(job.Path{"gpusPerNode"}, gpus/nodes, "gpus")
	case hasGPUs && hasHardware && hardwareGPUs > 0:
		s.deriveField(job.Path{"gpusPerNode"}, min(gpus, hardwareGPUs), "gpus")
	case hasGPUs && gpus <= maxAssumedGPUsPerNode:
		s.deriveField(job.Path{"gpusPerNode"}, gpus, "gpus")
	case hasHardware && !hasGPUs:
		s.deriveField(job.Path{"gpusPerNode"}, hardwareGPUs, "profile")
	case s.isUnset("gpus") || hasGPUs:
		if s.diagnostics = s.file.checkUnsetTags(s.root); !s.hasFailed() {
			s.diagnostics.Add(s.getRef("gpus").Errorf(diag.InvalidField, "gpusPerNode is not set, and no profile sets hardware.gpus").
				WithSuggestion("set profile, or set gpusPerNode (0 for a CPU job)"))
		}
	}
}

func (s *resolver) deriveNodes() {
	if !s.isUnset("nodes") {
		return
	}
	gpus, hasGPUs := s.getCount("gpus")
	perNode, hasPerNode := s.getCount("gpusPerNode")
	maximum, isElastic := s.getCount("elastic", "maxNodes")
	switch {
	case gpus > 0 && perNode > 0 && gpus%perNode != 0:
		s.diagnostics.Add(s.getRef("gpus").Errorf(diag.GPUCountMismatch, "%s do not fill whole nodes of %d", diag.FormatCount(gpus, "GPU"), perNode).
			WithSuggestion("request %s GPUs, or set gpusPerNode to a number that divides %d", sizing.FormatNearestMultiples(gpus, perNode), gpus))
	case gpus > 0 && perNode > 0:
		s.deriveField(job.Path{"nodes"}, gpus/perNode, "gpus")
	case hasGPUs && !hasPerNode:
	case isElastic:
		s.deriveField(job.Path{"nodes"}, maximum, "elastic")
	default:
		s.deriveField(job.Path{"nodes"}, 1)
	}
}

func (s *resolver) deriveGPUs() {
	nodes, hasNodes := s.getCount("nodes")
	perNode, hasPerNode := s.getCount("gpusPerNode")
	if !hasNodes || !hasPerNode {
		return
	}
	s.deriveField(job.Path{"gpus"}, nodes*perNode, "nodes", "elastic", "gpusPerNode")
	if gpus, ok := s.getCount("gpus"); ok && gpus != nodes*perNode {
		s.diagnostics.Add(s.getRef("gpus").Errorf(diag.GPUCountMismatch, "gpus is %d, but %s of %s make %d",
			gpus, diag.FormatCount(nodes, "node"), diag.FormatCount(perNode, "GPU"), nodes*perNode).
			WithSuggestion("set two of nodes, gpusPerNode and gpus, and trainc derives the third"))
	}
}

func (s *resolver) deriveProcesses() {
	if perNode, ok := s.getCount("gpusPerNode"); ok {
		s.deriveField(job.Path{"run", "processesPerNode"}, max(perNode, 1), "gpusPerNode")
	}
}

// defaultToOne sets the named sizes to 1 if another size of section is an expression that depends on them, such as
// global: micro * accumulation * gpus.
func (s *resolver) defaultToOne(section string, names ...string) {
	if !s.isPending(section) {
		return
	}
	for _, name := range names {
		s.deriveField(job.Path{section, name}, 1, section)
	}
	s.injectDeclaredValues()
}

func (s *resolver) isPending(section string) bool {
	parent := s.tree.Get(section)
	return parent != nil && (parent.IncompleteErr != nil ||
		slices.ContainsFunc(parent.Fields, func(field *job.Field) bool { return field.Kind == job.Pending }))
}

// resolveSizes reads the sizes of section, calls resolve to complete them, and sets those that were unset.
func (s *resolver) resolveSizes(rule diag.Rule, section string, sizes []sizeField, resolve func() *sizing.Mismatch) {
	if s.hasFailed() || s.isPending(section) {
		return
	}
	for _, size := range sizes {
		*size.value, _ = s.getCount(section, size.name)
	}
	if mismatch := resolve(); mismatch != nil {
		s.diagnostics.Add(s.getRef(section, mismatch.Field).Errorf(rule, "%s", mismatch.Message).WithSuggestion("%s", mismatch.Suggestion))
		return
	}
	for _, size := range sizes {
		if *size.value != 0 {
			s.deriveField(job.Path{section, size.name}, *size.value, section)
		}
	}
}

type sizeField struct {
	name  string
	value *int
}

func (s *resolver) deriveParallel() {
	nodes, hasNodes := s.getCount("nodes")
	processes, hasProcesses := s.getCount("run", "processesPerNode")
	if !hasNodes || !hasProcesses {
		return
	}
	s.defaultToOne("parallel", "tensor", "pipeline", "context", "expert")
	var p sizing.Parallel
	sizes := []sizeField{{"tensor", &p.Tensor}, {"pipeline", &p.Pipeline}, {"context", &p.Context}, {"expert", &p.Expert}, {"data", &p.Data}}
	s.resolveSizes(diag.ParallelismMismatch, "parallel", sizes, func() (mismatch *sizing.Mismatch) {
		// If parallel.data is set, the first size that is only declared gets the remaining factor.
		for _, size := range sizes[:3] {
			if s.tree.Get("parallel", size.name) != nil && *size.value == 0 {
				*size.value = p.GetRemainingFactor(nodes * processes)
			}
		}
		p, mismatch = p.Resolve(nodes * processes)
		return mismatch
	})
}

func (s *resolver) deriveBatch() {
	data, ok := s.getCount("parallel", "data")
	if !ok {
		return
	}
	s.defaultToOne("batch", "accumulation")
	var b sizing.Batch
	sizes := []sizeField{{"micro", &b.Micro}, {"accumulation", &b.Accumulation}, {"global", &b.Global}}
	s.resolveSizes(diag.BatchSizeMismatch, "batch", sizes, func() (mismatch *sizing.Mismatch) {
		b, mismatch = b.Resolve(data)
		return mismatch
	})
}
