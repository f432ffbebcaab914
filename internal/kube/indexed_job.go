package kube

import (
	"cmp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// IndexedJob describes the Job of the batch API. It is read only if it is indexed or requests accelerators.
var IndexedJob = &Kind{
	Source: "job", Name: "Job", APIVersion: "batch/v1", Keywords: append([]string{"Indexed"}, acceleratorKeywords...),
	Operator:           workload.Operator{RankVariable: completionIndexVariable, IsGeneralPurpose: true},
	ConditionalLabels:  []ConditionalLabel{{Key: completionIndex, Note: "Kubernetes sets this label only on the pods of an indexed Job"}},
	DeriveName:         func(role Role) (string, string) { return "host name", formatLastIndex(role.Pods) },
	AllowsLeadingDigit: true,
	Read:               readBatchJob,
	CheckDNS:           checkBatchJobDNS,
}

// batchSpec is the spec of a Job, without the template, which addPodSet decodes.
type batchSpec struct {
	batchv1.JobSpec
	Template yamldoc.Any
}

const (
	completionIndex         = "batch.kubernetes.io/job-completion-index"
	completionIndexVariable = "JOB_COMPLETION_INDEX"
)

// readBatchJob reads a standalone Job that is indexed or requests accelerators.
func readBatchJob(j *Job) {
	isIndexed := j.Spec.Get("completionMode").String() == string(batchv1.IndexedCompletion)
	if !isIndexed && !requestsAccelerators(j.Spec.Get("template", "spec")) {
		j.Diagnostics = nil
		return
	}
	podSet := j.readBatchSpec("", j.Spec, isIndexed)
	podSet.Labels["job-name"], podSet.Labels["batch.kubernetes.io/job-name"] = j.Name, j.Name
	if subdomain := podSet.Template.Get("spec", "subdomain"); isIndexed && subdomain != nil && !subdomain.IsPlaceholder() {
		podSet.Group.Address = j.formatAddress("-0." + subdomain.Text)
	}
	if isIndexed {
		j.checkName(Role{Pods: podSet.Group.Nodes.PositiveInt()})
	}
	// Without a rendezvous setting the pods may be independent runs, as in a sweep.
	if !hasRendezvousSetting(podSet.Template) && !podSet.Group.Nodes.Is("1") {
		podSet.Group.PeakNodes = podSet.Group.Nodes
		podSet.Group.Nodes = symbolic.Symbol(symbolic.Unknown, "independent pods", podSet.Group.Nodes.Pos())
	}
	j.addPodSet(podSet)
}

// readBatchSpec reads spec, which belongs to a standalone Job or to the replicated job name.
func (j *Job) readBatchSpec(name string, spec *yamldoc.Node, isIndexed bool) PodSet {
	j.decodeNode(spec, new(batchSpec))
	defaultCount := symbolic.Number(1, spec.Pos())
	parallelism, completions := readCount(spec, "parallelism", defaultCount), readCount(spec, "completions", nil)
	podSet := PodSet{
		Group:    newGroup(name, parallelism, spec),
		Template: j.requireField(spec, "template", "no pod is defined"),
		Labels:   map[string]symbolic.Value{},
		stopped:  spec.Get("activeDeadlineSeconds") != nil || spec.Get("successPolicy") != nil,
	}
	if isIndexed {
		index := newGroupIndex("$"+completionIndexVariable, spec.Pos())
		podSet.Labels[completionIndex] = index
		podSet.DefaultEnv = workload.Env{{Name: completionIndexVariable, Value: index}}
	}
	parallelCount, completionCount := parallelism.PositiveInt(), completions.PositiveInt()
	switch {
	case completions == nil && isIndexed && spec.Get("parallelism") != nil:
		j.rejectField(spec.Get("parallelism"), "an indexed Job that sets parallelism must also set completions, or Kubernetes rejects it")
	case parallelCount == 0 || completionCount == 0:
	case completionCount < parallelCount:
		podSet.Group.Nodes = completions
	case completionCount > parallelCount && hasRendezvousSetting(podSet.Template):
		podSet.Group.Nodes = symbolic.Symbol(symbolic.Unknown, "sequential pods", completions.Pos())
		j.Diagnostics.Add(diag.NodeCountMismatch.Errorf(cmp.Or(spec.Get("parallelism"), spec.Get("completions")).Pos(),
			"only %d of the %d pods run at a time, so the rendezvous never completes", parallelCount, completionCount).WithSuggestion("set parallelism to %d", completionCount))
	}
	switch policy := podSet.Template.Get("spec", "restartPolicy"); {
	case policy.String() == "Always":
		j.rejectField(policy, "a Job's restartPolicy must be Never or OnFailure")
	case policy.String() == "OnFailure" && spec.Get("podFailurePolicy") != nil:
		j.rejectField(policy, "a Job with a podFailurePolicy requires restartPolicy Never")
	default:
		j.checkChoice(policy, "Never", "OnFailure")
	}
	j.checkChoice(spec.Get("completionMode"), string(batchv1.IndexedCompletion), string(batchv1.NonIndexedCompletion))
	return podSet
}

// hasRendezvousSetting reports whether template mentions a rendezvous address or a node rank.
func hasRendezvousSetting(template *yamldoc.Node) bool {
	return template.Contains(func(n *yamldoc.Node) bool {
		text := strings.ToLower(strings.ReplaceAll(n.Text, "-", "_"))
		if strings.Contains(text, "__standalone") {
			return false
		}
		return slices.ContainsFunc([]string{"master_addr", "rdzv_endpoint", "main_process_ip", "coordinator_address", "node_rank"},
			func(keyword string) bool { return strings.Contains(text, keyword) })
	})
}

func checkBatchJobDNS(_ *Job, pod *workload.Pod, host symbolic.Value) (diagnostics diag.List, hasDefaultNames bool) {
	if pod.Template.Spec.Subdomain != "" {
		return nil, true
	}
	d := diag.BrokenRendezvous.Errorf(host.Pos(), "a Job's pods have no DNS names unless they have a subdomain")
	if !strings.Contains(host.String(), ".") { // It may be a Service in another file.
		d.Severity = diag.Warning
	}
	return diag.List{d.WithSuggestion("set the pod's subdomain to the name of a headless Service")}, false
}
