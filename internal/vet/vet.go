// Package vet finds the files below a list of paths, checks each with the driver, and applies baselines.
package vet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/driver"
	"trainc.dev/trainc/internal/report"
	"trainc.dev/trainc/internal/source"
)

// Options apply to every file of a run.
type Options struct {
	Profile string   // overrides the profile from .trainc.yaml
	Tags    []string // KEY=VALUE, for CUE jobs
	RunID   string
	Stdin   io.Reader
	Log     io.Writer // if set, receives one line for each file
	// CanRestart lets CheckPaths execute the process again when a file exceeds a limit. It must have had no effects yet.
	CanRestart bool
}

// fileResult is the outcome for one file. It does not retain outputs or workloads.
type fileResult struct {
	name, status, reason string
	diagnostics          diag.List
	err                  error
}

// CheckPaths checks the files at paths, and those below the directories at paths. It returns the diagnostics in that
// order. The error lists the files that could not be checked; the diagnostics of the other files are still valid.
func CheckPaths(paths []string, options Options) (diag.List, error) {
	c := checker{driver: driver.New(driver.Options{Mode: driver.Vet, Profile: options.Profile, Tags: options.Tags, RunID: options.RunID}), stdin: options.Stdin}
	if err := c.driver.ValidateProfile(paths[0]); err != nil {
		return nil, err
	}
	check := c.checkPath
	if options.CanRestart {
		s, err := startSupervisor(options.Stdin, slices.Contains(paths, "-"))
		if err != nil {
			return nil, err
		}
		check, c.stdin = s.superviseCheck(check), bytes.NewReader(s.Stdin)
	}
	var results []*fileResult
	var workers sync.WaitGroup
	queue := make(chan *fileResult, 256)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for result := range queue {
				checked, err := check(result.name)
				*result = fileResult{result.name, string(checked.Status), checked.Reason, checked.Diagnostics, err}
			}
		})
	}
	walkPaths(paths, c.driver, func(entry walkEntry) {
		if entry.skipReason != "" && options.Log == nil {
			return
		}
		result := &fileResult{name: entry.name, status: string(driver.Skipped), reason: entry.skipReason, err: entry.err}
		if results = append(results, result); entry.skipReason == "" && entry.err == nil {
			queue <- result
		}
	})
	close(queue)
	workers.Wait()
	return mergeResults(results, options.Log)
}

// checker opens and checks files. It is safe for concurrent use.
type checker struct {
	driver *driver.Driver
	stdin  io.Reader
}

func (c *checker) checkPath(name string) (driver.Result, error) {
	input := c.stdin
	if name != source.Stdin {
		handle, err := os.Open(name) // the walk yields a pipe only if the user named it
		if err != nil {
			return driver.Result{}, err
		}
		defer handle.Close()
		input = handle
	}
	file, err := source.ReadIfRelevant(name, input, driver.IsRelevant)
	if err != nil {
		return driver.Result{}, err
	}
	if file == nil {
		return driver.Result{Status: driver.Skipped, Reason: unsupportedTypeReason}, nil
	}
	return c.driver.CheckFile(file)
}

// mergeResults removes duplicates: an error in a shared CUE file is reported once for each job that uses the file.
func mergeResults(results []*fileResult, log io.Writer) (diag.List, error) {
	type diagnosticKey struct{ pos, message string }
	var diagnostics diag.List
	var errs []error
	seenDiagnostics, seenErrors := map[diagnosticKey]bool{}, map[string]bool{}
	for _, result := range results {
		if result.err != nil {
			if !seenErrors[result.err.Error()] {
				errs = append(errs, result.err)
			}
			seenErrors[result.err.Error()] = true
		} else if log != nil {
			fmt.Fprintln(log, report.EscapeUnprintable(result.formatStatus()))
		}
		for _, d := range result.diagnostics {
			if key := (diagnosticKey{d.Pos.String(), d.Message}); !seenDiagnostics[key] {
				seenDiagnostics[key] = true
				diagnostics.Add(d)
			}
		}
	}
	return diagnostics, errors.Join(errs...)
}

func (r *fileResult) formatStatus() string {
	if r.reason == "" {
		return fmt.Sprintf("%s: %s", r.name, r.status)
	}
	return fmt.Sprintf("%s: %s (%s)", r.name, r.status, r.reason)
}
