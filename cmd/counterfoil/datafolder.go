package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/local/datadir"
	"github.com/counterfoil/counterfoil/shared/local/embedded"
	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
)

// confirmClockAfter is how long a machine's clock must hold steady before a
// month is closed by it, or payloads expire.
const confirmClockAfter = time.Hour

func addDataFlag(cmd *cobra.Command, dir *datadir.Dir) {
	cmd.Flags().StringVar((*string)(dir), "data", "data", "the service's data folder")
}

// dataFolder holds the flags of the commands that open the service's storage.
type dataFolder struct {
	dir       datadir.Dir
	given     datadir.Retention
	retention datadir.Retention // The folder's, with the flags that were given over it.
	table     *embedded.Table
	leave     func() error
}

func (f *dataFolder) addRetentionFlags(cmd *cobra.Command) {
	flags, first := cmd.Flags(), datadir.DefaultRetention
	flags.IntVar(&f.given.HotDays, "hot-days", first.HotDays, "days from arrival that payloads stay in the table")
	flags.BoolVar(&f.given.Archive, "archive", first.Archive, "then move them to the archive; with --archive=false they stay")
	flags.IntVar(&f.given.ArchiveDays, "archive-days", first.ArchiveDays, "days after the hot period until payloads are erased; 0 keeps them for ever")
}

func (f *dataFolder) readRetention(cmd *cobra.Command) (err error) {
	if err := f.given.Check(); err != nil {
		return usageError(err)
	}
	f.retention, err = f.dir.Retention()
	if cmd.Flags().Changed("hot-days") {
		f.retention.HotDays = f.given.HotDays
	}
	if cmd.Flags().Changed("archive") {
		f.retention.Archive = f.given.Archive
	}
	if cmd.Flags().Changed("archive-days") {
		f.retention.ArchiveDays = f.given.ArchiveDays
	}
	return err
}

// open reads the folder's settings and opens its storage. The caller closes f.
func (f *dataFolder) open(cmd *cobra.Command, logs slog.Handler) (service.Config, error) {
	if err := f.readRetention(cmd); err != nil {
		return service.Config{}, err
	}
	text, readErr := f.dir.Rules()
	rules, err := summary.ParseRules(text)
	if err = cmp.Or(readErr, err); err != nil {
		return service.Config{}, fmt.Errorf("read %s: %w", f.dir.RulesPath(), err)
	}
	if f.leave, err = f.dir.Share(); err != nil {
		return service.Config{}, err
	}
	if f.table, err = embedded.OpenTable(f.dir.TablePath()); err != nil {
		return service.Config{}, cmp.Or(err, f.leave())
	}
	const day = 24 * time.Hour
	return service.Config{
		Table:             f.table,
		Archive:           embedded.NewArchive(f.dir.ArchivePath()),
		Scrubber:          janitor.NewScrubber(f.table.Scrub),
		Log:               slog.New(logs),
		Rules:             rules,
		Lag:               janitor.LocalLag,
		ConfirmClockAfter: confirmClockAfter,
		Retention: retention.Periods{
			Hot:       time.Duration(f.retention.HotDays) * day,
			Keep:      time.Duration(f.retention.ArchiveDays) * day,
			NoArchive: !f.retention.Archive,
		},
	}, nil
}

func (f *dataFolder) close() error { return cmp.Or(f.table.Close(), f.leave()) }

// withJanitor does one job on the folder of a service that has run.
func (f *dataFolder) withJanitor(cmd *cobra.Command, job func(*upkeep.Janitor) error) error {
	if err := cmp.Or(f.dir.Check(), f.dir.CheckUser()); err != nil {
		return err
	}
	noticeTypes, err := f.dir.NoticeTypes()
	if err != nil {
		return err
	}
	cfg, err := f.open(cmd, slog.DiscardHandler) // The job prints its problems.
	if err != nil {
		return err
	}
	cfg.Webhooks.Types = noticeTypes
	return cmp.Or(job(service.Janitor(cfg)), f.close())
}
