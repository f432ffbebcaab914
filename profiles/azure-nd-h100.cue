package profiles

// Azure's Standard_ND96isr_H100_v5, with eight 400 Gb/s InfiniBand adapters.
// Source: the size's page in MicrosoftDocs/azure-compute-docs, and
// tests/scenarios/k8s/templates/mpi-job.yaml in Azure/aks-rdma-infiniband.
//
// Beyond what recipe-azure.cue lists, it differs from that pod in one way: it
// omits NCCL_TOPO_FILE. The file comes from a ConfigMap that a cluster need
// not have, and without which no pod would start. A site that has it adds the
// variable and the volume under hardware.kubernetes.
"azure-nd-h100": hardware: {
	gpus:     8
	gpuModel: *"H100 80 GB" | string
	cpus:     *96 | int
	memory:   *"1900Gi" | string
	kubernetes: nodeSelector: "node.kubernetes.io/instance-type": *"Standard_ND96isr_H100_v5" | string
	// Azure's HPC image configures these in /etc/nccl.conf, which a container does not see.
	// Source: examples/dgx_benchmarking/slurm/README.md in Azure/ai-infrastructure-on-azure.
	slurm: {
		env: {
			NCCL_TOPO_FILE:           *"/opt/microsoft/ndv5-topo.xml" | _
			NCCL_IGNORE_CPU_AFFINITY: *1 | _
		}
		hostFiles: *["/opt/microsoft/ndv5-topo.xml"] | [...string]
	}
	fabric: _azure & {
		env: CUDA_DEVICE_ORDER: *"PCI_BUS_ID" | _
		kubernetes: env: NCCL_NET_GDR_LEVEL: *"SYS" | _
	}
}
