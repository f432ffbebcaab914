package main

import (
	"fmt"
	"os"

	"github.com/mattn/go-isatty"
)

// newProgressReporter returns a function that prints the progress of a large sweep, or nil if terminal is not a TTY.
func newProgressReporter(terminal *os.File) func(doneCount, totalCount int) {
	const step = 100
	if !isatty.IsTerminal(terminal.Fd()) {
		return nil
	}
	return func(doneCount, totalCount int) {
		switch {
		case totalCount < 5*step:
		case doneCount == totalCount:
			fmt.Fprint(terminal, "\r\x1b[K")
		case doneCount%step == 0 && totalCount-doneCount >= step:
			fmt.Fprintf(terminal, "\rbuilt %d of %d jobs", doneCount, totalCount)
		}
	}
}
