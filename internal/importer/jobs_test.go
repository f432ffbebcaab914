package importer_test

import (
	"maps"
	"slices"

	"pgregory.net/rapid"
)

func drawOneOf[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

// drawSubset returns a random subset of the fields in all.
func drawSubset(t *rapid.T, all fields) fields {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if !rapid.Bool().Draw(t, name) {
			delete(all, name)
		}
	}
	return all
}

func mergeFields(job, additional fields) fields {
	maps.Copy(job, additional)
	return job
}

// drawText returns a value that YAML, Kubernetes, shell or launcher escaping could corrupt.
func drawText(t *rapid.T) any {
	if rapid.Bool().Draw(t, "arbitrary") {
		return rapid.StringOfN(rapid.RuneFrom([]rune("ab1 -=.$(){}<>'\"\\`*~#\n\té")), 0, 8, -1).Draw(t, "text")
	}
	return drawOneOf[any](t, "text", "plain", 7, 0.5, "007", "1e-4", "true", "$HOME", "$(date)", "a $$ b", "${local_rank}", "<NAME>",
		fields{"expand": "$SCRATCH/run-$JOB_ID"}, fields{"expand": "${OUT:-/tmp/out}"}, fields{"expand": "${NNODES}x$$"})
}

func drawRun(t *rapid.T, launchers ...string) fields {
	run := drawSubset(t, fields{
		"workdir": drawOneOf[any](t, "workdir", "/work", "~/src", fields{"expand": "$SCRATCH/src"}),
		"port":    29600,
		"setup":   drawOneOf[any](t, "setup", "ulimit -n 4096", []string{"pip install -e .", "# and then", "if [ -f env.sh ]; then\n  . env.sh\nfi"}),
	})
	if rapid.IntRange(0, 7).Draw(t, "uses run.shell") == 7 {
		return mergeFields(run, fields{"shell": "nvidia-smi\npython3 serve.py --node \"$NODE_RANK\" | tee log"})
	}
	launcher := drawOneOf(t, "launcher", launchers...)
	if launcher == "torchrun" && rapid.Bool().Draw(t, "launcher flags") {
		run["launcherArgs"] = []any{"--tee", 3}
	}
	maps.Copy(run, drawOneOf(t, "program", fields{"script": "train.py"}, fields{"module": "project.train"}, fields{"command": []string{"./train", "fast"}}))
	return mergeFields(mergeFields(run, fields{"launcher": launcher}), drawSubset(t, fields{
		"wrapper": []string{"uv", "run"},
		"args":    []any{drawText(t), drawText(t)},
		"flags":   drawSubset(t, fields{"--lr": drawText(t), "--fast": true, "--sizes": []int{1, 2}, "model.name=": drawText(t)}),
	}))
}

func drawCommonJob(t *rapid.T, target string) fields {
	job := fields{"name": "train", "target": target, "nodes": drawOneOf(t, "nodes", 1, 2, 16), "gpusPerNode": drawOneOf(t, "gpus", 0, 1, 4, 8)}
	if target != "pytorchjob" && rapid.IntRange(0, 3).Draw(t, "resumes") == 3 {
		job["resume"] = drawSubset(t, fields{"signal": "USR2", "grace": "90s", "max": 4})
	}
	return mergeFields(job, drawSubset(t, fields{
		"retries":   2,
		"files":     fields{"/tmp/config.json": drawOneOf[any](t, "content", "no newline", fields{"json": fields{"stage": 3}})},
		"profile":   "h100-ib",
		"time":      drawOneOf(t, "time", "90m", "12h", "30d", "1-02:03:04"),
		"resources": drawSubset(t, fields{"cpus": 16, "memory": "64Gi"}),
		"env":       drawSubset(t, fields{"NCCL_DEBUG": "INFO", "NOTE": drawText(t), "OUTPUT": drawText(t)}),
		"secrets":   fields{"HF_TOKEN": mergeFields(fields{"name": "hub"}, drawSubset(t, fields{"key": "token", "file": "~/.hub-token"}))},
	}))
}

