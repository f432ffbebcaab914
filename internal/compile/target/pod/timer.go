package pod

import (
	"fmt"
	"slices"
	"strconv"
)

// Timer is a mechanism that enforces a job's time limit.
type Timer int

// The timers. All but ObjectDeadline exclude the time for which a pod waits for a node.
const (
	// PodDeadline is the pod's activeDeadlineSeconds, which the kubelet measures from the pod's arrival on its node.
	PodDeadline Timer = iota
	// AttemptTimeout limits each run of the training container.
	AttemptTimeout
	// TotalTimeout limits all runs of the training container together.
	TotalTimeout
	// ObjectDeadline is a field of the object that owns the pods, which the target sets.
	ObjectDeadline
)

const (
	timerDirectory = "/run/time-limit"
	// totalTimeoutScript runs its arguments until %d seconds after the container's first start.
	totalTimeoutScript = `start_file=%[2]s/start # outlives a restart of the container
test -s $start_file || date +%%s >$start_file
remaining=$(($(<$start_file) + %[1]d - $(date +%%s)))
((remaining > 0)) || { echo "the job has reached its time limit" >&2; exit 124; }
exec timeout --kill-after=30 "$remaining" "$@"
`
)

func (b *templateBuilder) addTimer() {
	switch seconds, timer := b.GetSecondsUntilSignal(), b.operator.Timer; {
	case seconds == 0 || timer == ObjectDeadline:
	case timer == PodDeadline:
		b.template.Spec.ActiveDeadlineSeconds = &seconds
	case b.UsesEntrypoint:
		b.diagnostics.Add(b.NewUnsupportedFieldError(b.At("time"), "the container must enforce it, and no shell runs before the image's entrypoint").
			WithSuggestion("specify the program in run.command, or use the jobset target"))
	case timer == AttemptTimeout:
		b.container.Command = slices.Insert(b.container.Command, 0, "timeout", "--kill-after=30", strconv.FormatInt(seconds, 10))
	default:
		b.container.Command = slices.Insert(b.container.Command, 0, "bash", "-c", Escape(fmt.Sprintf(totalTimeoutScript, seconds, timerDirectory)), "time-limit")
		b.addEmptyDirectory(timerDirectory)
	}
}
