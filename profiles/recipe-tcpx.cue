package profiles

import "encoding/json"

// GPUDirect-TCPX in a pod. The interfaces have other names on the host, so there
// is nothing for Slurm. It differs from Google's test pod in these ways:
//   - The daemon is a native sidecar, so that the job can finish.
//   - Its socket is in an emptyDir at /run/tcpx, so that the program's /tmp stays off the node.
//   - --setup_param has no literal quotes, as in Google's nvidia-nemo-on-gke chart.
//   - The variables are in the pod, where Google has them in a ConfigMap.
//   - Images are not pulled again on each start.
_tcpx: {
	name:      *"GPUDirect-TCPX" | string
	wholeNode: *true | bool
	networks: *["vpc1", "vpc2", "vpc3", "vpc4"] | [string, string, string, string]
	tcpx: {
		repository: *"us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpx" | string
		daemon:     *"tcpgpudmarxd-dev:v2.0.12" | string
		plugin:     *"nccl-plugin-gpudirecttcpx-dev:v3.1.9" | string
	}

	let libraries = {name: "nvidia-libraries", mountPath: "/usr/local/nvidia/lib64"}
	let socket = {name: "tcpx-socket", mountPath: "/run/tcpx"}

	env: {
		NCCL_ALGO:               *"Ring,Tree" | _
		NCCL_PROTO:              *"Simple" | _
		NCCL_CROSS_NIC:          *0 | _
		NCCL_P2P_PXN_LEVEL:      *0 | _
		NCCL_NET_GDR_LEVEL:      *"PIX" | _
		NCCL_DYNAMIC_CHUNK_SIZE: *524288 | _
		NCCL_P2P_NET_CHUNKSIZE:  *524288 | _
		NCCL_P2P_PCI_CHUNKSIZE:  *524288 | _
		NCCL_P2P_NVL_CHUNKSIZE:  *1048576 | _
		NCCL_BUFFSIZE:           *4194304 | _
		NCCL_NSOCKS_PERTHREAD:   *4 | _
		NCCL_SOCKET_NTHREADS:    *1 | _

		NCCL_GPUDIRECTTCPX_PROGRAM_FLOW_STEERING_WAIT_MICROS: *500000 | _
	}
	kubernetes: {
		env: {
			LD_LIBRARY_PATH:                       *libraries.mountPath | _
			NCCL_SOCKET_IFNAME:                    *"eth0" | _
			NCCL_GPUDIRECTTCPX_CTRL_DEV:           *"eth0" | _
			NCCL_GPUDIRECTTCPX_SOCKET_IFNAME:      *"eth1,eth2,eth3,eth4" | _
			NCCL_GPUDIRECTTCPX_TX_BINDINGS:        *"eth1:8-21,112-125;eth2:8-21,112-125;eth3:60-73,164-177;eth4:60-73,164-177" | _
			NCCL_GPUDIRECTTCPX_RX_BINDINGS:        *"eth1:22-35,126-139;eth2:22-35,126-139;eth3:74-87,178-191;eth4:74-87,178-191" | _
			NCCL_GPUDIRECTTCPX_UNIX_CLIENT_PREFIX: *socket.mountPath | _
		}
		annotations: (_gke & {names: networks, first: 1}).annotations & {
			"devices.gke.io/container.tcpx-daemon": *json.Marshal([
				for device in [0, 1, 2, 3, 4, 5, 6, 7, "ctl", "-uvm"] {path: "/dev/nvidia\(device)"},
			]) | string
		}
		capabilities: *["IPC_LOCK"] | [...string]
		volumeMounts: *[libraries, socket] | [...]
		volumes: *[
			{name: libraries.name, hostPath: path: "/home/kubernetes/bin/nvidia/lib64"},
			{name: socket.name, emptyDir: {}},
			{name: "host-sys", hostPath: path: "/sys"},
			{name: "host-proc-sys", hostPath: path: "/proc/sys"},
		] | [...]
		sidecars: *[{
			name:  "tcpx-daemon"
			image: "\(tcpx.repository)/\(tcpx.daemon)"
			command: [
				"/tcpgpudmarxd/build/app/tcpgpudmarxd",
				"--gpu_nic_preset", "a3vm",
				"--gpu_shmem_type", "fd",
				"--uds_path", socket.mountPath,
				"--setup_param", "--verbose 128 2 0",
			]
			env: [{name: "LD_LIBRARY_PATH", value: libraries.mountPath}]
			securityContext: capabilities: add: ["NET_ADMIN"]
			volumeMounts: [
				libraries,
				socket,
				{name: "host-sys", mountPath: "/hostsysfs"},
				{name: "host-proc-sys", mountPath: "/hostprocsysfs"},
			]
		}] | [...]
	}
}
