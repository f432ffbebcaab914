package target

import (
	"fmt"
	"path"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target/start"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/word"
)

const shebang = "#!/bin/bash"

// scriptWriter is the common part of the targets that render a bash script for a host.
type scriptWriter struct {
	*plan.Role
	lines       []string
	diagnostics diag.List
}

func newScriptWriter(p *plan.Plan) scriptWriter {
	w := scriptWriter{Role: p.GetTrainers(), diagnostics: rejectElastic(p)}
	if w.UsesEntrypoint {
		w.reject(w.Ref.At("run", "command"), "a script needs a command, and cannot read one from the image", "specify the program in run.command")
	}
	return w
}

func (w *scriptWriter) addLines(lines ...string) { w.lines = append(w.lines, lines...) }

func (w *scriptWriter) reject(ref job.FieldRef, reason, suggestion string) {
	w.diagnostics.Add(w.NewUnsupportedFieldError(ref, "%s", reason).WithSuggestion("%s", suggestion))
}

// formatIDExports returns the lines that set JOB_ID and RUN_ID. generatedID is the shell word for JOB_ID without a run id.
func (w *scriptWriter) formatIDExports(generatedID string) string {
	switch runID := w.Job.Build.RunID; {
	case runID != "":
		return start.FormatExport("JOB_ID", word.Literal(w.GetJobID())) + " RUN_ID=" + runID
	case w.SetsRunID:
		return "export JOB_ID=" + generatedID + "\n" + start.DefaultRunIDExport
	}
	return "export JOB_ID=" + generatedID
}

// formatPortAssignment sets MASTER_PORT to run.port, or else derives it from idVariable, below Linux's ephemeral port
// range.
func (w *scriptWriter) formatPortAssignment(idVariable string) string {
	if port := w.Run.Port; port != 0 {
		return fmt.Sprint("MASTER_PORT=", port)
	}
	return "MASTER_PORT=$((20000 + " + idVariable + " % 10000)) # jobs that share a node get different ports"
}

// addSecrets never expands a value in a command, where set -x would print it.
func (w *scriptWriter) addSecrets(verb string) {
	for _, secret := range w.Job.Secrets {
		suggestion := "export it before you " + verb + " the job"
		if file := secret.Value.File; file != nil {
			w.addLines(fmt.Sprintf("IFS=$' \\t\\r\\n' read -rd '' %s <%s || true", secret.Key, start.ExpandHome(file.Word).Shell()))
			suggestion = "check the file that contains it"
		}
		w.addLines(
			fmt.Sprintf(`[[ ${%s:+set} ]] || { echo "the secret %[1]s is empty: %s" >&2; exit 1; }`, secret.Key, suggestion),
			"export "+secret.Key,
		)
	}
}

// defineStartScript assigns the start script to $start_script. unit is "task" or "node".
func (w *scriptWriter) defineStartScript(unit string, node start.Node) {
	node.Termination = start.WINCHTermination
	script := start.RenderScript(w.Role, node)
	w.diagnostics.Add(w.CheckScriptSize(script)...)
	w.addLines("# What each "+unit+" runs. Its shell expands the variables.",
		start.FormatHereDocument("IFS= read -rd '' start_script", " || true", "START", script), "")
}

func buildDownloadCommand(source string, destination word.Word) []word.Word {
	return append(word.Literals("sh", "-c", start.DownloadScript, "download", source), destination)
}

// listHostMounts returns the mounts of host directories, and rejects all others.
func (w *scriptWriter) listHostMounts() []plan.Mount {
	var mounts []plan.Mount
	for _, m := range w.Mounts {
		if m.Host == nil {
			w.reject(m.KindRef, "a script can mount only host directories", "use host, or a volume that each cluster's profile defines")
		} else {
			mounts = append(mounts, m)
		}
	}
	return mounts
}

// checkMountsWithoutContainer accepts only writable mounts whose host path equals their mount path.
func (w *scriptWriter) checkMountsWithoutContainer(suggestion string) {
	for _, m := range w.listHostMounts() {
		if text, isLiteral := getHostPath(m).Text(); !isLiteral || path.Clean(text) != m.Path || m.ReadOnly {
			w.reject(m.Ref, "without a container, a directory cannot be mounted at another path or read-only", suggestion)
		}
	}
}

// getHostPath returns the host directory of m as an absolute path, so that no runtime parses it as a volume name.
func getHostPath(m plan.Mount) word.Word {
	directory := start.ExpandHome(m.Host.Word)
	if text, _ := directory.Text(); text != "" && !path.IsAbs(text) {
		directory = word.Variable("PWD").Append(directory.Prefixed("/"))
	}
	if m.SubPath != "" {
		directory = directory.Append(word.Literal("/" + m.SubPath))
	}
	return directory
}
