package kube

import "testing"

func TestReadJobSet(t *testing.T) {
	const replicatedJobs = `replicatedJobs: [{name: node, template: {spec: {parallelism: 4, completions: 4, template: TEMPLATE}}}]`
	groups := []string{"node 4x8 lm-node-0-0.lm"}
	runKindTests(t, JobSet, []readTest{
		{name: "one Job", input: `{` + replicatedJobs + `}`, groups: groups, env: map[string]string{"JOB_COMPLETION_INDEX": "$JOB_COMPLETION_INDEX"}},
		{name: "subdomain", input: `{network: {subdomain: pods}, ` + replicatedJobs + `}`, groups: []string{"node 4x8 lm-node-0-0.pods"}},
		{
			name: "one pod in each Job", input: `{replicatedJobs: [{name: node, replicas: 4, template: {spec: {template: TEMPLATE}}}]}`,
			groups: groups, env: map[string]string{"JOB_COMPLETION_INDEX": "0"},
		},
		{name: "last pod as coordinator", input: `{coordinator: {replicatedJob: node, podIndex: 3}, ` + replicatedJobs + `}`, groups: groups},
		{
			name: "coordinator out of range", input: `{coordinator: {replicatedJob: node, podIndex: 4}, ` + replicatedJobs + `}`,
			groups: groups, diagnostics: []string{"error invalid-field"},
		},
		{name: "no replicatedJobs", input: `{suspend: true}`, diagnostics: []string{"error invalid-field"}},
	})
}
