package profiles

// Azure's Standard_ND96isr_MI300X_v5, with eight 400 Gb/s InfiniBand adapters and
// unpartitioned GPUs. Images must be built for ROCm, whose RCCL reads NCCL's variables.
// Source: the size's page in MicrosoftDocs/azure-compute-docs, and
// tests/scenarios/k8s/rccl/mpi-job.yaml in Azure/aks-rdma-infiniband.
//
// Beyond what recipe-azure.cue lists, it differs from that pod in two ways:
//   - Azure's is privileged and requests no adapter. This one requests the
//     adapters and IPC_LOCK as Azure's H100 pod does, which Azure does not show
//     for this size. A site without the device plugin states a device count of 0
//     and sets `privileged` in kubernetes.pod.
//   - It omits LD_LIBRARY_PATH and RCCL_MSCCL_ENABLE, which suit the image
//     of Azure's benchmark.
"azure-nd-mi300x": hardware: {
	gpus:        8
	gpuModel:    *"MI300X 192 GB" | string
	cpus:        *96 | int
	memory:      *"1850Gi" | string
	gpuResource: *"amd.com/gpu" | string
	kubernetes: nodeSelector: "node.kubernetes.io/instance-type": *"Standard_ND96isr_MI300X_v5" | string
	fabric: _azure
}
