package slurm

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

type directive struct {
	Options     []workload.Option
	Diagnostics diag.List
}

func parseLine(line string) (d directive) {
	d.Options, _, d.Diagnostics = ParseDirective(symbolic.FileText(source.NewFile("job.sbatch", line)).WithPlaceholders())
	return d
}

func TestDirectives(t *testing.T) {
	for line, expected := range map[string]string{
		`-J "two words"`:             "job-name=two words",
		`-J a#b`:                     "job-name=a",
		`-J 'a#b' # it's a comment`:  "job-name=a#b",
		`-J a\#b`:                    "job-name=a#b",
		`-J 'a\b'`:                   "job-name=ab",
		`-N2 --tasks-per-node 4 -OQ`: "nodes=2 ntasks-per-node=4 overcommit= quiet=",
		`--part=gpu --exclusive`:     "partition=gpu exclusive=",
		`-J two words`:               "rejected",
		`-J a\ b`:                    "rejected",
		`-J it's`:                    "rejected",
		`-J ""`:                      "rejected",
		`--nodes = 2`:                "rejected",
		`--node=2`:                   "rejected",
		`--ntasks_per_node=2`:        "rejected",
		`--exclusive user`:           "rejected",
	} {
		h := parseLine(line + "\n")
		var actual []string
		for _, option := range h.Options {
			actual = append(actual, option.Name+"="+option.Value.String())
		}
		if len(h.Diagnostics) > 0 {
			actual = []string{"rejected"}
		}
		if strings.Join(actual, " ") != expected {
			t.Errorf("%s: got %q, expected %q", line, actual, expected)
		}
	}
}

func TestQuotedValuesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[ -;=-^a-z|~é]+`).Draw(t, "value")
		h := parseLine(`--comment="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + "\"\n")
		if len(h.Options) != 1 || !h.Options[0].Value.Is(value) {
			t.Fatalf("read back as %v, %v", h.Options, h.Diagnostics)
		}
	})
}

func TestAllocation(t *testing.T) {
	for line, expected := range map[string]string{ // nodes, tasks, tasks per node, GPUs per node
		"-N2": "2 2 1 0",
		"-N2 --ntasks-per-node=2 --gres=gpu:80gb:4":  "2 4 2 4",
		"-N2 -n3 --ntasks-per-node=4":                "2 3 0 0",
		"-N2 -n1":                                    "1 1 1 0",
		"-n16 --ntasks-per-node=8 --gpus-per-task=1": "2 16 8 8",
		"-N2 --gpus=a100:16":                         "2 2 1 8",
		"-N2-4 --gres=nvme:1,gpu":                    "0 0 1 1",
	} {
		p := ReadRequest(parseLine(line).Options).ResolveAllocation()
		if actual := fmt.Sprint(p.Nodes.PositiveInt(), p.Tasks.PositiveInt(), p.TasksPerNode.PositiveInt(), p.GPUs.PositiveInt()); actual != expected {
			t.Errorf("%s: got %s, expected %s", line, actual, expected)
		}
	}
}

func TestUnits(t *testing.T) {
	const rejected = -1
	for text, expected := range map[string]time.Duration{
		"90": 90 * time.Minute, "12:00": 12 * time.Minute, "90:00:00": 90 * time.Hour, "2-1": 49 * time.Hour,
		"1-0:30": 24*time.Hour + 30*time.Minute, "unlimited": 0, "1h": rejected, "1.5": rejected, "1:2:3:4": rejected, "": rejected,
	} {
		if actual, err := ParseTime(text); (err != nil) != (expected == rejected) || err == nil && actual != expected {
			t.Errorf("ParseTime(%q) = %v, %v", text, actual, err)
		}
	}
	for text, expected := range map[string]int64{
		"0": 0, "512": 512 << 20, "200g": 200 << 30, "200GB": 200 << 30, "200Gi": rejected, "1.5G": rejected, "G": rejected,
	} {
		if actual, err := ParseSize(text); (err != nil) != (expected == rejected) || err == nil && actual != expected {
			t.Errorf("ParseSize(%q) = %v, %v", text, actual, err)
		}
	}
}

func FuzzHeader(f *testing.F) {
	f.Add(`-N2-4 --gres=gpu:a100:8,nvme -J 'a\b' # c`)
	f.Add("--time=1-2:3 --mem=<SIZE> -n {{ n }}")
	f.Fuzz(func(t *testing.T, text string) {
		h := parseLine(text)
		request := ReadRequest(h.Options)
		request.ResolveStep(request.ResolveAllocation())
		for _, option := range h.Options {
			_ = CheckValue(option.Name, option.Value.String())
		}
		for _, diagnostic := range h.Diagnostics {
			if !diagnostic.Pos.IsValid() {
				t.Errorf("%q has no place", diagnostic.Message)
			}
		}
	})
}

// TestMain fixes the seed of the property tests, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}
