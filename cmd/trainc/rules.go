package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"trainc.dev/trainc/docs"
	"trainc.dev/trainc/internal/analysis/rules"
	"trainc.dev/trainc/internal/diag"
)

func newRulesCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "rules [NAME]",
		Short:     "List the rules, or explain one",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: rules.ListNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
				for _, name := range rules.ListNames() {
					fmt.Fprintf(table, "%s\t%s\n", name, docs.GetRuleSummary(diag.Rule(name)))
				}
				return table.Flush()
			}
			page := docs.GetRulePage(diag.Rule(args[0]))
			if page == "" {
				return fmt.Errorf("there is no rule %q; %s", args[0], diag.SuggestChoice(args[0], rules.ListNames()))
			}
			_, err := fmt.Fprint(cmd.OutOrStdout(), page)
			return err
		},
	}
}
