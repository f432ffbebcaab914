// Package start renders the start script, the bash script that each node runs on every target.
package start

import (
	"slices"
	"strings"
	"unicode"

	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/word"
)

// Node is the target-specific input of the start script. The target and Prologue together must set all of
// job.RunTimeVariables.
type Node struct {
	// Prologue is the first lines of the script.
	Prologue []string
	// Env lists the variables that the script must export.
	Env []plan.Variable
	// Rank and LocalRank are set if the scheduler starts the script once for each process.
	Rank, LocalRank string
	// Termination applies only if the job sets resume.
	Termination Termination
}

// StrictMode makes a script exit at its first failed command. It omits -u, under which conda's and many sites' scripts
// fail.
const StrictMode = "set -eo pipefail"

// DefaultRunIDExport sets RUN_ID on the host for a single job that is built without a run id.
const DefaultRunIDExport = "export RUN_ID=${RUN_ID:-$JOB_ID}"

// JobIDCheck stops a pod whose operator is too old to annotate it with a uid. All runs would share the empty JOB_ID.
const JobIDCheck = `: "${JOB_ID:?upgrade JobSet to 0.9, or build with --run-id}"`

// DownloadScript copies the bucket directory $1 to the directory $2.
const DownloadScript = `mkdir -p "$2" && exec gcloud storage rsync --recursive "$1" "$2"`

// RenderScript returns the script, which ends in a newline.
func RenderScript(role *plan.Role, node Node) string {
	run := role.Run
	lines := append([]string{StrictMode}, node.Prologue...)
	for _, variable := range node.Env {
		lines = append(lines, role.MarkValue(variable.Ref, FormatExport(variable.Name, variable.Value)))
	}
	if run.Workdir != nil {
		lines = append(lines, role.MarkValue(role.Ref.At("run", "workdir"), "cd "+ExpandHome(run.Workdir.Word).Shell()))
	}
	lines = append(lines, renderFileWrites(role.Files)...)
	if node.Rank != "" && len(role.Setup) > 0 && role.ProcessesPerNode > 1 {
		lines = append(lines, serializeSetup(role.Setup)...)
	} else {
		lines = append(lines, role.Setup...)
	}
	if run.Shell != "" {
		return JoinLines(append(lines, role.MarkShell(role.Ref.At("run", "shell"), run.Shell)...))
	}
	return JoinLines(append(lines, role.MarkLaunch(strings.Join(renderProgram(role, node), "\n"))))
}

// serializeSetup runs setup under a lock. Each task needs its exports, but concurrent installs would corrupt a shared
// directory. The containers of a node share /dev/shm, but not /tmp.
func serializeSetup(setup []string) []string {
	return slices.Concat(
		[]string{`exec 9>"/dev/shm/setup-$JOB_ID.lock"`, "flock 9 # serializes setup across the tasks of a node"},
		setup,
		[]string{"flock -u 9"},
	)
}

// renderFileWrites returns lines that replace each file atomically, because nodes and tasks may share it.
func renderFileWrites(files []plan.File) []string {
	if len(files) == 0 {
		return nil
	}
	lines := []string{`write_file() { local new=$1.$RANDOM$RANDOM; mkdir -p "$(dirname "$1")"; cat >"$new"; mv -fT "$new" "$1"; }`}
	for _, file := range files {
		writeCommand := "write_file " + ExpandHome(word.Literal(file.Path)).Shell()
		isPrintable := !strings.ContainsFunc(file.Text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
		if isPrintable && strings.HasSuffix(file.Text, "\n") {
			lines = append(lines, FormatHereDocument(writeCommand, "", "FILE", file.Text))
		} else {
			lines = append(lines, "printf %s "+word.Quote(file.Text)+" | "+writeCommand)
		}
	}
	return lines
}
