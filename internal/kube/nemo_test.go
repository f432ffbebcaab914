package kube

import "testing"

func TestReadNemoValues(t *testing.T) {
	runReadTests(t, "workload: ", nemoChart.Read, []readTest{
		{name: "part of a node", input: `{gpus: 4}`, groups: []string{"1x4"}},
		{name: "two nodes", input: `{gpus: 16}`, groups: []string{"2x8"}},
		{name: "not a multiple of 8", input: `{gpus: 12}`, groups: []string{"1x8"}, diagnostics: []string{"error gpu-count-mismatch"}},
		{name: "empty image", input: `{gpus: 8, image: ""}`, groups: []string{"1x8"}, diagnostics: []string{"error invalid-field"}},
	})
}
