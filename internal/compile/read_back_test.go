package compile_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"trainc.dev/trainc/internal/analysis/reader"
	"trainc.dev/trainc/internal/analysis/rules"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/workload"
)

// jobSummary contains the values that must be equal in a plan and in its output.
type jobSummary struct {
	Nodes, GPUsPerNode, Ranks int
	Program, Value            string
	Args                      []string
}

func TestOutputReadsBackToItsPlan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expected := jobSummary{
			Nodes:       rapid.IntRange(1, 40).Draw(t, "nodes"),
			GPUsPerNode: rapid.SampledFrom([]int{1, 2, 8}).Draw(t, "gpusPerNode"),
			Program:     "train.py",
			Value:       rapid.SampledFrom([]string{"1", "two words", "$(NAME) $$"}).Draw(t, "value"),
			Args:        []string{"--note", rapid.SampledFrom([]string{"plain", "it's", "", "a\nb", "*"}).Draw(t, "arg")},
		}
		expected.Ranks = expected.Nodes * expected.GPUsPerNode
		job := fmt.Sprintf(`image: "train:1", profile: "dgx1", nodes: %d, gpusPerNode: %d, env: VALUE: %q, slurm: container: %q
			run: {launcher: %q, script: "train.py", args: ["--note", %q]}`,
			expected.Nodes, expected.GPUsPerNode, expected.Value, rapid.SampledFrom([]string{"none", "pyxis", "docker", "apptainer"}).Draw(t, "container"),
			rapid.SampledFrom([]string{"torchrun", "accelerate", "deepspeed", "direct"}).Draw(t, "launcher"), expected.Args[1])
		result := buildJob(t, rapid.SampledFrom([]string{"jobset", "pytorchjob", "sbatch", "volcano", "trainjob"}).Draw(t, "target"), job)
		if len(result.Diagnostics) > 0 {
			t.Fatalf("%v", result.Diagnostics)
		}
		output := result.Outputs[0]
		parsed := reader.ReadFile(source.NewFile("job"+output.Extension, string(output.Text)))
		if len(parsed.Workloads) != 1 {
			t.Fatalf("%s: %s\n%s", parsed.Status, parsed.Reason, output.Text)
		}
		if diagnostics := slices.Concat(parsed.Diagnostics, rules.Check(parsed.Workloads[0])); len(diagnostics) > 0 {
			t.Fatalf("%v\n%s", diagnostics, output.Text)
		}
		if diff := cmp.Diff(expected, summarizeWorkload(parsed.Workloads[0])); diff != "" {
			t.Fatalf("%s\n%s", diff, output.Text)
		}
	})
}

func summarizeWorkload(w *workload.Workload) jobSummary {
	var actual jobSummary
	for _, group := range w.Groups {
		actual.Nodes, actual.GPUsPerNode = actual.Nodes+group.Nodes.PositiveInt(), group.GPUs.PositiveInt()
	}
	steps := slices.DeleteFunc(slices.Clone(w.Steps), func(step *workload.Step) bool { return !step.Program.Is("train.py") })
	for _, step := range steps {
		actual.Program, actual.Value, actual.Args = step.Program.String(), step.Env.Get("VALUE").String(), nil
		for _, arg := range step.Args {
			actual.Args = append(actual.Args, arg.String())
		}
		// Without a launcher, the start script sets WORLD_SIZE for each process.
		if actual.Ranks = step.Env.Get("WORLD_SIZE").PositiveInt(); step.Launch != nil {
			actual.Ranks = step.WorldSize().PositiveInt()
		}
	}
	return actual
}
