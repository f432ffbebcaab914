package main

import (
	"github.com/spf13/cobra"

	"trainc.dev/trainc/internal/cuemod"
	"trainc.dev/trainc/internal/site"
)

func newInitCommand() *cobra.Command {
	var options site.Options
	cmd := &cobra.Command{
		Use:   "init [DIRECTORY]",
		Short: "Start a project: a job, a CUE module and a pre-commit hook",
		Long: `Init writes a job that builds, a CUE module in which cue and editors find
trainc's packages, and a pre-commit hook. It leaves any file that exists as it is.`,
		Example: `  trainc init --profile aws-p5 --target sbatch
  trainc init --library --module example.com/clusters@v1`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return site.Init(cmd.Context(), append(args, ".")[0], options, cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Profile, "profile", "h100-ib", "the job's `profile`: a built-in name, or IMPORTPATH:FIELD")
	flags.StringVar(&options.Target, "target", "", "the job's `target` (default: the profile's, or jobset)")
	flags.StringVar(&options.Module, "module", "", "the module's `path` (default: example.com/DIRECTORY)")
	flags.BoolVar(&options.Library, "library", false, "write a site's profile, clusters.cue, in place of a job")
	cmd.MarkFlagsMutuallyExclusive("library", "target")
	_ = cmd.RegisterFlagCompletionFunc("profile", completeProfiles) // the flag exists
	return cmd
}

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of a job file in YAML or JSON",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			text, err := cuemod.GenerateJSONSchema()
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		},
	}
}
