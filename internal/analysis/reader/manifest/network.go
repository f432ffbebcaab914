package manifest

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// checkNetwork reports a rendezvous address that has the form of a pod's name, but does not resolve or is not rank 0.
// The rules report addresses that are unrelated to the job.
func (j *job) checkNetwork() {
	if len(j.Groups) == 1 && j.Groups[0].Nodes.Is("1") {
		return
	}
	for _, step := range j.Steps {
		if pod := step.Context.Group.Pod; !pod.Incomplete && !step.Conditional && pod.Node != nil {
			host, _, _ := step.Rendezvous.Host.Cut(":")
			j.checkHost(step, host)
		}
	}
}

func (j *job) checkHost(step *workload.Step, host symbolic.Value) {
	name, _ := host.KnownText()
	label, _, _ := strings.Cut(name, ".")
	podSet, indexes := j.findPodSet(label)
	group := podSet.Group
	isStatic := step.Rendezvous.Kind == workload.StaticRendezvous
	if isStatic && label == j.SharedService && label != "" && !slices.Contains(j.Services, label) {
		j.Diagnostics.Add(diag.BrokenRendezvous.Warnf(host.Pos(), "%s is the Service of all the pods, so it may not resolve to rank 0", label).
			WithSuggestion("the first pod is %s", j.Groups[0].Address))
	}
	if group == nil && !host.Has(symbolic.FirstHost) || host.DependsOnDefault() || slices.Contains(j.Services, label) {
		return
	}
	pod := step.Context.Group.Pod
	if spec := &pod.Template.Spec; spec.HostNetwork && (spec.DNSPolicy == "" || spec.DNSPolicy == corev1.DNSClusterFirst) {
		// Only a warning, since some sites configure the nodes to use the cluster DNS.
		j.Diagnostics.Add(diag.BrokenRendezvous.Warnf(pod.Node.Get("spec", "hostNetwork").Pos(), "with hostNetwork the pods use the node's DNS, which cannot resolve %s", host).
			WithSuggestion("set dnsPolicy to ClusterFirstWithHostNet"))
		return
	}
	if group == nil {
		return
	}
	if j.Kind.CheckDNS != nil {
		diagnostics, hasDefaultNames := j.Kind.CheckDNS(j.Job, pod, host)
		j.Diagnostics.Add(diagnostics...)
		if !hasDefaultNames {
			return
		}
	}
	switch {
	case group.Address == "":
	case !podSet.HasPod(indexes):
		j.Diagnostics.Add(diag.BrokenRendezvous.Errorf(host.Pos(), "no pod is named %s", label).WithSuggestion("the first pod is %s", group.Address))
	case j.hasWrongNamespace(name, group):
		j.Diagnostics.Add(diag.BrokenRendezvous.Errorf(host.Pos(), "this name does not contain the job's namespace, so it does not resolve").
			WithSuggestion("the first pod is %s", group.Address))
	case j.isNotRankZero(step, group, indexes):
		j.Diagnostics.Add(diag.BrokenRendezvous.Errorf(host.Pos(), "the pods connect to %s, but rank 0 listens on another pod", label).
			WithSuggestion("the first pod is %s", j.Groups[0].Address))
	}
}

// hasWrongNamespace reports whether name, the qualified name of a pod of group, omits the namespace or has a different
// one.
func (j *job) hasWrongNamespace(name string, group *workload.Group) bool {
	rest, isQualified := strings.CutPrefix(name, group.Address+".")
	actual, _, _ := strings.Cut(rest, ".")
	namespace := j.Object.Get("metadata", "namespace")
	return isQualified && (actual == "svc" || namespace.String() != "" && !namespace.IsPlaceholder() && actual != namespace.Text && strings.Contains(rest, ".svc"))
}

// findPodSet returns the PodSet whose pod names match label, and the indexes in label. Its Group is nil if none matches.
func (j *job) findPodSet(label string) (kube.PodSet, []int) {
	for _, podSet := range j.PodSets {
		prefix := strings.TrimSuffix(j.LiteralName+"-"+strings.ToLower(podSet.Group.Name), "-") + "-"
		rest, isNamed := strings.CutPrefix(label, prefix)
		if !isNamed || strings.Trim(rest, "0123456789-") != "" {
			continue
		}
		var indexes []int
		for text := range strings.SplitSeq(rest, "-") {
			index, _ := strconv.Atoi(text)
			indexes = append(indexes, index)
		}
		return podSet, indexes
	}
	return kube.PodSet{}, nil
}

// isNotRankZero reports whether step uses the operator's rank, and the pod of group at indexes is not rank 0.
func (j *job) isNotRankZero(step *workload.Step, group *workload.Group, indexes []int) bool {
	if step.Rendezvous.Kind != workload.StaticRendezvous || step.Launch.Incomplete {
		return false
	}
	rank := step.Launch.Get(workload.NodeRank).Value
	if len(rank) != 1 || !rank.Has(symbolic.NodeRank) || group.Replicas > 1 {
		return false
	}
	return slices.Max(indexes) > 0 || j.Operator.IsSingleWorld && group != j.Groups[0]
}
