package rules

import (
	"fmt"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

func checkDuplicateRank(w *workload.Workload, step *workload.Step) diag.List {
	switch {
	case step.Launch == nil:
		return checkProgramRank(step)
	case !isPerNode(step) || step.Rendezvous.Kind != workload.StaticRendezvous:
		return nil
	}
	isMultiNode, isCertain := expectsMultipleNodes(step)
	l, noun := step.Launch, getNodeNoun(step)
	rank, flag := l.Get(workload.NodeRank), l.Options.GetName(workload.NodeRank)
	if !isMultiNode {
		return nil
	}
	if d, ok := checkPeerRanks(w, step); ok {
		return workload.DowngradeOnDefault(d, rank.Value)
	}
	// In a loop of single-node steps, Slurm's rank variables are 0 in each iteration.
	isStepPerNode := step.Repeated && step.Background && step.Context.Spawner == workload.Srun && !mayHaveReplicas(step)
	if isStepPerNode && isCertain && !l.Incomplete && step.Rendezvous.IsRankLoopInvariant {
		return diag.List{diag.DuplicateRank.Errorf(rank.Locate(l.Pos), "every iteration of the loop starts a node as rank 0").
			WithSuggestion("pass the iteration index as %s", flag)}
	}
	if !mayHaveReplicas(step) {
		return nil
	}
	pos, dependency := rank.Locate(l.Pos), rank.Value
	isExpandedOnce := step.Rendezvous.SharedRank == workload.Certain
	if isExpandedOnce {
		dependency = nil // Every node receives the same rank, regardless of the default.
	}
	d := diag.DuplicateRank.Errorf(pos, "every %s starts as rank 0", noun).WithSuggestion("pass %s=%s", flag, formatRankVariable(w, step))
	switch n, isFixed := rank.Value.Int(); {
	case rank.Name == "" && !l.Incomplete:
		d = d.WithNote(source.Span{}, "%s is given no %s, and a static rendezvous assigns no ranks", l.Name, flag)
		if step.Env.Get("RANK") != nil || step.Env.Get("NODE_RANK") != nil {
			d = d.WithNote(source.Span{}, "it reads neither RANK nor NODE_RANK")
		}
	case isExpandedEarly(rank.Value):
		d = addEarlyExpansionNote(workload.AddOriginNote(d, rank.Value), step)
	case isFixed:
		d.Message = fmt.Sprintf("every %s starts as rank %d", noun, n)
		d = workload.AddOriginNote(d, rank.Value)
	case len(rank.Value) == 1 && rank.Value.Has(symbolic.LocalRank):
		d = d.WithNote(source.Span{}, "%s counts the tasks of one node", rank.Value)
	case len(rank.Value) == 1 && rank.Value.Has(symbolic.NodeRank) && repeatsRanksPerJob(step):
		d.Message = "pods of different Jobs get the same rank"
		d = d.WithNote(step.Context.Group.Pos, "the completion index starts from 0 in each of the %d replicas", step.Context.Group.Replicas).
			WithSuggestion("use one replica, or add the job index times the pods of a Job")
	case rank.Value.Has(symbolic.Unknown, symbolic.Input, symbolic.JobWide) && step.Rendezvous.SharedRank != workload.Unproven:
		d.Message = "every node gets the same rank"
		d = downgradeIf(!isExpandedOnce, addEarlyExpansionNote(workload.AddOriginNote(d, rank.Value), step)) // a task's shell may expand the text again
	default:
		return nil
	}
	// Unknown settings may select a dynamic rendezvous.
	return workload.DowngradeOnDefault(downgradeIf(!isCertain || l.Incomplete && l.Get(workload.Backend).Name == "", d), dependency, l.Get(workload.Nodes).Value)
}

func formatRankVariable(w *workload.Workload, step *workload.Step) string {
	switch {
	case step.Context.Spawner != workload.Kubelet:
		return "$SLURM_NODEID, inside bash -c '...' so that each node expands it"
	case w.Operator.RankPrerequisite != "" && step.Env.Get(w.Operator.RankVariable) == nil:
		return "$" + w.Operator.RankVariable + ", and " + w.Operator.RankPrerequisite
	}
	return "$" + w.Operator.RankVariable
}

func isExpandedEarly(v symbolic.Value) bool {
	return slices.ContainsFunc(v, func(p symbolic.Part) bool { return p.ExpandedEarly != "" && p.Kind == symbolic.Literal })
}

func addEarlyExpansionNote(d diag.Diagnostic, step *workload.Step) diag.Diagnostic {
	return d.WithNote(step.Context.Pos, "the batch shell expands this once, before srun starts the tasks").
		WithSuggestion("run the command through bash -c '...' so that each task expands it")
}

func repeatsRanksPerJob(step *workload.Step) bool {
	replicas := step.Context.Group.Replicas
	return replicas > 1 && step.Launch.Nodes.PositiveInt() > step.Context.Nodes.PositiveInt()/replicas
}

// checkPeerRanks reports a node rank that a pod of an earlier group also has.
func checkPeerRanks(w *workload.Workload, step *workload.Step) (diag.Diagnostic, bool) {
	getLowestRank := func(step *workload.Step) (int, bool) {
		rank := step.Launch.Get(workload.NodeRank).Value
		if rank == nil && !step.Launch.Incomplete || len(rank) == 1 && rank[0].PerGroup && rank.Has(symbolic.NodeRank) {
			return 0, true
		}
		return rank.Int()
	}
	localCount, known := getLowestRank(step)
	for peer := range listPeers(w, step) {
		peerSetting, isPeerKnown := getLowestRank(peer)
		if known && isPeerKnown && localCount == peerSetting && peer.Pos.Line() <= step.Pos.Line() && !peer.Conditional && joinsPeers(step) {
			return diag.DuplicateRank.Errorf(step.Launch.Get(workload.NodeRank).Locate(step.Launch.Pos), "two pods start as rank %d", localCount).
				WithNote(peer.Context.Group.Pos, "a pod of %s has that rank too", peer.Context.Group.Name).WithSuggestion("assign a distinct rank to each pod"), true
		}
	}
	return diag.Diagnostic{}, false
}

// checkProgramRank checks the rank arguments and variables of a step that has no launcher.
func checkProgramRank(step *workload.Step) diag.List {
	if step.Context.Spawner != workload.Srun && step.Context.Spawner != workload.Kubelet || step.Context.Tasks.PositiveInt() == 1 {
		return nil
	}
	for i, arg := range step.Args {
		name, v, hasValue := arg.Cut("=")
		if !hasValue && i > 0 {
			name, v = step.Args[i-1], arg
		}
		if isExpandedEarly(v) && strings.Contains(strings.ToLower(name.Pattern()), "rank") {
			d := diag.DuplicateRank.Errorf(workload.Option{Value: v, Pos: name.Pos()}.Locate(step.Pos), "every task gets %s %s", name, v)
			return workload.DowngradeOnDefault(downgradeIf(step.Context.Tasks.PositiveInt() == 0, addEarlyExpansionNote(workload.AddOriginNote(d, v), step)), step.Context.Tasks)
		}
	}
	// These are warnings, because the program may read its rank from the scheduler's variables.
	for _, name := range []string{"RANK", "LOCAL_RANK", "NODE_RANK"} {
		v := step.Env.Get(name)
		if _, isFixed := v.Int(); isDirect(step) && isExpandedEarly(v) {
			return diag.List{addEarlyExpansionNote(diag.DuplicateRank.Warnf(v.Pos(), "every task gets %s=%s", name, v), step)}
		} else if isDirect(step) && isFixed && name == "RANK" && step.Context.Tasks.PositiveInt() > 1 {
			return workload.DowngradeOnDefault(diag.DuplicateRank.Warnf(workload.Option{Value: v}.Locate(step.Pos), "every process gets RANK=%s", v), v)
		}
	}
	return nil
}
