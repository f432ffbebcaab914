package scheduler

import (
	"path"
	"slices"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/scheduler/slurm"
	"trainc.dev/trainc/internal/symbolic"
	"trainc.dev/trainc/internal/workload"
)

// SlurmBatch describes Slurm. Package slurm has its options, units and variables.
var SlurmBatch = &Batch{
	Source:            workload.Sbatch,
	Marker:            slurm.Marker,
	SubmitCommand:     slurm.Sbatch.Name,
	AllocateCommand:   slurm.Salloc.Name,
	StepCommand:       slurm.Srun.Name,
	Utilities:         []string{"sacct", "scancel", "scontrol", "sinfo", "squeue"},
	VariablePrefix:    "SLURM",
	LocalRankVariable: "SLURM_LOCALID",
	TaskCountVariable: "SLURM_NTASKS",
	ParseDirective:    slurm.ParseDirective,
	ParseSubmission:   parseSlurmSubmission,
	NewAllocation:     func(options []workload.Option, script string) Allocation { return slurm.NewAllocation(options, script) },
	PrintsHostList:    isShowHostnames,
}

func parseSlurmSubmission(argv []symbolic.Value, env workload.Env) (options []workload.Option, inline symbolic.Value, operands []symbolic.Value, diagnostics diag.List) {
	program := slurm.Sbatch
	switch path.Base(argv[0].Pattern()) {
	case slurm.Srun.Name:
		options, operands, _, diagnostics = slurm.ParseStep(argv[1:])
		return slices.Concat(slurm.Srun.ReadEnvOptions(env), options), nil, operands, diagnostics
	case slurm.Salloc.Name:
		program = slurm.Salloc
	}
	options, operands, diagnostics = program.Parse(argv[1:])
	options = slices.Concat(program.ReadEnvOptions(env), options)
	if wrap, ok := workload.FindLastOption(options, "wrap"); ok {
		inline = slices.Concat(symbolic.Text("#!/bin/sh\n", wrap.Pos), wrap.Value)
	}
	return options, inline, operands, diagnostics
}

// isShowHostnames reports whether argv is "scontrol show hostnames" for the job's node list.
func isShowHostnames(argv []symbolic.Value) bool {
	return len(argv) > 2 && path.Base(argv[0].Pattern()) == "scontrol" && argv[2].Is("hostname", "hostnames") &&
		(len(argv) == 3 || argv[3].Has(symbolic.HostRange, symbolic.Unset))
}
