package retention

import (
	"context"
	"errors"
	"time"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/store"
)

// expireOld is the duty that drops the payloads whose retention has ended.
func (p pass) expireOld(ctx context.Context) error {
	if p.Retention.Keep == 0 {
		return nil
	}
	now, err := p.ExpiryTime(ctx)
	if err != nil {
		return err
	}
	// The cutoff moves in steps of up to a day, since each expiry adds a slot to a run's log.
	step := min(24*time.Hour, p.Retention.Keep/30)
	cutoff := now.Add(-p.Retention.Hot).Add(-p.Retention.Keep).Truncate(step)
	expire := func(ctx context.Context, run store.Run, due janitor.Span) (bool, error) {
		return p.expire(ctx, run, due, cutoff)
	}
	return errors.Join(
		p.eachOldRun(ctx, "expire-cold", runlog.Cold, cutoff, expire),
		p.eachOldRun(ctx, "expire-recent", runlog.Recent, cutoff, expire),
		p.expireStrays(ctx, cutoff),
	)
}

// eachOldRun calls do for the runs that have slots in a tier which arrived by
// cutoff. do takes those slots out of the tier, so a pass with nothing to do
// reads no items.
func (p pass) eachOldRun(ctx context.Context, place string, tier runlog.Tier, cutoff time.Time, do func(context.Context, store.Run, janitor.Span) (bool, error)) error {
	return p.Walk(ctx, janitor.Walk{
		Place: janitor.ControlKey(place), Tier: tier, Until: cutoff.UnixMilli() + 1, Budget: janitor.ChangesPerPass,
		Visit: func(ctx context.Context, entries []store.Item) (bool, error) {
			runs, spans := janitor.SpansOf(entries)
			return p.EachRun(ctx, runs, func(i int) (bool, error) { return do(ctx, runs[i], spans[i]) }), nil
		},
	})
}

// expire drops a run's payloads up to the last slot that is due.
func (p pass) expire(ctx context.Context, run store.Run, due janitor.Span, cutoff time.Time) (bool, error) {
	reader := &runlog.Reader{Table: p.Table, Archive: p.Archive, Run: run}
	var drop runlog.Drop
	var bare []runlog.Slot // Those that have no payloads, and only need to leave the tier.
	for slot, err := range reader.Slots(ctx, due.First) {
		if err != nil {
			return false, err
		}
		if slot.N > due.Last && slot.Arrived.After(cutoff) {
			break
		}
		switch {
		case slot.Place == runlog.Dropped:
			if slot.N <= due.Last && len(bare) < maxObjectSlots {
				bare = append(bare, slot)
			}
		case slot.Place == runlog.Hot || slot.N == slot.Object.Last: // An object expires whole.
			drop.Before = slot.N + 1
		}
	}
	var err error
	if drop.Before > 0 {
		err = p.Drop(ctx, run, drop)
	}
	if err == nil && len(bare) > 0 {
		if err = p.Deriver.Derive(ctx, []store.Run{run})[0]; err == nil {
			err = store.IgnoreStale(p.strip(ctx, bare, true))
		}
	}
	return err == nil && (drop.Before > 0 || len(bare) > 0), err
}
