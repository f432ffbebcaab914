package kube

import (
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/yamldoc"
)

// listReplicaSpecs returns a PodSet for each role in the SpecField of a Kubeflow kind, without adding them to the job.
func (j *Job) listReplicaSpecs() []PodSet {
	roles := j.Spec.Get(j.Kind.SpecField)
	if roles == nil || roles.Kind != yamldoc.Map { // a patch, or an alpha version of the API
		j.MarkUnresolved(j.Pos, j.Kind.SpecField+" is not in this file")
	}
	var podSets []PodSet
	for name, spec := range roles.Fields() {
		replicas := readCount(spec, "replicas", symbolic.Number(1, spec.Pos()))
		if spec.Get("template") == nil {
			j.MarkUnresolved(spec.Pos(), "the template of "+name+" is not in this file")
		} else if !replicas.Is("0") {
			podSet := PodSet{Group: newGroup(name, replicas, spec), Template: j.requireField(spec, "template", "no pod is defined")}
			podSet.stopped = j.Spec.Get("runPolicy", "activeDeadlineSeconds") != nil
			podSets = append(podSets, podSet)
		}
	}
	return podSets
}
