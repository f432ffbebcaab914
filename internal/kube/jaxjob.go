package kube

import (
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// JAXJob describes the JAXJob of Kubeflow's training operator, whose only role is Worker.
var JAXJob = &Kind{
	Source: "jaxjob", Name: "JAXJob", APIVersion: "kubeflow.org/v1", SpecField: "jaxReplicaSpecs",
	Operator: workload.Operator{RankVariable: "PROCESS_ID"},
	Read:     readJAXJob,
}

func readJAXJob(j *Job) {
	for _, podSet := range j.listReplicaSpecs() {
		pos := podSet.Group.Pos
		podSet.injectVariable("COORDINATOR_ADDRESS", j.newFirstHost(j.formatAddress("-worker-0")))
		podSet.injectVariable("COORDINATOR_PORT", symbolic.Symbol(symbolic.JobWide, "$COORDINATOR_PORT", pos))
		podSet.injectVariable("NUM_PROCESSES", podSet.Group.Nodes)
		podSet.injectVariable("PROCESS_ID", symbolic.Symbol(symbolic.NodeRank, "$PROCESS_ID", pos))
		j.addPodSet(podSet)
	}
}
