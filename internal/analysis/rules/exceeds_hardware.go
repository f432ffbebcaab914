package rules

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/workload"
)

// nodeRequest is the CPU and memory that a job requests on each node. Zero means unset or unknown.
type nodeRequest struct {
	milliCPUs, memoryBytes int64
	cpuPos, memoryPos      source.Span
}

func exceedsHardware(w *workload.Workload) diag.List {
	hardware := w.Hardware
	if hardware == nil {
		return nil
	}
	var diagnostics diag.List
	reportExcess := func(pos source.Span, requested any, unit string, limit any) {
		d := diag.ExceedsHardware.Errorf(pos, "the job requests %v %s on each node, but %s has %v", requested, unit, hardware.Profile, limit)
		if fmt.Sprint(requested) == fmt.Sprint(limit) {
			d.Message += ", part of which is reserved for the system"
		}
		diagnostics.Add(d)
	}
	for _, group := range w.Groups {
		if gpus := group.GPUs.PositiveInt(); hardware.GPUs > 0 && gpus > hardware.GPUs {
			reportExcess(group.GPUs.Pos(), gpus, "GPUs", hardware.GPUs)
		}
		request, isPod := getSlurmRequest(w.Directives, group), group.Pod != nil
		if isPod {
			request = getPodRequest(group.Pod)
		}
		if limit, fits := hardware.MilliCPUs.Check(request.milliCPUs, isPod); !fits {
			reportExcess(request.cpuPos, float64(request.milliCPUs)/1000, "CPUs", float64(limit)/1000)
		}
		if limit, fits := hardware.MemoryBytes.Check(request.memoryBytes, isPod); !fits {
			reportExcess(request.memoryPos, resource.NewQuantity(request.memoryBytes, resource.BinarySI), "of memory", resource.NewQuantity(limit, resource.BinarySI))
		}
	}
	return diagnostics
}

// getPodRequest sums the requests of pod's containers. An unset request defaults to the limit.
func getPodRequest(pod *workload.Pod) nodeRequest {
	findPos := func(resource string) source.Span {
		return cmp.Or(pod.FindResourceRequest(func(name string) bool { return name == resource }).Pos(), pod.Pos())
	}
	request := nodeRequest{cpuPos: findPos("cpu"), memoryPos: findPos("memory")}
	for _, container := range pod.Template.Spec.Containers {
		requests, limits := container.Resources.Requests, container.Resources.Limits
		request.milliCPUs += cmp.Or(requests.Cpu().MilliValue(), limits.Cpu().MilliValue())
		request.memoryBytes += cmp.Or(requests.Memory().Value(), limits.Memory().Value())
	}
	return request
}

func getSlurmRequest(directives []workload.Option, group *workload.Group) nodeRequest {
	var request nodeRequest
	gpus := int64(group.GPUs.PositiveInt())
	if option, ok := workload.FindLastOption(directives, "cpus-per-task", "cpus-per-gpu"); ok {
		// If the task count per node is unset, a node runs at least one task.
		multiplier := int64(max(1, slurm.ReadRequest(directives).ResolveAllocation().TasksPerNode.PositiveInt()))
		if option.Name == "cpus-per-gpu" {
			multiplier = gpus
		}
		request.milliCPUs, request.cpuPos = 1000*multiplier*int64(option.Value.PositiveInt()), option.Value.Pos()
	}
	if option, ok := workload.FindLastOption(directives, "mem", "mem-per-gpu", "mem-per-cpu"); ok {
		size, _ := slurm.ParseSize(option.Value.String()) // invalid-directive reports an invalid size
		multipliers := map[string]int64{"mem": 1, "mem-per-gpu": gpus, "mem-per-cpu": request.milliCPUs / 1000}
		request.memoryBytes, request.memoryPos = size*multipliers[option.Name], option.Value.Pos()
	}
	return request
}
