// Trainc compiles and checks distributed-training jobs.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"trainc.dev/trainc/internal/limit"
	"trainc.dev/trainc/internal/report"
	"trainc.dev/trainc/internal/secret"
)

// errDiagnostics is returned by a command that completed and reported errors. Its exit status is 1.
var errDiagnostics = errors.New("diagnostics reported")

func main() {
	limit.ConfigureGC()
	switch err := newRootCommand().Execute(); {
	case errors.Is(err, errDiagnostics):
		os.Exit(1)
	case err != nil:
		for line := range strings.SplitSeq("trainc: "+secret.Mask(err.Error()), "\n") {
			fmt.Fprintln(os.Stderr, report.EscapeUnprintable(line))
		}
		os.Exit(2)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "trainc",
		Short:         "Compile and check distributed-training jobs",
		Version:       getVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newBuildCommand(),
		newImportCommand(),
		newExplainCommand(),
		newInitCommand(),
		newModCommand(),
		newProfilesCommand(),
		newSchemaCommand(),
		newVetCommand(),
		newRulesCommand(),
		newVersionCommand(),
	)
	return root
}
