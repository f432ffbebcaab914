package target

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"trainc.dev/trainc/internal/compile/job"
	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/word"
)

// directive is one #SBATCH option. value is empty for an option without an argument.
type directive struct {
	name, value string
	origin      string // for word.MarkText
}

func (d directive) String() string { return word.MarkText(d.origin, slurm.Marker+" "+d.formatOption()) }

// formatOption uses sbatch's quoting rules, which differ from the shell's.
func (d directive) formatOption() string {
	line := "--" + d.name
	switch {
	case d.value == "":
		return line
	case strings.ContainsAny(d.value, ` "'\#`):
		return line + `="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(d.value) + `"`
	}
	return line + "=" + d.value
}

func (w *sbatchWriter) listDirectives() []directive {
	j, settings := w.Job, w.Job.Slurm
	var directives []directive
	addOption := func(name, value string) {
		if value != "" {
			directives = append(directives, directive{name: name, value: value})
		}
	}
	addOption("job-name", j.Name)
	addOption("nodes", strconv.Itoa(w.NodeCount))
	addOption("ntasks-per-node", strconv.Itoa(w.getTasksPerNode()))
	addOption("gres", strings.Join(w.listGenericResources(), ","))
	if w.GetGPUCount() > 0 && strings.HasPrefix(settings.GPURequest, "gpus-") {
		addOption(settings.GPURequest, w.formatGPURequest())
	}
	if cpus := w.getCPUsPerTask(); cpus > 0 {
		addOption("cpus-per-task", strconv.Itoa(cpus))
	}
	addOption("mem", w.formatMemoryRequest())
	addOption("time", formatTimeLimit(w.GetTimeLimit()))
	if settings.Exclusive || settings.GPURequest == "none" {
		directives = append(directives, directive{name: "exclusive"})
	}
	addOption("partition", settings.Partition)
	addOption("account", settings.Account)
	addOption("qos", settings.QOS)
	addOption("constraint", settings.Constraint)
	addOption("exclude", strings.Join(settings.Exclude, ","))
	addOption("output", settings.Output)
	addOption("error", settings.Error)
	if settings.Mail != nil {
		addOption("mail-type", cmp.Or(strings.Join(settings.Mail.Type, ","), "END,FAIL"))
		addOption("mail-user", settings.Mail.User)
	}
	directives = append(directives, w.listRequeueDirectives()...)
	output := "%x-%j.out"
	if settings.Array != nil {
		directives, output = append(directives, newArrayDirective(1, settings.Array.MaxParallel)), "%x-%A_%a.out"
	}
	directives = w.appendUserDirectives(directives)
	if !slices.ContainsFunc(directives, func(d directive) bool { return d.name == "output" }) {
		addOption("output", output)
	}
	return directives
}

// formatGPURequest returns the GPUs of a node as TYPE:COUNT or COUNT.
func (w *sbatchWriter) formatGPURequest() string {
	if w.Job.Slurm.GPURequest == "gpus-per-task" && w.getTasksPerNode() > 1 {
		w.reject(w.At("slurm", "gpuRequest"), "each task would see only one GPU, and LOCAL_RANK would be an invalid device index", `use "gres" or "gpus-per-node"`)
	}
	return strings.TrimPrefix(fmt.Sprintf("%s:%d", w.Job.Slurm.GPUType, w.GPUsPerNode), ":")
}

// listGenericResources returns all generic resources, since a second --gres would replace the first.
func (w *sbatchWriter) listGenericResources() []string {
	var resources []string
	if request := w.Job.Slurm.GPURequest; w.GetGPUCount() > 0 && (request == "" || request == "gres") {
		resources = append(resources, "gpu:"+w.formatGPURequest())
	}
	for _, device := range w.Resources.Devices {
		if strings.ContainsAny(device.Key, "/,") {
			w.reject(w.Ref.At("resources", "devices", device.Key), "that is a Kubernetes resource name", "remove it; the profile provides the fabric's device")
		}
		resources = append(resources, fmt.Sprintf("%s:%d", device.Key, device.Value))
	}
	return resources
}

// getCPUsPerTask rounds an explicit request up, and a default down, because that must fit the node.
func (w *sbatchWriter) getCPUsPerTask() int {
	perTask := job.OneCPU * job.CPUs(w.getTasksPerNode())
	if w.RequestedResources.CPUs != 0 {
		return int((w.Resources.CPUs + perTask - 1) / perTask)
	}
	return int(w.Resources.CPUs / perTask)
}

func (w *sbatchWriter) formatMemoryRequest() string {
	const mebibyte = 1 << 20
	_, perCPU := w.Job.Slurm.Directives.Get("mem-per-cpu")
	_, perGPU := w.Job.Slurm.Directives.Get("mem-per-gpu")
	isSpecified := !w.RequestedResources.Memory.IsZero() || !w.RequestedResources.MemoryLimit.IsZero()
	switch size := (w.Resources.MemoryLimit.Value() + mebibyte - 1) / mebibyte; {
	case !isSpecified && (perCPU || perGPU):
		return ""
	case !isSpecified && w.Job.Slurm.Exclusive:
		return "0" // all memory of the node, which --exclusive does not imply
	case size == 0:
		return ""
	case size%1024 == 0:
		return fmt.Sprint(size/1024, "G")
	default:
		return fmt.Sprint(size, "M")
	}
}

func formatTimeLimit(d job.Duration) string {
	if !d.IsLimited() {
		return map[job.Duration]string{job.Unlimited: "UNLIMITED"}[d]
	}
	seconds := d.Seconds()
	return strings.TrimPrefix(fmt.Sprintf("%d-%02d:%02d:%02d", seconds/86400, seconds/3600%24, seconds/60%60, seconds%60), "0-")
}
