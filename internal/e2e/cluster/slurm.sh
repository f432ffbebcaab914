#!/usr/bin/env bash
# slurm.sh COMMAND... runs COMMAND on the head node of a temporary Slurm cluster
# with fake GPUs. It requires root.
#
# The cluster has its own mount, PID and network namespaces, and keeps its state
# in a private /run. So clusters do not collide, have no external route, and
# terminate every process that COMMAND started.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

# name, partition, GPU type, GPUs, sockets, cores per socket, threads per core, MiB.
# The first line's partition is the default one.
nodes=(
  node{1..6}"  small fake  2 1  8 1   16000"
  pair{1,2}"   pair  fake  2 1  8 1   16000"
  dgx1-{1,2}"  dgx1  v100  8 2 20 2  512000"
  dgx2h-{1,2}" dgx2h v100 16 2 24 2 1536000"
  h100-{1,2}"  h100  h100  8 2 56 2 2000000"
)
subnet=192.0.2 # reserved for documentation
cluster_dir=/run/cluster

write_config() {
  local node name part default_partition type gpus sockets cores threads mem i n=10
  local -A members=()
  read -r _ default_partition _ <<<"${nodes[0]}"
  mkdir -p "$cluster_dir"/{conf,gpu,log,spool,state}
  printf '127.0.0.1 localhost\n%s head\n' "$subnet.1" >"$cluster_dir/conf/hosts"
  sed 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf >"$cluster_dir/conf/nsswitch.conf"
  cat >"$cluster_dir/conf/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=head
SlurmUser=root
StateSaveLocation=$cluster_dir/state
SlurmdSpoolDir=$cluster_dir/spool/%n
# Per node, or the nodes collide in /tmp under srun --mpi=pmix.
TmpFS=$cluster_dir/spool/%n
SlurmctldPidFile=$cluster_dir/state/slurmctld.pid
SlurmdPidFile=$cluster_dir/state/slurmd-%n.pid
SlurmctldLogFile=$cluster_dir/log/slurmctld.log
SlurmdLogFile=$cluster_dir/log/slurmd-%n.log
# A requeued job waits this long before it may start again (default 120 s).
AuthInfo=cred_expire=5
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
GresTypes=gpu
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
EnforcePartLimits=ALL
ReturnToService=2
KillWait=5
# Long timeouts keep Slurm from marking nodes as down under load.
MessageTimeout=60
BatchStartTimeout=120
SlurmdTimeout=0
MinJobAge=3600
CONF
  for node in "${nodes[@]}"; do
    read -r name part type gpus sockets cores threads mem <<<"$node"
    mkdir "$cluster_dir/spool/$name"
    echo "$subnet.$((n += 1)) $name" >>"$cluster_dir/conf/hosts"
    echo "NodeName=$name Sockets=$sockets CoresPerSocket=$cores ThreadsPerCore=$threads" \
      "RealMemory=$mem Gres=gpu:$type:$gpus" >>"$cluster_dir/conf/slurm.conf"
    echo "NodeName=$name Name=gpu Type=$type File=$cluster_dir/gpu/nvidia[0-$((gpus - 1))]" >>"$cluster_dir/conf/gres.conf"
    # With regular files instead of devices, Slurm never sets CUDA_VISIBLE_DEVICES.
    for ((i = 0; i < gpus; i++)); do ln -sf /dev/null "$cluster_dir/gpu/nvidia$i"; done
    members[$part]+=${members[$part]:+,}$name
  done
  for part in "${!members[@]}"; do
    echo "PartitionName=$part Nodes=${members[$part]}" \
      "Default=$([[ $part == "$default_partition" ]] && echo YES || echo NO)" >>"$cluster_dir/conf/slurm.conf"
  done
}

start_head() {
  mount --bind "$cluster_dir/conf" /etc/slurm
  mount --bind "$cluster_dir/conf/hosts" /etc/hosts
  mount --bind "$cluster_dir/conf/nsswitch.conf" /etc/nsswitch.conf
  hostname head
  ip link set lo up
  ip link add name br0 type bridge
  ip addr add "$subnet.1/24" dev br0
  ip link set br0 up

  mkdir /run/munge
  mungekey --create --keyfile=/run/munge/key
  munged --key-file=/run/munge/key --seed-file=/run/munge/seed --log-file=/run/munge/log
  slurmctld -c
}

# Each node has a separate network namespace: on a shared loopback, a job with
# 127.0.0.1 as its rendezvous endpoint would pass.
start_node() {
  local addr=$1 name=$2
  ip netns add "$name"
  ip link add name "$name" type veth peer name eth0 netns "$name"
  ip link set "$name" master br0 up
  ip -n "$name" addr add "$addr/24" dev eth0
  ip -n "$name" link set eth0 up
  ip -n "$name" link set lo up
  # shellcheck disable=SC2016 # $1 belongs to the inner shell
  nsenter --net="/run/netns/$name" unshare --uts \
    sh -c 'hostname "$1" && exec slurmd -N "$1"' sh "$name"
}

wait_for_nodes() {
  until [[ $(sinfo -hN -o %t | grep -cx idle) == "${#nodes[@]}" ]]; do
    if ((SECONDS > 300)); then
      tail -n 5 "$cluster_dir"/log/*.log
      echo "the Slurm nodes were not idle after 300 seconds"
      return 1
    fi >&2
    sleep 0.2
  done
}

if (($$ != 1)); then
  exec unshare --mount-proc --net --uts --ipc --pid --fork --kill-child bash "$0" "$@"
fi

unset SLURM_CONF
mount -t tmpfs -o mode=755 tmpfs /run
write_config
start_head
while read -r addr name; do start_node "$addr" "$name"; done < <(tail -n +3 /etc/hosts)
wait_for_nodes
# Not exec: as PID 1, bash must reap orphan processes.
TRAINC_CLUSTER_DIR=$cluster_dir "$@"
exit
