// Package source opens and decodes users' files, and represents ranges of their text.
package source

import (
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Stdin is the file name of standard input.
const Stdin = "<stdin>"

// Encoding is the encoding that a file's byte order mark specifies.
type Encoding uint8

// The encodings.
const (
	UTF8 Encoding = iota // no byte order mark
	UTF8WithBOM
	UTF16
)

// LineEnding is the sequence that terminates a file's lines.
type LineEnding uint8

// The line endings.
const (
	LF   LineEnding = iota
	CRLF            // on at least one line
	CR              // in a file without any LF
)

// File is a decoded file. It is immutable, and safe for concurrent use.
type File struct {
	Name string
	// Text is UTF-8 with LF line endings and no byte order mark. Span offsets index it.
	Text string
	// Encoding and LineEnding describe the bytes before decoding.
	Encoding   Encoding
	LineEnding LineEnding
	// FirstConvertedLine is the number of the first line whose ending was converted to LF, or 0.
	FirstConvertedLine int

	set        *FileSet // nil if referenced files are not cached
	memos      sync.Map // see Memoize
	indexOnce  sync.Once
	lineStarts []int
}

// NewFile decodes content, the bytes of the file called name.
func NewFile(name, content string) *File {
	f := &File{Name: name}
	f.Text, _, _ = transform.String(unicode.BOMOverride(transform.Nop), content) // invalid UTF-16 becomes U+FFFD
	switch {
	case strings.HasPrefix(content, "\ufeff"):
		f.Encoding = UTF8WithBOM
	case f.Text != content:
		f.Encoding = UTF16
	}
	if before, _, hasCRLF := strings.Cut(f.Text, "\r\n"); hasCRLF {
		f.LineEnding, f.FirstConvertedLine = CRLF, strings.Count(before, "\n")+1
		f.Text = strings.ReplaceAll(f.Text, "\r\n", "\n")
	} else if !strings.Contains(f.Text, "\n") && strings.Contains(f.Text, "\r") {
		f.LineEnding, f.FirstConvertedLine = CR, 1
		f.Text = strings.ReplaceAll(f.Text, "\r", "\n")
	}
	return f
}

// WithText returns a file that has the name and the properties of f, and text as its decoded text.
func (f *File) WithText(text string) *File {
	return &File{Name: f.Name, Text: text, Encoding: f.Encoding, LineEnding: f.LineEnding, FirstConvertedLine: f.FirstConvertedLine, set: f.set}
}

// getLineStarts returns the offset of each line. A final LF does not start a line.
func (f *File) getLineStarts() []int {
	f.indexOnce.Do(func() {
		offset := 0
		for line := range strings.Lines(f.Text) {
			f.lineStarts = append(f.lineStarts, offset)
			offset += len(line)
		}
		if f.lineStarts == nil {
			f.lineStarts = []int{0}
		}
	})
	return f.lineStarts
}

// GetLine returns the text of the 1-based line number without its LF, or "" if number is out of range.
func (f *File) GetLine(number int) string {
	starts := f.getLineStarts()
	if number < 1 || number > len(starts) {
		return ""
	}
	line, _, _ := strings.Cut(f.Text[starts[number-1]:], "\n")
	return line
}
