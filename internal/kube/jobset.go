package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// JobSetUID is the label and the annotation in which JobSet 0.9 and later give a pod the JobSet's uid.
const JobSetUID = jobSetPrefix + "jobset-uid"

// JobSet describes the JobSet of jobset.x-k8s.io.
var JobSet = &Kind{
	Source: "jobset", Name: "JobSet", APIVersion: "jobset.x-k8s.io/v1alpha2", SpecField: "replicatedJobs",
	Operator:          workload.Operator{RankVariable: completionIndexVariable},
	ConditionalLabels: []ConditionalLabel{{Key: jobSetPrefix + "coordinator", Suggestion: "set the JobSet's spec.coordinator"}},
	DeriveName:        deriveJobSetName,
	Read:              readJobSet,
	CheckDNS:          checkJobSetDNS,
}

// traincChart describes the chart that the helm target writes. Its values are a JobSet without kind, and the image.
var traincChart = Chart{
	MatchText: func(text string) bool {
		return strings.Contains(text, "\n  replicatedJobs:") && (strings.HasPrefix(text, "image:") || strings.Contains(text, "\nimage:"))
	},
	Read: func(root *yamldoc.Node) *Job {
		if root.Get("spec", "replicatedJobs") == nil {
			return nil
		}
		j := newJob(JobSet, root)
		j.hasChartImage = true
		readJobSet(j)
		j.readProperties()
		return j
	},
}

func deriveJobSetName(role Role) (nameType, suffix string) {
	jobSuffix := role.formatLastReplica(role.Jobs)
	if role.NonIndexed {
		return "Job name", jobSuffix
	}
	return "pod name", jobSuffix + formatLastIndex(role.Pods) + "-xxxxx"
}

type jobSetSpec struct {
	ReplicatedJobs []struct {
		Name, GroupName string
		Replicas        int32
		DependsOn       []struct{ Name, Status string }
		Template        struct {
			Metadata metav1.ObjectMeta
			Spec     yamldoc.Any
		}
	}
	Network struct {
		EnableDNSHostnames, PublishNotReadyAddresses bool
		Subdomain                                    string
	}
	Coordinator struct {
		ReplicatedJob      string
		JobIndex, PodIndex int32
	}
	FailurePolicy struct {
		MaxRestarts     int32
		RestartStrategy string
		Rules           []yamldoc.Any
	}
	SuccessPolicy struct {
		Operator             string
		TargetReplicatedJobs []string
	}
	Scheduling, StartupPolicy, VolumeClaimPolicies yamldoc.Any
	ActiveDeadlineSeconds                          int64
	Suspend                                        bool
	ManagedBy                                      string
	TTLSecondsAfterFinished                        int32 `json:"ttlSecondsAfterFinished"`
}

const (
	jobSetPrefix       = "jobset.sigs.k8s.io/"
	ruleNameCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_,:"
)

func readJobSet(j *Job) {
	j.decodeNode(j.Spec, new(jobSetSpec))
	j.checkDNSLabel(j.Spec.Get("network", "subdomain"))
	j.hasVolumeClaim = j.Spec.Get("volumeClaimPolicies") != nil
	replicatedJobs := j.requireField(j.Spec, "replicatedJobs", "the JobSet has no pods")
	for _, replicated := range replicatedJobs.Items() {
		j.checkDNSLabel(replicated.Get("name"))
		if spec := j.requireField(j.requireField(replicated, "template", "no Job is defined"), "spec", "no Job is defined"); spec != nil {
			j.addPodSet(j.readReplicatedJob(replicated, spec))
		}
	}
	if len(j.Groups) > 0 {
		_, j.SharedService, _ = strings.Cut(j.Groups[0].Address, ".")
	}
	targets := slices.Concat(j.Spec.Get("successPolicy", "targetReplicatedJobs").Items(), []*yamldoc.Node{j.Spec.Get("coordinator", "replicatedJob")})
	isIncomplete := replicatedJobs == nil || replicatedJobs.IsIncomplete() ||
		slices.ContainsFunc(replicatedJobs.Items(), func(n *yamldoc.Node) bool { return n.Get("name").IsPlaceholder() })
	for _, target := range targets {
		if target != nil && !target.IsPlaceholder() && !isIncomplete && replicatedJobs.FindByName(target.Text) == nil {
			j.rejectField(target, "there is no replicated job named %q, so the JobSet is rejected", target.Text)
		}
	}
	j.checkCoordinator()
	j.checkPolicies()
}

func (j *Job) checkPolicies() {
	j.checkChoice(j.Spec.Get("successPolicy", "operator"), "All", "Any")
	j.checkChoice(j.Spec.Get("failurePolicy", "restartStrategy"), "Recreate", "BlockingRecreate", "InPlaceRestart")
	for _, rule := range j.Spec.Get("failurePolicy", "rules").Items() {
		j.checkChoice(rule.Get("action"),
			"FailJobSet", "RestartJobSet", "RestartJobSetAndIgnoreMaxRestarts", "RestartJob", "RestartJobAndIgnoreMaxRestarts")
		if name := rule.Get("name"); !name.IsPlaceholder() && strings.Trim(name.String(), ruleNameCharacters) != "" {
			j.Diagnostics.Add(diag.InvalidName.Errorf(name.Pos(), "the name of a failure rule may contain only letters, digits, '_', ',' and ':'"))
		}
	}
}

