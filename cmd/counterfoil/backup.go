package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/shared/local/backup"
	"github.com/counterfoil/counterfoil/shared/local/datadir"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func backupCommand() *cobra.Command {
	var (
		dir    datadir.Dir
		out    string
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "backup",
		Short: "Write the data folder into one file, while serve runs",
		Long: `Write the data folder into one file, as it stood at one moment. It is safe beside a running serve.

The file holds the secret, so only its owner can read it. It gets its name once it is whole.`,
		Example: "  counterfoil backup --data data --out monday.backup",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if out == "" || out == toStdout {
				return usageError(errors.New("--out must name the file to write"))
			}
			bar := newCopyBar(cmd.ErrOrStderr())
			manifest, err := backup.Write(cmd.Context(), dir, out, bar.draw)
			bar.clear()
			if err != nil {
				return cmp.Or(interrupted(cmd, out), err)
			}
			takenAt := wire.FormatTime(manifest.TakenAt)
			if asJSON {
				return printJSON(cmd.OutOrStdout(), struct {
					Out     string `json:"out"`
					TakenAt string `json:"takenAt"`
				}{out, takenAt})
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Backed up %s, as it stood at %s, to %s.\n", printable(string(dir)), takenAt, printable(out))
			return err
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the `file` to write, or to replace")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	addDataFlag(cmd, &dir)
	return cmd
}

// copyBar redraws one line of a terminal, and writes nothing to a log.
type copyBar struct {
	w       io.Writer
	percent int
	width   int // Of the line on the screen.
}

func newCopyBar(w io.Writer) *copyBar {
	if !writesToTerminal(w) {
		w = io.Discard
	}
	return &copyBar{w: w, percent: -1}
}

func (b *copyBar) draw(done, total int64) {
	percent := int(min(100*done/max(total, 1), 100))
	if percent == b.percent {
		return
	}
	line := fmt.Sprintf("[%-*s] %3d%% of %.1f MB", barCells, strings.Repeat("#", percent*barCells/100), percent, float64(total)/1e6)
	b.percent, b.width = percent, len(line)
	fmt.Fprint(b.w, "\r", line)
}

func (b *copyBar) clear() { fmt.Fprint(b.w, "\r", strings.Repeat(" ", b.width), "\r") }
