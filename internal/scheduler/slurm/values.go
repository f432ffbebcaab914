package slurm

import (
	"slices"
	"strings"
)

// booleanValues maps each option that takes a boolean to its values for false and for true.
var booleanValues = map[string][2]string{
	"kill-on-invalid-dep": {"no", "yes"},
	"wait-all-nodes":      {"0", "1"},
	"no-kill":             {"off", ""},
	"oom-kill-step":       {"0", ""},
}

// oppositeOptions lists the pairs of options that negate each other.
var oppositeOptions = [][2]string{
	{"requeue", "no-requeue"},
	{"container-entrypoint", "no-container-entrypoint"},
	{"container-mount-home", "no-container-mount-home"},
	{"container-remap-root", "no-container-remap-root"},
	{"container-writable", "container-readonly"},
}

// FormatBoolean returns the sbatch option and value that enable or disable the option name. option is empty if the only
// way to disable it is to omit it.
func FormatBoolean(name string, isEnabled bool) (option, value string) {
	values, hasValues := booleanValues[name]
	switch {
	case isEnabled:
		return name, values[1]
	case hasValues:
		return name, values[0]
	}
	for _, pair := range oppositeOptions {
		if i := slices.Index(pair[:], name); i >= 0 {
			return pair[1-i], ""
		}
	}
	return "", ""
}

// ExportsVariable reports whether --export=list gives the job the variable name.
func ExportsVariable(list, name string) bool {
	return slices.ContainsFunc(strings.Split(list, ","), func(entry string) bool {
		entryName, _, _ := strings.Cut(entry, "=")
		return strings.EqualFold(entry, "ALL") || entryName == name
	})
}

var dependencyTypes = []string{"after", "afterany", "afterburstbuffer", "aftercorr", "afternotok", "afterok", "expand"}

// isDependencyList reports whether list has only entries of the form TYPE:ID[:ID...], ID or "singleton".
func isDependencyList(list string) bool {
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '?' }) {
		dependencyType, ids, hasType := strings.Cut(entry, ":")
		if !hasType {
			ids = entry
		}
		isValid := (!hasType || slices.Contains(dependencyTypes, strings.ToLower(dependencyType))) &&
			!slices.ContainsFunc(strings.Split(strings.TrimSuffix(ids, ":"), ":"), func(id string) bool { return !isJobID(id) })
		if !isValid && !strings.EqualFold(entry, "singleton") {
			return false
		}
	}
	return true
}

// isJobID reports whether id is NUMBER[_INDEX][+MINUTES], or a SLUID: "s" and 13 base-32 digits.
func isJobID(id string) bool {
	isSLUID := len(id) == 14 && id[0] == 's' && id[1:] == strings.ToUpper(id[1:])
	return isSLUID || strings.IndexAny(id, "0123456789") == 0 && strings.Trim(id, "0123456789_*+[]-") == ""
}
