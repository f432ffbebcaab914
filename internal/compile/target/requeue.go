package target

import (
	"fmt"
	"time"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target/start"
	"trainc.dev/trainc/internal/diag"
)

const (
	// requeueSeconds is the margin between the end of the grace period and the time limit.
	requeueSeconds = 30
	// signalToleranceSeconds is how much earlier than requested Slurm may send the signal.
	signalToleranceSeconds = 60
	// maxSignalLeadSeconds is the maximum time that --signal accepts.
	maxSignalLeadSeconds = 65535

	resumeLimitMessage = "the job has reached the limit of resume.max"
)

func (w *sbatchWriter) listRequeueDirectives() []directive {
	if w.Resume == nil && w.Job.Retries == 0 {
		return nil
	}
	directives := []directive{{name: "requeue"}, {name: "open-mode", value: "append"}}
	if w.Resume != nil {
		leadSeconds := w.Resume.Grace.Seconds() + requeueSeconds
		if ref := w.At("resume", "grace"); leadSeconds > maxSignalLeadSeconds {
			w.reject(ref, "Slurm sends the signal at most 18 hours before the time limit", "lower it")
		} else if minSeconds := leadSeconds + signalToleranceSeconds; w.GetTimeLimit().IsLimited() && w.GetTimeLimit().Seconds() <= minSeconds {
			w.reject(ref, fmt.Sprintf("Slurm may send the signal %v before the limit, which leaves no time to train", time.Duration(minSeconds)*time.Second), "raise time, or lower resume.grace")
		}
		directives = append(directives, directive{name: "signal", value: fmt.Sprint("B:USR1@", leadSeconds)})
	}
	return directives
}

// addRequeue defines the functions that restart the job. They use no EXIT trap, which belongs to slurm.setup.
func (w *sbatchWriter) addRequeue() {
	if w.Resume == nil && w.Job.Retries == 0 {
		return
	}
	w.addLines(
		`unset "${!SQUEUE_@}" "${!SCANCEL_@}" # the submitter's filters could exclude this job`,
		"this_job=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}",
		`is_running() { [[ $(squeue -h -j "$this_job" -o %T) == RUNNING ]]; } # false after scancel`,
	)
	if w.Job.Retries > 0 {
		// SLURM_RESTART_COUNT also counts resumes, preemptions and node failures.
		w.addLines(
			`comment=$(squeue -h -j "$this_job" -o %k) # persists across a requeue`,
			`failures=$(sed -n 's/.* failures=\([0-9]*\)$/\1/p' <<<"$comment")`,
		)
	}
	if w.Resume != nil {
		w.addResume(*w.Resume)
	}
	if w.Job.Retries > 0 {
		w.addRetry()
	}
	w.addLines("")
}

// addResume defines the batch shell's handler for Slurm's signal. It exits with status 1, which is final only if the job
// is not requeued.
func (w *sbatchWriter) addResume(resume job.Resume) {
	if plan.SetsTrap(w.Job.Slurm.Setup, "USR1") {
		w.diagnostics.Add(w.At("slurm", "setup").Warnf(diag.UnsupportedField, "resume replaces the USR1 trap of slurm.setup").
			WithSuggestion("remove the trap; an EXIT trap runs before each requeue"))
	}
	canResume := fmt.Sprintf("((RESTART_COUNT < %d))", resume.Max)
	if w.Job.Retries > 0 {
		canResume = fmt.Sprintf("((RESTART_COUNT - failures < %d))", resume.Max)
	}
	signal := start.WINCHTermination.Signal
	w.addLines(
		"resume() {",
		"  "+canResume+` || scontrol update JobId="$this_job" Requeue=0 || true # a program may requeue itself`,
		fmt.Sprintf(`  scancel --signal="$(kill -l %s)" "$this_job" || true # each node forwards it to its workers as %s`, signal, resume.Signal),
	)
	if w.Command.Distributor != nil {
		w.addLines("  pkill -" + signal + " -P $! || true # this node's ranks do not belong to a Slurm step")
	}
	w.addLines(
		fmt.Sprintf("  timeout %d tail --pid=$! -f /dev/null || true", resume.Grace.Seconds()),
		"  "+canResume+` || { echo "`+resumeLimitMessage+`" >&2; exit 1; }`,
		"  is_running || exit 1",
	)
	w.addRequeueAndExit("1")
}

func (w *sbatchWriter) addRetry() {
	w.addLines(
		"retry() {",
		"  status=$?",
		fmt.Sprintf("  ((failures < %d)) && is_running || exit $status", w.Job.Retries),
		`  scontrol update JobId="$this_job" Comment="${comment% failures=*} failures=$((failures + 1))"`,
	)
	w.addRequeueAndExit("$status")
}

// addRequeueAndExit ends a function. The EXIT trap runs in a subshell, because it may call exit.
func (w *sbatchWriter) addRequeueAndExit(status string) {
	if len(w.Job.Slurm.Setup) > 0 {
		w.addLines(
			"  exit_trap=$(trap -p EXIT) && trap - EXIT # the requeue would interrupt it, so it runs first",
			`  (eval "$exit_trap"; exit `+status+") || true",
		)
	}
	w.addLines(`  scontrol requeue "$this_job"`, "  exit "+status, "}")
}

// appendRetry returns command with the handler for its failure. A retry would not fix a failure in the host setup, so
// only steps have one.
func (w *sbatchWriter) appendRetry(command string) string {
	if w.Job.Retries == 0 {
		return command
	}
	return command + " || retry"
}
