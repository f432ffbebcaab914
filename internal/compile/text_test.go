package compile_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue/literal"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

// specialTextGenerator generates text from sequences that are special to the kubelet, bash, YAML, a here-document or
// torchrun.
var specialTextGenerator = rapid.Custom(func(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
		"a", "$", "$$", "$(JOB_ID)", "$(id)", "${local_rank}", "$local_rank", "`id`", `\`, `"`, "'", " ", "\t", "\n", "\r", "\r\n",
		"*", "~", "#", ": ", "- ", "--log", "=", "!", ";", "{a,b}", "yes", "null", "1e3", "0o17", "é", "日本", "🙂", "\u0085", "\u2028", "\x7f", "\nSTART\n",
	}), 0, 4).Draw(t, "pieces"), "")
})

// stubScripts print the environment and arguments that a program receives. The stubs of Slurm's commands run their task
// locally.
var stubScripts = map[string]string{
	"torchrun": `while [ "$1" != -- ]; do shift; done; shift; printf '%s\0' "$VALUE" "$@"`,
	"python3":  `shift; printf '%s\0' "$VALUE" "$@"`,
	"scontrol": `echo node`,
	"srun":     `while [ "$1" != bash ]; do shift; done; exec "$@"`,
}

func TestTextReachesTheProgramUnchanged(t *testing.T) {
	bin := t.TempDir()
	for name, script := range stubScripts {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		value, arg, suffix, externalValue := specialTextGenerator.Draw(t, "env"), specialTextGenerator.Draw(t, "arg"), specialTextGenerator.Draw(t, "suffix"), specialTextGenerator.Draw(t, "outside")
		launcher := rapid.SampledFrom([]string{"torchrun", "direct"}).Draw(t, "launcher")
		variable := rapid.SampledFrom([]string{"JOB_NAME", "OUTSIDE"}).Draw(t, "variable")
		quote := literal.String.Quote
		job := fmt.Sprintf(`image: "i", gpus: 1, slurm: container: "none", env: VALUE: %s
			run: {launcher: %q, script: "t.py", args: [%s, {expand: %s}]}`,
			quote(value), launcher, quote(arg), quote("${"+variable+"}"+strings.ReplaceAll(suffix, "$", "$$")))
		expected := []string{value, "t.py", arg, map[string]string{"JOB_NAME": "job", "OUTSIDE": externalValue}[variable] + suffix}

		for target, command := range map[string]func(*rapid.T, []byte) *exec.Cmd{"sbatch": newBatchCommand, "jobset": newPodCommand} {
			result := buildJob(t, target, job)
			if result.Diagnostics.HasErrors() {
				t.Fatalf("%v", result.Diagnostics)
			}
			cmd := command(t, result.Outputs[0].Text)
			cmd.Env = append(cmd.Env, "PATH="+bin+":"+os.Getenv("PATH"), "OUTSIDE="+externalValue)
			out, err := cmd.Output()
			actual := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
			for i := 1; i < len(actual) && launcher == "torchrun"; i++ {
				actual[i] = strings.NewReplacer("$$", "$", "${local_rank}", "0", "$local_rank", "0").Replace(actual[i])
			}
			if err != nil || !slices.Equal(actual, expected) {
				t.Fatalf("%v: got %q, expected %q from\n%s", err, actual, expected, result.Outputs[0].Text)
			}
		}
	})
}

func newBatchCommand(t *rapid.T, script []byte) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "bash", "-c", string(script))
	cmd.Env = []string{"SLURM_JOB_ID=1", "SLURM_NODEID=0", "SLURM_PROCID=0", "SLURM_LOCALID=0"}
	return cmd
}

var kubeletReference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

func newPodCommand(t *rapid.T, manifest []byte) *exec.Cmd {
	var jobSet struct {
		Spec struct {
			ReplicatedJobs []struct {
				Template struct {
					Spec struct{ Template corev1.PodTemplateSpec }
				}
			}
		}
	}
	if err := yaml.Unmarshal(manifest, &jobSet); err != nil {
		t.Fatalf("%v\n%s", err, manifest)
	}
	expandReferences := func(text string) string {
		return kubeletReference.ReplaceAllStringFunc(text, func(reference string) string {
			return map[bool]string{true: "$", false: "expanded by the kubelet"}[reference == "$$"]
		})
	}
	container := jobSet.Spec.ReplicatedJobs[0].Template.Spec.Template.Spec.Containers[0]
	cmd := exec.CommandContext(t.Context(), container.Command[0], container.Command[1], expandReferences(container.Command[2]))
	for _, variable := range container.Env {
		if variable.ValueFrom != nil {
			variable.Value = "0" // in place of the pod's annotation
		}
		cmd.Env = append(cmd.Env, variable.Name+"="+expandReferences(variable.Value))
	}
	return cmd
}
