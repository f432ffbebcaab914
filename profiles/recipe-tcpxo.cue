package profiles

import "encoding/json"

// GPUDirect-TCPXO in a pod. The interfaces have other names on the host, so there
// is nothing for Slurm. It differs from Google's test pod in these ways:
//   - The daemon is a native sidecar, so that the job can finish, and replaces
//     its shell, so that it hears the signal to end.
//   - It sources nccl-env-profile.sh, as Google's README asks of a workload. The
//     variables change with each release of the plugin, which checks them.
//   - /dev/shm is larger than the test's 1Gi, for data loaders.
//   - It has no anti-affinity: a pod with every GPU is alone on its node anyway.
//   - Images are not pulled again on each start.
_tcpxo: {
	name:      *"GPUDirect-TCPXO" | string
	wholeNode: *true | bool
	networks: *["vpc1", "vpc2", "vpc3", "vpc4", "vpc5", "vpc6", "vpc7", "vpc8"] | [...string]
	// Each release of the cluster's installer has its own: this goes with v1.0.15.
	daemon: *"us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpxo/tcpgpudmarxd-dev:v1.0.21" | string

	let libraries = {name: "nvidia-libraries", mountPath: "/usr/local/nvidia/lib64"}
	let apertures = {name: "aperture-devices", mountPath: "/dev/aperture_devices"}
	let entrypoint = "/fts/entrypoint_rxdm_container.sh"

	kubernetes: {
		env: {
			LD_LIBRARY_PATH:                    *libraries.mountPath | _
			NCCL_LIB_DIR:                       *libraries.mountPath | _
			NCCL_FASTRAK_LLCM_DEVICE_DIRECTORY: *apertures.mountPath | _
		}
		ncclScript: *"\(libraries.mountPath)/nccl-env-profile.sh" | string
		annotations: (_gke & {names: networks, first: 1}).annotations & {
			"devices.gke.io/container.tcpxo-daemon": *json.Marshal([
				for device in [0, 1, 2, 3, 4, 5, 6, 7, "ctl", "-uvm"] {path: "/dev/nvidia\(device)"},
				{path: "/dev/dmabuf_import_helper"},
			]) | string
		}
		volumeMounts: *[libraries, apertures] | [...]
		volumes: *[
			{name: libraries.name, hostPath: path: "/home/kubernetes/bin/nvidia/lib64"},
			{name: apertures.name, hostPath: path: apertures.mountPath},
			{name: "host-sys", hostPath: path: "/sys"},
			{name: "host-proc-sys", hostPath: path: "/proc/sys"},
		] | [...]
		sidecars: *[{
			name:  "tcpxo-daemon"
			image: daemon
			command: ["/bin/sh", "-c", "chmod 755 \(entrypoint) && exec \(entrypoint) --num_hops=2"]
			env: [{name: "LD_LIBRARY_PATH", value: libraries.mountPath}]
			securityContext: capabilities: add: ["NET_ADMIN", "NET_BIND_SERVICE"]
			volumeMounts: [
				libraries,
				{name: "host-sys", mountPath: "/hostsysfs"},
				{name: "host-proc-sys", mountPath: "/hostprocsysfs"},
			]
		}] | [...]
	}
}
