package main

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A benchmark runs at least minRounds times, and for at least benchmarkDuration.
const (
	minRounds         = 3
	benchmarkDuration = 3 * time.Second
)

// resourceUsage is the measured cost of one process.
type resourceUsage struct{ wallSeconds, cpuSeconds, peakMemoryBytes float64 }

// measureCommands returns the median resource usage of each command. It interleaves
// the commands, so that changes in system load affect them equally.
func measureCommands(commands []string) ([]resourceUsage, error) {
	for _, command := range commands {
		if _, err := executeCommand(command, nil); err != nil { // warms the caches
			return nil, err
		}
	}
	samples := make([][]resourceUsage, len(commands))
	for start := time.Now(); len(samples[0]) < minRounds || time.Since(start) < benchmarkDuration; {
		for i, command := range commands {
			sample, err := executeCommand(command, nil)
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], sample)
		}
	}
	medians := make([]resourceUsage, len(commands))
	for i, usages := range samples {
		medians[i] = resourceUsage{
			wallSeconds:     computeMedian(usages, func(c resourceUsage) float64 { return c.wallSeconds }),
			cpuSeconds:      computeMedian(usages, func(c resourceUsage) float64 { return c.cpuSeconds }),
			peakMemoryBytes: computeMedian(usages, func(c resourceUsage) float64 { return c.peakMemoryBytes }),
		}
	}
	return medians, nil
}

func computeMedian(usages []resourceUsage, getMetric func(resourceUsage) float64) float64 {
	values := make([]float64, len(usages))
	for i, c := range usages {
		values[i] = getMetric(c)
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// executeCommand runs command once, without a shell. A non-zero exit code is an
// error, because an early failure would invalidate the timing.
func executeCommand(command string, stdout io.Writer) (resourceUsage, error) {
	var argv []string
	for word := range strings.FieldsSeq(command) {
		input, _, _ := strings.Cut(word, "/")
		if err := generateInput(input); err != nil {
			return resourceUsage{}, err
		}
		files, _ := filepath.Glob(word) // an argument without matches is passed literally
		if files == nil {
			files = []string{word}
		}
		argv = append(argv, files...)
	}
	var stderr strings.Builder
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return resourceUsage{}, fmt.Errorf("%s: %w\n%s", command, err, &stderr)
	}
	state := cmd.ProcessState
	return resourceUsage{
		wallSeconds:     time.Since(start).Seconds(),
		cpuSeconds:      (state.UserTime() + state.SystemTime()).Seconds(),
		peakMemoryBytes: float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024,
	}, nil
}
