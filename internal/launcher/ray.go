package launcher

import (
	"fmt"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/word"
	"trainc.dev/trainc/internal/workload"
)

// Ray makes a Ray cluster of the nodes, and runs the program once, as its driver.
var Ray = &Launcher{
	Name:           "ray",
	LaunchMode:     workload.PerNode,
	RunsDriver:     true,
	DerivedOptions: []string{"--head", "--address", "--port", "--block", "--num-gpus", "--num-cpus"},
	Render:         renderRay,
}

// awaitRayNodes waits for sys.argv[1] nodes. The head's port opens before the head node has joined.
const awaitRayNodes = `
import contextlib, ray, sys, time
while not ray.is_initialized() or sum(node["Alive"] for node in ray.nodes()) < int(sys.argv[1]):
    time.sleep(1)
    with contextlib.suppress(ConnectionError):
        ray.init(logging_level="critical", ignore_reinit_error=True)`

// The default range of the ports of Ray's workers.
const minRayWorkerPort, maxRayWorkerPort = 10002, 19999

// rayFixedPorts maps the other default ports of Ray to the options that change them.
var rayFixedPorts = map[int]string{8265: "--dashboard-port", 10001: "--ray-client-server-port", 52365: "--dashboard-agent-listen-port"}

// rayHeadOptions are those that "ray start" rejects or ignores without --head.
var rayHeadOptions = &cmdline.Table{Definitions: []cmdline.Definition{{
	Options: "--include-dashboard= --dashboard-host= --redis-shard-ports= --system-config= --autoscaling-config= --no-monitor",
}}}

// renderRay terminates Ray by process ID, because "ray stop" would also terminate the user's other jobs on the node.
func renderRay(l *Launcher, request Request) Command {
	hasOption := func(names ...string) bool {
		return slices.ContainsFunc(request.Extra, func(w word.Word) bool { return slices.Contains(names, getOptionName(w)) })
	}
	options := word.Literals("--block", fmt.Sprint("--num-gpus=", request.GPUsPerNode))
	if request.CPUsPerNode > 0 {
		options = append(options, word.Literal(fmt.Sprint("--num-cpus=", request.CPUsPerNode)))
	}
	if request.Port >= minRayWorkerPort && request.Port <= maxRayWorkerPort && !hasOption("--min-worker-port", "--max-worker-port", "--worker-port-list") {
		options = append(options, word.Literals("--min-worker-port=20000", "--max-worker-port=29999")...)
	}
	headOptions, commonOptions := splitRayOptions(request.Extra)
	if !hasOption("--include-dashboard") {
		headOptions = append(headOptions, word.Literal("--include-dashboard=false"))
	}
	start := word.FormatLine(request.Wrapper, word.Literals("ray", "start"), options, commonOptions)
	waitForHead := "  until head_is_up; do sleep 1; done"
	if request.OneMachine {
		waitForHead += "\n  (await_nodes \"$NODE_RANK\") # nodes that start at once on one disk pick the same sockets"
	}
	command := renderProgram(l, request)
	command.WaitsForPeers = true // the other nodes only serve the driver
	command.KeepsShell, command.Unreachable = true, "its workers belong to the Ray cluster"
	if option := rayFixedPorts[request.Port]; option != "" && !hasOption(option) {
		command.PortOwner = option
	}
	command.Prelude = []string{
		"export RAY_ADDRESS=$MASTER_ADDR:$MASTER_PORT",
		"export RAY_TMPDIR=${RAY_TMPDIR:-/tmp} # nodes must not share it, and they may share TMPDIR",
		`head_is_up() { (: <"/dev/tcp/$MASTER_ADDR/$MASTER_PORT") 2>/dev/null; }`,
		`check_ray() { kill -0 $ray_pid 2>/dev/null || { echo "ray start has exited on node $NODE_RANK" >&2; exit 1; }; }`,
		"await_nodes() { exec " + word.FormatLine(request.Wrapper, word.Literals("python3", "-c")) + " '" + awaitRayNodes + `' "$1"; }`,
		`trap 'kill $ray_pid $await_pid 2>/dev/null && wait $ray_pid || true' EXIT`,
		"if ((NODE_RANK > 0)); then",
		waitForHead,
		"  " + start + ` --address="$RAY_ADDRESS" &`,
		"  ray_pid=$!",
		"  # The head stops when the driver has ended.",
		"  while head_is_up || { sleep 3; head_is_up; }; do check_ray; sleep 1; done",
		"  exit 0",
		"fi",
		start + ` --head --port="$MASTER_PORT" ` + word.FormatLine(headOptions) + " --disable-usage-stats &",
		"ray_pid=$!",
		"until head_is_up; do check_ray; sleep 1; done",
		fmt.Sprint("await_nodes ", request.Nodes, " &"),
		"await_pid=$!",
		"while kill -0 $await_pid 2>/dev/null; do check_ray; sleep 1; done",
		"wait $await_pid",
		"unset await_pid",
	}
	return command
}

// splitRayOptions separates the options in words that are only for the head, with their values.
func splitRayOptions(words []word.Word) (head, common []word.Word) {
	for len(words) > 0 {
		name, length := getOptionName(words[0]), 1
		spec, isForHead := rayHeadOptions.Lookup(name)
		if text, _ := words[0].Text(); spec.Arity == cmdline.RequiredValue && text == spec.Name {
			length = min(2, len(words))
		}
		if isForHead && name == spec.Name {
			head = append(head, words[:length]...)
		} else {
			common = append(common, words[:length]...)
		}
		words = words[length:]
	}
	return head, common
}

// getOptionName returns the literal text of w before any "=".
func getOptionName(w word.Word) string {
	text, _ := w.Text()
	name, _, _ := strings.Cut(text, "=")
	return name
}
