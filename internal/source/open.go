package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"sync"
)

// Size limits in bytes, before decoding.
const (
	// MaxSize is the limit for a job file. The largest known one has 37 KB.
	MaxSize = 1 << 20
	// MaxHandWrittenSize is the limit for a script or a stream of manifests, which may be the output of a sweep.
	MaxHandWrittenSize = 16 << 20
	// MaxDataSize is the limit for baselines, settings and node lists: the largest offset that every platform indexes.
	MaxDataSize = math.MaxInt32
)

// ErrTooLarge is wrapped by the error for a file that exceeds its size limit.
var ErrTooLarge = errors.New("larger than the limit")

// NewTooLargeError returns the error for the file called name, which exceeds maxSize.
func NewTooLargeError(name string, maxSize int64) error {
	return fmt.Errorf("%s is %w of %d MiB", name, ErrTooLarge, maxSize>>20)
}

var errNotRegular = errors.New("not a regular file")

var bufferPool = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Read decodes the content of r, which must not exceed maxSize bytes.
func Read(name string, r io.Reader, maxSize int64) (*File, error) {
	buffer := bufferPool.Get().(*bytes.Buffer)
	defer bufferPool.Put(buffer)
	buffer.Reset()
	size, err := buffer.ReadFrom(io.LimitReader(r, maxSize+1))
	if err != nil {
		return nil, err
	}
	if size > maxSize {
		return nil, NewTooLargeError(name, maxSize)
	}
	return NewFile(name, buffer.String()), nil
}

// ReadIfRelevant is Read with the limit MaxHandWrittenSize. Most large files are data, so it returns nil, and reads no
// further, if r exceeds MaxSize and isRelevant rejects the start.
func ReadIfRelevant(name string, r io.Reader, isRelevant func(prefix *File) bool) (*File, error) {
	buffer := bufferPool.Get().(*bytes.Buffer)
	defer bufferPool.Put(buffer)
	buffer.Reset()
	size, err := buffer.ReadFrom(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, err
	}
	switch prefix := NewFile(name, buffer.String()); {
	case size <= MaxSize:
		return prefix, nil
	case !isRelevant(prefix):
		return nil, nil
	}
	return Read(name, io.MultiReader(buffer, r), MaxHandWrittenSize)
}

// Open is Read for the regular file called name.
func Open(name string, maxSize int64) (*File, error) {
	if err := checkRegular(name); err != nil {
		return nil, err
	}
	return OpenArgument(name, maxSize)
}

// OpenPrefix is Open for the first size bytes of a file of any size.
func OpenPrefix(name string, size int64) (*File, error) {
	if err := checkRegular(name); err != nil {
		return nil, err
	}
	handle, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	return Read(name, io.LimitReader(handle, size), size)
}

// checkRegular rejects other file types, since opening a named pipe would block.
func checkRegular(name string) error {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is %w", name, errNotRegular)
	}
	return nil
}

// OpenArgument is Open for a name from the command line, which may be a pipe, as in <(helm template chart).
func OpenArgument(name string, maxSize int64) (*File, error) {
	handle, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	return Read(name, handle, maxSize)
}
