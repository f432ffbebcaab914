package job

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/sizing"
	"trainc.dev/trainc/internal/workload"
)

// Hardware describes one node. Zero means unknown.
type Hardware struct {
	GPUs        int
	GPUModel    string
	GPUResource string
	CPUs        CPUs
	Cores       int
	Memory      Size
	Allocatable struct {
		CPUs   CPUs
		Memory Size
	}
	Shm           Size
	GPUOnlyQueues bool
	HardwareSettings
	Fabric *Fabric
}

// ToWorkload converts h to the model that the checks of build and vet share, with profile as its name in messages.
// It returns nil if h is nil.
func (h *Hardware) ToWorkload(profile string) *workload.Hardware {
	if h == nil {
		return nil
	}
	converted := &workload.Hardware{
		Profile:     profile,
		GPUs:        h.GPUs,
		MilliCPUs:   sizing.Capacity{Total: int64(h.CPUs), Allocatable: int64(h.Allocatable.CPUs)},
		MemoryBytes: sizing.Capacity{Total: h.Memory.Value(), Allocatable: h.Allocatable.Memory.Value()},
	}
	if f := h.Fabric; f != nil {
		converted.Fabric = workload.Fabric{Name: f.Name, HasPlugin: f.TCPX != nil || strings.Contains(f.Name, "TCPX") || strings.Contains(f.Name, "EFA")}
		if f.Kubernetes != nil && f.Kubernetes.Device != nil {
			converted.Fabric.Device = f.Kubernetes.Device.Name
		}
	}
	return converted
}

// Fabric is the network between nodes.
type Fabric struct {
	Name      string
	WholeNode bool
	TCPX      *TCPX
	HardwareSettings
}

// TCPX names the images of GPUDirect-TCPX.
type TCPX struct{ Repository, Daemon, Plugin string }

// HardwareSettings are the settings that hardware adds to a job.
type HardwareSettings struct {
	Env        Env
	Kubernetes *PodSettings
	Slurm      *HostSettings
}

// PodSettings are the settings that hardware adds to a pod.
type PodSettings struct {
	Env          Env
	NCCLScript   string
	Setup        OneOrMore[string]
	NodeSelector Map[Scalar]
	Tolerations  []corev1.Toleration
	Annotations  Map[Scalar]
	Device       *Device
	Claims       Map[string]
	Capabilities []corev1.Capability
	Sidecars     Lazy[corev1.Container]
	Volumes      Lazy[corev1.Volume]
	VolumeMounts []corev1.VolumeMount
}

// Device is an extended resource, with the count that an entire node needs.
type Device struct {
	Name  string
	Count int
}

// HostSettings are the settings that hardware adds to a batch script.
type HostSettings struct {
	Env         Env
	Setup       OneOrMore[string]
	DeviceFiles []string
	HostFiles   []string
}

// SupportsScheduler reports whether f has settings for the scheduler name, or requires none for any scheduler.
func (f *Fabric) SupportsScheduler(name scheduler.Name) bool {
	onlyPods, onlyHosts := f.Slurm == nil && f.Kubernetes != nil, f.Kubernetes == nil && f.Slurm != nil
	return (name != scheduler.Slurm || !onlyPods) && (name != scheduler.Kubernetes || !onlyHosts)
}
