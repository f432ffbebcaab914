package kube

import (
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
	"trainc.dev/trainc/internal/yamldoc"
)

// RayJob describes the RayJob of KubeRay. Its entrypoint runs once and Ray schedules its tasks, so it has no steps.
var RayJob = &Kind{
	Source: "rayjob", Name: "RayJob", APIVersion: "ray.io/v1", SpecField: "entrypoint",
	Operator: unrankedOperator,
	Read:     readRayJob,
}

func readRayJob(j *Job) {
	j.hasVolumeClaim = true // the operator adds volumes for tokens and logs
	cluster := j.Spec.Get("rayClusterSpec")
	head := cluster.Get("headGroupSpec")
	if head.Get("template") == nil {
		j.MarkUnresolved(j.Pos, "the Ray cluster is not in this file")
	}
	addRayGroup(j, newGroup("head", symbolic.Number(1, head.Pos()), head), head)
	for _, spec := range cluster.Get("workerGroupSpecs").Items() {
		hostCount := readCount(spec, "numOfHosts", symbolic.Number(1, spec.Pos()))
		replicas := readRayReplicas(spec)
		group := newGroup(spec.Get("groupName").String(), multiplyCounts(replicas, hostCount), spec.Get("groupName"), spec)
		if maximum := readCount(spec, "maxReplicas", nil); maximum != nil && cluster.Get("enableInTreeAutoscaling").IsTrue() {
			group.PeakNodes = multiplyCounts(maximum, hostCount)
		}
		if !replicas.Is("0") || group.PeakNodes != nil {
			addRayGroup(j, group, spec)
		}
	}
}

// readRayReplicas returns the replicas of a worker group, which the operator clamps to minReplicas and maxReplicas.
func readRayReplicas(spec *yamldoc.Node) symbolic.Value {
	minimum := readCount(spec, "minReplicas", symbolic.Number(0, spec.Pos()))
	replicas, maximum := readCount(spec, "replicas", minimum), readCount(spec, "maxReplicas", nil)
	count, isKnown := replicas.Int()
	switch {
	case isKnown && count < minimum.PositiveInt():
		return minimum
	case maximum.PositiveInt() > 0 && count > maximum.PositiveInt():
		return maximum
	}
	return replicas
}

func addRayGroup(j *Job, group *workload.Group, spec *yamldoc.Node) {
	if spec.Get("template") == nil {
		return
	}
	// The operator adds "ray start" to the command, and a volume for /dev/shm.
	j.addPodSet(PodSet{Group: group, Template: j.requireField(spec, "template", "no pod is defined"), HasUnknownLaunch: true, stopped: true})
	group.Pod.Incomplete = true
}
