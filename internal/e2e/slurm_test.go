package e2e

import (
	"regexp"
	"slices"
	"strings"
)

// A slurmJob is a job ID. The ID of a job array represents all of its tasks.
type slurmJob string

// submitBatch submits file and sets $JOB_ID. Earlier Slurm jobs keep running.
func (s *script) submitBatch(file string, options []string) error {
	if err := s.Exec("sbatch", slices.Concat([]string{"--parsable"}, options, []string{file})...); err != nil {
		return err
	}
	id := strings.TrimSpace(s.ReadFile("stdout"))
	if _, ok := s.job.(slurmJob); !ok {
		s.Check(s.removeJob())
	}
	s.job = slurmJob(id)
	s.Setenv("JOB_ID", id)
	s.Defer(func() { _ = slurmJob(id).remove() }) // cluster shutdown also removes it
	return nil
}

// getFieldValues returns the distinct values of the scontrol fields that match keyPattern.
func (j slurmJob) getFieldValues(keyPattern string) ([]string, error) {
	text, err := runCommand("scontrol", "show", "job", string(j))
	var values []string
	for _, match := range regexp.MustCompile(`\b(?:`+keyPattern+`)=(\S+)`).FindAllStringSubmatch(text, -1) {
		values = append(values, match[1])
	}
	slices.Sort(values)
	return slices.Compact(values), err
}

func (j slurmJob) getState() (jobState, error) {
	states, err := j.getFieldValues("JobState")
	result := jobSucceeded
	for _, state := range states {
		switch state {
		case "COMPLETED":
		case "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL", "OUT_OF_MEMORY":
			result = jobFailed
		default:
			return jobActive, err
		}
	}
	return result, err
}

func (j slurmJob) readLog() string {
	paths, err := j.getFieldValues("StdOut|StdErr")
	if err != nil {
		return err.Error()
	}
	return readLogs(paths)
}

func (j slurmJob) remove() error {
	_, err := runCommand("scancel", "--quiet", string(j))
	return err
}
