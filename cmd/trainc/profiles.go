package main

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"trainc.dev/trainc/internal/compile/load"
	"trainc.dev/trainc/internal/site/detect"
	"trainc.dev/trainc/internal/source"
)

func newProfilesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profiles [NAME]",
		Short: "List the built-in profiles, or print one",
		Long: `Profiles lists the built-in profiles, or prints the fields of one.

NAME is a built-in name, FILE.cue:FIELD or IMPORTPATH:FIELD.`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeProfiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listProfiles(cmd.OutOrStdout())
			}
			profile, diagnostics, err := load.OpenProfile(args[0], ".")
			if profile == nil {
				return cmp.Or(err, reportDiagnostics(cmd, diagnostics, nil))
			}
			text, err := profile.Format()
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		},
	}
	cmd.AddCommand(newDetectCommand())
	return cmd
}

func newDetectCommand() *cobra.Command {
	var packageName string
	cmd := &cobra.Command{
		Use:   "detect [FILE]",
		Short: "Write site profiles from a cluster's list of nodes",
		Long: `Detect prints a profile for each node type, built on the nearest built-in.

FILE contains the output of "kubectl get nodes -o json" or "scontrol show nodes".
The default is standard input.`,
		Example: `  scontrol show nodes | trainc profiles detect > clusters.cue
  trainc profiles detect nodes.json > clusters.cue`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// A list of thousands of nodes is far larger than the limit for a job file.
			input, err := readInput(cmd, append(args, "-")[0], source.MaxDataSize)
			if err != nil {
				return err
			}
			text, err := detect.GenerateProfiles(input, packageName)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&packageName, "package", "clusters", "the `name` of the CUE package")
	return cmd
}

func listProfiles(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tGPUS\tCPUS\tMEMORY\tFABRIC")
	for _, name := range load.ListBuiltInProfiles() {
		node := load.GetBuiltInHardware(name)
		fmt.Fprintf(table, "%s\t%d x %s\t%s\t%s\t%s\n", name, node.GPUs, node.GPUModel, node.CPUs, node.Memory, node.Fabric.Name)
	}
	return table.Flush()
}
