package kube

import "testing"

func TestReadTrainJob(t *testing.T) {
	const size = `numNodes: 2, resourcesPerNode: {limits: {nvidia.com/gpu: 8}}`
	groups := []string{"node 2x8 lm-node-0-0.lm"}
	runKindTests(t, TrainJob, []readTest{
		{
			name: "torch runtime", input: `{runtimeRef: {name: torch-distributed}, trainer: {` + size + `}}`, groups: groups,
			env: map[string]string{"PET_NNODES": "2", "PET_NODE_RANK": "$JOB_COMPLETION_INDEX", "PET_MASTER_ADDR": "lm-node-0-0.lm"},
		},
		{name: "custom runtime", input: `{runtimeRef: {name: custom}, trainer: {` + size + `}}`, groups: groups, env: map[string]string{"PET_NNODES": ""}},
		{
			name: "reserved variable", input: `{runtimeRef: {name: torch-distributed}, trainer: {env: [{name: PET_NNODES, value: "2"}], ` + size + `}}`,
			groups: groups, diagnostics: []string{"error invalid-field"},
		},
	})
}
