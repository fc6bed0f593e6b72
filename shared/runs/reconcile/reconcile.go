package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/runs/derive"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/changes"
)

// FirstLookKey returns the key of the first look's watermark. The last look
// always keeps its own under views.SettledKey.
func FirstLookKey(lag janitor.Lag) store.Key {
	if lag.Recheck == 0 {
		return views.SettledKey
	}
	return janitor.ControlKey("looked")
}

// reconcile is the duty that derives every run with an arrival since the
// watermark, in case its wake-up was lost. It looks at each arrival once after
// Lag.Settle, and again after Lag.Recheck if that is set.
func (p pass) reconcile(ctx context.Context) error {
	s, err := views.ReadSettlement(ctx, p.Deps)
	if err != nil {
		return err
	}
	// Without a stored Months, readers go by the watermark, so store one before that moves.
	if !s.MonthsStored {
		s.Months.Began = cmp.Or(s.Months.Closed, s.Now.Add(-max(p.Lag.Settle, p.Lag.Recheck)).UnixMilli())
		if err := store.IgnoreStale(views.MonthsFormat.Put(ctx, p.Table, views.MonthsKey, s.Months, s.MonthsRev)); err != nil {
			return fmt.Errorf("store the final months: %w", err)
		}
	}
	if err := s.CheckClock(); err != nil {
		p.Problem(ctx, janitor.Problem{Reason: err.Error()})
		return nil
	}
	err = p.look(ctx, FirstLookKey(p.Lag), p.Lag.Settle, s.Months.Closed)
	if p.Lag.Recheck > 0 {
		err = errors.Join(err, p.look(ctx, views.SettledKey, p.Lag.Recheck, s.Months.Closed))
	}
	return err
}

// look moves one watermark on, over the arrivals that are older than lag.
func (p pass) look(ctx context.Context, place store.Key, lag time.Duration, closed int64) error {
	return p.Walk(ctx, janitor.Walk{
		Place: place, Tier: runlog.Recent, Until: p.Now().Add(-lag).UnixMilli(),
		Once: true, Budget: janitor.ChecksPerPass, Visit: p.deriveArrivals,
		Correct: func(mark views.Watermark) views.Watermark { return p.pullBack(ctx, mark, lag, closed) },
	})
}

// pullBack corrects a watermark that is further on than the clock allows.
// Either the clock was ahead, or it has been set back. There is no telling
// which, and looking at arrivals again is safe in both cases.
func (p pass) pullBack(ctx context.Context, mark views.Watermark, lag time.Duration, closed int64) views.Watermark {
	now := p.Now()
	allowed := max(now.Add(-lag).UnixMilli(), closed)
	switch {
	case mark.Furthest() <= allowed:
		return mark
	case mark.Furthest() <= now.UnixMilli(): // A small step back.
		return mark.PulledBackTo(allowed)
	}
	// It is not known since when events have arrived behind it, but none has in a closed month.
	p.Problem(ctx, janitor.Problem{Reason: fmt.Sprintf("the janitor's watermark was in the future, at %s, so the clock was ahead or has been set back; "+
		"all that arrived since the last final month is being checked again", time.UnixMilli(mark.Furthest()).UTC().Format(time.RFC3339))})
	if err := changes.Reset(ctx, p.Table); err != nil {
		p.Problem(ctx, janitor.Problem{Reason: "tell exports that the clock was set back: " + err.Error()})
		return mark // The next pass tries again.
	}
	return mark.PulledBackTo(closed)
}

// CatchUp derives all that has arrived since the watermark, without waiting for
// it to settle. It stands in for the wake-ups that a restart has lost.
func (j Reconciler) CatchUp(ctx context.Context) error {
	mark, _, err := views.WatermarkFormat.Get(ctx, j.Table, FirstLookKey(j.Lag))
	if err != nil && !errors.Is(err, store.ErrDamaged) {
		return fmt.Errorf("read the janitor's watermark: %w", err)
	}
	p := pass{&janitor.Pass{Janitor: j.Janitor}}
	return p.deriveArrivalsSince(ctx, min(mark.Through, j.Now().Add(-j.Lag.Settle).UnixMilli()))
}

// deriveArrivalsSince derives every run with an arrival at or after a time in milliseconds. It moves no watermark.
func (p pass) deriveArrivalsSince(ctx context.Context, since int64) error {
	w := janitor.Walk{Tier: runlog.Recent, Until: math.MaxInt64, Once: true, Budget: janitor.ChecksPerPass, Visit: p.deriveArrivals}
	place := views.Watermark{Through: since}
	for {
		if ended, _, err := p.Advance(ctx, w, &place); ended || err != nil {
			return err
		}
	}
}

// deriveArrivals derives the runs on a page of the index of arrivals. It
// returns nil only when each of them is derived or recorded as lagging.
func (p pass) deriveArrivals(ctx context.Context, entries []store.Item) (bool, error) {
	runs, spans := janitor.SpansOf(entries)
	targets := make([]derive.Target, len(runs))
	for i, run := range runs {
		targets[i] = derive.Target{Run: run, Slot: spans[i].Last}
	}
	for i, failure := range p.Deriver.DeriveThrough(ctx, targets) {
		if failure == nil {
			p.Report.Checked++
			continue
		}
		p.RunProblem(ctx, runs[i], failure)
		if err := p.recordLag(ctx, runs[i], views.Lagging{Since: spans[i].Earliest, Reason: failure.Error()}); err != nil {
			return false, err
		}
	}
	return true, nil
}

// recordLag stores that a run could not be derived. It writes even if that is
// stored already, so that a janitor which is about to delete the record finds it changed.
func (p pass) recordLag(ctx context.Context, run store.Run, lag views.Lagging) error {
	key := store.Key{Partition: views.LaggingPartition, Sort: run.SortKey()}
	err := p.RetryIfStale(ctx, func() error {
		before, rev, err := views.LaggingFormat.Get(ctx, p.Table, key)
		if err != nil && !errors.Is(err, store.ErrDamaged) {
			return err
		}
		if before.Since != 0 {
			lag.Since = min(lag.Since, before.Since)
		}
		return views.LaggingFormat.Put(ctx, p.Table, key, lag, rev)
	})
	if err != nil {
		return fmt.Errorf("record that %v lags: %w", run, err)
	}
	return nil
}

// retryLagging is the duty that tries again to derive the runs recorded as lagging.
func (p pass) retryLagging(ctx context.Context) error {
	return p.Walk(ctx, janitor.Walk{
		Place: janitor.ControlKey("lagging"), Partition: views.LaggingPartition, Budget: janitor.ChangesPerPass,
		Visit: func(ctx context.Context, items []store.Item) (bool, error) {
			runs := janitor.RunsInKeys(items)
			failures := p.Deriver.Derive(ctx, runs)
			return p.EachRun(ctx, runs, func(i int) (bool, error) {
				if failures[i] != nil {
					return false, failures[i]
				}
				err := p.Table.Delete(ctx, items[i].Key, items[i].Rev) // Its month can now become final.
				return err == nil, store.IgnoreStale(err)
			}), nil
		},
	})
}
