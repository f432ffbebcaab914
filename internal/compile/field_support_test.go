package compile_test

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	cueload "cuelang.org/go/cue/load"
	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"

	"trainc.dev/trainc/internal/analysis/reader"
	"trainc.dev/trainc/internal/analysis/rules"
	"trainc.dev/trainc/internal/compile/target"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler"
	"trainc.dev/trainc/internal/source"
)

// generateJob returns a job made of probes that do not contradict each other.
func generateJob(t *rapid.T) (string, []probe) {
	lines := []string{`image: "registry.example.com/train:1"`, `profile: "` + rapid.SampledFrom([]string{"dgx1", "h100-ib"}).Draw(t, "profile") + `"`}
	var selected []probe
	var usedGroups []string
	indexes := rapid.SliceOfNDistinct(rapid.IntRange(0, len(probes)-1), 1, 8, rapid.ID).Draw(t, "probes")
	fallback := slices.IndexFunc(probes, func(p probe) bool { return p.field == "run.script" })
	for _, i := range append(indexes, fallback) {
		p, groups := probes[i], strings.Fields(probes[i].group)
		if !slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(usedGroups, group) }) {
			lines, selected, usedGroups = append(lines, p.cue), append(selected, p), append(usedGroups, groups...)
		}
	}
	return strings.Join(lines, "\n"), selected
}

// expectedRejections lists, by target and chart, the probes that are rejected in
// an otherwise minimal job. An entry is a field, a section, or a probe's CUE text.
var expectedRejections = map[string][]string{
	"jobset":     append([]string{"elastic"}, kubernetesRejections...),
	"helm":       append([]string{"elastic"}, kubernetesRejections...),
	"pytorchjob": append([]string{"resume", "kubernetes.spec"}, kubernetesRejections...),
	"volcano":    append([]string{"elastic", "resume"}, kubernetesRejections...),
	"trainjob":   append([]string{"elastic", "retries", "resume", "downloads", "kubernetes.priority", "kubernetes.spec"}, kubernetesRejections...),
	"sbatch": {
		"elastic", "resources.shm", `resources: devices: "probe.example/disk": 3`, `run: launcher: "mpirun"`, "downloads",
		"mounts.*.pvc", "mounts.*.nfs", "mounts.*.gcs", "mounts.*.configMap", "mounts.*.secret", "mounts.*.scratch",
	},
	"local": {"elastic", "resume", "mounts", `run: launcher: "mpirun"`},
	"helm/nemo-on-gke": {
		"nodes", "gpus", "elastic", "time", "retries", "resume", "resources", "secrets", "files",
		"run.module", "run.command", "run.shell", "run.launcherArgs", "run.flags", "run.wrapper",
		"run.processesPerNode", "run.setup", "run.workdir", "run.port",
		`run: launcher: "accelerate"`, `run: launcher: "deepspeed"`, `run: launcher: "mpirun"`, `run: launcher: "ray"`, `run: launcher: "jax"`,
		`env: EXPANDED: expand: "probe-$JOB_NAME"`,
		"mounts.*.host", "mounts.*.nfs", "mounts.*.configMap", "mounts.*.secret", "mounts.*.scratch",
		"mounts.*.subPath", "mounts.*.readOnly", "mounts.*.volume",
		"kubernetes.namespace", "kubernetes.priority", "kubernetes.topology", "kubernetes.labels", "kubernetes.annotations",
		"kubernetes.nodeSelector", "kubernetes.tolerations", "kubernetes.serviceAccount", "kubernetes.imagePullSecrets",
		"kubernetes.setup", "kubernetes.pod", "kubernetes.spec",
	},
}

var kubernetesRejections = []string{`resources: devices: nvme: 3`, `run: launcher: "mpirun"`, "secrets.*.file", "kubernetes.topology"}

func TestEveryTargetRendersOrRejectsEveryField(t *testing.T) {
	for _, buildTarget := range target.All {
		charts := []string{""}
		if buildTarget.Name == "helm" {
			charts = append(charts, "nemo-on-gke")
		}
		for _, chart := range charts {
			name, chartField := path.Join(buildTarget.Name, chart), ""
			if chart != "" {
				chartField = "\nhelm: chart: \"" + chart + `"`
			}
			t.Run(name, func(t *testing.T) {
				for _, p := range probes {
					job := `image: "registry.example.com/train:1", profile: "dgx1", ` + p.cue
					if !strings.Contains(p.group, "program") {
						job += `, run: script: "train.py"`
					}
					expected := slices.ContainsFunc(expectedRejections[name], func(entry string) bool {
						return entry == p.cue || strings.HasPrefix(p.field+".", entry+".")
					})
					if isRejected := checkRenderedOrRejected(t, buildTarget, job+chartField, []probe{p}); isRejected != expected {
						t.Errorf("%s: rejected=%v, expected %v", p.cue, isRejected, expected)
					}
				}
				rapid.Check(t, func(t *rapid.T) {
					job, selected := generateJob(t)
					checkRenderedOrRejected(t, buildTarget, job+chartField, selected)
				})
			})
		}
	}
}

