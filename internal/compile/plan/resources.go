package plan

import (
	"slices"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler"
)

const (
	// usablePercent is the part of a node's CPUs and memory that is requested by default. The remainder is for its daemons:
	// a request for a node's full capacity is never scheduled.
	usablePercent = 90
	gibibyte      = 1 << 30
)

func (r *Role) resolveResources() {
	r.Resources = r.RequestedResources
	resources, ref := &r.Resources, r.Ref.At("resources")
	if !resources.MemoryLimit.IsZero() && resources.MemoryLimit.Cmp(resources.Memory.Quantity) < 0 {
		r.diagnostics.Add(ref.At("memoryLimit").Errorf(diag.InvalidField, "resources.memoryLimit is %s, below the %s of resources.memory", resources.MemoryLimit, resources.Memory).
			WithSuggestion("raise resources.memoryLimit, or omit it"))
	}
	if r.Job.Hardware != nil {
		r.applyNodeCapacity(r.Job.Hardware)
	}
	if resources.Memory.IsZero() {
		resources.Memory = resources.MemoryLimit
	}
	if resources.MemoryLimit.IsZero() {
		resources.MemoryLimit = resources.Memory
	}
	if !resources.MemoryLimit.IsZero() && resources.Shm.Cmp(resources.MemoryLimit.Quantity) > 0 {
		if ref.At("shm").IsSpecified() {
			r.diagnostics.Add(ref.At("shm").Errorf(diag.InvalidField, "resources.shm is %s, but it counts as memory, of which the job may use %s", resources.Shm, resources.MemoryLimit).
				WithSuggestion("lower it, or raise resources.memory"))
		}
		resources.Shm = job.Size{}
	}
	r.resolveDevices()
}

// applyNodeCapacity rejects requests that exceed node, and defaults unset requests to the role's share of it.
func (r *Role) applyNodeCapacity(node *job.Hardware) {
	resources, ref := &r.Resources, r.Ref.At("resources")
	capacity, isPod := node.ToWorkload(""), r.Scheduler == scheduler.Kubernetes
	cpuLimit, cpusFit := capacity.MilliCPUs.Check(int64(resources.CPUs), isPod)
	memoryLimit, memoryFits := capacity.MemoryBytes.Check(resources.Memory.Value(), isPod)
	cpus, memory := job.CPUs(cpuLimit), node.Memory
	if memoryLimit != memory.Value() {
		memory = node.Allocatable.Memory
	}
	const suggestion = "lower the request, or omit it to get the job's share of the node"
	if !cpusFit {
		r.diagnostics.Add(r.newExceedsHardwareError(ref.At("cpus"), resources.CPUs.String()+" CPUs", cpus, "cpus").WithSuggestion(suggestion))
	}
	if !memoryFits {
		r.diagnostics.Add(r.newExceedsHardwareError(ref.At("memory"), resources.Memory.String()+" of memory", memory, "memory").WithSuggestion(suggestion))
	} else if !node.Memory.IsZero() && resources.MemoryLimit.Cmp(node.Memory.Quantity) > 0 {
		r.diagnostics.Add(r.newExceedsHardwareError(ref.At("memoryLimit"), "a limit of "+resources.MemoryLimit.String(), node.Memory, "memory").WithSuggestion(suggestion))
	}

	if resources.Shm.IsZero() && r.Scheduler == scheduler.Kubernetes {
		resources.Shm = job.NewSize(r.getNodeShare(node.Shm.Value(), gibibyte))
	}
	if node.GPUOnlyQueues && r.UsesKueue() {
		r.checkQueueCoverage()
		return
	}
	if !ref.At("cpus").IsSpecified() {
		resources.CPUs = job.CPUs(r.getNodeShare(int64(r.limitToCores(cpus))*usablePercent/100, int64(job.OneCPU)))
	}
	memoryShare := job.NewSize(r.getNodeShare(memory.Value()/100*usablePercent, gibibyte))
	if !ref.At("memory").IsSpecified() && (resources.MemoryLimit.IsZero() || memoryShare.Cmp(resources.MemoryLimit.Quantity) < 0) {
		resources.Memory = memoryShare
	}
}

// limitToCores returns the part of cpus that a node also has with one thread per core. A site's own hardware.cpus is
// what its scheduler reports, so a built-in core count does not limit it.
func (r *Role) limitToCores(cpus job.CPUs) job.CPUs {
	isBuiltIn := func(name string) bool { return job.IsBuiltIn(r.At("hardware", name).Field().Pos()) }
	if cores := job.CPUs(r.Job.Hardware.Cores) * job.OneCPU; cores > 0 && (isBuiltIn("cpus") || !isBuiltIn("cores")) {
		return min(cpus, cores)
	}
	return cpus
}

// checkQueueCoverage reports each explicit request for which a queue that covers only GPUs has no quota.
func (r *Role) checkQueueCoverage() {
	for _, name := range []string{"cpus", "memory", "memoryLimit"} {
		if ref := r.Ref.At("resources", name); ref.IsSpecified() && ref.Field().Text != "0" {
			r.diagnostics.Add(ref.Warnf(diag.ExceedsHardware, "the profile's queues have no quota for %s, so Kueue never admits the job", ref).
				WithSuggestion("remove it; if the queue covers CPUs and memory, set hardware.gpuOnlyQueues to false"))
		}
	}
}

// getNodeShare returns the part of total that is proportional to GPUsPerNode, rounded down to a multiple of unit.
func (r *Role) getNodeShare(total, unit int64) int64 {
	gpus, nodeGPUs := int64(r.GPUsPerNode), int64(r.Job.Hardware.GPUs)
	if gpus == 0 || gpus > nodeGPUs {
		return 0
	}
	return total / unit * gpus / nodeGPUs * unit
}

func (r *Role) newExceedsHardwareError(ref job.FieldRef, requested string, available any, hardwareField string) diag.Diagnostic {
	d := ref.Errorf(diag.ExceedsHardware, "the job requests %s on each node, but a node has %v", requested, available)
	if r.Scheduler == scheduler.Kubernetes && hardwareField != "gpus" {
		d.Message += ", part of which is reserved for the system"
	}
	return d.WithNote(r.At("hardware", hardwareField).Field().Pos(), "the profile describes the node here")
}

func (r *Role) resolveDevices() {
	devices := slices.Clone(r.RequestedResources.Devices)
	for _, device := range devices {
		if name, _, _ := strings.Cut(device.Key, ":"); name == "gpu" || name == r.GetGPUResource() || strings.HasSuffix(name, ".com/gpu") {
			r.diagnostics.Add(r.Ref.At("resources", "devices", device.Key).Errorf(diag.GPUCountMismatch, "resources.devices requests GPUs in addition to the %d of gpusPerNode", r.GPUsPerNode).
				WithSuggestion("remove it; hardware.gpuResource or slurm.gpuType selects the GPU type"))
		}
	}
	for _, settings := range r.ListPodSettings() {
		if settings.Device == nil || settings.Device.Count == 0 {
			continue
		}
		if _, isSpecified := devices.Get(settings.Device.Name); !isSpecified {
			devices = append(devices, job.Entry[int]{Key: settings.Device.Name, Value: max(1, int(r.getNodeShare(int64(settings.Device.Count), 1)))})
		}
	}
	r.Resources.Devices = slices.DeleteFunc(devices, func(device job.Entry[int]) bool { return device.Value == 0 })
}
