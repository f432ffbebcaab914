package compile_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"trainc.dev/trainc/internal/compile/target"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/driver"
	"trainc.dev/trainc/internal/source"
)

const siteProfiles = `import "trainc.dev/profiles"

_rules: {
	nodes:   <=4
	maxTime: "48h"
	image?:  =~"^registry.example.com/"
	slurm: {account?: "vision", qos?: "normal", exclusive?: false}
	kubernetes: {serviceAccount?: "trainer", priority?: "low", queue?: "team", namespace?: "team"}
}
dgx: profiles.dgx1 & _rules & {slurm: partition?: "gpu" | "debug"}
sidecar: profiles."gke-a3-mega" & _rules
partitioned: _rules & {
	hardware: {gpus: 8, cpus: 96, memory: "1Ti"}
	defaults: slurm: {partition: "gpu", setup: "srun --container-image=tools.example/check:1 check"}
	partitions: {gpu: {}, debug: {hardware: gpus: 4, maxTime: "1h", nodes: <=2}}
}
conditional: _rules & {
	slurm: partition: *"gpu" | "debug"
	if slurm.partition == "gpu" {hardware: gpus: 8}
	if slurm.partition == "debug" {hardware: gpus: 4, nodes: <=2}
}
`

// siteValues lists, for each placeholder in the settings, the values that the profiles allow and one that they reject.
var siteValues = [][]string{
	{"IMAGE", "registry.example.com/tool:1", "other.example/tool:1"},
	{"PARTITION", "gpu", "debug", "gpu,debug", "long"},
	{"PROJECT", "vision", "other"},
	{"TEAM", "team", "other"},
	{"PRIORITY", "low", "urgent"},
	{"SERVICE", "trainer", "admin"},
	{"SECONDS", "600", "9000000"},
	{"COUNT", "1", "2", "4", "8", "16"},
}

// The settings from which generateSiteJob selects, by scheduler.
var (
	commonSettings = []string{
		`time: "SECONDSs"`, `retries: 2`, `resume: {}`, `retries: 1, resume: {}`, `gpusPerNode: COUNT`, `run: processesPerNode: COUNT`, `resources: cpus: COUNT0`,
		`run: launcher: "direct"`, `run: launcher: "accelerate"`, `run: launcher: "deepspeed"`, `run: launcher: "ray"`, `run: launcher: "jax"`,
		`run: launcher: "none"`, `run: launcher: "mpirun"`, `run: flags: "--world_size": COUNT`, `run: flags: "--local_rank": 0`,
		`run: flags: "trainer.devices=": COUNT`, `run: args: ["--tensor-model-parallel-size", "3"]`, `run: flags: "--url": "tcp://localhost:1"`,
		`run: flags: {"--micro-batch-size": 3, "--global-batch-size": 64}`, `env: CUDA_VISIBLE_DEVICES: "0"`, `env: NCCL_IB_DISABLE: 1`,
		`env: NCCL_NET: "Socket"`, `run: setup: "export NCCL_IB_DISABLE=1"`, `run: setup: "sleep infinity"`,
		`run: wrapper: ["apptainer", "exec", "docker://IMAGE"]`, `secrets: API_TOKEN: name: "token"`,
	}
	slurmSettings = []string{
		`slurm: partition: "PARTITION"`, `slurm: directives: part: "PARTITION"`, `slurm: srunArgs: ["-lp", "PARTITION"]`,
		`slurm: directives: A: "PROJECT"`, `slurm: srunArgs: ["--acco=PROJECT"]`, `slurm: directives: exclusive: true`,
		`slurm: gpuRequest: "none"`, `slurm: gpuRequest: "gpus-per-task"`, `slurm: container: "docker"`, `slurm: container: "apptainer"`,
		`slurm: containerArgs: ["--container-image=IMAGE"]`, `slurm: directives: "container-image": "IMAGE"`, `slurm: srunArgs: ["-lNCOUNT"]`,
		`slurm: srunArgs: ["--time=SECONDS"]`, `slurm: setup: "sbatch -p PARTITION -N COUNT next.sbatch"`, `slurm: setup: "docker run IMAGE"`,
		`slurm: setup: "sbatch -p PARTITION --gres=gpu:COUNT --wrap hostname"`, `slurm: directives: chdir: "~/x"`,
		`slurm: directives: "mem-per-gpu": "COUNT00G"`, `slurm: directives: "mem-per-cpu": "COUNTG"`, `slurm: env: SLURM_ACCOUNT: "PROJECT"`,
		`slurm: directives: comment: "$USER"`, `slurm: directives: "plugin-option": "x"`, `slurm: array: {}`,
	}
	kubernetesSettings = []string{
		`kubernetes: queue: "TEAM"`, `kubernetes: namespace: "TEAM"`, `kubernetes: priority: "PRIORITY"`, `elastic: {minNodes: 1, maxNodes: COUNT}`,
		`kubernetes: labels: "kueue.x-k8s.io/queue-name": "TEAM"`, `kubernetes: annotations: "scheduling.volcano.sh/queue-name": "TEAM"`,
		`kubernetes: pod: metadata: labels: "kueue.x-k8s.io/priority-class": "PRIORITY"`, `kubernetes: pod: spec: priorityClassName: "PRIORITY"`,
		`kubernetes: pod: spec: serviceAccountName: "SERVICE"`, `kubernetes: pod: spec: activeDeadlineSeconds: SECONDS`,
		`kubernetes: pod: spec: initContainers: [{name: "prepare", image: "IMAGE"}]`, `kubernetes: pod: spec: hostNetwork: true`,
		`kubernetes: pod: spec: containers: [{name: "pytorch", image: "IMAGE"}]`, `kubernetes: spec: runPolicy: activeDeadlineSeconds: SECONDS`,
		`kubernetes: pod: spec: containers: [{name: "logger", image: "IMAGE", resources: requests: cpu: COUNT}]`,
		`mounts: "/data": scratch: true, downloads: "/data/a": "gs://bucket/a"`, `resources: shm: "32Mi"`,
		`resources: devices: "rdma/hca_shared_devices_a": 0`, `resources: devices: "rdma/other": 1`,
		`helm: {chart: "nemo-on-gke", values: workload: image: "IMAGE"}`, `hardware: kubernetes: sidecars: [{name: "agent", image: "IMAGE"}]`,
	}
)

