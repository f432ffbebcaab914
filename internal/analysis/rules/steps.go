package rules

import (
	"iter"
	"slices"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/workload"
)

// forEachStep returns a rule that applies check to each step. The condition of a conditional step often tests the count
// being checked, so its diagnostics are warnings, and are reported only if each alternative step has one too.
//
// A step's condition often tests the count in question. So a conditional step gets only warnings, and only if each of
// its alternatives has a diagnostic too.
func forEachStep(check func(*workload.Workload, *workload.Step) diag.List) func(*workload.Workload) diag.List {
	return func(w *workload.Workload) (diagnostics diag.List) {
		stepDiagnostics := map[*workload.Step]diag.List{}
		for _, step := range w.Steps[:min(len(w.Steps), maxSteps)] {
			stepDiagnostics[step] = check(w, step)
		}
		for _, step := range w.Steps {
			if len(stepDiagnostics[step]) == 0 || step.Conditional && hasOtherStep(w, step, func(other *workload.Step) bool {
				return other.Context.Group == step.Context.Group && (other.Launch != nil || step.Launch == nil) && len(stepDiagnostics[other]) == 0
			}) {
				continue
			}
			for _, d := range stepDiagnostics[step] {
				diagnostics.Add(downgradeIf(step.Conditional, d))
			}
		}
		return diagnostics
	}
}

// maxSteps limits the steps and the variables that are compared pairwise.
const maxSteps = 200

func hasOtherStep(w *workload.Workload, step *workload.Step, match func(*workload.Step) bool) bool {
	return slices.ContainsFunc(w.Steps, func(other *workload.Step) bool { return other != step && match(other) })
}

// listPeers yields the steps of other groups that run the same launcher, and so join the same rendezvous.
func listPeers(w *workload.Workload, step *workload.Step) iter.Seq[*workload.Step] {
	return func(yield func(*workload.Step) bool) {
		seen := []*workload.Group{step.Context.Group}
		for _, other := range w.Steps {
			if other.Launch != nil && other.Launch.Name == step.Launch.Name && !slices.Contains(seen, other.Context.Group) {
				if seen = append(seen, other.Context.Group); !yield(other) {
					return
				}
			}
		}
	}
}

// joinsPeers reports whether the launcher of step expects more nodes than its group has.
func joinsPeers(step *workload.Step) bool {
	return step.Launch.Nodes.PositiveInt() > step.Context.Nodes.PositiveInt()
}

func downgradeIf(isUncertain bool, d diag.Diagnostic) diag.Diagnostic {
	if isUncertain {
		d.Severity = diag.Warning
	}
	return d
}

// isPerNode reports whether step is a launcher that must run once on each node.
func isPerNode(step *workload.Step) bool {
	return step.Launch != nil && step.Launch.Mode == workload.PerNode
}

// isDirect reports whether the scheduler itself starts each copy of a Python program.
func isDirect(step *workload.Step) bool {
	return step.Launch == nil && !step.IsOpaque() && (step.Context.Spawner == workload.Srun || step.Context.Spawner == workload.Kubelet)
}

// expectsMultipleNodes reports whether the launcher of step expects more than one node, and whether that is certain.
func expectsMultipleNodes(step *workload.Step) (isMultiNode, isCertain bool) {
	maxNodes := step.Launch.MaxNodes
	if maxNodes == nil || maxNodes.PositiveInt() > 0 {
		return maxNodes.PositiveInt() > 1, true
	}
	return true, step.Context.Nodes.PositiveInt() > 1
}

// mayHaveReplicas reports whether a step may run on several nodes at once.
func mayHaveReplicas(step *workload.Step) bool { return step.Context.Nodes.PositiveInt() != 1 }

// getNodeNoun returns the scheduler's term for a node of step.
func getNodeNoun(step *workload.Step) string {
	if step.Context.Spawner == workload.Kubelet {
		return "pod"
	}
	return "node"
}
