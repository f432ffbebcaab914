package target

import (
	"fmt"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target/start"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/word"
)

// localWriter renders a script that runs each node as a process group on the local machine.
type localWriter struct{ scriptWriter }

func writeLocal(p *plan.Plan) (Output, diag.List) {
	w, j := &localWriter{newScriptWriter(p)}, p.Job
	w.checkFields()
	w.addLines(shebang, formatHeader(p), start.StrictMode, "",
		start.FormatExport("JOB_NAME", word.Literal(j.Name))+" RESTART_COUNT=0",
		w.formatIDExports("$(date +%Y%m%d-%H%M%S)-$$-$RANDOM"),
		fmt.Sprintf("export NNODES=%d GPUS_PER_NODE=%d", w.NodeCount, w.GPUsPerNode),
		"export MASTER_ADDR=127.0.0.1 "+w.formatPortAssignment("$$"),
	)
	w.addSecrets("run")
	for _, download := range j.Downloads {
		w.addLines(start.FormatCommand("", buildDownloadCommand(download.Value, word.Literal(download.Key))))
	}
	w.addLines("")
	w.defineStartScript("node", start.Node{Env: w.Env})
	w.addAttempt()
	w.addRestarts()
	return Output{Name: j.Name, Extension: ".sh", Text: []byte(start.JoinLines(w.lines))}, w.diagnostics
}

// checkFields reports image and resources only as warnings, so that a cluster job can run locally unchanged.
func (w *localWriter) checkFields() {
	for _, ignored := range []job.Entry[string]{
		{Key: "image", Value: "it runs the programs installed on this machine"},
		{Key: "resources", Value: "it does not reserve or limit resources"},
	} {
		if ref := w.At(ignored.Key); ref.IsSpecified() {
			d := w.NewUnsupportedFieldError(ref, "%s", ignored.Value).WithSuggestion("no change is needed if that is acceptable for a local run")
			d.Severity = diag.Warning
			w.diagnostics.Add(d)
		}
	}
	w.checkMountsWithoutContainer("use the host's path in the job")
}

func (w *localWriter) addAttempt() {
	variables := "NODE_RANK=$i"
	if w.NodeCount > 1 && w.GetGPUCount() > 0 {
		w.addLines(fmt.Sprintf(`IFS=, read -ra gpus <<<"${CUDA_VISIBLE_DEVICES:-$(seq -s, 0 %d)}"`, w.GetGPUCount()-1),
			fmt.Sprintf(`((${#gpus[@]} >= %d)) || { echo "CUDA_VISIBLE_DEVICES lists fewer than the job's %[1]d GPUs" >&2; exit 1; }`, w.GetGPUCount()))
		variables += fmt.Sprintf(` CUDA_VISIBLE_DEVICES=$(IFS=,; echo "${gpus[*]:i*%d:%[1]d}")`, w.GPUsPerNode)
	}
	timeoutCommand := "timeout --kill-after=30 0"
	if w.GetTimeLimit().IsLimited() {
		if timeoutCommand = fmt.Sprint("timeout --kill-after=30 ", w.GetTimeLimit().Seconds()); w.Resume != nil {
			timeoutCommand += fmt.Sprintf(" timeout --foreground --signal=%s %d", start.WINCHTermination.Signal, w.GetSecondsUntilSignal())
		}
	}
	w.addLines(
		"attempt() {",
		"  nodes=() groups=()",
		fmt.Sprintf("  for ((i = 0; i < %d; i++)); do", w.NodeCount),
		"    "+variables+" \\",
		"      "+timeoutCommand+` bash -c "$start_script" &`,
		`    nodes+=($!) groups+=("-$!") # timeout creates a process group for each node`,
		"  done",
	)
	w.addLines(start.RenderWaitAll("  ", "nodes", "return")...)
	w.addLines(
		"}",
		`stop() { kill -- "${nodes[@]}" "${groups[@]}" 2>/dev/null || true; wait; }`,
		"trap stop EXIT",
	)
}

func (w *localWriter) addRestarts() {
	canResume := w.Resume != nil && w.GetTimeLimit().IsLimited()
	if w.Resume != nil && !canResume {
		w.reject(w.At("resume"), "only a time limit interrupts a local run, and the job has none", "set time")
	}
	if !canResume && w.Job.Retries == 0 {
		w.addLines("attempt")
		return
	}
	w.addLines(fmt.Sprint("retries=", w.Job.Retries))
	const retryOrExit = "((retries-- > 0)) || exit $status"
	if canResume {
		w.addLines(fmt.Sprint("resumes=", w.Resume.Max))
	}
	w.addLines("until attempt; do", "  status=$?")
	if canResume {
		w.addLines(
			"  if ((status == 124)); then # the time limit expired",
			"    wait # for the other nodes' checkpoints",
			`    ((resumes-- > 0)) || { echo "`+resumeLimitMessage+`" >&2; exit 1; }`,
			"  else", "    "+retryOrExit, "  fi",
		)
	} else {
		w.addLines("  " + retryOrExit)
	}
	w.addLines("  stop", "  RESTART_COUNT=$((RESTART_COUNT + 1))", "done")
}
