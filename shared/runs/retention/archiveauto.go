package retention

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// archivingPartition holds a failedMove for each run whose move to the archive must be tried again.
const archivingPartition = "archiving"

// failedMove is the slots of a run that were due when its move failed.
type failedMove struct {
	First int `cbor:"1,keyasint,omitempty"`
	Last  int `cbor:"2,keyasint,omitempty"`
}

var failedMoveFormat = codec.Kind[failedMove]{Name: "failed move to the archive", Version: 1}

// archiveWhatPays archives under Periods.OnlyIfCheaper. A slot that is passed
// over is not written, since that alone would cost half as much as moving it.
// It stays in the index of recent arrivals, where expiry finds it, and a
// watermark keeps this duty from meeting it again.
func (p pass) archiveWhatPays(ctx context.Context) error {
	// The watermark moves in steps of up to an hour, so that a run which arrived in parts is judged whole.
	step := min(time.Hour, p.Retention.Hot/30)
	until := p.archiveCutoff().Truncate(step)
	if settled := p.AsOf.Add(-p.Lag.Settle); until.After(settled) {
		until = settled // The index may not list later arrivals yet.
	}
	return errors.Join(p.retryFailedMoves(ctx), p.Walk(ctx, janitor.Walk{
		Place: janitor.ControlKey("archive-auto"), Tier: runlog.Recent, Until: until.UnixMilli(),
		Once: true, Budget: janitor.ChangesPerPass, Visit: p.archiveArrivals,
		Correct: func(mark views.Watermark) views.Watermark {
			if mark.Furthest() > until.UnixMilli() { // The hot period was made longer, or the time was wrong.
				return mark.PulledBackTo(until.UnixMilli())
			}
			return mark
		},
	}))
}

// archiveArrivals archives the runs on a page of the index. It returns nil only
// when each is moved, passed over, or recorded as a failed move.
func (p pass) archiveArrivals(ctx context.Context, entries []store.Item) (bool, error) {
	runs, spans := janitor.SpansOf(entries)
	unrecorded := make([]error, len(runs))
	p.EachRun(ctx, runs, func(i int) (bool, error) {
		changed, err := p.archive(ctx, runs[i], spans[i])
		if err != nil {
			unrecorded[i] = p.recordFailedMove(ctx, runs[i], spans[i])
		}
		return changed, err
	})
	return true, errors.Join(unrecorded...)
}

func (p pass) recordFailedMove(ctx context.Context, run store.Run, due janitor.Span) error {
	key := store.Key{Partition: archivingPartition, Sort: run.SortKey()}
	err := p.RetryIfStale(ctx, func() error {
		move := failedMove{First: due.First, Last: due.Last}
		before, rev, err := failedMoveFormat.Get(ctx, p.Table, key)
		if err != nil && !errors.Is(err, store.ErrDamaged) {
			return err
		}
		if rev != store.Absent {
			move = failedMove{First: min(move.First, before.First), Last: max(move.Last, before.Last)}
		}
		return failedMoveFormat.Put(ctx, p.Table, key, move, rev)
	})
	if err != nil {
		return fmt.Errorf("record that %v was not archived: %w", run, err)
	}
	return nil
}

// retryFailedMoves tries each failed move again, and forgets those that succeed.
func (p pass) retryFailedMoves(ctx context.Context) error {
	return p.Walk(ctx, janitor.Walk{
		Place: janitor.ControlKey("archiving"), Partition: archivingPartition, Budget: janitor.ChangesPerPass,
		Visit: func(ctx context.Context, items []store.Item) (bool, error) {
			runs := janitor.RunsInKeys(items)
			return p.EachRun(ctx, runs, func(i int) (bool, error) {
				move, err := failedMoveFormat.Open(items[i])
				if err == nil {
					_, err = p.archive(ctx, runs[i], janitor.Span{First: move.First, Last: move.Last})
				}
				if err == nil {
					err = store.IgnoreStale(p.Table.Delete(ctx, items[i].Key, items[i].Rev))
				}
				return err == nil, err
			}), nil
		},
	})
}
