package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A job is a workload submitted to Slurm or Kubernetes.
type job interface {
	getState() (jobState, error)
	// readLog returns the output of all processes in all attempts.
	readLog() string
	// remove terminates the job and releases its name.
	remove() error
}

type jobState int

const (
	jobActive jobState = iota
	jobSucceeded
	jobFailed
)

// submitJob submits args[0] to Kubernetes if it is a YAML file, and otherwise to Slurm with
// args[1:] as sbatch options. It returns an error if the cluster rejects the job.
func (s *script) submitJob(args []string) error {
	if filepath.Ext(args[0]) == ".yaml" {
		return s.submitManifest(args[0])
	}
	return s.submitBatch(args[0], args[1:])
}

// waitForJob waits until the job exits and prints its log. It returns an error if the job failed.
func (s *script) waitForJob([]string) error {
	if s.watchJob(func() bool { return false }) == jobFailed {
		return errors.New("the job failed")
	}
	return nil
}

// runJob calls submitJob and waitForJob. A rejected job fails the script even if the command is negated.
func (s *script) runJob(args []string) error {
	s.Check(s.submitJob(args))
	return s.waitForJob(nil)
}

// waitForLog waits until the job's log matches the pattern args[0], and prints the log.
func (s *script) waitForLog(args []string) error {
	pattern, err := regexp.Compile("(?m)" + args[0])
	s.Check(err)
	isLogged := func() bool { return pattern.MatchString(s.job.readLog()) }
	if s.watchJob(isLogged); !isLogged() {
		return fmt.Errorf("the job exited without logging %#q", args[0])
	}
	return nil
}

// watchJob waits until the job exits or isDone returns true, and prints the job's log.
func (s *script) watchJob(isDone func() bool) (state jobState) {
	if s.job == nil {
		s.Fatalf("no job was submitted")
	}
	err := waitUntil(func() (done bool, err error) {
		state, err = s.job.getState()
		return state != jobActive || isDone(), err
	})
	_, _ = fmt.Fprint(s.Stdout(), s.job.readLog())
	s.Check(err)
	return state
}

// removeJob removes the most recently submitted job.
func (s *script) removeJob() error {
	last := s.job
	if s.job = nil; last == nil {
		return nil
	}
	return last.remove()
}

// readLogs concatenates the files in paths, and skips those that do not exist yet.
func readLogs(paths []string) string {
	var combined strings.Builder
	for _, path := range paths {
		if text, err := os.ReadFile(path); err == nil {
			fmt.Fprintf(&combined, "==> %s <==\n%s\n", filepath.Base(path), text)
		}
	}
	return combined.String()
}
