package word

import (
	"slices"
	"strings"
)

// markerDelimiter encloses a marker. No text of a job can contain a NUL byte.
const markerDelimiter = "\x00"

// WithOrigin returns a copy of w whose shell source is marked with origin. It returns w if origin is empty.
func (w Word) WithOrigin(origin string) Word {
	if origin == "" {
		return w
	}
	if w = slices.Clone(w); len(w) == 0 {
		w = Literal("")
	}
	w[0].Origin = origin
	return w
}

// Origin returns the argument of WithOrigin, or "".
func (w Word) Origin() string {
	if len(w) == 0 {
		return ""
	}
	return w[0].Origin
}

// MarkText encloses text in a start marker that contains origin, and an empty end marker.
// It returns text if origin is empty. Marked ranges may nest.
func MarkText(origin, text string) string {
	if origin == "" {
		return text
	}
	return markerDelimiter + origin + markerDelimiter + text + markerDelimiter + markerDelimiter
}

// StripMarkers returns marked without the markers that MarkText added.
func StripMarkers(marked string) string {
	if !strings.Contains(marked, markerDelimiter) {
		return marked
	}
	var text strings.Builder
	for pair := range slices.Chunk(strings.Split(marked, markerDelimiter), 2) {
		text.WriteString(pair[0])
	}
	return text.String()
}

// FindOrigin returns the origin of the innermost range that contains offset, and the offset
// of that range. Both offsets index StripMarkers(marked). origin is "" outside all ranges.
func FindOrigin(marked string, offset int) (origin string, start int) {
	type markedRange struct {
		origin string
		start  int
	}
	stack, length := []markedRange{{}}, 0
	for pair := range slices.Chunk(strings.Split(marked, markerDelimiter), 2) {
		if length += len(pair[0]); offset < length || len(pair) == 1 {
			break
		}
		if pair[1] == "" {
			stack = stack[:len(stack)-1]
		} else {
			stack = append(stack, markedRange{pair[1], length})
		}
	}
	innermost := stack[len(stack)-1]
	return innermost.origin, innermost.start
}
