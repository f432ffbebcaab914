package explain

import (
	"cmp"
	"fmt"
	"slices"

	"trainc.dev/trainc/internal/secret"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// maxUnresolvedNotes limits the number of notes about unresolved constructs.
const maxUnresolvedNotes = 4

// workloadReader populates a Job from a workload.
type workloadReader struct {
	*Job
	w      *workload.Workload
	steps  []*workload.Step
	masker *secret.Masker
}

// describeWorkload returns the description of w.
func describeWorkload(w *workload.Workload, masker *secret.Masker) *Job {
	r := workloadReader{
		Job: &Job{Name: w.Name.String(), File: w.Pos.FileName(), Target: string(w.Source), Parallel: unknownParallel, Batch: unknownBatch},
		w:   w, steps: selectTrainingSteps(w), masker: masker,
	}
	registerStepSecrets(masker, r.steps)
	r.readNodes()
	r.readRanks()
	r.readCommands()
	if r.isSingleLaunch() {
		step := r.steps[0]
		if step.Launch != nil {
			r.Launcher = step.Launch.Name
		}
		r.readParallel(step.Counts)
		r.readBatch(step.Counts)
		r.readRendezvous(r.steps[len(r.steps)-1])
	} else if len(r.steps) > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("%d different steps may train, so only their common values are shown", len(r.steps)))
	}
	for _, unresolved := range w.Unresolved[:min(len(w.Unresolved), maxUnresolvedNotes)] {
		r.addNote(unresolved.Pos, unresolved.Text)
	}
	return r.Job
}

