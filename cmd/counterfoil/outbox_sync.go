package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// stuckRowsShown is how many stuck rows a failed sync spells out.
const stuckRowsShown = 5

// syncJob is what send and outbox sync have in common.
type syncJob struct {
	link     uplink
	out      outboxOutput
	retryFor time.Duration

	box        *outbox.Outbox
	uploader   *outbox.Uploader
	onProgress func(outbox.Report)
	taken      *intake // Nil if the command has no input.
	sent       int
	failure    error // Why the last pass ended early.
}

func (j *syncJob) addFlags(cmd *cobra.Command) {
	j.link.addFlags(cmd)
	j.out.addFlags(cmd)
	cmd.Flags().DurationVar(&j.retryFor, "retry-for", 0, "on a poor network, repeat the pass for up to this long, such as 10m")
}

func (j *syncJob) connect(box *outbox.Outbox) (err error) {
	j.box = box
	j.uploader, err = j.link.uploader(box, func(report outbox.Report) { j.onProgress(report) })
	return err
}

func outboxSyncCommand() *cobra.Command {
	var file outboxFile
	var job syncJob
	var watch bool
	cmd := &cobra.Command{
		Use:   "sync --db FILE",
		Short: "Upload what is waiting",
		Long: `Make one pass now, whatever the backoff timers say. It ends at the first request
that brings no answer from the service. The exit status is 3 if a row stays
pending or stuck.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := job.link.resolve(); err != nil {
				return err
			}
			file.owner = job.link.ownerForSync()
			return file.use(whenMissing(watch), func(box *outbox.Outbox) error {
				if err := job.connect(box); err != nil {
					return err
				}
				if watch {
					return job.watch(cmd, file.path)
				}
				return job.run(cmd, file.path)
			})
		},
	}
	file.addFlags(cmd)
	job.addFlags(cmd)
	cmd.Flags().BoolVar(&watch, "watch", false, "keep going on the policy's schedule, until interrupted")
	cmd.MarkFlagsMutuallyExclusive("watch", "retry-for")
	return cmd
}

func (j *syncJob) watch(cmd *cobra.Command, path string) error {
	last := ""
	j.onProgress = func(report outbox.Report) {
		counts, err := j.box.Counts(cmd.Context())
		line := describeCounts(counts)
		if report.Failure != nil {
			line += ": " + printable(report.Failure.Error())
		} else if hold, _ := j.box.Hold(cmd.Context()); hold != nil && hold.Refused { // A fault of the file ends Run.
			line += ": " + describeHold(*hold)
		}
		if err == nil && line != last {
			fmt.Fprintln(cmd.ErrOrStderr(), time.Now().Format(time.TimeOnly), line)
		}
		last = line
	}
	j.uploader.Wake()
	return j.conclude(cmd, path, j.uploader.Run(cmd.Context()))
}

func (j *syncJob) run(cmd *cobra.Command, path string) error {
	before, err := j.box.Counts(cmd.Context())
	bar := newProgressBar(cmd.ErrOrStderr(), before.Pending+before.Stuck)
	j.onProgress = func(report outbox.Report) { bar.draw(j.sent + report.Sent) }
	if err == nil || errors.Is(err, outbox.ErrDamaged) { // A pass tells the office of the damage.
		bar.draw(0)
		err = j.passes(cmd.Context())
		bar.clear()
	}
	j.onProgress = func(outbox.Report) {}
	if err == nil {
		var report outbox.Report
		// After a failed pass the same failure again is no news.
		if report, err = j.uploader.Finish(cmd.Context()); report.Failure != nil && j.failure == nil {
			warn(cmd, "%s", printable(report.Failure.Error()))
		}
		j.sent += report.Sent
	}
	return j.conclude(cmd, path, err)
}

func (j *syncJob) passes(ctx context.Context) error {
	for deadline := time.Now().Add(j.retryFor); ; {
		report, err := j.uploader.Sync(ctx)
		j.sent, j.failure = j.sent+report.Sent, report.Failure
		if err != nil || !time.Now().Before(deadline) {
			return err
		}
		counts, err := j.box.Counts(ctx)
		if err != nil || j.failure == nil && counts.Pending == 0 {
			return err
		}
		if again, err := j.pause(ctx, report, deadline); err != nil || !again {
			return err
		}
	}
}

// pause waits between two passes. It returns false, at once, if the service has
// asked for a wait that ends after the deadline.
func (j *syncJob) pause(ctx context.Context, last outbox.Report, deadline time.Time) (again bool, err error) {
	hold, err := j.box.Hold(ctx)
	var wait time.Duration
	switch {
	case err != nil:
		return false, err
	case hold != nil && hold.RetryAfter && hold.Until.After(deadline):
		return false, nil
	case hold != nil && hold.RetryAfter:
		wait = time.Until(hold.Until)
	case last.Sent == 0:
		wait = time.Second
	}
	select {
	case <-time.After(wait):
		return true, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// conclude prints the counts and, if rows are left, where they are and why.
func (j *syncJob) conclude(cmd *cobra.Command, path string, err error) error {
	if errors.Is(err, context.Canceled) {
		err = nil // Ctrl-C. The exit status still tells whether rows are left.
	}
	ctx := context.WithoutCancel(cmd.Context())
	counts, countErr := j.box.Counts(ctx)
	if countErr != nil {
		return cmp.Or(err, countErr)
	}
	err = errors.Join(err, j.print(cmd.OutOrStdout(), counts))
	if counts.Pending+counts.Stuck == 0 {
		return err
	}
	var why strings.Builder
	fmt.Fprintf(&why, "%s not sent, and kept in %s", countOfRows(counts.Pending+counts.Stuck), printable(path))
	explainErr := j.explain(ctx, &why, counts, shellWord(path))
	return exitError{exitRowsLeft, errors.Join(err, errors.New(why.String()), explainErr)}
}

// sendResult is what send prints. The counts are the whole outbox's.
type sendResult struct {
	outbox.Counts
	intake
	SentNow int `json:"sentNow"`
}

func (j *syncJob) print(w io.Writer, counts outbox.Counts) (err error) {
	switch {
	case j.taken == nil && j.out.json:
		return printJSON(w, counts)
	case j.out.json:
		return printJSON(w, sendResult{counts, *j.taken, j.sent})
	case j.taken == nil:
		_, err = fmt.Fprintln(w, describeCounts(counts))
	default:
		_, err = fmt.Fprintf(w, "%d read, %d repeated, %d sent now\nin the outbox: %s\n", j.taken.Read, j.taken.Repeated, j.sent, describeCounts(counts))
	}
	return err
}

func (j *syncJob) explain(ctx context.Context, why io.Writer, counts outbox.Counts, path string) error {
	if j.failure != nil {
		fmt.Fprintf(why, "\n  the pass ended early: %s", printable(j.failure.Error()))
	}
	hold, err := j.box.Hold(ctx)
	if err != nil {
		return err
	}
	if hold != nil && (hold.Refused || hold.RetryAfter) {
		fmt.Fprintf(why, "\n  %s", describeHold(*hold))
	}
	stuck, err := j.box.List(ctx, outbox.Filter{State: outbox.Stuck, Limit: stuckRowsShown})
	for _, row := range stuck {
		fmt.Fprintf(why, "\n  %s %s is stuck: %s (%s)", row.Kind, printable(row.ID), printable(row.Error), printable(row.Code))
	}
	if counts.Stuck > 0 {
		fmt.Fprintf(why, "\nSee all that is stuck: counterfoil outbox list --state stuck --db %s", path)
	}
	if counts.Pending > 0 || j.failure != nil || hold != nil {
		fmt.Fprintf(why, "\nTry again: counterfoil outbox sync --db %s", path)
	}
	return err
}

func describeCounts(c outbox.Counts) string {
	return fmt.Sprintf("%d sent, %d pending, %d stuck", c.Sent, c.Pending, c.Stuck)
}

// describeHold says why the whole queue waits, and what ends the wait.
func describeHold(hold outbox.Hold) string {
	cause := fmt.Sprintf("%s (%s)", printable(hold.Message), printable(hold.Code))
	switch {
	case hold.Code == wire.CodeBlocked:
		return "the service refused the whole upload: " + cause + "; after that, the next sync sends the rows"
	case hold.Refused:
		return "the service refused the whole upload: " + cause + "; once the address or the token is mended, the next sync sends the rows"
	case hold.RetryAfter:
		return "the service asked for a pause until " + hold.Until.Local().Format(time.TimeOnly) + ": " + cause
	}
	return "the upload at " + hold.Since.Local().Format(time.DateTime) + " failed: " + cause
}

// shellWord quotes a path for a command that a person will paste.
func shellWord(path string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"
	if strings.Trim(path, plain) == "" {
		return path
	}
	return printable("'" + strings.ReplaceAll(path, "'", `'\''`) + "'")
}