func (j *Job) readReplicatedJob(replicated, spec *yamldoc.Node) PodSet {
	name := replicated.Get("name")
	isIndexed := spec.Get("completionMode").String() != string(batchv1.NonIndexedCompletion)
	podSet := j.readBatchSpec(name.String(), spec, isIndexed)
	podSet.Group.Pos = cmp.Or(name, replicated).Pos()
	podSet.stopped = podSet.stopped || j.Spec.Get("successPolicy") != nil || j.Spec.Get("activeDeadlineSeconds") != nil

	podCount, replicas := podSet.Group.Nodes, readCount(replicated, "replicas", symbolic.Number(1, podSet.Group.Pos))
	podSet.Group.Nodes = multiplyCounts(podCount, replicas)
	podSet.indexLimits = []int{replicas.PositiveInt(), podSet.Group.Nodes.PositiveInt() / max(replicas.PositiveInt(), 1)}
	jobIndex := symbolic.Symbol(symbolic.Unknown, "the Job's index", podSet.Group.Pos)
	switch {
	case replicas.Is("1"):
		jobIndex = symbolic.Number(0, podSet.Group.Pos)
	case podCount.Is("1"): // Each Job is one node.
		jobIndex = newGroupIndex("the Job's index", podSet.Group.Pos)
		if isIndexed {
			podSet.Labels[completionIndex] = symbolic.Number(0, replicas.Pos())
			podSet.DefaultEnv[0].Value = podSet.Labels[completionIndex]
		}
	default:
		podSet.Group.Replicas = replicas.PositiveInt()
	}
	podSet.Labels[jobSetPrefix+"job-index"] = jobIndex
	podSet.Labels[jobSetPrefix+"jobset-name"] = j.Name
	podSet.Labels[JobSetUID] = symbolic.Symbol(symbolic.JobWide, "the JobSet's uid", podSet.Group.Pos)
	podSet.Labels[jobSetPrefix+"replicatedjob-name"] = ReadScalar(name)
	podSet.Labels[jobSetPrefix+"replicatedjob-replicas"] = replicas
	podSet.Labels[jobSetPrefix+"restart-attempt"] = symbolic.Symbol(symbolic.JobWide, "the restart count", podSet.Group.Pos)
	if j.Spec.Get("coordinator") != nil {
		podSet.Labels[jobSetPrefix+"coordinator"] = j.newFirstHost(j.formatCoordinatorAddress())
	}
	if !name.IsPlaceholder() {
		if isIndexed {
			podSet.Group.Address = j.formatPodAddress(name.String(), 0, 0)
		}
		j.checkName(Role{
			Name: name.String(), Pods: podCount.PositiveInt(), Jobs: replicas.PositiveInt(), NonIndexed: !isIndexed || spec.Get("completions") == nil,
		})
	}
	return podSet
}

// formatPodAddress returns the host name of a pod of a JobSet, or "" if it is not known.
func (j *Job) formatPodAddress(replicated string, jobIndex, podIndex int64) string {
	subdomain := j.Spec.Get("network", "subdomain")
	if subdomain.IsPlaceholder() || j.Spec.Get("network").IsIncomplete() {
		return ""
	}
	return j.formatAddress(fmt.Sprintf("-%s-%d-%d.%s", replicated, jobIndex, podIndex, cmp.Or(subdomain.String(), j.LiteralName)))
}

func (j *Job) formatCoordinatorAddress() string {
	coordinator := j.Spec.Get("coordinator")
	if coordinator == nil || coordinator.Contains((*yamldoc.Node).IsPlaceholder) {
		return ""
	}
	jobIndex, _ := coordinator.Get("jobIndex").Int()
	podIndex, _ := coordinator.Get("podIndex").Int()
	return j.formatPodAddress(coordinator.Get("replicatedJob").String(), jobIndex, podIndex)
}

func (j *Job) checkCoordinator() {
	coordinator := j.Spec.Get("coordinator")
	indexes := []int{readCount(coordinator, "jobIndex", nil).PositiveInt(), readCount(coordinator, "podIndex", nil).PositiveInt()}
	for _, podSet := range j.PodSets {
		if coordinator != nil && podSet.Group.Name == coordinator.Get("replicatedJob").String() && !podSet.HasPod(indexes) {
			j.rejectField(coordinator, "%s has no pod with these indexes, so the JobSet is rejected", podSet.Group.Name)
		}
	}
	if address := j.formatCoordinatorAddress(); len(address) > maxLength && !j.isNameInvalid {
		j.Diagnostics.Add(diag.InvalidName.Errorf(j.Name.Pos(),
			"the coordinator's address has %d characters, but it becomes a label, which may have at most %d", len(address), maxLength).
			WithNote(coordinator.Pos(), "the address is %s", address).WithSuggestion("shorten the name, or set a short network.subdomain"))
	}
}

func checkJobSetDNS(j *Job, pod *workload.Pod, host symbolic.Value) (diagnostics diag.List, hasDefaultNames bool) {
	if pod.Template.Spec.Subdomain != "" {
		return nil, false
	}
	if enabled := j.Spec.Get("network", "enableDNSHostnames"); enabled.IsScalar() && !enabled.IsTrue() && !enabled.IsPlaceholder() {
		return diag.List{diag.BrokenRendezvous.Errorf(enabled.Pos(), "enableDNSHostnames is false, so the pods cannot resolve %s", host).
			WithSuggestion("remove the setting")}, false
	}
	return nil, true
}
