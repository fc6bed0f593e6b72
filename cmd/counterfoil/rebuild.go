package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
)

func rebuildCommand() *cobra.Command {
	var (
		folder            dataFolder
		onlyCheck, asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "rebuild",
		Short: "Recompute summaries, usage, flags, takings and stock from the raw events and records",
		Long: `Recompute summaries, usage, flags, takings and stock from the raw events and records. It is safe beside a running serve.

After changing rules.json, restart serve first, so that both apply the same rules.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return folder.withJanitor(cmd, func(j *upkeep.Janitor) error {
				if onlyCheck {
					return compareDerived(cmd, j, asJSON)
				}
				return rebuildDerived(cmd, j, asJSON)
			})
		},
	}
	cmd.Flags().BoolVar(&onlyCheck, "check", false, "only compare, and exit with 1 on a difference that is not mere lag")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	addDataFlag(cmd, &folder.dir)
	return cmd
}

func rebuildDerived(cmd *cobra.Command, j *upkeep.Janitor, asJSON bool) error {
	task, err := j.Run(cmd.Context(), upkeep.Task{Task: "rebuild", Report: janitor.Report{Problems: []janitor.Problem{}}})
	if err != nil {
		return fmt.Errorf("%w; reads are unharmed, and serve or janitor goes on with a rebuild that has begun", err)
	}
	if err := j.CatchUp(cmd.Context()); err != nil {
		return err
	}
	report := task.Report
	return printOutcome(cmd, asJSON, report, "Summaries, flags and the figures of every meter are rebuilt.", report.Problems, "what is named above could not be rebuilt; everything else was")
}

func compareDerived(cmd *cobra.Command, j *upkeep.Janitor, asJSON bool) error {
	task, err := j.Run(cmd.Context(), upkeep.Task{Task: "check"})
	if err != nil {
		return err
	}
	check := task.Check
	sentence := fmt.Sprintf("Runs compared: %d. Not derived yet: %d. Differences: %d.", check.Runs, check.Lagging, len(check.Differences))
	if check.Records > 0 {
		sentence = fmt.Sprintf("Records compared: %d. Not counted yet: %d. %s", check.Records, check.Uncounted, sentence)
	}
	if check.Busy > 0 {
		sentence += fmt.Sprintf(" Accounts or branches whose figures could not be compared, since they changed meanwhile or have a damaged row: %d.", check.Busy)
	}
	return printOutcome(cmd, asJSON, check, sentence, check.Differences, "derived state differs from the raw events or records; `counterfoil rebuild` recomputes it")
}
