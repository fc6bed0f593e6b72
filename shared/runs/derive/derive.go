// Package derive brings summaries, meters and flags up to date with runs' logs.
// All three are written in one transaction, with any webhook notices, on
// condition that the summary has not moved, so any number of derivers may repeat
// or overlap each other's work.
package derive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/runs/kept"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/service/metrics"
	"github.com/counterfoil/counterfoil/shared/store"
)

const (
	// maxFailures bounds the tries for one run whose writes keep failing.
	maxFailures = 6
	// runsAtOnce bounds the summaries that are in memory together.
	runsAtOnce = 100
	// wholeLog is a Target's Slot that no summary is past.
	wholeLog = math.MaxInt
)

// Deriver derives runs.
type Deriver struct {
	deps.Deps
	Rules summary.Rules
}

// Target asks for a run to be derived to the end of its log. If its summary is
// already past Slot, the log is not read at all.
type Target struct {
	Run  store.Run
	Slot int
}

// Derive derives distinct runs, and returns an error or nil for each.
func (d *Deriver) Derive(ctx context.Context, runs []store.Run) []error {
	errs := d.DeriveThrough(ctx, wholeLogs(runs))
	failures := slices.DeleteFunc(slices.Clone(errs), func(err error) bool { return err == nil || errors.Is(err, context.Canceled) })
	d.Metrics.EmitCounts(metrics.Count(metrics.DeriveFailures, len(failures)))
	return errs
}

func wholeLogs(runs []store.Run) []Target {
	targets := make([]Target, len(runs))
	for i, run := range runs {
		targets[i] = Target{run, wholeLog}
	}
	return targets
}

// DeriveThrough is like Derive, but skips each run whose summary is already past its target's slot.
func (d *Deriver) DeriveThrough(ctx context.Context, targets []Target) []error {
	errs := d.deriveActive(ctx, targets)
	if errors.Is(errors.Join(errs...), errReplaced) {
		return d.deriveActive(ctx, targets)
	}
	return errs
}

// deriveActive derives targets in the live generation, and in the one being built if there is one.
func (d *Deriver) deriveActive(ctx context.Context, targets []Target) []error {
	gens, err := views.ReadGenerations(ctx, d.Table)
	if err != nil {
		return slices.Repeat([]error{err}, len(targets))
	}
	live := d.runLive(ctx, gens.Live, targets)
	d.reportLag(live)
	errs := errorsOf(live)
	if gens.Building == 0 {
		return errs
	}
	built := newJobs(targets)
	if d.announcesRuns() {
		built = following(live)
	}
	d.run(ctx, gens.Building, built)
	for i, j := range built {
		errs[i] = cmp.Or(errs[i], j.err)
	}
	return errs
}

// runLive derives targets in the live generation, which alone writes notices.
func (d *Deriver) runLive(ctx context.Context, gen views.Generation, targets []Target) []*job {
	jobs := newJobs(targets)
	for _, j := range jobs {
		j.live = true
	}
	d.run(ctx, gen, jobs)
	return jobs
}

// run works on jobs in one generation until each has ended.
func (d *Deriver) run(ctx context.Context, gen views.Generation, jobs []*job) {
	for some := range slices.Chunk(jobs, runsAtOnce) {
		for open := unfinished(some); len(open) > 0; open = unfinished(open) {
			d.round(ctx, gen, open)
		}
	}
}

// round folds a bounded part of each run's log, and commits it.
func (d *Deriver) round(ctx context.Context, gen views.Generation, jobs []*job) {
	failures := 0
	for _, j := range jobs {
		failures = max(failures, j.failures)
	}
	err := ctx.Err()
	if failures > 0 {
		err = d.Backoff(ctx, failures+2)
	}
	var runs []views.Run
	var c *catalog.Catalog
	if err == nil {
		runs, c, err = d.readSummaries(ctx, gen, jobs)
	}
	if err != nil {
		for _, j := range unfinished(jobs) {
			j.end(fmt.Errorf("derive %v: %w", j.Run, err))
		}
		return
	}
	d.Each(len(jobs), func(i int) error {
		if !jobs[i].done {
			d.prepare(ctx, c, jobs[i], runs[i])
		}
		return nil
	})
	d.confirmLive(ctx, gen, jobs)
	d.commit(ctx, gen, unfinished(jobs))
}

// readSummaries reads the jobs' summaries, ends the jobs that have nothing to do, and returns the catalog if any is left.
func (d *Deriver) readSummaries(ctx context.Context, gen views.Generation, jobs []*job) (runs []views.Run, c *catalog.Catalog, err error) {
	names := make([]store.Run, len(jobs))
	for i, j := range jobs {
		names[i] = j.Run
	}
	reads := []func() error{func() (err error) { runs, err = views.Read(ctx, d.Table, gen, names...); return err }}
	if jobs[0].Slot == wholeLog { // Such a job always needs the catalog, so both are read at once.
		reads = append(reads, func() (err error) { c, err = d.Catalog().Recent(ctx, 0); return err })
	}
	if err := cmp.Or(d.Each(len(reads), func(i int) error { return reads[i]() })...); err != nil {
		return nil, nil, err
	}
	var needed catalog.Version
	for i, run := range runs {
		jobs[i].reached, jobs[i].unreadable = positionOf(run), run.Err != nil
		if needed = max(needed, run.CatalogNeeded()); run.Err != nil || run.Slot > jobs[i].Slot {
			jobs[i].end(run.Err)
		}
	}
	if len(unfinished(jobs)) > 0 && (c == nil || c.Version < needed) {
		c, err = d.Catalog().Recent(ctx, needed)
	}
	return runs, c, err
}

// prepare gives a job its next step from its stored summary, or ends it if there is none.
func (d *Deriver) prepare(ctx context.Context, c *catalog.Catalog, j *job, stored views.Run) {
	if stored.Rev == store.Absent {
		if err := d.begin(ctx, c, j, &stored); err != nil {
			j.end(err)
			return
		}
	}
	before := announcedOf(stored)
	j.step = d.next(ctx, c, stored, j.limit)
	if !j.step.moved {
		j.end(j.step.err)
	} else if j.live && !j.step.imports {
		j.step.notices = d.Notices.Puts(d.Now(), noticesSince(before, j.step.run)...)
	}
}

// begin sets up the record of a run that has none in a generation.
func (d *Deriver) begin(ctx context.Context, c *catalog.Catalog, j *job, run *views.Run) error {
	run.Counted = c.Version
	if j.live || !kept.Needed(c) {
		return nil
	}
	// In a rebuild, an erasure may take the groups out of what is kept before this fold reaches its drop.
	log, err := runlog.Open(ctx, d.Table, d.Archive, run.Name)
	if err == nil {
		run.Anonymous = log.Drop.Anonymous
	}
	if store.Unreadable(err) {
		return nil // The fold goes as far as it can.
	}
	return err
}

// reportLag emits how long the oldest slot derived had waited.
func (d *Deriver) reportLag(jobs []*job) {
	var lag time.Duration
	for _, j := range jobs {
		if !j.oldest.IsZero() {
			lag = max(lag, d.Now().Sub(j.oldest), time.Millisecond)
		}
	}
	if lag > 0 {
		d.Metrics.Emit(metrics.Sample{Name: metrics.DeriveLagSeconds, Value: lag.Seconds()})
	}
}
