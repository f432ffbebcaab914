package slurm

import (
	"strings"

	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// Request contains the counts that a list of options specifies. Unspecified counts are nil.
type Request struct {
	Nodes, MinNodes, MaxNodes      symbolic.Value
	Tasks, TasksPerNode            symbolic.Value
	Gres, GPUsPerNode, GPUsPerTask symbolic.Value
	TotalGPUs                      symbolic.Value
	TasksPerGPU                    symbolic.Value
}

// ReadRequest collects the counts among the options of sbatch or srun.
func ReadRequest(options []workload.Option) Request {
	value := func(name string) symbolic.Value {
		option, _ := workload.FindLastOption(options, name)
		return option.Value
	}
	r := Request{
		Nodes:        parseCount(value("nodes")),
		Tasks:        parseCount(value("ntasks")),
		TasksPerNode: parseCount(value("ntasks-per-node")),
		TasksPerGPU:  parseCount(value("ntasks-per-gpu")),
		Gres:         parseGres(value("gres")),
		GPUsPerNode:  parseTypedCount(value("gpus-per-node")),
		GPUsPerTask:  parseTypedCount(value("gpus-per-task")),
		TotalGPUs:    parseTypedCount(value("gpus")),
	}
	if low, high, isRange := value("nodes").Cut("-"); isRange && low.ProvablyEqual(high) {
		r.Nodes = parseCount(low)
	} else if isRange {
		r.MinNodes, r.MaxNodes = low, high
	}
	return r
}

// parseCount returns v if it is nil, a positive integer or symbolic, and otherwise an unknown value.
func parseCount(v symbolic.Value) symbolic.Value {
	if v == nil || v.PositiveInt() > 0 || len(v) == 1 && !v[0].IsText() {
		return v
	}
	return newUnknownCount(v)
}

func newUnknownCount(v symbolic.Value) symbolic.Value {
	return symbolic.Symbol(symbolic.JobWide, v.String(), v.Pos())
}

// parseTypedCount returns the count in [TYPE:]COUNT.
func parseTypedCount(v symbolic.Value) symbolic.Value {
	text := v.Pattern()
	switch {
	case v == nil:
		return nil
	case strings.Contains(text, ","):
		return newUnknownCount(v)
	}
	return parseCount(v.Slice(strings.LastIndexByte(text, ':')+1, len(text)))
}

// parseGres returns the GPU count in a list of NAME[:TYPE][:COUNT].
func parseGres(list symbolic.Value) (gpus symbolic.Value) {
	if list.Is("none", "NONE") {
		return symbolic.Derive(0, list)
	}
	for list != nil {
		var entry symbolic.Value
		entry, list, _ = list.Cut(",")
		name, rest, _ := entry.Cut(":")
		switch _, known := name.KnownText(); {
		case known && !name.Is("gpu", "gres/gpu"):
		case !known || gpus != nil:
			return newUnknownCount(entry)
		case rest == nil:
			gpus = symbolic.Derive(1, entry)
		default:
			gpus = parseTypedCount(rest)
		}
	}
	return gpus
}

// ResolveAllocation returns the context of srun without options in a job with request r. A count that r does not determine is
// nil.
func (r Request) ResolveAllocation() workload.ExecContext {
	context := workload.ExecContext{Nodes: r.Nodes, Tasks: r.Tasks, TasksPerNode: r.TasksPerNode, GPUsPerTask: r.GPUsPerTask}
	context.GPUs = selectNonNil(r.GPUsPerNode, r.Gres)
	if context.Nodes == nil {
		context.Nodes = selectNonNil(divideCounts(r.Tasks, r.TasksPerNode), divideCounts(r.TotalGPUs, context.GPUs))
	}
	if context.Tasks == nil && r.GPUsPerTask != nil {
		context.Tasks = divideCounts(r.TotalGPUs, r.GPUsPerTask)
	}
	if context.GPUs == nil {
		context.GPUs = divideCounts(r.TotalGPUs, context.Nodes)
	}
	switch {
	case context.TasksPerNode != nil:
	case r.TasksPerGPU != nil:
		context.TasksPerNode = workload.MultiplyCounts(r.TasksPerGPU, context.GPUs)
	case context.Tasks == nil:
		context.TasksPerNode = symbolic.Derive(1)
	}
	distributeTasks(&context)
	if context.GPUs == nil {
		context.GPUs = workload.MultiplyCounts(r.GPUsPerTask, context.TasksPerNode)
	}
	return context
}

// ResolveStep returns the context of an srun with request r inside job.
func (r Request) ResolveStep(job workload.ExecContext) workload.ExecContext {
	context := job
	context.Nodes = selectNonNil(r.Nodes, job.Nodes)
	switch {
	case r.Tasks != nil:
		context.Tasks, context.TasksPerNode = r.Tasks, r.TasksPerNode
		if r.Nodes == nil {
			context.Nodes = selectNonNil(divideCounts(r.Tasks, r.TasksPerNode), job.Nodes)
		}
	case r.TasksPerNode != nil:
		context.Tasks, context.TasksPerNode = nil, r.TasksPerNode
	case r.Nodes != nil:
		context.Tasks = nil
	}
	distributeTasks(&context)
	context.GPUsPerTask = selectNonNil(r.GPUsPerTask, job.GPUsPerTask)
	switch {
	case r.GPUsPerNode != nil || r.Gres != nil:
		context.GPUs, context.GPUsPerTask = selectNonNil(r.GPUsPerNode, r.Gres), r.GPUsPerTask
	case r.TotalGPUs != nil:
		context.GPUs, context.GPUsPerTask = divideCounts(r.TotalGPUs, context.Nodes), r.GPUsPerTask
	case context.GPUsPerTask != nil:
		context.GPUs = workload.MultiplyCounts(context.GPUsPerTask, context.TasksPerNode)
	}
	return context
}

// distributeTasks completes the task counts of context. Tasks takes precedence over TasksPerNode, which is then a
// maximum.
func distributeTasks(context *workload.ExecContext) {
	tasks := context.Tasks.PositiveInt()
	if tasks == 1 || tasks > 0 && tasks < context.Nodes.PositiveInt() {
		context.Nodes = context.Tasks
	}
	switch {
	case context.Tasks == nil:
		context.Tasks = workload.MultiplyCounts(context.TasksPerNode, context.Nodes)
	case tasks > 0 && context.Nodes.PositiveInt() > 0:
		context.TasksPerNode = divideCounts(context.Tasks, context.Nodes)
	}
}

func selectNonNil(a, b symbolic.Value) symbolic.Value {
	if a != nil {
		return a
	}
	return b
}

func divideCounts(a, b symbolic.Value) symbolic.Value {
	if a.PositiveInt() == 0 || b.PositiveInt() == 0 || a.PositiveInt()%b.PositiveInt() != 0 {
		return nil
	}
	return symbolic.Derive(a.PositiveInt()/b.PositiveInt(), a, b)
}
