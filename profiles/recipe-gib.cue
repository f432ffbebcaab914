package profiles

// GPUDirect RDMA through Google's gIB plugin, in a pod. The installer puts the
// plugin on GKE nodes only, so there is nothing for Slurm. It differs from
// Google's test pods in one way: it does not run container_entry.sh, which
// belongs to their diagnostic image.
_gib: {
	name:      *"GPUDirect RDMA" | string
	wholeNode: *true | bool
	networks: [...string]

	let driver = {name: "nvidia", mountPath: "/usr/local/nvidia"}
	let plugin = {name: "gib", mountPath: "/usr/local/gib"}

	kubernetes: {
		env: LD_LIBRARY_PATH: *"\(driver.mountPath)/lib64" | _
		ncclScript: *"\(plugin.mountPath)/scripts/set_nccl_env.sh" | string
		// eth1 is kept for a second ordinary network.
		annotations: (_gke & {names: networks, first: 2}).annotations
		volumeMounts: *[driver, plugin] | [...]
		volumes: *[
			{name: driver.name, hostPath: path: "/home/kubernetes/bin/nvidia"},
			{name: plugin.name, hostPath: path: "/home/kubernetes/bin/gib"},
		] | [...]
	}
}
