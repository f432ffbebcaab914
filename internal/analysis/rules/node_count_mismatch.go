package rules

import (
	"slices"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

func checkNodeCount(w *workload.Workload, step *workload.Step) diag.List {
	requested, allocated := step.Context.Nodes, step.Context.Group.Nodes
	switch spawner := step.Context.Spawner; {
	case spawner == workload.Srun && allocated.PositiveInt() > 0 && requested.PositiveInt() > allocated.PositiveInt():
		return workload.DowngradeOnDefault(diag.NodeCountMismatch.Errorf(step.Context.Pos, "srun requests %d nodes, but the job has %d", requested.PositiveInt(), allocated.PositiveInt()).
			WithNote(allocated.Pos(), "the nodes are requested here"), requested, allocated)
	case step.Launch == nil:
		return checkProgramNodes(w, step)
	case !isPerNode(step):
		return checkHostListLauncher(w, step)
	case spawner == workload.BatchShell:
		return checkBatchShellLauncher(w, step)
	case spawner != workload.Kubelet && !step.Background && step.Repeated && !mayHaveReplicas(step) && step.Launch.Nodes.PositiveInt() > 1:
		d := diag.NodeCountMismatch.Errorf(step.Context.Pos, "this loop waits for the first node, which waits for the others").
			WithSuggestion("end the command with &, and wait after the loop; or let one srun start all the nodes")
		return workload.DowngradeOnDefault(d, step.Launch.Nodes)
	}
	if diagnostics := checkLauncherNodes(w, step); diagnostics != nil {
		return diagnostics
	}
	return checkLaunchedProgramNodes(step)
}

// checkLaunchedProgramNodes compares the node count in the program's arguments with the launcher's.
func checkLaunchedProgramNodes(step *workload.Step) diag.List {
	configured, launched := step.Counts.Nodes, step.Launch.Nodes
	if n := configured.Value.PositiveInt(); !step.Counts.RequiresNodes || n == 0 || launched.PositiveInt() == 0 || n == launched.PositiveInt() {
		return nil
	}
	d := diag.NodeCountMismatch.Errorf(configured.Locate(step.Pos), "%s is %s, but %s runs on %s",
		configured.Name, configured.Value, step.Launch.Name, diag.FormatCount(launched.PositiveInt(), getNodeNoun(step)))
	return workload.DowngradeOnDefault(workload.AddOriginNote(d, configured.Value), configured.Value, launched)
}

// listCandidateNodeCounts returns the node counts on which step may run, the most probable first, or nil if they are
// unknown.
func listCandidateNodeCounts(w *workload.Workload, step *workload.Step) []int {
	context := step.Context
	if context.Spawner != workload.Kubelet {
		isStartedIncrementally := step.Background && step.Repeated || hasOtherStep(w, step, func(other *workload.Step) bool {
			return other.Launch != nil && (other.Background || step.Background)
		})
		if isStartedIncrementally || context.Spawner != workload.Srun || context.Nodes.PositiveInt() == 0 {
			return nil
		}
		return []int{context.Nodes.PositiveInt(), context.Tasks.PositiveInt()} // Each task may act as a node.
	}
	launcherNodeCount, totalCount := context.Nodes.PositiveInt(), countTotalNodes(w)
	if totalCount == 0 {
		return nil
	}
	for peer := range listPeers(w, step) {
		launcherNodeCount += peer.Context.Nodes.PositiveInt()
	}
	if w.Operator.IsSingleWorld {
		return []int{totalCount, launcherNodeCount}
	}
	counts := []int{launcherNodeCount, totalCount}
	if perNodeCount := context.Nodes.PositiveInt() / max(context.Group.Replicas, 1); perNodeCount > 1 {
		counts = append(counts, perNodeCount, context.Nodes.PositiveInt()) // Each Job or each group may be a separate world.
	}
	return counts
}

func checkLauncherNodes(w *workload.Workload, step *workload.Step) diag.List {
	l, noun := step.Launch, getNodeNoun(step)
	setting := l.Get(workload.Nodes)
	minNodes, maxNodes := l.MinNodes, l.MaxNodes
	if minNodes == nil {
		if l.HasRole(workload.Standalone) { // which is broken-rendezvous
			return nil
		}
		minNodes, maxNodes = l.Nodes, l.Nodes
	}
	if minNodes.PositiveInt() == 0 || maxNodes.PositiveInt() == 0 {
		return nil
	}
	nodeCounts := listCandidateNodeCounts(w, step)
	if allocated := step.Context.Group.Nodes.PositiveInt(); nodeCounts == nil && w.Source == workload.Sbatch && allocated > 0 && allocated < minNodes.PositiveInt() {
		nodeCounts = []int{allocated}
	}
	pos, expectation := setting.Locate(l.Pos), l.Name+" expects "+formatNodeRange(minNodes, maxNodes)
	lacksNodeRequest := w.Source == workload.Sbatch && step.Context.Spawner == workload.Srun && step.Context.Nodes == nil && step.Context.Tasks == nil
	if lacksNodeRequest && minNodes.PositiveInt() > 1 && len(w.Unresolved) == 0 {
		return diag.List{diag.NodeCountMismatch.Warnf(pos, "%s, but the script requests no nodes", expectation).
			WithSuggestion("add #SBATCH --nodes=%d, unless sbatch is always given it", maxNodes.PositiveInt())}
	}
	if nodeCounts == nil || slices.ContainsFunc(nodeCounts, func(n int) bool { return minNodes.PositiveInt() <= n && n <= maxNodes.PositiveInt() }) ||
		step.ByNodeRank && maxNodes.PositiveInt() < nodeCounts[0] {
		return nil
	}
	d := diag.NodeCountMismatch.Errorf(pos, "%s, but runs on %s", expectation, diag.FormatCount(nodeCounts[0], noun))
	d = workload.AddOriginNote(d, setting.Value).WithNote(step.Context.Nodes.Pos(), "the %ss are requested here", noun)
	if setting.Name == "" {
		d = d.WithNote(source.Span{}, "without %s, each %s trains alone", l.Options.GetName(workload.Nodes), noun)
	}
	if setting.Value.Has(symbolic.Literal) && setting.Value[0].Variable == "WORLD_SIZE" {
		d = d.WithNote(source.Span{}, "WORLD_SIZE counts processes, not %ss", noun)
	}
	d = d.WithSuggestion("pass %s=%d", l.Options.GetName(workload.Nodes), nodeCounts[0])
	isUncertain := maxNodes.PositiveInt() == 1 && mayBeIndependent(w, step) || l.MayConfigureNodes
	return workload.DowngradeOnDefault(downgradeIf(isUncertain, d), setting.Value, step.Context.Nodes)
}

// mayBeIndependent reports whether the copies of a step look like separate runs, as in a sweep.
func mayBeIndependent(w *workload.Workload, step *workload.Step) bool {
	return w.Operator.IsGeneralPurpose || slices.ContainsFunc(step.Args, func(arg symbolic.Value) bool {
		return arg.Has(symbolic.NodeRank, symbolic.TaskRank)
	})
}

func formatNodeRange(minNodes, maxNodes symbolic.Value) string {
	if minNodes.PositiveInt() == maxNodes.PositiveInt() {
		return diag.FormatCount(maxNodes.PositiveInt(), "node")
	}
	return minNodes.String() + " to " + diag.FormatCount(maxNodes.PositiveInt(), "node")
}

// mayUseOtherNodes reports whether another step of w may start processes on the other nodes.
func mayUseOtherNodes(w *workload.Workload, step *workload.Step) bool {
	return hasOtherStep(w, step, func(other *workload.Step) bool {
		return other.Context.Spawner != workload.BatchShell || other.Launch != nil && !isPerNode(other) || other.IsOpaque()
	})
}

func checkBatchShellLauncher(w *workload.Workload, step *workload.Step) diag.List {
	l, allocated := step.Launch, step.Context.Group.Nodes
	if slices.ContainsFunc(step.Wrapper, func(word symbolic.Value) bool { return word.Pattern() == symbolic.Placeholder }) {
		return nil // the unknown word may be srun
	}
	minNodes := l.MinNodes
	// The peers of a multi-node launcher must already be running. A single-node launcher may be one part of the job.
	peersStarted := step.Background || step.Conditional || hasOtherStep(w, step, func(other *workload.Step) bool {
		return other.Background || other.Context.Spawner == workload.Remote
	})
	if minNodes.PositiveInt() > 1 && peersStarted && mayUseOtherNodes(w, step) || minNodes.PositiveInt() < 2 && (allocated.PositiveInt() < 2 || mayUseOtherNodes(w, step)) {
		return nil
	}
	if allocated.PositiveInt() == 1 {
		setting := l.Get(workload.Nodes)
		d := diag.NodeCountMismatch.Errorf(setting.Locate(l.Pos), "%s waits for %d nodes, but the job has 1", l.Name, minNodes.PositiveInt())
		return workload.DowngradeOnDefault(workload.AddOriginNote(d, minNodes).WithNote(allocated.Pos(), "the node is requested here"), minNodes, allocated)
	}
	d := diag.NodeCountMismatch.Errorf(l.Pos, "%s runs on the first node only: nothing starts it on the others", l.Name)
	if allocated != nil {
		d = d.WithNote(allocated.Pos(), "the nodes are requested here")
	}
	// A configuration file or another script may use the other nodes, and one job per node may be intended.
	isUncertain := l.Incomplete || allocated == nil || hasOtherStep(w, step, (*workload.Step).IsOpaque)
	return workload.DowngradeOnDefault(downgradeIf(isUncertain, d.WithSuggestion("start it with srun, one task on each node")), minNodes, allocated)
}

// checkHostListLauncher checks a launcher that runs once and connects to the nodes in a host list.
func checkHostListLauncher(w *workload.Workload, step *workload.Step) diag.List {
	l, allocated := step.Launch, step.Context.Group.Nodes
	nodes, hosts := l.Get(workload.Nodes), l.Get(workload.Hosts)
	expected := nodes.Value.PositiveInt()
	switch {
	case w.Source != workload.Sbatch:
	case expected > 0 && allocated.PositiveInt() > 0 && expected != allocated.PositiveInt() && (expected > allocated.PositiveInt() || !mayUseOtherNodes(w, step) && !mayHaveReplicas(step)):
		d := diag.NodeCountMismatch.Errorf(nodes.Locate(l.Pos), "%s expects %s, but the job has %d",
			l.Name, diag.FormatCount(expected, "node"), allocated.PositiveInt())
		return workload.DowngradeOnDefault(workload.AddOriginNote(d, nodes.Value).WithNote(allocated.Pos(), "the nodes are requested here"), nodes.Value, allocated)
	case !l.LacksHosts:
	case expected > 1 || allocated.PositiveInt() > 1 && (mayHaveReplicas(step) || !mayUseOtherNodes(w, step)):
		d := diag.NodeCountMismatch.Errorf(hosts.Locate(l.Pos), "%s has no list of hosts, so it cannot join several nodes", l.Name).
			WithSuggestion("write the job's hosts to a file, pass it as %s, and run %s once, without srun", l.Options.GetName(workload.Hosts), l.Name)
		return workload.DowngradeOnDefault(downgradeIf(hosts.Name == "", d), nodes.Value) // the site may provide /job/hostfile
	}
	return nil
}

// checkProgramNodes checks a program that is started without a launcher.
func checkProgramNodes(w *workload.Workload, step *workload.Step) diag.List {
	configured, allocated := step.Counts.Nodes, step.Context.Group.Nodes
	n, localCount, totalCount := configured.Value.PositiveInt(), step.Context.Nodes.PositiveInt(), countTotalNodes(w)
	switch {
	case step.IsOpaque() || step.Context.Spawner == workload.Remote:
	case step.Context.Spawner == workload.BatchShell:
		hasLauncher := hasOtherStep(w, step, func(other *workload.Step) bool { return other.Launch != nil })
		if step == w.Steps[len(w.Steps)-1] && allocated.PositiveInt() > 1 && !hasLauncher && !mayUseOtherNodes(w, step) {
			d := diag.NodeCountMismatch.Errorf(step.Pos, "this runs on the first node only: nothing starts it on the others").
				WithNote(allocated.Pos(), "the nodes are requested here").WithSuggestion("start it with srun")
			return workload.DowngradeOnDefault(downgradeIf(!step.Counts.RequiresNodes, d), allocated) // the program may call srun itself
		}
	case n > 0 && totalCount > 0 && localCount > 0 && n != localCount && n != totalCount && !step.Background:
		d := diag.NodeCountMismatch.Errorf(configured.Locate(step.Pos), "%s is %d, but the program runs on %s", configured.Name, n, diag.FormatCount(totalCount, getNodeNoun(step)))
		d = workload.AddOriginNote(d, configured.Value).WithNote(step.Context.Nodes.Pos(), "the %ss are requested here", getNodeNoun(step))
		return workload.DowngradeOnDefault(downgradeIf(!step.Counts.RequiresNodes, d), configured.Value, step.Context.Nodes)
	}
	return nil
}

// countTotalNodes counts the nodes of all groups. It is 0 unless each count is known.
func countTotalNodes(w *workload.Workload) (total int) {
	for _, group := range w.Groups {
		if group.Nodes.PositiveInt() == 0 {
			return 0
		}
		total += group.Nodes.PositiveInt()
	}
	return total
}
