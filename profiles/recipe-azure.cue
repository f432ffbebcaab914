package profiles

// InfiniBand on Azure's ND v5 sizes. On AKS each adapter is one unit of the
// SR-IOV device plugin's resource; a site with the shared plugin states the
// device "rdma/shared_ib" and a count of 1. Unlike the pods in
// Azure/aks-rdma-infiniband it has no anti-affinity, since a pod with every GPU
// is alone on its node anyway, and does not set NCCL_IB_DISABLE to its default.
// The host's variables are from the NCCL test in Azure/ai-infrastructure-on-azure.
_azure: {
	name: *"InfiniBand" | string
	kubernetes: {
		device: {
			name:  *"rdma/ib" | string
			count: *8 | int
		}
		capabilities: *["IPC_LOCK"] | [...string]
	}
	slurm: {
		env: {
			NCCL_SOCKET_IFNAME:           *"eth0" | _
			NCCL_IB_PCI_RELAXED_ORDERING: *1 | _
		}
		deviceFiles: *["/dev/infiniband"] | [...string]
	}
}
