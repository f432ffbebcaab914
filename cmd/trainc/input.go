package main

import (
	"errors"

	"github.com/spf13/cobra"

	"trainc.dev/trainc/internal/compile/load"
	"trainc.dev/trainc/internal/compile/target"
	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/driver"
	"trainc.dev/trainc/internal/kube"
	"trainc.dev/trainc/internal/report"
	"trainc.dev/trainc/internal/source"
)

// addJobFlags adds the flags that select and override the jobs of a file.
func addJobFlags(cmd *cobra.Command, options *driver.Options) {
	flags := cmd.Flags()
	flags.StringVar(&options.Target, "target", "", "use this `target` in place of the job's: "+diag.JoinWords(target.ListNames(), "or"))
	flags.StringVar(&options.Profile, "profile", "", "use this `profile` in place of the job's: a built-in name, FILE.cue:FIELD or IMPORTPATH:FIELD")
	flags.StringArrayVarP(&options.Tags, "tag", "t", nil, "set a parameter of the job, as `key=value`")
	flags.StringVar(&options.Job, "job", "", "select only the job with this `key` from jobs")
	addRunIDFlag(cmd, &options.RunID)
	// Registering fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("target", cobra.FixedCompletions(target.ListNames(), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("profile", completeProfiles)
}

// runIDFlag accepts the ids that are valid in an object's name, so that one id works on every target.
type runIDFlag string

func addRunIDFlag(cmd *cobra.Command, runID *string) {
	cmd.Flags().Var((*runIDFlag)(runID), "run-id", "set RUN_ID to this `id`, and derive JOB_ID and Kubernetes names from it")
}

func (f *runIDFlag) String() string { return string(*f) }
func (*runIDFlag) Type() string     { return "id" }

func (f *runIDFlag) Set(id string) error {
	if kube.ValidateDNSLabel(id) != nil {
		return errors.New("use 1 to 63 lower-case letters, digits and inner hyphens")
	}
	*f = runIDFlag(id)
	return nil
}

func completeProfiles(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return load.ListBuiltInProfiles(), cobra.ShellCompDirectiveDefault
}

// readInput reads at most maxSize bytes of the file called name, or of standard input if name is "-".
func readInput(cmd *cobra.Command, name string, maxSize int64) (*source.File, error) {
	if name == "-" {
		return source.Read(source.Stdin, cmd.InOrStdin(), maxSize)
	}
	return source.OpenArgument(name, maxSize)
}

// reportDiagnostics prints diagnostics to standard error, and returns errDiagnostics if one is an error.
func reportDiagnostics(cmd *cobra.Command, diagnostics diag.List, tags []string) error {
	if len(diagnostics) == 0 {
		return nil
	}
	if err := report.Write(cmd.ErrOrStderr(), report.Text, diagnostics.Sorted(), tags); err != nil || !diagnostics.HasErrors() {
		return err
	}
	return errDiagnostics
}