func checkRenderedOrRejected(t fatalReporter, buildTarget target.Target, job string, selected []probe) (isRejected bool) {
	result := buildJob(t, buildTarget.Name, job)
	for _, d := range result.Diagnostics {
		namesField := slices.ContainsFunc(append(selected, probe{field: "profile"}, probe{field: "image"}), func(p probe) bool {
			section, _, _ := strings.Cut(p.field, ".")
			return strings.Contains(d.Message, " "+section)
		})
		if d.Severity == diag.Error && (d.Rule != diag.UnsupportedField || !namesField) {
			t.Fatalf("the error names no field of the job: %s [%s]\n%s", d.Message, d.Rule, job)
		}
	}
	if result.Diagnostics.HasErrors() {
		return true
	}
	for _, p := range selected {
		pattern := cmp.Or(p.slurm, p.any)
		if buildTarget.Scheduler == scheduler.Kubernetes {
			pattern = cmp.Or(p.pod, p.any)
		}
		// A target ignores the section of another scheduler.
		section, _, _ := strings.Cut(p.field, ".")
		if (section == "slurm" || section == "kubernetes") && section != string(buildTarget.Scheduler) {
			continue
		}
		if buildTarget.Name == "local" && section == "resources" {
			if !slices.ContainsFunc(result.Diagnostics, func(d diag.Diagnostic) bool { return strings.Contains(d.Message, " resources") }) {
				t.Fatalf("%s is ignored without a warning:\n%s", p.field, job)
			}
			continue
		}
		if output := result.Outputs[0].Text; pattern == "" || !regexp.MustCompile(pattern).Match(output) {
			t.Fatalf("%s is not rejected, and the output does not match %q:\n%s\n%s", p.field, pattern, job, output)
		}
	}
	return false
}

func TestOutputVetsWithoutErrors(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		job, _ := generateJob(t)
		for _, buildTarget := range target.All {
			result := buildJob(t, buildTarget.Name, job)
			if result.Diagnostics.HasErrors() {
				continue
			}
			output := result.Outputs[0]
			// vet finds no workload in a local script, so only its syntax is checked.
			if buildTarget.Name == "local" {
				if _, err := syntax.NewParser().Parse(bytes.NewReader(output.Text), "job.sh"); err != nil {
					t.Fatalf("%v\n%s", err, output.Text)
				}
				continue
			}
			vetted := reader.ReadFile(source.NewFile("job"+output.Extension, string(output.Text)))
			if len(vetted.Workloads) == 0 {
				t.Fatalf("vet finds no workload in the %s output:\n%s", buildTarget.Name, output.Text)
			}
			diagnostics := vetted.Diagnostics
			for _, w := range vetted.Workloads {
				diagnostics.Add(rules.Check(w)...)
			}
			if diagnostics.HasErrors() {
				t.Fatalf("%v\n%s", diagnostics, output.Text)
			}
		}
	})
}

func loadSchema(t *testing.T) cue.Value {
	t.Helper()
	schema := cuecontext.New().BuildInstance(cueload.Instances([]string{"../../schemas"}, nil)[0])
	if err := schema.Err(); err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestEveryFieldHasAProbe(t *testing.T) {
	var walk func(path string, value cue.Value)
	walk = func(path string, value cue.Value) {
		if slices.Contains(unprobedFields, path) || slices.ContainsFunc(probes, func(p probe) bool { return p.field == path }) {
			return
		}
		fields, err := value.Fields(cue.Optional(true), cue.Patterns(true))
		if err != nil {
			t.Errorf("%s has no probe", path)
			return
		}
		for fields.Next() {
			name := "*"
			if fields.Selector().ConstraintType() != cue.PatternConstraint {
				name = fields.Selector().Unquoted()
			}
			walk(strings.TrimPrefix(path+"."+name, "."), fields.Value())
		}
	}
	walk("", loadSchema(t).LookupPath(cue.ParsePath("#Settings")))
}
