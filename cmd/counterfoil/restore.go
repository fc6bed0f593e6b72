package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/local/backup"
	"github.com/counterfoil/counterfoil/shared/local/datadir"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// devicesKeep is how long an outbox keeps a confirmed row, by default.
const devicesKeep = 72 * time.Hour

func restoreCommand() *cobra.Command {
	var (
		dir    datadir.Dir
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Check a backup, and put it in place of the data folder",
		Long: `Check a backup, and put it in place of the data folder. Stop serve first, and run this as its user.

A folder that is there is kept beside it. Its erasures, voids, blocks, lifts, kinds,
meters and secrets are carried over. Devices send the newer rows again by themselves.`,
		Example: "  counterfoil restore monday.backup --data data",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			bar := newCopyBar(cmd.ErrOrStderr())
			var repeated upkeep.Task
			done, err := backup.Restore{File: args[0], Dir: dir, Progress: bar.draw, Prepare: func(unpacked, old datadir.Dir) (err error) {
				repeated, err = carryOver(cmd, unpacked, old)
				return err
			}}.Run(cmd.Context())
			bar.clear()
			if err != nil {
				return fmt.Errorf("nothing was restored: %w", err)
			}
			outcome := struct {
				TakenAt  string            `json:"takenAt"`
				Kept     datadir.Dir       `json:"kept,omitempty"`
				Problems []janitor.Problem `json:"problems"`
			}{wire.FormatTime(done.TakenAt), done.Kept, append([]janitor.Problem{}, repeated.Report.Problems...)}
			if !asJSON {
				fmt.Fprint(cmd.OutOrStdout(), describeRestore(dir, done, time.Now()))
			}
			return printOutcome(cmd, asJSON, outcome, "Start `counterfoil serve` now.", outcome.Problems,
				"the backup is in place, but some decisions could not be repeated")
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	addDataFlag(cmd, &dir)
	return cmd
}

// carryOver adds the old folder's secrets and decisions to an unpacked backup, and repeats
// every decision. The backup's own archive may hold some that are newer than its table.
func carryOver(cmd *cobra.Command, unpacked, old datadir.Dir) (repeated upkeep.Task, err error) {
	from := cmp.Or(old, unpacked)
	if err := unpacked.CarrySecretsFrom(from); err != nil {
		return repeated, fmt.Errorf("carry the secrets over: %w", err)
	}
	folder := dataFolder{dir: unpacked}
	err = folder.withJanitor(cmd, func(j *upkeep.Janitor) (err error) {
		repeated, err = repeatDecisions(cmd.Context(), j, from)
		return err
	})
	return repeated, err
}

func describeRestore(dir datadir.Dir, done backup.Restored, now time.Time) string {
	var text strings.Builder
	age := now.Sub(done.TakenAt)
	fmt.Fprintf(&text, "Restored %s from the backup of %s, which is %s old.\n", printable(string(dir)), wire.FormatTime(done.TakenAt), ageInWords(age))
	if age < devicesKeep {
		text.WriteString("Devices keep confirmed rows for 72 hours, so they can send again all that they sent since.\n")
	} else {
		fmt.Fprintf(&text, "Devices keep confirmed rows for 72 hours, so they can send again what they sent since %s.\n"+
			"What arrived between the backup and then may be lost.\n", wire.FormatTime(now.Add(-devicesKeep)))
	}
	text.WriteString("Each does so at its next upload, or within a day. Repeat any `counterfoil send`, import or product list yourself.\n")
	const repeat = "repeat any erasure, void, block, change to the catalog or rotation made since the backup.\n"
	if done.Kept == "" {
		text.WriteString("There was no folder to carry decisions over from: " + repeat)
	} else {
		fmt.Fprintf(&text, "The folder that was there is now %s. Its decisions and secrets were carried over.\n"+
			"Later erasures do not reach it, so delete it when you no longer need it.\n", printable(string(done.Kept)))
		text.WriteString("If it is not the folder that was backed up, as on a new server, " + repeat)
	}
	return text.String()
}

func ageInWords(age time.Duration) string {
	switch {
	case age < 2*time.Minute:
		return "under 2 minutes"
	case age < 2*time.Hour:
		return fmt.Sprintf("%d minutes", int(age.Minutes()))
	case age < devicesKeep:
		return fmt.Sprintf("%d hours", int(age.Hours()))
	}
	return fmt.Sprintf("%d days", int(age.Hours()/24))
}
