package kube

import "testing"

func TestReadVolcano(t *testing.T) {
	const tasks = `tasks: [{name: master, replicas: 1, template: TEMPLATE}, {name: worker, replicas: 3, template: TEMPLATE}]`
	groups := []string{"master 1x8 lm-master-0.lm", "worker 3x8 lm-worker-0.lm"}
	runKindTests(t, Volcano, []readTest{
		{name: "no plugins", input: `{` + tasks + `}`, groups: groups, env: map[string]string{"VC_TASK_INDEX": "", "WORLD_SIZE": ""}},
		{
			name: "env and svc plugins", input: `{plugins: {env: [], svc: []}, ` + tasks + `}`, groups: groups,
			env: map[string]string{"VC_TASK_INDEX": "$VC_TASK_INDEX", "VC_WORKER_NUM": "3"},
		},
		{
			name: "pytorch plugin", input: `{plugins: {pytorch: ["--port=1234"]}, ` + tasks + `}`, groups: groups,
			env: map[string]string{"WORLD_SIZE": "4", "MASTER_ADDR": "lm-master-0.lm", "MASTER_PORT": "1234"},
		},
		{name: "minAvailable above the pod count", input: `{minAvailable: 5, ` + tasks + `}`, groups: groups, diagnostics: []string{"error node-count-mismatch"}},
	})
}
