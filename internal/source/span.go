package source

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Span is the range of File.Text from Start up to End. If it is empty, reports underline the word at Start.
// The zero Span is invalid.
type Span struct {
	File       *File
	Start, End uint32
}

// noOffset is the Start of a Span that identifies only a file.
const noOffset = math.MaxUint32

// NewSpan returns the span between the offsets start and end.
func (f *File) NewSpan(start, end int) Span { return Span{f, uint32(start), uint32(end)} }

// LocateStart returns the empty span at line 1, column 1.
func (f *File) LocateStart() Span { return Span{File: f} }

// LocateFile returns a span that identifies f but no line, and is therefore invalid.
func (f *File) LocateFile() Span { return Span{f, noOffset, noOffset} }

// LocateColumn returns the empty span at the 1-based line and byte column, each clamped to the text.
func (f *File) LocateColumn(line, column int) Span {
	starts := f.getLineStarts()
	line = min(max(line, 1), len(starts))
	offset := starts[line-1] + min(max(column-1, 0), len(f.GetLine(line)))
	return f.NewSpan(offset, offset)
}

// IsValid reports whether s has a line and a column.
func (s Span) IsValid() bool { return s.File != nil && s.Start != noOffset }

// FileName returns the name of s.File, or "" if that is nil.
func (s Span) FileName() string {
	if s.File == nil {
		return ""
	}
	return s.File.Name
}

// Line returns the 1-based line number of s.Start, or 0 if s is invalid.
func (s Span) Line() int {
	if !s.IsValid() {
		return 0
	}
	line, _ := slices.BinarySearch(s.File.getLineStarts(), int(s.Start)+1)
	return line
}

// Column returns the 1-based byte column of s.Start, or 0 if s is invalid.
func (s Span) Column() int {
	if !s.IsValid() {
		return 0
	}
	return int(s.Start) - s.File.getLineStarts()[s.Line()-1] + 1
}

// Len returns the length of s in bytes.
func (s Span) Len() int { return int(s.End - s.Start) }

// WithLen returns the span of length bytes from s.Start.
func (s Span) WithLen(length int) Span { return Span{s.File, s.Start, s.Start + uint32(length)} }

// Compare orders spans by file name and Start, with an invalid span before the valid spans of its file.
func (s Span) Compare(other Span) int {
	return cmp.Or(cmp.Compare(s.FileName(), other.FileName()), cmp.Compare(s.Start+1, other.Start+1)) // noOffset+1 is 0
}

func (s Span) String() string {
	if !s.IsValid() {
		return s.FileName()
	}
	return fmt.Sprintf("%s:%d:%d", s.File.Name, s.Line(), s.Column())
}
