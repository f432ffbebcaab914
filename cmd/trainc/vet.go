package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/report"
	"trainc.dev/trainc/internal/vet"
)

type vetCommand struct {
	options                 vet.Options
	format                  report.Format
	strict, verbose, force  bool
	baseline, writeBaseline string
}

func newVetCommand() *cobra.Command {
	v := &vetCommand{format: report.Text}
	cmd := &cobra.Command{
		Use:   "vet [PATH...]",
		Short: "Find errors and secrets in CUE jobs, Kubernetes manifests and sbatch scripts",
		Long: `Vet finds errors and secrets in CUE jobs, Kubernetes manifests, Helm values and sbatch scripts.

A PATH is a file, a directory, or - for standard input; the default is the current
directory. Files are classified by content, and unrelated files are skipped.

The exit status is 0 without errors, 1 with errors, and 2 if a file could not be vetted.`,
		RunE: v.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&v.options.Profile, "profile", "", "check against this `profile`: a built-in name, FILE.cue:FIELD or IMPORTPATH:FIELD")
	flags.StringArrayVarP(&v.options.Tags, "tag", "t", nil, "set a tag of a CUE job, as `key=value`")
	addRunIDFlag(cmd, &v.options.RunID)
	flags.Var(&v.format, "format", "text, json, sarif or github")
	flags.BoolVar(&v.strict, "strict", false, "fail on warnings too")
	flags.StringVar(&v.baseline, "baseline", "", "omit the diagnostics recorded in this `file`")
	flags.StringVar(&v.writeBaseline, "write-baseline", "", "record the diagnostics in this `file` instead of reporting them")
	flags.BoolVar(&v.force, "force", false, "let --write-baseline replace a file that is not a baseline")
	flags.BoolVarP(&v.verbose, "verbose", "v", false, "report which files were checked, undecidable or skipped")
	cmd.MarkFlagsMutuallyExclusive("baseline", "write-baseline")
	return cmd
}

func (v *vetCommand) run(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	baseline, err := vet.ReadBaseline(v.baseline)
	if err != nil {
		return err
	}
	v.options.Stdin, v.options.CanRestart = cmd.InOrStdin(), true
	if v.verbose {
		v.options.Log = cmd.ErrOrStderr()
	}
	// The diagnostics are reported even if some files could not be checked.
	allDiagnostics, checkErr := vet.CheckPaths(paths, v.options)
	if v.writeBaseline != "" {
		return errors.Join(checkErr, v.recordBaseline(cmd, allDiagnostics, checkErr))
	}
	diagnostics := baseline.Subtract(allDiagnostics, v.options.Tags)
	err = report.Write(cmd.OutOrStdout(), v.format, diagnostics, v.options.Tags)
	if err = cmp.Or(err, checkErr); err == nil && (diagnostics.HasErrors() || v.strict && len(diagnostics) > 0) {
		return errDiagnostics
	}
	return err
}

func (v *vetCommand) recordBaseline(cmd *cobra.Command, diagnostics diag.List, checkErr error) error {
	if checkErr != nil {
		return fmt.Errorf("%s was not written", v.writeBaseline)
	}
	if err := vet.WriteBaseline(v.writeBaseline, diagnostics, v.options.Tags, v.force); err != nil {
		return err
	}
	unrecordable := vet.ListUnrecordable(diagnostics, v.options.Tags)
	_, err := fmt.Fprintf(cmd.ErrOrStderr(), "recorded %s in %s\n", diag.FormatCount(len(diagnostics)-len(unrecordable), "diagnostic"), v.writeBaseline)
	return cmp.Or(err, report.Write(cmd.ErrOrStderr(), report.Text, unrecordable, v.options.Tags))
}
