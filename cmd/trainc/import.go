package main

import (
	"github.com/spf13/cobra"

	"trainc.dev/trainc/internal/importer"
	"trainc.dev/trainc/internal/source"
)

func newImportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE",
		Short: "Turn a hand-written job file into a CUE job",
		Long: `Import prints a JobSet, a PyTorchJob, an sbatch script or values for the
nemo-on-gke chart as a CUE job. FILE may be - for standard input.

Standard error lists each error that it repaired and anything that it omitted.
A file that cannot become one job is rejected with the reason: nothing is printed,
and the exit status is 1.`,
		Example: `  trainc import train.sbatch > job.cue
  helm template my-chart | trainc import - > job.cue`,
		Args: cobra.ExactArgs(1),
		RunE: runImport,
	}
}

func runImport(cmd *cobra.Command, args []string) error {
	input, err := readInput(cmd, args[0], source.MaxHandWrittenSize)
	if err != nil {
		return err
	}
	result, err := importer.ImportFile(input)
	if err != nil {
		return err
	}
	if err := reportDiagnostics(cmd, result.Diagnostics, nil); err != nil {
		return err
	}
	_, err = cmd.OutOrStdout().Write(result.Job)
	return err
}
