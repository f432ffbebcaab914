package plan

import (
	"cmp"
	"slices"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler"
)

// hardwareSection is the settings of hardware or hardware.fabric, with the field that specifies them.
type hardwareSection struct {
	job.HardwareSettings
	ref job.FieldRef
}

func (r *Role) resolveHardware() {
	j := r.Job
	if j.Hardware != nil && r.GetGPUCount() > 0 && r.Scheduler != scheduler.Local {
		r.hardwareSections = []hardwareSection{{j.Hardware.HardwareSettings, r.At("hardware")}}
		if fabric := j.Hardware.Fabric; fabric != nil && r.GetMaxNodeCount() > 1 {
			r.resolveFabric(fabric)
		}
	}
}

func (r *Role) resolveFabric(fabric *job.Fabric) {
	j := r.Job
	switch {
	case fabric.WholeNode && r.GPUsPerNode < j.Hardware.GPUs:
		r.diagnostics.Add(r.Ref.At("gpusPerNode").Warnf(diag.UnusedFabric, "%s needs all %d GPUs of a node, so the nodes will communicate over TCP", fabric.Name, j.Hardware.GPUs).
			WithSuggestion("request all GPUs of each node, or use a single node"))
	case !fabric.SupportsScheduler(r.Scheduler):
		r.diagnostics.Add(r.At("profile").Errorf(diag.UnsupportedField, "the %s target does not support hardware.fabric: the profile has no settings for %s on this scheduler", j.Target, fabric.Name).
			WithSuggestion("use a profile for this kind of cluster, or set hardware.fabric.%s", r.Scheduler))
	default:
		r.Fabric = fabric
		r.hardwareSections = append(r.hardwareSections, hardwareSection{fabric.HardwareSettings, r.At("hardware", "fabric")})
	}
}

// ListPodSettings returns the Kubernetes settings of the hardware and the fabric.
func (r *Role) ListPodSettings() []*job.PodSettings {
	var settings []*job.PodSettings
	for _, section := range r.hardwareSections {
		if r.Scheduler == scheduler.Kubernetes && section.Kubernetes != nil {
			settings = append(settings, section.Kubernetes)
		}
	}
	return settings
}

// ListHostSettings returns the Slurm settings of the hardware and the fabric.
func (r *Role) ListHostSettings() []*job.HostSettings {
	var settings []*job.HostSettings
	for _, section := range r.hardwareSections {
		if r.Scheduler == scheduler.Slurm && section.Slurm != nil {
			settings = append(settings, section.Slurm)
		}
	}
	return settings
}

func (r *Role) checkFabricUse() {
	if r.Fabric == nil {
		return
	}
	fabric := r.Job.Hardware.ToWorkload("").Fabric
	for _, variable := range r.Env {
		if text, _ := variable.Value.Text(); fabric.IsDisabledBy(variable.Name, text) && !variable.IsFromHardware() {
			r.diagnostics.Add(variable.Ref.Warnf(diag.UnusedFabric, "%s=%s prevents NCCL from using %s, so the nodes will communicate over TCP", variable.Name, text, r.Fabric.Name).
				WithSuggestion("remove it"))
		}
	}
	for _, settings := range r.ListPodSettings() {
		if settings.Device != nil && settings.Device.Count > 0 && slices.Contains(r.RequestedResources.Devices, job.Entry[int]{Key: settings.Device.Name}) {
			r.diagnostics.Add(r.Ref.At("resources", "devices", settings.Device.Name).Warnf(diag.UnusedFabric, "without %s the pods cannot use %s, and will communicate over TCP", settings.Device.Name, r.Fabric.Name).
				WithSuggestion("remove it; if the site's resource has another name, set hardware.fabric.kubernetes.device.name"))
		}
	}
}

// GetGPUResource returns the name of the Kubernetes resource for GPUs.
func (p *Plan) GetGPUResource() string {
	hardware := cmp.Or(p.Job.Hardware, &job.Hardware{})
	return cmp.Or(hardware.GPUResource, "nvidia.com/gpu")
}
