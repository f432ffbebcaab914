package launcher

import (
	"strings"

	"trainc.dev/trainc/internal/cmdline"
	"trainc.dev/trainc/internal/workload"
)

// Horovod is horovodrun, which runs once and connects to the listed hosts over ssh.
var Horovod = &Launcher{
	Name:       "horovodrun",
	LaunchMode: workload.Once,
	Commands:   [][]string{{"horovodrun"}, {"python", "-m", "horovod.runner.launch"}},
	Package:    "horovod",
	Resolve:    resolveHorovod,
	Options: &cmdline.Table{AllowsPrefixes: true, Definitions: []cmdline.Definition{
		{Role: workload.Processes, Options: "--num-proc/-np="},
		{Role: workload.Hosts, Options: "--hostfile/-hostfile= --hosts/-H= --host-discovery-script="},
		{Role: workload.Transport, Options: "--gloo --mpi --jsrun"},
		{Role: workload.Config, Options: "--config-file="},
		{Options: `--start-timeout= --network-interfaces= --network-interface= --output-filename= --ssh-port/-p=
			--ssh-identity-file/-i= --fusion-threshold-mb= --cycle-time-ms= --cache-capacity= --autotune-log-file=
			--autotune-warmup-samples= --autotune-steps-per-sample= --autotune-bayes-opt-max-samples=
			--autotune-gaussian-process-noise= --min-num-proc/--min-np= --max-num-proc/--max-np= --slots-per-host=
			--elastic-timeout= --reset-limit= --blacklist-cooldown-range== --timeline-filename=
			--stall-check-warning-time-seconds= --stall-check-shutdown-time-seconds= --mpi-args= --binding-args=
			--num-nccl-streams= --thread-affinity= --gloo-timeout-seconds= --log-level=`},
		{Options: `--version/-v --check-build/-cb --disable-cache --verbose --hierarchical-allreduce
			--no-hierarchical-allreduce --hierarchical-allgather --no-hierarchical-allgather --torus-allreduce
			--no-torus-allreduce --autotune --no-autotune --timeline-mark-cycles --no-timeline-mark-cycles --stall-check
			--no-stall-check --mpi-threads-disable --no-mpi-threads-disable --tcp --log-with-timestamp
			--log-without-timestamp --prefix-output-with-timestamp/-prefix-timestamp --log-hide-timestamp
			--no-log-hide-timestamp`},
	}},
}

func resolveHorovod(in *Invocation) {
	in.resolveCounts(nil)
	in.resolveRendezvous()
	hosts := in.Get(workload.Hosts).Value
	isLocal := hosts == nil || strings.HasPrefix(hosts.Pattern(), "localhost:") && !strings.Contains(hosts.Pattern(), ",")
	in.LacksHosts = isLocal && !in.Incomplete
	// Ranks fill the slots of each host in order, so the first host of HOST:SLOTS,... has the most.
	firstHost, _, _ := hosts.Cut(",")
	_, slots, _ := firstHost.Cut(":")
	switch total := in.WorldSize; {
	case in.LacksHosts && hosts == nil, total.PositiveInt() > 0 && total.PositiveInt() < slots.PositiveInt():
		in.ProcessesPerNode = total
	case total.PositiveInt() > 0 && slots.PositiveInt() > 0:
		in.ProcessesPerNode = slots
	default:
		in.ProcessesPerNode = nil
	}
}
