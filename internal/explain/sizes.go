package explain

import (
	"slices"

	"trainc.dev/trainc/internal/sizing"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/workload"
)

// readSize returns the size that option specifies. An unset size is 1, or Unknown if isIncomplete is set.
func (r workloadReader) readSize(name string, option workload.Option, isIncomplete bool) Count {
	r.recordValue(name, option.Value)
	if option.Value == nil && !isIncomplete {
		return 1
	}
	return newPositiveCount(option.Value.PositiveInt())
}

func (r workloadReader) readParallel(c workload.Counts) {
	isIncomplete := c.Partial
	p := Parallel{
		Tensor: r.readSize("parallel.tensor", c.Tensor, isIncomplete), Pipeline: r.readSize("parallel.pipeline", c.Pipeline, isIncomplete),
		Context: r.readSize("parallel.context", c.Context, isIncomplete), Expert: r.readSize("parallel.expert", c.Expert, isIncomplete),
		Data: Unknown, expertTensor: r.readSize("parallel.expertTensor", c.ExpertTensor, true),
	}
	if c.ExpertTensor.Value == nil && !isIncomplete {
		p.expertTensor = p.Tensor
	}
	if r.Ranks != Unknown {
		resolved, mismatch := sizing.Parallel{
			Tensor: p.Tensor.toInt(), Pipeline: p.Pipeline.toInt(), Context: p.Context.toInt(),
			Expert: p.Expert.toInt(), ExpertTensor: max(p.expertTensor.toInt(), 1),
		}.Resolve(int(r.Ranks))
		if mismatch != nil {
			r.addNote(source.Span{}, "no groups are drawn, since "+mismatch.Message)
			return
		}
		// If the specified sizes multiply to the rank count, every unspecified size is 1.
		if resolved.Data == 1 && r.Ranks > 1 || p.Tensor.multiply(p.Pipeline).multiply(p.Context) != Unknown {
			p.Tensor, p.Pipeline, p.Context, p.Data = Count(resolved.Tensor), Count(resolved.Pipeline), Count(resolved.Context), Count(resolved.Data)
		}
	}
	r.Parallel = p
	r.recordDerivedValue("parallel.data", p.Data, "the ranks and the other sizes")
}

func (r workloadReader) readBatch(c workload.Counts) {
	b := Batch{r.readSize("batch.micro", c.Micro, true), r.readSize("batch.accumulation", c.Accumulation, true), r.readSize("batch.global", c.Global, true)}
	r.Batch = b
	isUnresolved := func(o workload.Option) bool { return o.Value != nil && o.Value.PositiveInt() == 0 }
	if r.Parallel.Data == Unknown || slices.ContainsFunc([]workload.Option{c.Micro, c.Accumulation, c.Global}, isUnresolved) ||
		c.Partial && b.Micro.multiply(b.Global) == Unknown {
		return
	}
	resolved, mismatch := sizing.Batch{Micro: b.Micro.toInt(), Accumulation: b.Accumulation.toInt(), Global: b.Global.toInt()}.Resolve(int(r.Parallel.Data))
	if mismatch != nil {
		r.Batch = unknownBatch
		r.addNote(source.Span{}, mismatch.Message)
		return
	}
	r.Batch = convertBatch(resolved)
	const derivation = "the other batch sizes"
	if b.Micro == Unknown {
		r.recordDerivedValue("batch.micro", r.Batch.Micro, derivation)
	}
	if b.Accumulation == Unknown {
		r.recordDerivedValue("batch.accumulation", r.Batch.Accumulation, derivation)
	}
	if b.Global == Unknown {
		r.recordDerivedValue("batch.global", r.Batch.Global, derivation)
	}
}

func convertBatch(b sizing.Batch) Batch {
	return Batch{newPositiveCount(b.Micro), newPositiveCount(b.Accumulation), newPositiveCount(b.Global)}
}
