package kube

import "testing"

func TestReadPyTorchJob(t *testing.T) {
	const (
		masterAndWorkers = `pytorchReplicaSpecs: {Master: {template: TEMPLATE}, Worker: {replicas: 3, template: TEMPLATE}}`
		workers          = `pytorchReplicaSpecs: {Worker: {replicas: 3, template: TEMPLATE}}`
	)
	groups := []string{"Master 1x8 lm-master-0", "Worker 3x8 lm-worker-0"}
	runKindTests(t, PyTorchJob, []readTest{
		{
			name: "WORLD_SIZE counts pods", input: `{` + masterAndWorkers + `}`, groups: groups,
			env: map[string]string{"WORLD_SIZE": "4", "PET_NNODES": "4", "PET_NPROC_PER_NODE": "auto", "MASTER_ADDR": "lm-master-0", "MASTER_PORT": "23456"},
		},
		{name: "WORLD_SIZE counts processes", input: `{nprocPerNode: "8", ` + masterAndWorkers + `}`, groups: groups, env: map[string]string{"WORLD_SIZE": "32"}},
		{
			name: "elastic", input: `{elasticPolicy: {minReplicas: 2, maxReplicas: 4}, ` + workers + `}`, groups: groups[1:],
			env: map[string]string{"PET_NNODES": "2:4", "PET_RDZV_ENDPOINT": "lm-worker-0:23456", "RANK": ""},
		},
		{name: "no rendezvous", input: `{` + workers + `}`, groups: groups[1:], diagnostics: []string{"warning broken-rendezvous"}},
		{
			name: "deadline without cleanPodPolicy", input: `{runPolicy: {activeDeadlineSeconds: 60}, pytorchReplicaSpecs: {Master: {template: TEMPLATE}}}`,
			groups: groups[:1], diagnostics: []string{"warning never-completes"},
		},
		{name: "unknown role", input: `{pytorchReplicaSpecs: {Chief: {template: TEMPLATE}}}`, diagnostics: []string{"error invalid-field"}},
	})
}
