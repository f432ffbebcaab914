package start

import (
	"fmt"

	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/word"
)

// Termination specifies how the start script is notified that the attempt is about to end.
type Termination struct {
	Signal     string // that the script receives
	ExitStatus int    // of the script, after its workers have exited
	// TimeoutSeconds, if set, is how long the script waits for its workers.
	TimeoutSeconds int64
}

// WINCHTermination is for a signal that is sent to all processes of a node, which ignore SIGWINCH by default. The exit
// status is 0, because a failed node would interrupt the other nodes' checkpoints.
var WINCHTermination = Termination{Signal: "WINCH"}

// wrappedWorkerVariable distinguishes a program from its wrapper, which may not forward signals.
const wrappedWorkerVariable = "RESUME_WORKER"

// getWorkerVariable returns the variable that only the workers have, or "" if they are the script's own children.
func getWorkerVariable(role *plan.Role) string {
	switch {
	case role.Command.Spawns:
		return "LOCAL_RANK"
	case len(role.Launch.Wrapper) > 0:
		return wrappedWorkerVariable
	}
	return ""
}

// listWorkerMarker returns the words between the wrapper and the program that set wrappedWorkerVariable, if it is needed.
func listWorkerMarker(role *plan.Role) []word.Word {
	if role.Resume == nil || getWorkerVariable(role) != wrappedWorkerVariable {
		return nil
	}
	return word.Literals("env", wrappedWorkerVariable+"=1")
}

// renderTerminationTrap returns a trap that sends resume.signal to the workers only: the signal would kill the launcher
// and the workers' child processes.
func renderTerminationTrap(role *plan.Role, termination Termination) []string {
	var lines []string
	signalCommand := fmt.Sprintf("kill -%s $(jobs -p) || true", role.Resume.Signal)
	if variable := getWorkerVariable(role); variable != "" {
		signalCommand = "signal_workers $BASHPID"
		lines = []string{
			"unset " + variable + " # from here on, only workers have it",
			"signal_workers() {",
			`  for pid in $(grep -lsx "PPid:.$1" /proc/[0-9]*/status | cut -d/ -f3); do`,
			`    if grep -qsz ^` + variable + `= "/proc/$pid/environ"; then kill -` + role.Resume.Signal + ` "$pid" || true; else signal_workers "$pid"; fi`,
			"  done",
			"}",
		}
	}
	waitCommand := "wait"
	if termination.TimeoutSeconds > 0 {
		waitCommand = "await_workers"
		lines = append(lines, fmt.Sprintf(`await_workers() { SECONDS=0; while [[ $(jobs -pr) ]] && ((SECONDS < %d)); do sleep 0.2; done; }`, termination.TimeoutSeconds))
	}
	return append(lines, fmt.Sprintf(`trap 'trap "" %s; %s; %s; exit %d' %[1]s`, termination.Signal, signalCommand, waitCommand, termination.ExitStatus))
}
