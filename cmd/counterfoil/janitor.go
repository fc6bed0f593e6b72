package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/local/datadir"
	"github.com/counterfoil/counterfoil/shared/local/embedded"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
)

func janitorCommand() *cobra.Command {
	var (
		folder dataFolder
		now    string
		reopen string
		repeat datadir.Dir
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "janitor",
		Short: "Derive, archive, expire and erase, until nothing is left to do",
		Long: `Derive, archive, expire and erase, until nothing is left to do. It is safe beside a running serve.

The retention flags default to what serve was last given, and hold for this once.
Payloads expire only by a time that an hour of passes has confirmed, or by --now.
With an archive period, a --now in the future erases payloads early, for good.

After putting back a copy of the folder by hand, give --repeat-erasures the one that it replaces.
What was erased or voided there is then erased or voided here too.

Use --reopen only after a clock that was ahead has made an unfinished month final.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var asOf, month time.Time
			if now != "" {
				if asOf, err = decode.ParseTime(now); err != nil {
					return usageError(fmt.Errorf("--now %q %w", now, err))
				}
			}
			if reopen != "" {
				if month, err = time.Parse("2006-01", reopen); err != nil {
					return usageError(fmt.Errorf("--reopen %q is not a month such as 2026-03", reopen))
				}
			}
			return folder.withJanitor(cmd, func(j *upkeep.Janitor) error {
				if reopen != "" {
					if err := j.ReopenMonth(cmd.Context(), month); err != nil {
						return err
					}
				}
				var sentence string
				var repeated upkeep.Task
				if cmd.Flags().Changed("repeat-erasures") {
					if repeated, err = repeatErasures(cmd.Context(), j, repeat); err != nil {
						return err
					}
					sentence = fmt.Sprintf("Erasures on record: %d of runs, %d of accounts. Voids: %d. Blocks and lifts: %d. ",
						repeated.Erasures.Runs, repeated.Erasures.Accounts, repeated.Erasures.Voids, repeated.Erasures.Blocks)
				}
				if err := j.CatchUp(cmd.Context()); err != nil {
					return err
				}
				report, err := passUntilDone(cmd.Context(), j, asOf)
				if err != nil {
					return err
				}
				report.Add(repeated.Report)
				sentence += fmt.Sprintf("Batches of events archived: %d. Batches and till records erased or expired: %d.", report.Archived, report.Dropped)
				return printOutcome(cmd, asJSON, report, sentence, report.Problems, "there were problems; all the other work was done")
			})
		},
	}
	cmd.Flags().StringVar(&now, "now", "", "judge ages as of this RFC 3339 `time`")
	cmd.Flags().StringVar(&reopen, "reopen", "", "first make this `month`, such as 2026-03, and all later ones open again")
	cmd.Flags().StringVar((*string)(&repeat), "repeat-erasures", "", "first repeat the erasures, voids and blocks that are on record in this data `folder`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	addDataFlag(cmd, &folder.dir)
	folder.addRetentionFlags(cmd)
	return cmd
}

// repeatErasures is repeatDecisions for a folder that a person has named.
func repeatErasures(ctx context.Context, j *upkeep.Janitor, from datadir.Dir) (upkeep.Task, error) {
	// The archive may be all that is left of the folder.
	if _, err := os.Stat(from.ArchivePath()); err != nil && from.Check() != nil {
		return upkeep.Task{}, fmt.Errorf("--repeat-erasures must name a data folder, and %q has no table and no archive: %w", from, err)
	}
	return repeatDecisions(ctx, j, from)
}

// repeatDecisions adds another folder's decisions to the janitor's own, and repeats them all.
func repeatDecisions(ctx context.Context, j *upkeep.Janitor, from datadir.Dir) (upkeep.Task, error) {
	uncopied, err := j.CopyDecisions(ctx, embedded.NewArchive(from.ArchivePath()))
	if err != nil {
		return upkeep.Task{}, err
	}
	return j.Run(ctx, upkeep.Task{Task: "repeat-erasures", Report: uncopied})
}

// passUntilDone runs passes until none has more to do, and then scrubs if that is due.
func passUntilDone(ctx context.Context, j *upkeep.Janitor, asOf time.Time) (total janitor.Report, err error) {
	for total = (janitor.Report{More: true, Problems: []janitor.Problem{}}); total.More && err == nil; {
		var report janitor.Report
		report, err = j.Pass(ctx, asOf)
		total.Add(report)
	}
	return total, errors.Join(err, j.ScrubIfDue(ctx))
}

// printOutcome prints what a job came to, and fails if it had problems.
func printOutcome[T any](cmd *cobra.Command, asJSON bool, outcome T, sentence string, problems []janitor.Problem, failure string) (err error) {
	if asJSON {
		err = printJSON(cmd.OutOrStdout(), outcome)
	} else {
		rows := [][]string{{sentence}}
		if len(problems) > 0 {
			rows = append(rows, []string{"ACCOUNT", "RUN", "PROBLEM"})
		}
		for _, problem := range problems {
			rows = append(rows, []string{problem.Account, problem.RunID, problem.Reason})
		}
		err = printTable(cmd.OutOrStdout(), rows)
	}
	if err == nil && len(problems) > 0 {
		return errors.New(failure)
	}
	return err
}