func generateSiteJob(t *rapid.T, settings []string) string {
	text := strings.Join(rapid.SliceOfNDistinct(rapid.SampledFrom(slices.Concat(commonSettings, settings)), 1, 3, rapid.ID).Draw(t, "settings"), "\n")
	for _, values := range siteValues {
		if strings.Contains(text, values[0]) {
			text = strings.ReplaceAll(text, values[0], rapid.SampledFrom(values[1:]).Draw(t, values[0]))
		}
	}
	nodes := rapid.SampledFrom([]string{"1", "2", "4"}).Draw(t, "nodes")
	return "job: {\nimage: \"registry.example.com/train:1\"\nrun: script: \"train.py\"\nnodes: " + nodes + "\n" + text + "\n}"
}

// TestVetAcceptsBuiltOutput checks that under one profile, vet reports no error for the output of a successful build, and
// a warning only if build reports one of that rule.
func TestVetAcceptsBuiltOutput(t *testing.T) {
	library := filepath.Join(t.TempDir(), "site.cue")
	if err := os.WriteFile(library, []byte(siteProfiles), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, output := range target.All {
		t.Run(output.Name, func(t *testing.T) {
			settings := kubernetesSettings
			if output.Name == "sbatch" || output.Name == "local" {
				settings = slurmSettings
			}
			acceptedCount := 0
			rapid.Check(t, func(t *rapid.T) {
				profile := library + ":" + rapid.SampledFrom([]string{"dgx", "sidecar", "partitioned", "conditional"}).Draw(t, "profile")
				job := generateSiteJob(t, settings)
				built := checkText(t, driver.Options{Mode: driver.Build, Target: output.Name, Profile: profile}, "job.cue", job)
				if built.Diagnostics.HasErrors() {
					return
				}
				acceptedCount++
				text := string(built.Outputs[0].Text)
				for _, d := range checkText(t, driver.Options{Profile: profile}, "job"+built.Outputs[0].Extension, text).Diagnostics {
					if d.Severity == diag.Error || !slices.ContainsFunc(built.Diagnostics, func(other diag.Diagnostic) bool { return other.Rule == d.Rule }) {
						t.Fatalf("only vet reports %s: %s [%s]\n%s", d.Pos, d.Message, d.Rule, job)
					}
				}
			})
			if acceptedCount < 10 && !t.Failed() {
				t.Errorf("build accepts only %d jobs", acceptedCount)
			}
		})
	}
}

func checkText(t *rapid.T, options driver.Options, name, text string) driver.Result {
	result, err := driver.New(options).CheckFile(source.NewFile(name, text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return result
}
