package driver

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"trainc.dev/trainc/internal/analysis/reader"
	"trainc.dev/trainc/internal/analysis/reader/manifest"
	"trainc.dev/trainc/internal/analysis/reader/script"
	"trainc.dev/trainc/internal/compile/load"
	"trainc.dev/trainc/internal/compile/target"
	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/yamldoc"
)

// binaryPrefixSize is the number of leading bytes in which a NUL marks a file as binary, as in Git.
const binaryPrefixSize = 8000

func compileLazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	cueJobPattern      = compileLazily(`(?m)^("?jobs?"?[ \t]*:|(for|if) (?s:.*)\bjobs?:)`)
	cueFieldPattern    = compileLazily(`(?m)\b(run|nodes|gpus|gpusPerNode|profile|target|slurm|kubernetes|image)"?:|^jobs?:.*&|^package `)
	otherToolPattern   = compileLazily(`(?m)^\s*"?runs-on"?:|^"?(apiVersion|workflows|stages)"?:`)
	traincFieldPattern = compileLazily(`\b(gpusPerNode|processesPerNode|launcherArgs)"?:|\brun"?:\s*\{?\s*"?(script|module|launcher)"?:|\btarget"?: *"?(jobset|pytorchjob|sbatch)\b`)
)

// IsJobFile reports whether file is a trainc job file, valid or not. CI configurations, charts and Hydra configurations
// also have a top-level `job` or `jobs`.
func IsJobFile(file *source.File) bool {
	switch strings.ToLower(filepath.Ext(file.Name)) {
	case ".cue":
		return isCUEJob(file.Text)
	case ".yaml", ".yml", ".json", "":
		return hasJobKey(file.Text) && !otherToolPattern().MatchString(file.Text) && isYAMLJob(file)
	}
	return false
}

// IsRelevant reports whether CheckFile would check the file of which prefix is the start. A script with an embedded
// archive is not relevant.
func IsRelevant(prefix *source.File) bool {
	return !strings.Contains(prefix.Text, "\x00") &&
		(mayContainSecrets(prefix) || manifest.IsStream(prefix.Text) || IsJobFile(prefix) || reader.ReadFile(prefix).Status != Skipped)
}

func isBinary(file *source.File) bool {
	return strings.Contains(file.Text[:min(len(file.Text), binaryPrefixSize)], "\x00")
}

// requiresJobFile reports whether the mode treats file as a job file regardless of its content.
func (d *Driver) requiresJobFile(file *source.File) bool {
	return d.options.Mode == Build || d.options.Mode == Explain && strings.EqualFold(filepath.Ext(file.Name), ".cue")
}

// mayContainSecrets reports whether file is a shell script, an env file, a Kubernetes workload, or CUE that may be a base
// or a profile. A commit can change such a file without changing any job.
func mayContainSecrets(file *source.File) bool {
	return filepath.Ext(file.Name) == ".cue" && source.ContainsAny(file.Text, "trainc.dev/", "run:", "env:", "slurm:") ||
		script.IsShellFile(file) || secret.IsEnvFile(file.Name) || manifest.MayContainSecrets(file.Text)
}

func isCUEJob(text string) bool {
	return strings.Contains(text, "job") && cueJobPattern().MatchString(text) && cueFieldPattern().MatchString(text) && !otherToolPattern().MatchString(text)
}

// hasJobKey is a prefilter that avoids parsing most unrelated files.
func hasJobKey(text string) bool {
	text = strings.TrimLeft(text, " \t\n")
	return strings.HasPrefix(strings.TrimLeft(text, "{ "), "job") || source.ContainsAny(text, "\njob:", "\njobs:", `"job"`, `"jobs"`)
}

func isYAMLJob(file *source.File) bool {
	for document := range yamldoc.Split(file) {
		root, err := document.Parse()
		if err != nil {
			return traincFieldPattern().MatchString(file.Text)
		}
		isOnlyField := root != nil && len(root.Children) == 1
		if isTraincJob(root.Get("job"), isOnlyField) {
			return true
		}
		for _, job := range root.Get("jobs").Fields() {
			if isTraincJob(job, isOnlyField) {
				return true
			}
		}
	}
	return false
}

// isTraincJob reports whether job has a value that is specific to trainc. If isOnlyField is set, the file has no other
// top-level field, and field names are sufficient.
func isTraincJob(job *yamldoc.Node, isOnlyField bool) bool {
	hasAnyField := func(parent *yamldoc.Node, names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return parent.Get(name) != nil })
	}
	isOneOf := func(field string, choices []string) bool {
		return job.Get(field) != nil && slices.Contains(choices, strings.ToLower(job.Get(field).Text))
	}
	hasSize := hasAnyField(job, "nodes", "gpus", "gpusPerNode", "profile", "elastic")
	hasProgram := hasAnyField(job.Get("run"), "script", "module", "command", "shell", "launcher", "flags")
	return hasProgram && (hasSize || isOnlyField) || isOneOf("profile", load.ListBuiltInProfiles()) ||
		isOneOf("target", target.ListNames()) && hasSize || isOnlyField && hasAnyField(job, "gpusPerNode")
}
