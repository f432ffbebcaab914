package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"trainc.dev/trainc/internal/compile"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/driver"
	"trainc.dev/trainc/internal/output"
	"trainc.dev/trainc/internal/source"
)

type buildCommand struct {
	options      driver.Options
	outputPath   string
	checkOnly    bool
	writeOptions output.WriteOptions
}

func newBuildCommand() *cobra.Command {
	b := &buildCommand{options: driver.Options{Mode: driver.Build}}
	cmd := &cobra.Command{
		Use:   "build FILE...",
		Short: "Compile jobs into manifests, Helm values or sbatch scripts",
		Long: `Build checks each job and prints its output, or writes it to a file or a directory.

A FILE is a job in CUE, YAML or JSON, or - for standard input. With any error,
nothing is written and the exit status is 1.`,
		Example: `  trainc build job.cue | kubectl apply -f -
  trainc build job.cue --target sbatch -t nodes=8 | sbatch
  trainc build sweep.cue -o out/ --prune`,
		Args: cobra.MinimumNArgs(1),
		RunE: b.run,
	}
	addJobFlags(cmd, &b.options)
	cmd.Flags().StringVarP(&b.outputPath, "output", "o", "", "write to this `path`: a file, or a directory for several jobs or a chart")
	cmd.Flags().BoolVar(&b.checkOnly, "check", false, "write nothing, and fail if the output at -o is stale")
	cmd.Flags().BoolVar(&b.writeOptions.Force, "force", false, "replace files that trainc did not write")
	cmd.Flags().BoolVar(&b.writeOptions.Prune, "prune", false, "remove the files at -o that earlier builds of FILE wrote, and this one does not")
	return cmd
}

func (b *buildCommand) run(cmd *cobra.Command, names []string) error {
	if b.outputPath == "-" {
		b.outputPath = ""
	}
	if b.checkOnly && b.outputPath == "" {
		return errors.New("--check needs -o PATH, the output to compare with")
	}
	if b.writeOptions.Prune && b.outputPath == "" {
		return errors.New("--prune needs -o DIRECTORY, the output to remove stale files from")
	}
	b.options.ReportProgress = newProgressReporter(os.Stderr)
	build, err := b.compileFiles(cmd, names)
	if err != nil {
		return err
	}
	if b.outputPath == "" {
		return build.WriteStream(cmd.OutOrStdout())
	}
	layout, err := build.NewLayout(b.outputPath)
	if err != nil {
		return err
	}
	if b.checkOnly {
		return checkLayout(cmd, layout)
	}
	stalePaths, err := layout.WriteFiles(b.writeOptions)
	if err != nil {
		return err
	}
	if !b.writeOptions.Prune {
		reportStaleFiles(cmd, stalePaths)
		return nil
	}
	for _, path := range stalePaths {
		cmd.PrintErrln("removed", path)
	}
	return nil
}

// compileFiles reports the diagnostics of the named files, and returns an error if one of them is an error.
func (b *buildCommand) compileFiles(cmd *cobra.Command, names []string) (output.Build, error) {
	options := b.options
	build := output.Build{Flags: output.Flags{Target: options.Target, Profile: options.Profile, Job: options.Job, RunID: options.RunID, Tags: options.Tags}}
	var diagnostics diag.List
	checker := driver.New(options)
	for _, name := range names {
		input, err := readInput(cmd, name, source.MaxSize)
		if err != nil {
			return build, err
		}
		result, err := checker.CheckFile(input)
		if err != nil {
			return build, err
		}
		build.JobFiles, build.Outputs = append(build.JobFiles, input.Name), append(build.Outputs, result.Outputs...)
		diagnostics.Add(result.Diagnostics...)
	}
	if len(names) > 1 {
		diagnostics.Add(compile.CheckNames(build.Outputs)...)
	}
	return build, reportDiagnostics(cmd, diagnostics, options.Tags)
}

// checkLayout implements --check.
func checkLayout(cmd *cobra.Command, layout *output.Layout) error {
	outdatedPaths, stalePaths := layout.ListOutdatedFiles(), layout.ListStaleFiles()
	for _, path := range outdatedPaths {
		cmd.PrintErrf("%s is stale or missing\n", path)
	}
	if len(outdatedPaths) > 0 {
		cmd.PrintErrf("run the same command without --check to rewrite %s\n", diag.FormatCount(len(outdatedPaths), "file"))
	}
	if reportStaleFiles(cmd, stalePaths); len(outdatedPaths)+len(stalePaths) > 0 {
		return errDiagnostics
	}
	return nil
}

func reportStaleFiles(cmd *cobra.Command, paths []string) {
	for _, path := range paths {
		cmd.PrintErrf("%s is stale: its job file no longer produces it\n", path)
	}
	if len(paths) > 0 {
		cmd.PrintErrf("build with --prune to remove %s\n", diag.FormatCount(len(paths), "file"))
	}
}
