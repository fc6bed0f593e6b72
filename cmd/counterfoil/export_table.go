package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/cmd/internal/export"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const toStdout = "-"

// tableExport is export with --format.
type tableExport struct {
	export.Table
	out, into, since, until string
}

func (t *tableExport) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(oneOf[export.Format]{&t.Format, []export.Format{export.Parquet, export.CSV}}, "format", "write a flat table in this format")
	flags.StringVar(&t.out, "out", "", "the `file` for the table, or - for standard output")
	flags.StringVar(&t.into, "into", "", "bring this `folder` of files in step with the service, in place of --out")
	flags.StringVar(&t.since, "since", "", "only what arrived at this `time` or later: a UTC date, or RFC 3339")
	flags.StringVar(&t.until, "until", "", "only what arrived before this `time`; \"settled\" is the latest time before which no row can still appear")
	flags.BoolVar(&t.AllAccounts, "all-accounts", false, "every account's rows; needs an auditor's token")
}

func (t *tableExport) untilSettled() bool {
	return strings.EqualFold(strings.TrimSpace(t.until), "settled")
}

// refuseFlags fails if a flag was given that only a table takes.
func (t *tableExport) refuseFlags(cmd *cobra.Command) error {
	for _, name := range []string{"out", "into", "since", "until", "all-accounts"} {
		if cmd.Flags().Changed(name) {
			return usageError(fmt.Errorf("--%s needs --format parquet or --format csv", name))
		}
	}
	return nil
}

// check reads the flags, without calling the service.
func (t *tableExport) check(cmd *cobra.Command) (err error) {
	switch {
	case t.out == "" && t.into == "":
		return errors.New("--format needs --out with a file or - for standard output, or --into with a folder")
	case t.into != "" && slices.ContainsFunc([]string{"out", "since", "until"}, cmd.Flags().Changed):
		return errors.New("--into keeps every row in its folder, so it takes no --out, --since or --until")
	case t.out == toStdout && t.Format == export.Parquet && writesToTerminal(cmd.OutOrStdout()):
		return errors.New("a Parquet file is not text; give --out a file, or redirect standard output")
	case t.AllAccounts && t.Account != "":
		return errors.New("give --account or --all-accounts, not both")
	}
	if t.Since, err = timeFlag(cmd, "since", t.since); err != nil || t.untilSettled() {
		return err
	}
	if t.Until, err = timeFlag(cmd, "until", t.until); err == nil && !t.Until.IsZero() && t.Since.After(t.Until) {
		err = fmt.Errorf("--since %s is after --until %s", wire.FormatTime(t.Since), wire.FormatTime(t.Until))
	}
	return err
}

// timeFlag returns the zero time for a flag that was not given. An empty one is
// refused: it is an unset variable in a script, and would export everything.
func timeFlag(cmd *cobra.Command, name, text string) (time.Time, error) {
	if !cmd.Flags().Changed(name) {
		return time.Time{}, nil
	}
	text = strings.TrimSpace(text)
	t, err := time.Parse(time.DateOnly, text)
	if err != nil {
		t, err = decode.ParseTime(text)
	}
	if err != nil {
		return t, fmt.Errorf("--%s %q %w; a date such as 2026-03-01 is midnight in UTC", name, text, err)
	}
	if epoch := time.Unix(0, 0); t.Before(epoch) { // Nothing arrived earlier, and the zero time would read as no bound.
		return epoch, nil
	}
	return t, nil
}

func (t *tableExport) run(cmd *cobra.Command, asJSON bool) (err error) {
	if err := t.check(cmd); err != nil {
		return usageError(err)
	}
	if t.untilSettled() {
		if t.Until, err = export.Settled(cmd.Context(), t.Client); err != nil {
			return err
		}
		if t.Since.After(t.Until) {
			return fmt.Errorf("--since %s is later than the service can vouch for; the latest is %s", wire.FormatTime(t.Since), wire.FormatTime(t.Until))
		}
	}
	bar := newExportBar(cmd.ErrOrStderr(), t.out == toStdout && writesToTerminal(cmd.OutOrStdout()))
	t.Progress = bar.draw
	t.Note = func(note string) {
		bar.clear()
		fmt.Fprintln(cmd.ErrOrStderr(), printable(note))
	}
	if t.into != "" {
		return t.updateFolder(cmd, bar, asJSON)
	}
	var totals export.Totals
	write := func(out io.Writer) (err error) {
		defer bar.clear()
		totals, err = t.Write(cmd.Context(), out)
		return err
	}
	if t.out == toStdout {
		if err := write(cmd.OutOrStdout()); err != nil {
			return err
		}
		return t.report(cmd.ErrOrStderr(), totals, asJSON)
	}
	if err := export.ToFile(t.out, write); err != nil {
		return cmp.Or(interrupted(cmd, t.out), err)
	}
	return t.report(cmd.OutOrStdout(), totals, asJSON)
}

func (t *tableExport) updateFolder(cmd *cobra.Command, bar *exportBar, asJSON bool) error {
	totals, err := export.Folder{Table: t.Table, Dir: t.into}.Update(cmd.Context())
	bar.clear()
	switch {
	case err != nil && cmd.Context().Err() != nil:
		return errors.New("interrupted; the next run finishes the work")
	case err != nil:
		return err
	case asJSON:
		return printJSON(cmd.OutOrStdout(), totals)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s holds %s. Files: %d, of which %d were written; %d removed.\n",
		printable(t.into), countOfRows(totals.Rows), totals.Files, totals.Written, totals.Removed)
	return err
}

func interrupted(cmd *cobra.Command, out string) error {
	if cmd.Context().Err() == nil {
		return nil
	}
	return fmt.Errorf("interrupted; %s was not written", printable(out))
}

func (t *tableExport) report(w io.Writer, totals export.Totals, asJSON bool) error {
	result := struct {
		Out   string `json:"out"`
		Rows  int    `json:"rows"`
		Pages int    `json:"pages"`
		Since string `json:"since,omitempty"`
		Until string `json:"until,omitempty"`
	}{Out: t.out, Rows: totals.Rows, Pages: totals.Pages}
	line := fmt.Sprintf("wrote %s to %s", countOfRows(totals.Rows), printable(t.out))
	if !t.Since.IsZero() {
		result.Since = wire.FormatTime(t.Since)
		line += ", since " + result.Since
	}
	if !t.Until.IsZero() {
		result.Until = wire.FormatTime(t.Until)
		line += ", until " + result.Until
	}
	if asJSON {
		return printJSON(w, result)
	}
	_, err := fmt.Fprintln(w, line)
	return err
}
