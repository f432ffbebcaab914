package kube

import (
	"path"
	"slices"
	"strings"

	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/yamldoc"
)

// launcherKeywords are the words of a command line that identify a launcher.
var launcherKeywords = strings.Fields("torchrun torch.distributed.run torch.distributed.launch accelerate deepspeed mpirun mpiexec horovodrun")

// Generic describes an object of any kind with a pod spec that requests accelerators or runs a launcher. Its operator
// is unknown and may modify the pods, so it has groups and properties, but no steps and no diagnostics of its own.
var Generic = &Kind{
	Source: "object", Keywords: slices.Concat(acceleratorKeywords, launcherKeywords),
	Operator: unrankedOperator,
	Read:     readGeneric,
	Check:    func(j *Job) { j.Diagnostics = nil },
}

func readGeneric(j *Job) {
	podSets := findPodSets(nil, j.Object)
	if !slices.ContainsFunc(podSets, func(podSet PodSet) bool {
		spec := podSet.Template.Get("spec")
		return slices.ContainsFunc(slices.Concat(spec.Get("containers").Items(), spec.Get("initContainers").Items()), isTrainingContainer)
	}) {
		return
	}
	for _, podSet := range podSets {
		j.addPodSet(podSet)
		podSet.Group.Pod.Incomplete = true
	}
	j.MarkUnresolved(j.Pos, "only the policy, the hardware and secrets are checked for this "+j.Object.Get("kind").String())
}

// findPodSets returns a PodSet for each pod spec under n, which is a child of parent. A pod spec is a map with a list of containers.
func findPodSets(parent, n *yamldoc.Node) (podSets []PodSet) {
	for _, child := range n.Children {
		switch {
		case child == nil || child.Key.String() == "status":
		case child.Key == nil || len(child.Get("containers").Items()) == 0:
			podSets = append(podSets, findPodSets(n, child)...)
		case child.Key.String() == "spec":
			podSets = append(podSets, newGenericPodSet(n, readPodCount(parent, n)))
		default:
			podSets = append(podSets, newGenericPodSet(wrapPodSpec(child), nil))
		}
	}
	return podSets
}

// wrapPodSpec returns a pod template whose only field is spec.
func wrapPodSpec(spec *yamldoc.Node) *yamldoc.Node {
	template, field, key := *spec, *spec, *spec.Key
	key.Text, field.Key = "spec", &key
	template.Children = []*yamldoc.Node{&field}
	return &template
}

// newGenericPodSet returns pods that may be independent. podCount is nil if it is unknown.
func newGenericPodSet(template *yamldoc.Node, podCount symbolic.Value) PodSet {
	group := newGroup("", symbolic.Symbol(symbolic.Unknown, "independent pods", template.Pos()), template)
	group.PeakNodes = podCount
	return PodSet{Group: group, Template: template, HasUnknownLaunch: true, stopped: true}
}

// readPodCount returns the count that owner specifies for its field template, or nil.
func readPodCount(owner, template *yamldoc.Node) symbolic.Value {
	defaultCount := symbolic.Number(1, template.Pos())
	switch template.Key.String() {
	case "template":
		return readCount(owner, "replicas", readCount(owner, "parallelism", defaultCount))
	case "leaderTemplate":
		return defaultCount
	case "workerTemplate": // The size of a LeaderWorkerSet includes the leader.
		size := readCount(owner, "size", nil)
		if size.PositiveInt() > 0 && owner.Get("leaderTemplate") != nil {
			return symbolic.Number(size.PositiveInt()-1, size.Pos())
		}
		return size
	}
	return nil
}

// isTrainingContainer reports whether container requests an accelerator or runs a launcher.
func isTrainingContainer(container *yamldoc.Node) bool {
	return runsLauncher(container) || container.Get("resources").Contains(func(n *yamldoc.Node) bool {
		return n.Text != "0" && isAcceleratorResource(n)
	})
}

// runsLauncher reports whether the command line of container names a launcher, other than as a package to install.
func runsLauncher(container *yamldoc.Node) bool {
	var words []string
	for _, item := range slices.Concat(container.Get("command").Items(), container.Get("args").Items()) {
		words = append(words, item.String())
	}
	text := strings.ReplaceAll(strings.Join(words, " "), "\\\n", " ")
	for command := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";&|\n", r) }) {
		for word := range strings.FieldsSeq(command) {
			if word == "install" || word[0] == '#' {
				break
			}
			if slices.Contains(launcherKeywords, path.Base(word)) {
				return true
			}
		}
	}
	return false
}
