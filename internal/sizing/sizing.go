// Package sizing is the arithmetic of nodes, GPUs, parallel groups and
// batches. The compiler derives with it and the rules check with it.
package sizing

import (
	"fmt"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
)

// Mismatch describes an inconsistency between counts.
type Mismatch struct {
	Field      string // the job field that the diagnostic points to
	Message    string
	Suggestion string
}

// Parallel contains the sizes of the parallel groups. Zero means unset.
type Parallel struct {
	Tensor   int `json:"tensor"`
	Pipeline int `json:"pipeline"`
	Context  int `json:"context"`
	Expert   int `json:"expert"`
	Data     int `json:"data"`
	// ExpertTensor is Megatron's tensor size for expert layers. It defaults to Tensor.
	ExpertTensor int `json:"-"`
}

// Resolve returns p with every unset size derived from the world size.
func (p Parallel) Resolve(world int) (Parallel, *Mismatch) {
	tensor, pipeline := factor{"tensor", p.Tensor}, factor{"pipeline", p.Pipeline}
	model := product{tensor, pipeline, {"context", p.Context}}
	if !model.divides(world) {
		return p, model.newDivisionMismatch(world)
	}
	data := world / model.multiplyFactors()
	if p.Data != 0 && p.Data != data {
		all := slices.Concat(model, product{{"data", p.Data}})
		return p, &Mismatch{"data",
			fmt.Sprintf("%s needs %s, but the job has %d", all, diag.FormatCount(all.multiplyFactors(), "rank"), world),
			fmt.Sprintf("make the data-parallel size %d, or omit it", data)}
	}
	// Expert groups partition the same ranks again, so they are not another factor of the world size.
	if p.ExpertTensor != 0 {
		tensor = factor{"expert tensor", p.ExpertTensor}
	}
	if experts := (product{tensor, pipeline, {"expert", p.Expert}}); !experts.divides(world) {
		return p, experts.newDivisionMismatch(world)
	}
	return Parallel{max(p.Tensor, 1), max(p.Pipeline, 1), max(p.Context, 1), max(p.Expert, 1), data, max(tensor.size, 1)}, nil
}

// GetRemainingFactor returns world divided by the specified sizes, or 0 if Data is unset or the division has a
// remainder.
func (p Parallel) GetRemainingFactor(world int) int {
	specified := product{{size: p.Tensor}, {size: p.Pipeline}, {size: p.Context}, {size: p.Data}}
	if p.Data == 0 || !specified.divides(world) {
		return 0
	}
	return world / specified.multiplyFactors()
}

// Batch contains batch sizes in samples. Zero means unset.
type Batch struct {
	Micro        int `json:"micro"`
	Accumulation int `json:"accumulation"`
	Global       int `json:"global"`
}

// Resolve returns b with its unset sizes derived from the data-parallel size. If only one batch size is set,
// accumulation is 1.
func (b Batch) Resolve(data int) (Batch, *Mismatch) {
	step := product{{"micro batch", b.Micro}, {"accumulation", b.Accumulation}, {"data-parallel size", data}}
	samplesPerStep := step.multiplyFactors()
	switch {
	case b.Global == 0 && b.Micro == 0:
	case b.Global == 0:
		b.Accumulation, b.Global = max(b.Accumulation, 1), samplesPerStep
	case b.Micro != 0 && b.Accumulation != 0:
		if samplesPerStep != b.Global {
			return b, &Mismatch{"global",
				fmt.Sprintf("the global batch is %d, but %s", b.Global, step),
				fmt.Sprintf("make the global batch %d, or omit one of the three sizes", samplesPerStep)}
		}
	case !step.divides(b.Global):
		return b, &Mismatch{"global",
			fmt.Sprintf("the global batch of %d is not a multiple of %s", b.Global, step),
			"use a global batch of " + FormatNearestMultiples(b.Global, samplesPerStep)}
	case b.Micro == 0:
		b.Micro, b.Accumulation = b.Global/samplesPerStep, max(b.Accumulation, 1)
	default:
		b.Accumulation = b.Global / samplesPerStep
	}
	return b, nil
}

// factor is a named count. A size of zero is unset, and multiplies as 1.
type factor struct {
	name string
	size int
}

type product []factor

// maxProduct keeps products of huge counts from overflowing.
const maxProduct = 1 << 53

func (p product) multiplyFactors() int {
	value := 1
	for _, f := range p {
		if f.size > maxProduct/value {
			return maxProduct
		}
		value *= max(f.size, 1)
	}
	return value
}

func (p product) divides(n int) bool { return n%p.multiplyFactors() == 0 }

func (p product) String() string {
	var terms []string
	for _, f := range p {
		if f.size > 1 || f.size == 1 && p.multiplyFactors() == 1 {
			terms = append(terms, fmt.Sprintf("%s %d", f.name, f.size))
		}
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return fmt.Sprintf("%s = %d", strings.Join(terms, " x "), p.multiplyFactors())
}

// newDivisionMismatch reports the first factor at which the product no longer divides world.
func (p product) newDivisionMismatch(world int) *Mismatch {
	i := 0
	for p[:i+1].divides(world) {
		i++
	}
	return &Mismatch{p[i].name,
		fmt.Sprintf("%s does not divide the job's %s", p, diag.FormatCount(world, "rank")),
		fmt.Sprintf("change the parallel sizes, or run %s ranks", FormatNearestMultiples(world, p.multiplyFactors()))}
}

// FormatNearestMultiples formats the multiples of divisor that are just below and above n.
func FormatNearestMultiples(n, divisor int) string {
	below := n / divisor * divisor
	if below == 0 {
		return fmt.Sprint(divisor)
	}
	return fmt.Sprintf("%d or %d", below, below+divisor)
}
