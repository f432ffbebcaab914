package manifest

import (
	"fmt"
	"testing"

	"trainc.dev/trainc/internal/source"
)

func TestShellInArgsIsEvaluated(t *testing.T) {
	const manifest = `apiVersion: batch/v1
kind: Job
spec:
  completionMode: Indexed
  template:
    spec:
      containers:
      - image: train:1
        args: [%s, -c, "cd /app && torchrun train.py"]
`
	for _, shellName := range []string{"bash", "sh", "dash", "zsh", "ksh", "/bin/ash"} {
		workloads, _, err := Read(source.NewFile("job.yaml", fmt.Sprintf(manifest, shellName)))
		if err != nil {
			t.Fatal(err)
		}
		if steps := workloads[0].Steps; len(steps) != 1 || steps[0].Launch == nil {
			t.Errorf("%s: %d steps, expected 1 with a launcher", shellName, len(steps))
		}
	}
}
