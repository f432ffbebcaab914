package kube

import (
	"cmp"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

func (p pyTorchJob) checkContainerName(containers *yamldoc.Node) {
	items := containers.Items()
	if len(items) == 0 || containers.FindByName("pytorch") != nil || containers.IsIncomplete() ||
		slices.ContainsFunc(items, func(c *yamldoc.Node) bool { return c.Get("name").IsPlaceholder() }) {
		return
	}
	main := items[findMainContainer(items)]
	p.Diagnostics.Add(diag.InvalidName.Errorf(cmp.Or(main.Get("name"), main).Pos(), "no container is named pytorch, so the operator rejects the job").
		WithSuggestion("rename this container to pytorch"))
}

func (p pyTorchJob) checkReplicas() {
	if n, known := p.masterCount.Int(); known && n != 1 {
		p.Diagnostics.Add(diag.InvalidField.Errorf(p.masterCount.Pos(), "there must be exactly 1 Master, or the operator rejects the job").
			WithSuggestion("make the other pods Workers"))
	}
	if n, known := p.workerCount.Int(); known && n < 1 { // Older operators accept 0.
		p.Diagnostics.Add(diag.InvalidField.Warnf(p.workerCount.Pos(), "the operator rejects a Worker role without replicas").WithSuggestion("remove the Worker role"))
	}
	if p.elastic == nil {
		return
	}
	if p.worker == nil && p.master != nil && !p.Spec.IsIncomplete() {
		p.rejectField(p.elastic, "elasticPolicy needs a Worker role, or the operator rejects the job")
	}
	if standalone := p.elastic.Get("standalone"); standalone.IsTrue() {
		p.Diagnostics.Add(diag.BrokenRendezvous.Warnf(standalone.Pos(), "standalone sets PET_STANDALONE to the empty string, on which torchrun fails"))
	}
	if minimum, maximum := p.readElasticRange(); maximum.PositiveInt() > 0 && minimum.PositiveInt() > maximum.PositiveInt() {
		p.Diagnostics.Add(diag.NodeCountMismatch.Errorf(minimum.Pos(), "minReplicas exceeds maxReplicas").WithNote(maximum.Pos(), "maxReplicas is %s", maximum))
	}
}

// checkWithoutLauncher checks the counts in the spec if no step has a launcher. Otherwise the rules check them.
func (p pyTorchJob) checkWithoutLauncher() {
	if slices.ContainsFunc(p.Steps, func(step *workload.Step) bool { return step.Launch != nil }) {
		return
	}
	minimum, _ := p.readElasticRange()
	if podCount := addCounts(p.workerCount, p.masterCount); podCount.PositiveInt() > 0 && minimum.PositiveInt() > podCount.PositiveInt() && p.elastic.Get("metrics") == nil {
		p.Diagnostics.Add(diag.NodeCountMismatch.Errorf(minimum.Pos(), "the job waits for at least %s pods, but has %s", minimum, podCount).
			WithNote(podCount.Pos(), "the replicas are set here"))
	}
	if p.master == nil && p.elastic == nil && p.workerCount.PositiveInt() > 1 && !p.Spec.IsIncomplete() && !hasRendezvousSetting(p.worker) {
		p.Diagnostics.Add(diag.BrokenRendezvous.Warnf(p.worker.Pos(), "without a Master or an elasticPolicy the operator sets no address and no rank, so the rendezvous fails").
			WithSuggestion("add a Master or an elasticPolicy"))
	}
	for _, group := range p.Groups {
		if processCount, gpuCount := p.readProcessCount(), group.GPUs.PositiveInt(); gpuCount > 0 && processCount.PositiveInt() > gpuCount {
			p.Diagnostics.Add(diag.GPUCountMismatch.Warnf(processCount.Pos(), "the job specifies %s processes in a pod that has %s", processCount, diag.FormatCount(gpuCount, "GPU")))
		}
	}
}

// checkOverriddenEnv reports a count in env that the operator replaces with another.
func (p pyTorchJob) checkOverriddenEnv(podSet PodSet) {
	env := podSet.Template.Get("spec", "containers").FindByName("pytorch").Get("env")
	for _, name := range []string{"WORLD_SIZE", "PET_NNODES"} {
		explicit, injected := readCount(env.FindByName(name), "value", nil), podSet.InjectedEnv.Get(name)
		if explicit.PositiveInt() > 0 && injected.PositiveInt() > 0 && explicit.PositiveInt() != injected.PositiveInt() && !env.IsIncomplete() {
			p.Diagnostics.Add(diag.NodeCountMismatch.Warnf(explicit.Pos(), "%s is %s here, but the operator replaces it with %s", name, explicit, injected).
				WithNote(injected.Pos(), "that value is derived from replicas and nprocPerNode"))
		}
	}
}

func (p pyTorchJob) checkProcesses() {
	n := p.Spec.Get("nprocPerNode")
	if deprecated := p.elastic.Get("nProcPerNode"); n != nil && deprecated != nil {
		p.Diagnostics.Add(diag.InvalidField.Errorf(deprecated.Pos(), "the operator rejects a job with both nProcPerNode and nprocPerNode").
			WithNote(n.Pos(), "keep nprocPerNode, which is set here"))
	}
	if _, isNumber := n.Int(); n.IsScalar() && !isNumber && !n.IsPlaceholder() && !slices.Contains([]string{"auto", "gpu", "cpu", "xpu"}, n.Text) {
		p.rejectField(n, "nprocPerNode must be a number, auto, gpu or cpu, or torchrun fails")
	}
}

// checkRunPolicy reports the policies under which the pods of replicaSpec never release their GPUs.
func (p pyTorchJob) checkRunPolicy(replicaSpec *yamldoc.Node) {
	if policy := replicaSpec.Get("restartPolicy"); policy.String() == "Always" {
		p.Diagnostics.Add(diag.NeverCompletes.Warnf(policy.Pos(), "restartPolicy is Always, so the training restarts each time that it succeeds").WithSuggestion("use OnFailure or Never"))
	}
	cleanPodPolicy := p.Spec.Get("runPolicy", "cleanPodPolicy")
	if deadline := p.Spec.Get("runPolicy", "activeDeadlineSeconds"); deadline != nil && (cleanPodPolicy == nil || strings.EqualFold(cleanPodPolicy.Text, "None")) {
		p.Diagnostics.Add(diag.NeverCompletes.Warnf(deadline.Pos(), "after activeDeadlineSeconds the job fails, but its pods continue to run and keep their GPUs").
			WithSuggestion("set runPolicy.cleanPodPolicy to Running"))
	}
}
