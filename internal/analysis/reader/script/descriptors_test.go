package script

import (
	"fmt"
	"testing"

	"trainc.dev/trainc/internal/source"
	"trainc.dev/trainc/internal/workload"
)

func readStep(t *testing.T, commands string) *workload.Step {
	t.Helper()
	workloads, diagnostics, err := ReadSlurmScript(source.NewFile("job.sbatch", "#!/bin/bash\n#SBATCH -N2 --gpus-per-node=4\n"+commands+"\n"))
	if err != nil || len(diagnostics) > 0 || len(workloads[0].Steps) != 1 {
		t.Fatalf("%s: expected one step and no errors: %v %v", commands, err, diagnostics)
	}
	return workloads[0].Steps[0]
}

func TestLauncherFacts(t *testing.T) {
	for commands, expected := range map[string]string{ // runs per node, processes per node, world size, host, port
		"srun torchrun --nnodes 2 --nproc-per-node gpu --rdzv-endpoint a:1 t.py":             "true 4 8 a 1",
		"PET_NNODES=2 srun torchrun --master_addr a --master_port 1 t.py":                    "true 1 2 a 1",
		"srun accelerate launch --num_machines 2 --num_processes 8 --main_process_ip a t.py": "true 4 8 a ",
		"deepspeed --include localhost:0,1 --num_nodes 1 t.py":                               "false 2 2  ",
		"MASTER_ADDR=a mpirun -np 6 --map-by ppr:3:node python t.py":                         "false 3 6 a ",
	} {
		step := readStep(t, commands)
		launch, r := step.Launch, step.Rendezvous
		actual := fmt.Sprintf("%t %s %s %s %s", launch.Mode == workload.PerNode, launch.ProcessesPerNode, launch.WorldSize, r.Host, r.Port.Value)
		if actual != expected {
			t.Errorf("%s: resolved %q, expected %q", commands, actual, expected)
		}
	}
}

func TestFrameworkCounts(t *testing.T) {
	const writeConfig = `echo '{"train_batch_size": 64, "train_micro_batch_size_per_gpu": "auto"}' >ds.json` + "\n"
	for commands, expected := range map[string]string{ // devices, tensor, micro batch, partial
		"python t.py --tensor-model-parallel-size 2 --micro-batch-size=4":               "0 2 4 false",
		"python t.py --debug trainer.devices=4 ++model.tensor_model_parallel_size=2":    "4 2 0 true",
		"python t.py --num_nodes 2 --gpus 4":                                            "4 0 0 true",
		"python t.py --parallelism.tensor_parallel_degree 2":                            "0 2 0 true",
		writeConfig + "python t.py --deepspeed ds.json --per_device_train_batch_size 8": "0 0 8 false",
	} {
		c := readStep(t, commands).Counts
		if actual := fmt.Sprint(c.Devices.Value.PositiveInt(), c.Tensor.Value.PositiveInt(), c.Micro.Value.PositiveInt(), c.Partial); actual != expected {
			t.Errorf("%s: resolved %q, expected %q", commands, actual, expected)
		}
	}
}

func TestContainerRuntimes(t *testing.T) {
	for command, expected := range map[string]string{ // runtime, image, the value of A in the container
		"docker run --rm --gpus all img":              "docker img ",
		"podman run -e A img":                         "podman img host",
		"APPTAINERENV_A=1 apptainer exec -e --nv img": "apptainer img 1",
		"enroot start --rw -e A=2 img":                "enroot img 2",
		"shifter --image=img":                         "shifter img host",
		"srun --container-image img":                  "pyxis img host",
	} {
		step := readStep(t, "export A=host\n"+command+" python t.py")
		if actual := fmt.Sprintf("%s %s %s", step.Context.Container.Runtime, step.Context.Container.Image, step.Env.Get("A")); actual != expected {
			t.Errorf("%s: resolved %q, expected %q", command, actual, expected)
		}
	}
}
