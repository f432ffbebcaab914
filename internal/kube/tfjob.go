package kube

import (
	"strings"

	"trainc.dev/trainc/internal/symbolic"
)

// TFJob describes the TFJob of Kubeflow's training operator.
var TFJob = &Kind{
	Source: "tfjob", Name: "TFJob", APIVersion: "kubeflow.org/v1", SpecField: "tfReplicaSpecs",
	Operator: unrankedOperator,
	Read:     readTFJob,
}

func readTFJob(j *Job) {
	for _, podSet := range j.listReplicaSpecs() {
		podSet.injectVariable("TF_CONFIG", symbolic.Symbol(symbolic.Unknown, "$TF_CONFIG", podSet.Group.Pos))
		// The job ends with its chief or its workers, regardless of these roles.
		podSet.stopped = podSet.stopped || strings.EqualFold(podSet.Group.Name, "PS") || strings.EqualFold(podSet.Group.Name, "Evaluator")
		j.addPodSet(podSet)
	}
}
