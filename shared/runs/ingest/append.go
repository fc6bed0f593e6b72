package ingest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/request/ack"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	// maxLostRaces is generous, because each lost race is another writer's progress.
	maxLostRaces = 64
	// maxFaults is small, because the SDK has already retried each.
	maxFaults = 3
)

// candidate is a valid entry, and the place for what becomes of it.
type candidate struct {
	event  *event.Event
	result *ack.Result
}

// runAppend handles one request's entries for one run. An entry is settled once
// it is known to be accepted, a duplicate or a conflict, and open until then.
type runAppend struct {
	deps.Deps
	run     store.Run
	arrival arrivalClock
	open    []candidate // Those not settled yet, in request order.
	revs    []store.Rev // Of every put tried: one that failed may have got through.
	missing []wire.SeqRange
}

// settle settles every entry that it can, and notes which seqs the run lacks.
func (a *runAppend) settle(ctx context.Context) error {
	log, err := runlog.Open(ctx, a.Table, a.Archive, a.run)
	if err != nil {
		return err
	}
	if err := a.appendAll(ctx, log); err != nil {
		return err
	}
	a.missing = log.Held.Missing(log.Held.Highest())
	if err := log.Checkpoint(ctx); err != nil {
		a.Log.WarnContext(ctx, "checkpoint failed", "error", err)
	}
	return nil
}

// appendAll stores the open entries that the log lacks, a slot at a time. After
// a failed put it reads the log again, which shows whether the put got through.
func (a *runAppend) appendAll(ctx context.Context, log *runlog.Log) error {
	var lostRaces, faults int
	var unreadable error
	for len(a.open) > 0 {
		// Only an entry that is known not to be in the log may be put in it.
		if err := a.settleKnown(ctx, log); store.Unreadable(err) {
			unreadable = err
		} else if err != nil {
			return err
		}
		if len(a.open) == 0 {
			break
		}
		arrived, err := a.arrival()
		if err != nil {
			return err
		}
		err = a.putSlot(ctx, log, arrived)
		switch {
		case err == nil:
			continue
		case errors.Is(err, store.ErrStale):
			lostRaces++
		default:
			faults++
		}
		if err := errors.Join(a.Backoff(ctx, lostRaces/2+faults), log.Refresh(ctx)); err != nil {
			return err
		}
		if lostRaces == maxLostRaces || faults == maxFaults {
			return errors.Join(err, a.settleKnown(ctx, log))
		}
	}
	return unreadable
}

// putSlot stores the first open entries that fit a slot. One that shares an id
// or a seq with an earlier one waits, and is then judged against the log.
func (a *runAppend) putSlot(ctx context.Context, log *runlog.Log, arrived time.Time) error {
	chosen := make([]candidate, 0, len(a.open))
	events := make([]event.Event, 0, len(a.open))
	ids := make(map[uuid.UUID]bool, len(a.open))
	var seqs event.Held
	for _, c := range a.open {
		if !ids[c.event.ID] && !seqs.Has(c.event.Seq) {
			ids[c.event.ID] = true
			seqs.AddSeq(c.event.Seq)
			chosen, events = append(chosen, c), append(events, *c.event)
		}
	}
	n := runlog.Fit(events)
	rev := store.NewRev()
	a.revs = append(a.revs, rev)
	if err := log.Append(ctx, events[:n], rev, arrived); err != nil {
		return err
	}
	for _, c := range chosen[:n] {
		c.result.Fate = ack.Accepted
	}
	a.open = slices.DeleteFunc(a.open, func(c candidate) bool { return c.result.Fate != ack.Unsettled })
	return nil
}
