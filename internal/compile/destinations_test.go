package compile_test

import (
	"strings"
	"testing"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/driver"
	"trainc.dev/trainc/internal/source"
)

func TestJobsShareNoFileOrLog(t *testing.T) {
	const file, rejected, warned, accepted = `files: "ds.json": key, `, "error", "warning", ""
	for _, test := range []struct{ fields, expected string }{
		{file, rejected},
		{file + `run: workdir: "project"`, rejected},
		{file + `run: workdir: "~/project"`, rejected},
		{file + `run: workdir: expand: "$SCRATCH/project"`, rejected},
		{file + `run: workdir: expand: "$OUT", env: OUT: "/shared"`, rejected},
		{file + `image: "train.sif"`, rejected},
		{file + `target: "local"`, rejected},
		{file + `target: "jobset", image: "train:1", mounts: "/data": pvc: "d", run: workdir: expand: "/data/$USER"`, rejected},
		{file + `image: "train:1", mounts: "/data": host: expand: "$SCRATCH", run: workdir: "/data"`, rejected},
		{file + `run: workdir: expand: "$D", slurm: setup: "export D=$(mktemp -d)"`, warned},
		{file + `slurm: setup: "cd $(mktemp -d)"`, warned},
		{file + `run: workdir: "~/\(key)"`, accepted},
		{file + `run: workdir: expand: "$SCRATCH/$JOB_ID"`, accepted},
		{file + `run: workdir: expand: "$OUT", env: OUT: "/shared/\(key)"`, accepted},
		{file + `slurm: directives: chdir: "/shared/\(key)"`, accepted},
		{file + `run: workdir: "/tmp", slurm: exclusive: true`, accepted},
		{file + `target: "jobset", image: "train:1"`, accepted},
		{`files: "ds.json": "equal"`, accepted},

		{`slurm: output: "sweep.log"`, rejected},
		{`slurm: error: "%u-%%j.err"`, rejected},
		{`slurm: directives: output: "sweep.log"`, rejected},
		{`slurm: srunArgs: ["--output=step.log"]`, rejected},
		{`slurm: {array: {}, output: "sweep.log"}`, rejected},
		{`slurm: {array: {}, output: "%x-%A.out"}`, rejected},
		{`slurm: {array: {}, output: "%3a.out"}`, accepted},
		{`slurm: {output: "%x.out", error: "/dev/null"}`, accepted},
		{`slurm: {output: "\(key).log", error: "\(key).log"}`, accepted},
	} {
		text := `jobs: {a: {}, b: {}}, jobs: [key=string]: {target: *"sbatch" | string, gpus: 8, run: script: "train.py", ` + test.fields + "}"
		result, err := driver.New(driver.Options{Mode: driver.Build}).CheckFile(source.NewFile("sweep.cue", text))
		actual := accepted
		for _, d := range result.Diagnostics {
			switch {
			case !strings.HasPrefix(d.Message, `the jobs "a" and "b"`):
				actual += d.Message
			case d.Severity == diag.Error:
				actual += rejected
			default:
				actual += warned
			}
		}
		if err != nil || actual != test.expected {
			t.Errorf("%s: got %q, %v; expected %q", test.fields, actual, err, test.expected)
		}
	}
}