func (r workloadReader) addNote(pos source.Span, text string) {
	if pos.IsValid() {
		text += fmt.Sprintf(" (line %d)", pos.Line())
	}
	if !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

// selectTrainingSteps returns the steps that most probably train, without the preparatory steps.
func selectTrainingSteps(w *workload.Workload) []*workload.Step {
	for _, isTraining := range []func(*workload.Step) bool{
		func(s *workload.Step) bool { return s.Launch != nil },
		func(s *workload.Step) bool { return s.Context.Spawner != workload.BatchShell && !s.IsOpaque() },
		func(s *workload.Step) bool { return s.Context.Spawner != workload.BatchShell },
		func(s *workload.Step) bool { return !s.IsOpaque() },
	} {
		if steps := slices.DeleteFunc(slices.Clone(w.Steps), func(s *workload.Step) bool { return !isTraining(s) }); len(steps) > 0 {
			return steps
		}
	}
	return w.Steps
}

// isSingleLaunch reports whether all steps run the same program, at most once in each group.
func (r workloadReader) isSingleLaunch() bool {
	for i, step := range r.steps {
		if step.Program.String() != r.steps[0].Program.String() ||
			slices.ContainsFunc(r.steps[:i], func(other *workload.Step) bool { return other.Context.Group == step.Context.Group }) {
			return false
		}
	}
	return len(r.steps) > 0
}

func toCount(v symbolic.Value) Count {
	if n, known := v.Int(); known && n >= 0 {
		return Count(n)
	}
	return Unknown
}

// getCommonCount returns the count of items if it is the same for all of them, or else Unknown.
func getCommonCount[T any](items []T, count func(T) Count) Count {
	if len(items) == 0 || slices.ContainsFunc(items, func(item T) bool { return count(item) != count(items[0]) }) {
		return Unknown
	}
	return count(items[0])
}

// recordValue adds v to Values if the file specifies it, and adds a note if v depends on a default.
func (r workloadReader) recordValue(name string, v symbolic.Value) {
	if part, hasDefault := v.Find(func(p symbolic.Part) bool { return p.Default != "" }); hasDefault {
		r.addNote(source.Span{}, "this applies unless the caller sets $"+part.Default)
	}
	// A value from the operator has the position of the workload.
	if pos := v.Pos(); pos.IsValid() && pos != r.w.Pos {
		r.Values = append(r.Values, Value{Name: name, Value: formatValue(v, r.masker), Origin: FromJob, File: pos.FileName(), Line: pos.Line()})
	}
}

func (r workloadReader) recordDerivedValue(name string, n Count, from string) {
	if n != Unknown {
		r.Values = append(r.Values, Value{Name: name, Value: n.String(), Origin: Derived, From: from})
	}
}

func (r workloadReader) readNodes() {
	hasGPUs := func(g *workload.Group) bool { return toCount(g.GPUs) > 0 }
	var groups []*workload.Group
	for _, group := range r.w.Groups {
		// A driver or coordinator pod without GPUs has no rank.
		if group.Pod != nil && (group.GPUs == nil || group.GPUs.Is("0")) && slices.ContainsFunc(r.w.Groups, hasGPUs) {
			r.addNote(group.Pos, group.Name+" requests no GPUs, and is not counted")
		} else {
			groups = append(groups, group)
		}
	}
	if len(groups) == 0 {
		r.Nodes, r.GPUs = Unknown, Unknown
	}
	for _, group := range groups {
		prefix := ""
		if len(groups) > 1 {
			prefix = group.Name + "."
		}
		r.recordValue(prefix+"nodes", group.Nodes)
		r.recordValue(prefix+"gpusPerNode", r.getGPUsPerNode(group))
		r.Nodes, r.GPUs = r.Nodes.add(toCount(group.Nodes)), r.GPUs.add(toCount(group.Nodes).multiply(toCount(r.getGPUsPerNode(group))))
		if group.MinNodes != nil && !group.MinNodes.ProvablyEqual(group.MaxNodes) {
			r.Elastic = &Elastic{toCount(group.MinNodes), toCount(group.MaxNodes)}
		}
	}
	r.GPUsPerNode = getCommonCount(groups, func(g *workload.Group) Count { return toCount(r.getGPUsPerNode(g)) })
	r.recordDerivedValue("gpus", r.GPUs, "nodes and gpusPerNode")
}

// getGPUsPerNode returns the GPU count of each node in group. A script may request it only on its srun line.
func (r workloadReader) getGPUsPerNode(group *workload.Group) symbolic.Value {
	if group.GPUs == nil && group.Pod == nil && len(r.steps) == 1 {
		return r.steps[0].Context.GPUs
	}
	return group.GPUs
}

func (r workloadReader) readRanks() {
	r.ProcessesPerNode = getCommonCount(r.steps, func(s *workload.Step) Count { return newPositiveCount(r.getProcessesPerNode(s).PositiveInt()) })
	r.Ranks = getCommonCount(r.steps, func(s *workload.Step) Count {
		if world := s.WorldSize(); world != nil || s.Launch == nil && r.getProcessesPerNode(s) == nil {
			return newPositiveCount(world.PositiveInt())
		}
		if s.Launch == nil || r.Elastic != nil {
			return r.Nodes.multiply(r.ProcessesPerNode)
		}
		return Unknown
	})
	if !r.isSingleLaunch() {
		return
	}
	launch := cmp.Or(r.steps[0].Launch, &workload.Launch{})
	nodes, total := launch.Get(workload.Nodes), launch.Get(workload.Processes)
	r.recordValue(nodes.Name, nodes.Value)
	r.recordValue(total.Name, total.Value)
	if total.Value != nil && launch.Get(workload.ProcessesPerNode).Value == nil {
		r.recordDerivedValue("processesPerNode", r.ProcessesPerNode, total.Name)
	} else {
		r.recordValue("processesPerNode", r.getProcessesPerNode(r.steps[0]))
	}
}

// getProcessesPerNode returns the rank count on each node. A single task may start more processes, unless it has one
// GPU.
func (r workloadReader) getProcessesPerNode(s *workload.Step) symbolic.Value {
	switch tasks := s.Context.TasksPerNode; {
	case s.Launch != nil:
		return s.ProcessesPerNode()
	case s.Counts.Devices.Value != nil:
		return s.Counts.Devices.Value
	case tasks.PositiveInt() > 1, !s.IsOpaque() && s.Context.Spawner != workload.BatchShell && tasks.Is("1") && s.Context.GPUs.Is("1"):
		return tasks
	}
	return nil
}
