# shellcheck shell=bash
# Runs as the first process of a new container. Arguments: the host name, the
# working directory, SOURCE TARGET MODE for each mount, "--" and the command.
# The environment is already the container's.
set -eu
overlay_dir=/run/sandbox root=/run/sandbox/root host=$1 workdir=$2
shift 2

run_host_tool() { PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@"; }

run_host_tool mount --make-rprivate /
run_host_tool mount --mkdir -t tmpfs tmpfs "$overlay_dir"
run_host_tool mkdir "$overlay_dir"/{root,upper,work}
run_host_tool mount -t overlay overlay -o "lowerdir=/,upperdir=$overlay_dir/upper,workdir=$overlay_dir/work" "$root"
run_host_tool mount -t proc proc "$root/proc"
run_host_tool mount --rbind /sys "$root/sys"
run_host_tool mount --rbind /dev "$root/dev"
run_host_tool mount -t tmpfs -o size=64m tmpfs "$root/dev/shm"
[[ -z $host ]] || run_host_tool hostname "$host"

while [[ $1 != -- ]]; do
  if [[ -d $1 ]]; then
    run_host_tool mkdir -p "$root$2"
  else
    run_host_tool install -D /dev/null "$root$2"
  fi
  run_host_tool mount --bind -o "$3" "$1" "$root$2"
  shift 3
done
shift
exec /usr/bin/unshare --root="$root" --wd="$workdir" -- "$@"
