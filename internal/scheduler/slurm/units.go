package slurm

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
)

// parseDigits parses an unsigned decimal integer: Slurm accepts no sign, decimal point or space.
func parseDigits(text string) (int, bool) {
	n, err := strconv.ParseUint(text, 10, 31)
	return int(n), err == nil
}

// ParseTime reads a time limit: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. Zero means no limit.
func ParseTime(text string) (time.Duration, error) {
	if slices.Contains([]string{"-1", "UNLIMITED", "INFINITE"}, strings.ToUpper(text)) {
		return 0, nil
	}
	const day, maxDuration = 24 * time.Hour, 100 * 365 * 24 * time.Hour
	invalid := errors.New("a time is MINUTES, HOURS:MINUTES:SECONDS or DAYS-HOURS:MINUTES:SECONDS")
	days, clock, hasDays := strings.Cut(text, "-")
	fields, units := strings.Split(text, ":"), []time.Duration{time.Hour, time.Minute, time.Second}
	if hasDays {
		fields, units = append([]string{days}, strings.Split(clock, ":")...), append([]time.Duration{day}, units...)
	} else if len(fields) < 3 {
		units = units[1:]
	}
	if len(fields) > len(units) {
		return 0, invalid
	}
	var total time.Duration
	for i, field := range fields {
		n, ok := parseDigits(field)
		if !ok || time.Duration(n) > (maxDuration-total)/units[i] {
			return 0, invalid
		}
		total += time.Duration(n) * units[i]
	}
	return total, nil
}

// ParseSize reads a size in bytes. Units are powers of 1024, and the default is megabytes.
func ParseSize(text string) (int64, error) {
	digits := strings.TrimRight(strings.ToUpper(text), "KMGTB")
	unit := strings.ToUpper(text)[len(digits):]
	shift, known := map[string]int{"K": 10, "KB": 10, "": 20, "M": 20, "MB": 20, "G": 30, "GB": 30, "T": 40, "TB": 40}[unit]
	n, ok := parseDigits(digits)
	if !ok || !known || int64(n) >= 1<<(62-shift) {
		return 0, errors.New("a size is an integer with K, M, G or T, such as 200G")
	}
	return int64(n) << shift, nil
}

// CheckValue returns an error if Slurm rejects value for the option with the long name name.
func CheckValue(name, value string) (err error) {
	expect := func(ok bool, form string) {
		if !ok {
			err = errors.New("it takes " + form)
		}
	}
	switch name {
	case "time", "time-min":
		_, err = ParseTime(value)
	case "mem", "mem-per-cpu", "mem-per-gpu", "tmp":
		_, err = ParseSize(value)
	case "nodes":
		expect(value != "" && strings.Trim(value, "0123456789-,:kK") == "" && value[0] != '-', "a number or MIN-MAX")
		low, high, _ := strings.Cut(value, "-")
		minimum, _ := parseDigits(low)
		maximum, isRange := parseDigits(high)
		expect(!isRange || minimum <= maximum, "the smaller number first")
	case "ntasks", "ntasks-per-node", "ntasks-per-gpu", "cpus-per-task", "cpus-per-gpu", "threads-per-core":
		_, ok := parseDigits(value)
		expect(ok, "a whole number")
	case "gpus", "gpus-per-node", "gpus-per-task", "gpus-per-socket":
		expect(!strings.ContainsAny(value, "=. ") || strings.Contains(value, ":"), "NUMBER or TYPE:NUMBER")
	case "gres":
		_, isNumber := parseDigits(value)
		expect(!isNumber && !strings.HasPrefix(value, "gpu=") && !strings.HasPrefix(value, "gpus:"), "gpu:NUMBER or gpu:TYPE:NUMBER")
	case "array":
		expect(value != "" && strings.Trim(value, "0123456789-,:%[]") == "", "indexes such as 0-15, 1,3,5 or 0-15%4")
	case "dependency":
		expect(isDependencyList(value), "job ids, as in afterok:1234, and no job names")
	case "open-mode":
		expect(value != "" && strings.ContainsAny(value[:1], "aAtT"), "append or truncate")
	case "signal":
		_, seconds, early := strings.Cut(value, "@")
		n, ok := parseDigits(seconds)
		expect(!early || ok && n <= 65535, "SIGNAL@SECONDS, with at most 65535 seconds")
	}
	return err
}
