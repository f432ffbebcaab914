// Package limit terminates the process when one input exceeds the time or memory limit, since CUE's evaluation cannot be
// cancelled.
package limit

import (
	"fmt"
	"os"
	"runtime/metrics"
	"sync"
	"time"
)

// The limits.
const (
	Timeout   = 10 * time.Second // for one file, or one job of a sweep
	MaxMemory = 1 << 30          // for the entire process
	MaxDepth  = 200              // of nesting in a file

	// maxStackSize is below the size at which the Go runtime aborts with a stack trace.
	maxStackSize = 128 << 20
	pollInterval = 20 * time.Millisecond
)

type task struct {
	name string
	// elapsed sums poll intervals, because wall-clock time includes system suspension.
	elapsed time.Duration
}

var (
	mutex           sync.Mutex
	handleViolation = func(string) {}
	runningTasks    = map[*task]bool{}
	startMonitor    = sync.OnceFunc(func() { go monitorLimits() })
)

// StartWatchdog enforces the limits on the processing of the input called name, until stop is called.
func StartWatchdog(name string) (stop func()) {
	startMonitor()
	entry := &task{name: name}
	mutex.Lock()
	defer mutex.Unlock()
	runningTasks[entry] = true
	return func() {
		mutex.Lock()
		defer mutex.Unlock()
		delete(runningTasks, entry)
	}
}

// SetViolationHandler sets a function that receives the watchdog's message. The process exits if handler returns.
func SetViolationHandler(handler func(message string)) {
	mutex.Lock()
	defer mutex.Unlock()
	handleViolation = handler
}

func monitorLimits() {
	for range time.Tick(pollInterval) {
		if violation := checkLimits(); violation != "" {
			violation += "; look for a range, a repetition or a chain of references that grows without bound"
			mutex.Lock() // never unlocked, so no task starts or ends
			handleViolation(violation)
			fmt.Fprintln(os.Stderr, "trainc:", violation)
			os.Exit(2)
		}
	}
}

// checkLimits returns a message that attributes an exceeded limit to the longest-running task, or "".
func checkLimits() string {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	mutex.Lock()
	defer mutex.Unlock()
	var oldest *task
	for entry := range runningTasks {
		if entry.elapsed += pollInterval; oldest == nil || entry.elapsed > oldest.elapsed {
			oldest = entry
		}
	}
	switch {
	case oldest == nil:
		return ""
	case samples[0].Value.Uint64() > MaxMemory || samples[1].Value.Uint64() > maxStackSize:
		return fmt.Sprintf("%s exceeds the memory limit of %d GiB", oldest.name, MaxMemory>>30)
	case oldest.elapsed > Timeout:
		return fmt.Sprintf("%s exceeds the timeout of %v", oldest.name, Timeout)
	}
	return ""
}
