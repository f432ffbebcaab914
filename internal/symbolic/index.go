package symbolic

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/source"
)

// FileText returns the text of file, with one part for each line.
func FileText(file *source.File) Value {
	v, offset := slices.Grow(Value(nil), strings.Count(file.Text, "\n")+1), 0
	for line := range strings.Lines(file.Text) {
		v = append(v, Part{Text: line, Pos: file.NewSpan(offset, offset+len(line))})
		offset += len(line)
	}
	return v
}

// Index finds the parts of a long value, such as a script, by binary search.
type Index struct {
	Text        string // the Pattern of value
	value       Value
	partOffsets []int
}

// Index returns an index of the value.
func (v Value) Index() *Index {
	x := &Index{Text: v.Pattern(), value: v, partOffsets: make([]int, len(v))}
	for i := 1; i < len(v); i++ {
		x.partOffsets[i] = x.partOffsets[i-1] + len(v[i-1].getPattern())
	}
	return x
}

// Slice is Value.Slice.
func (x *Index) Slice(start, end int) Value {
	if len(x.value) == 0 {
		return x.value.Slice(0, 0)
	}
	parts, offset := x.findParts(start)
	return parts.Slice(start-offset, end-offset)
}

// findParts returns the parts that a range from start may overlap, and the offset of the first.
func (x *Index) findParts(start int) (Value, int) {
	first, _ := slices.BinarySearch(x.partOffsets, start)
	first = max(first-1, 0)
	return x.value[first:], x.partOffsets[first]
}

// Pos returns the span of Text[start:end], truncated at the first line feed.
func (x *Index) Pos(start, end int) source.Span {
	start = min(start, max(len(x.Text)-1, 0))
	end = min(max(end, start+1), len(x.Text))
	if i := strings.IndexByte(x.Text[start:end], '\n'); i > 0 {
		end = start + i
	}
	if len(x.value) == 0 {
		return source.Span{}
	}
	var buffer [4]Part // on the stack: the evaluator requests the span of every word
	parts, offset := x.findParts(start)
	return parts.appendSlice(buffer[:0], start-offset, end-offset).Pos()
}

// Derive returns n as the result of a computation on operands. See DerivedFrom.
func Derive(n int, operands ...Value) Value {
	return Number(n, source.Span{}).DerivedFrom(operands...)
}

// DerivedFrom returns a copy of v whose unset Pos, Default and ExpandedEarly are inherited from others.
func (v Value) DerivedFrom(others ...Value) Value {
	return v.Map(func(p *Part) {
		for _, other := range others {
			if !p.Pos.IsValid() {
				p.Pos = other.Pos()
			}
			for _, q := range other {
				if p.Default == "" {
					p.Default = q.Default
				}
				if p.ExpandedEarly == "" {
					p.ExpandedEarly = q.ExpandedEarly
				}
			}
		}
	})
}
