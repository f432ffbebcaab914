package profiles

// InfiniBand behind the shared RDMA device plugin. One unit of its resource
// exposes every adapter. The name is the one in the plugin's stock
// configuration (Mellanox/k8s-rdma-shared-dev-plugin); sites often have their own.
// The pod requests all that the plugin's example/test-hca-pod.yaml does.
_infiniband: {
	name: *"InfiniBand" | string
	kubernetes: {
		device: {
			name:  *"rdma/hca_shared_devices_a" | string
			count: *1 | int
		}
		// RDMA pins memory, which a container may not do by default.
		capabilities: *["IPC_LOCK"] | [...string]
	}
}