func drawPodJob(t *rapid.T, target string) fields {
	job := mergeFields(drawCommonJob(t, target), fields{"image": "registry.example.com/train:1.4", "run": drawRun(t, "torchrun", "accelerate", "deepspeed", "direct", "jax", "ray", "none")})
	if target == "pytorchjob" && job["nodes"] != 1 && rapid.IntRange(0, 3).Draw(t, "elastic") == 3 {
		job["elastic"], job["run"] = fields{"minNodes": 2, "maxNodes": 16}, drawRun(t, "torchrun")
	}
	return mergeFields(job, drawSubset(t, fields{
		"downloads": fields{"/corpus": "gs://example-bucket/corpus"},
		"mounts": drawSubset(t, fields{
			"/data": fields{"pvc": "datasets", "readOnly": true}, "/out": fields{"pvc": "datasets", "subPath": "out"}, "/host": fields{"host": "/mnt/fast"},
			"/bucket": fields{"gcs": "example-bucket"}, "/tmp": fields{"scratch": "10Gi"}, "/etc/job": fields{"configMap": "settings"},
		}),
		"kubernetes": drawSubset(t, fields{
			"namespace": "research", "queue": "gpus", "priority": "high", "serviceAccount": "trainer", "imagePullSecrets": []string{"registry"},
			"labels": fields{"team": "nlp"}, "annotations": fields{"example.com/note": "a b"}, "nodeSelector": fields{"zone": "a"},
			"tolerations": []fields{{"key": "spot", "operator": "Exists"}},
			"pod":         fields{"spec": fields{"hostIPC": true, "containers": []fields{{"name": "pytorch", "imagePullPolicy": "Always"}}}},
		}),
	}))
}

func drawBatchJob(t *rapid.T) fields {
	slurm := drawSubset(t, fields{
		"partition": "gpu", "account": "lab", "exclusive": true, "output": "logs/%j.out", "gpuType": "h100", "mail": fields{"user": "me@example.com"},
		"gpuRequest": drawOneOf(t, "request", "gpus-per-node", "none"), "modules": []string{"cuda/12.4"}, "conda": "train", "venv": "~/venv",
		"env": fields{"TMPDIR": drawText(t)}, "setup": "mkdir -p logs", "directives": fields{"comment": "a b"}, "srunArgs": []string{"--mpi=pmix"},
	})
	job := mergeFields(drawCommonJob(t, "sbatch"), fields{"slurm": slurm, "run": drawRun(t, "torchrun", "accelerate", "deepspeed", "direct", "jax", "ray", "mpirun", "none")})
	if rapid.Bool().Draw(t, "in a container") {
		job["image"], slurm["container"] = "registry.example.com/train:1.4", drawOneOf(t, "container", "pyxis", "apptainer", "docker")
		job["mounts"] = drawSubset(t, fields{"/data": fields{"host": "/lustre/data", "readOnly": true}, "/out": fields{"host": fields{"expand": "$SCRATCH/out"}}})
	}
	return job
}

func drawNemoJob(t *rapid.T) fields {
	job := fields{
		"name": "train", "target": "helm", "helm": fields{"chart": "nemo-on-gke"}, "image": "registry.example.com/nemo:1", "gpus": drawOneOf(t, "gpus", 2, 8, 32),
		"run": fields{"script": "pretrain.py", "flags": drawSubset(t, fields{"+a.b=": drawOneOf[any](t, "value", 1, "x$$", "<X>"), "++c=": []int{1, 2}})},
	}
	return mergeFields(mergeFields(job, drawOneOf(t, "hardware", fields{"profile": "gke-a3-tcpx"}, fields{"profile": "gke-a3-tcpx", "gpus": 64}, fields{"gpus": 4})), drawSubset(t, fields{
		"env":        drawSubset(t, fields{"NCCL_DEBUG": "WARN", "NCCL_BUFFSIZE": drawOneOf[any](t, "buffer", 1024, nil), "NCCL_GPUDIRECTTCPX_FORCE_ACK": 1}),
		"mounts":     drawSubset(t, fields{"/local": fields{"scratch": true}, "/nfs": fields{"pvc": "store"}, "/gcs": fields{"gcs": "example-bucket"}}),
		"downloads":  fields{"/local/corpus": "gs://example-bucket/corpus/"},
		"kubernetes": fields{"queue": "gpus"},
	}))
}
