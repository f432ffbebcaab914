package main

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"trainc.dev/trainc/internal/diag"
	"trainc.dev/trainc/internal/explain"
	"trainc.dev/trainc/internal/source"
)

type explainCommand struct {
	options explain.Options
	format  string
}

var explainFormats = []string{"text", "json", "svg"}

func newExplainCommand() *cobra.Command {
	e := &explainCommand{}
	cmd := &cobra.Command{
		Use:   "explain FILE",
		Short: "Show a job's ranks, groups and command, and where its values came from",
		Long: `Explain shows what a job will do: its nodes, GPUs, ranks and parallel groups, its
batch arithmetic, rendezvous and command, and where each value came from.

FILE is a job in CUE, YAML or JSON, a hand-written manifest or sbatch script, or -
for standard input. Diagnostics go to standard error; with an error the exit status is 1.`,
		Example: `  trainc explain job.cue -t nodes=8
  trainc explain train.sbatch --format svg > ranks.svg`,
		Args: cobra.ExactArgs(1),
		RunE: e.run,
	}
	addJobFlags(cmd, &e.options.Options)
	cmd.Flags().StringVar(&e.format, "format", "text", "print in this `format`: "+diag.JoinWords(explainFormats, "or"))
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(explainFormats, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (e *explainCommand) run(cmd *cobra.Command, args []string) error {
	if !slices.Contains(explainFormats, e.format) {
		return fmt.Errorf("there is no format %q; %s", e.format, diag.SuggestChoice(e.format, explainFormats))
	}
	input, err := readInput(cmd, args[0], source.MaxHandWrittenSize)
	if err != nil {
		return err
	}
	e.options.Brief = e.format == "text" && e.options.Job == ""
	e.options.ReportProgress = newProgressReporter(os.Stderr)
	jobs, diagnostics, err := explain.DescribeFile(input, e.options)
	if err != nil {
		return err
	}
	if len(jobs) > 0 {
		if err := e.writeJobs(cmd.OutOrStdout(), jobs); err != nil {
			return err
		}
	}
	return reportDiagnostics(cmd, diagnostics, e.options.Tags)
}

func (e *explainCommand) writeJobs(w io.Writer, jobs []*explain.Job) (err error) {
	useColor := isatty.IsTerminal(os.Stdout.Fd()) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	switch {
	case e.format == "json":
		err = explain.WriteJSON(w, jobs)
	case e.format == "svg" && len(jobs) > 1:
		err = fmt.Errorf("an SVG diagram shows one job, and %s has %d; choose one with --job", jobs[0].File, len(jobs))
	case e.format == "svg":
		_, err = io.WriteString(w, explain.RenderSVG(jobs[0]))
	case e.options.Brief && jobs[0].Key != "":
		_, err = io.WriteString(w, explain.RenderTable(jobs, useColor))
	default:
		_, err = io.WriteString(w, explain.RenderText(jobs, useColor))
	}
	return err
}
