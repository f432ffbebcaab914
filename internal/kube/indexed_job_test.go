package kube

import "testing"

func TestReadIndexedJob(t *testing.T) {
	const template = `template: {spec: {subdomain: pods, containers: [{name: main, image: train, args: [--node_rank], resources: {limits: {nvidia.com/gpu: 8}}}]}}`
	runKindTests(t, IndexedJob, []readTest{
		{
			name: "distributed", input: `{completionMode: Indexed, parallelism: 2, completions: 2, ` + template + `}`,
			groups: []string{"2x8 lm-0.pods"}, env: map[string]string{"JOB_COMPLETION_INDEX": "$JOB_COMPLETION_INDEX"},
		},
		{
			name: "no completions", input: `{completionMode: Indexed, parallelism: 2, ` + template + `}`,
			groups: []string{"2x8 lm-0.pods"}, diagnostics: []string{"error invalid-field"},
		},
		{name: "not indexed", input: `{template: TEMPLATE}`, groups: []string{"1x8"}, env: map[string]string{"JOB_COMPLETION_INDEX": ""}},
		{name: "neither indexed nor with GPUs", input: `{template: {spec: {containers: [{name: main}]}}}`},
	})
}
