package importer

import (
	"strings"

	"trainc.dev/trainc/internal/source"
)

// profileCriteria are the conditions under which a built-in profile matches the input's hardware. A profile adds its
// fabric to the job, so the input must also use that fabric.
type profileCriteria struct {
	profile string
	gpus    int
	models  []string // the input must name one of these
}

var infinibandProfiles = []profileCriteria{
	{"h100-ib", 8, []string{"h100"}},
	{"dgx-a100", 8, []string{"dgx-a100", "dgxa100", "dgx_a100"}},
	{"dgx1", 8, []string{"dgx1", "dgx-1"}},
	{"dgx2h", 16, []string{"dgx2h", "dgx-2h"}},
}

const infinibandDevice = "rdma/hca_shared_devices_a"

// selectProfile sets profile for a multi-node InfiniBand job. The job must set resources.cpus and resources.memory,
// which the profile would otherwise supply.
func (c *converter) selectProfile() {
	resources := c.job.Get("resources")
	device := resources.Get("devices", infinibandDevice)
	usesInfiniband := device != nil && device.Text == "1" ||
		c.group.Pod == nil && (c.job.Get("mounts", "/dev/infiniband") != nil || c.job.Get("env", "NCCL_IB_HCA") != nil)
	if !c.matchesProfile || !usesInfiniband || c.getCount("nodes") < 2 || resources.Get("cpus") == nil || resources.Get("memory") == nil {
		return
	}
	placement := []string{c.getText("slurm", "gpuType"), c.getText("slurm", "constraint"), c.getText("slurm", "partition")}
	if selector := c.job.Get("kubernetes", "nodeSelector"); selector != nil {
		for _, label := range selector.Fields {
			placement = append(placement, label.Text)
		}
	}
	placementText := strings.ToLower(strings.Join(placement, " "))
	for _, s := range infinibandProfiles {
		if s.gpus == c.getCount("gpusPerNode") && source.ContainsAny(placementText, s.models...) {
			c.setField(newString(s.profile), "profile")
			c.removeField("resources", "devices", infinibandDevice)
			c.removeField("mounts", "/dev/infiniband")
			return
		}
	}
}
