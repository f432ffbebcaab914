package compile_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"trainc.dev/trainc/internal/compile/load"
	"trainc.dev/trainc/internal/compile/plan"
	"trainc.dev/trainc/internal/compile/target"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/source"
)

// sourceMapJob has a token such as T01 in each text. The same line occurs in several fields.
// The argument is the end of a setup line, which selects the style of the YAML scalar.
const sourceMapJob = `job: {
	image: "train:1", profile: "dgx1", nodes: 2
	env: {LITERAL: "é $(T01)", EXPANDED: expand: "$HOME/T02", EMPTY: ""}
	files: "/tmp/config": "echo T03\n"
	run: {
		script: "T04.py"
		args: ["it's $$ T05", ""]
		flags: {"--T06": ["T07", "T08"], "trainer.name=": "T09"}
		launcherArgs: ["--log-dir=T10"]
		wrapper: ["env", "A=T11"]
		setup: ["echo $$ $(echo é T12) T13\n\ncat <<START\n  T14\nSTART\n\n", "echo T03%s", "echo T03"]
	}
	slurm: {setup: "echo T03", directives: comment: "a T15", srunArgs: ["--job-name=T16"], containerArgs: ["--container-name=T17"]}
	kubernetes: {
		spec: managedBy: "example.com/T18"
		pod: spec: {
			tolerations: [{key: "T19", operator: "Exists"}, {key: "nvidia.com/gpu", operator: "Exists", effect: "NoSchedule"}]
			containers: [{name: "pytorch", env: [{name: "T20", value: "T20"}], resources: limits: "example.com/T21": 1}]
		}
	}
}`

func TestSourceMap(t *testing.T) {
	common := []string{
		"T01 env.LITERAL", "T02 env.EXPANDED", "T03 generated", "T03 run.setup[1]", "T03 run.setup[2]", "T04 run.script", "T05 run.args[0]",
		`T06 run.flags."--T06"`, `T07 run.flags."--T06"[0]`, `T08 run.flags."--T06"[1]`, `T09 run.flags."trainer.name="`,
		"T10 run.launcherArgs[0]", "T11 run.wrapper[1]", "T12 run.setup[0]", "T13 run.setup[0]", "T14 run.setup[0]", "torchrun run.script",
	}
	slurm := []string{"T03 slurm.setup", "T15 slurm.directives.comment", "T16 slurm.srunArgs[0]", "T17 slurm.containerArgs[0]"}
	kubernetes := []string{
		"T18 kubernetes.spec.managedBy", "T19 kubernetes.pod.spec.tolerations[0].key",
		"T20 kubernetes.pod.spec.containers[0].env[0].name", "T20 kubernetes.pod.spec.containers[0].env[0].value",
		`T21 kubernetes.pod.spec.containers[0].resources.limits."example.com/T21"`,
	}
	tokenPattern := regexp.MustCompile(`T\d\d|torchrun`)
	for _, format := range target.All {
		for _, lineEnd := range []string{"", ` \u0001 \u0085 `} {
			t.Run(format.Name+lineEnd, func(t *testing.T) {
				p := resolvePlan(t, fmt.Sprintf(sourceMapJob, lineEnd), format)
				output, _ := format.Write(p) // some targets have no spec.managedBy, and render it anyway
				findOrigin := output.BuildSourceMap(p)
				for offset := range output.Text {
					findOrigin(offset) // must not panic
				}
				var actual []string
				for _, match := range tokenPattern.FindAllIndex(output.Text, -1) {
					token, origin := string(output.Text[match[0]:match[1]]), findOrigin(match[0])
					if origin.Kind == 0 {
						actual = append(actual, token+" generated")
						continue
					}
					actual = append(actual, token+" "+origin.Field.String())
					if (origin.Kind == plan.FromLaunch) != (token == "torchrun") {
						t.Errorf("%s has the kind %c", token, origin.Kind)
					}
					if text := origin.Field.Field().Text; strings.Contains(origin.Field.String(), "setup") && origin.Offset != strings.Index(text, token) {
						t.Errorf("%s has the offset %d in %q", token, origin.Offset, text)
					}
				}
				expected := slices.Concat(common, map[scheduler.Name][]string{scheduler.Slurm: slurm, scheduler.Kubernetes: kubernetes}[format.Scheduler])
				slices.Sort(expected)
				slices.Sort(actual)
				if diff := cmp.Diff(expected, slices.Compact(actual)); diff != "" {
					t.Errorf("%s\n%s", diff, output.Text)
				}
			})
		}
	}
}

func resolvePlan(t *testing.T, text string, format target.Target) *plan.Plan {
	file, diagnostics, err := load.Open(source.NewFile("job.cue", text), load.Options{Target: format.Name})
	if file == nil {
		t.Fatal(diagnostics, err)
	}
	var loaded *load.LoadedJob
	for loaded, diagnostics = range file.Load(file.Entries[0]) {
		break
	}
	if loaded == nil {
		t.Fatal(diagnostics)
	}
	p, diagnostics := plan.Resolve(loaded.Job, format.Scheduler)
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	return p
}
