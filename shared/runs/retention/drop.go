package retention

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/runs/kept"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// A drop removes payloads from a run for good: all of them for an erasure, or
// the oldest for an expiry. It has three steps:
//
//  1. A pendingDrop is stored, so that the janitor finishes it after a crash.
//  2. The drop is appended to the run's log. From then on no read shows the
//     payloads, and writers that race with it see it.
//  3. A sweep deletes the payloads from the slots, the archive and old summaries.

const (
	// droppingPartition holds a pendingDrop for each drop that is not known to be finished.
	droppingPartition = "dropping"
	// secondSweepAfter is longer than any pass that overlapped with the first sweep can last.
	secondSweepAfter = janitor.PassTimeout + time.Minute
)

type pendingDrop struct {
	Drop runlog.Drop `cbor:"1,keyasint"`
	// Swept is when the first sweep ended, or the last that found something, in milliseconds.
	Swept int64 `cbor:"2,keyasint,omitempty"`
}

var pendingDropFormat = codec.Kind[pendingDrop]{Name: "pending drop", Version: 1}

// ErrNotHidden marks a failure before reads stopped showing the payloads.
var ErrNotHidden = errors.New("the payloads can still be read")

// Drop begins a drop, and takes it as far as the first sweep.
func (p Remover) Drop(ctx context.Context, run store.Run, drop runlog.Drop) error {
	reason := "expire"
	if drop.Anonymous {
		reason = "erase-account"
	} else if drop.Erased {
		reason = "erase"
	}
	item := pendingDropFormat.Item(store.Key{Partition: droppingPartition, Sort: run.SortKey() + "|" + reason}, pendingDrop{Drop: drop})
	if err := p.Table.Put(ctx, store.Put{Item: item, If: store.Any}); err != nil {
		return fmt.Errorf("%s %v: %w: %w", reason, run, ErrNotHidden, err)
	}
	_, err := p.finishDrop(ctx, run, item)
	return err
}

// finishDrops is the duty that goes on with every pending drop.
func (p Remover) finishDrops(ctx context.Context) error {
	return p.Walk(ctx, janitor.Walk{
		Place: janitor.ControlKey("dropping"), Partition: droppingPartition, Budget: janitor.ChecksPerPass,
		Visit: func(ctx context.Context, items []store.Item) (bool, error) {
			runs := janitor.RunsInKeys(items)
			return p.EachRun(ctx, runs, func(i int) (bool, error) { return p.finishDrop(ctx, runs[i], items[i]) }), nil
		},
	})
}

// finishDrop sweeps if a sweep is due, and deletes the pendingDrop once a later
// sweep finds nothing. One sweep is not enough: a janitor that had read the
// payloads before it may write them to the archive afterwards.
func (p Remover) finishDrop(ctx context.Context, run store.Run, item store.Item) (changed bool, err error) {
	pending, err := pendingDropFormat.Open(item)
	if err != nil {
		return false, err
	}
	began := p.Now().UnixMilli()
	if pending.Swept > began+secondSweepAfter.Milliseconds() {
		pending.Swept = 0 // The clock was ahead then, or is behind now. Begin again rather than wait for it.
	}
	due := pending.Swept + secondSweepAfter.Milliseconds()
	if max(began, p.AsOf.UnixMilli()) < due {
		return false, nil
	}
	drop, err := p.appendDrop(ctx, run, pending.Drop)
	if err != nil {
		return false, fmt.Errorf("%w: %w", ErrNotHidden, err)
	}
	// A summary that cannot be derived must not keep the payloads from going.
	deriveErr := p.Deriver.Derive(ctx, []store.Run{run})[0]
	found, err := p.sweep(ctx, run, drop, deriveErr == nil)
	err = errors.Join(err, p.MarkScrubDue(ctx))
	switch {
	case deriveErr != nil:
		return false, fmt.Errorf("%w in the summary: %w", ErrNotHidden, deriveErr)
	case err != nil:
		return false, fmt.Errorf("remove the payloads of %v: %w", run, err)
	case found || pending.Swept == 0:
		pending.Swept = p.Now().UnixMilli()
		return true, store.IgnoreStale(pendingDropFormat.Put(ctx, p.Table, item.Key, pending, item.Rev))
	case began >= due:
		return true, store.IgnoreStale(p.Table.Delete(ctx, item.Key, item.Rev))
	}
	return false, nil
}

// appendDrop adds drop to the run's log, unless the log covers it already. It
// returns the sum of all the drops in the log.
func (p Remover) appendDrop(ctx context.Context, run store.Run, drop runlog.Drop) (runlog.Drop, error) {
	log, err := runlog.Open(ctx, p.Table, p.Archive, run)
	for lost := 1; err == nil && !log.Drop.Includes(drop); lost++ {
		if err = log.AppendDrop(ctx, drop, p.Now()); errors.Is(err, store.ErrStale) {
			err = cmp.Or(p.Backoff(ctx, lost), log.Refresh(ctx))
		}
	}
	if err != nil {
		return drop, err
	}
	return log.Drop, nil
}

// sweep removes every copy of the dropped payloads. It returns true if it found any.
func (p Remover) sweep(ctx context.Context, run store.Run, drop runlog.Drop, isDerived bool) (found bool, err error) {
	var prefixes []string
	err = p.RetryIfStale(ctx, func() (err error) {
		var stripped bool
		stripped, prefixes, err = p.sweepSlots(ctx, run, drop, isDerived)
		found = found || stripped
		return err
	})
	if err != nil {
		return found, err
	}
	// The objects go only after the slots that point to them. They are found by
	// listing, since a janitor that died may have left one that no slot names.
	for _, prefix := range prefixes {
		names, err := p.Archive.List(ctx, prefix, "", 0)
		if err != nil {
			return found, err
		}
		for _, name := range names {
			if last, ok := runlog.LastSlotIn(name, prefix); !ok || !drop.Covers(last) {
				continue
			}
			if err := p.Archive.Delete(ctx, name); err != nil {
				return found, err
			}
			found = true
		}
	}
	if drop.Anonymous && isDerived {
		c, err := p.Catalog().Recent(ctx, 0)
		if err != nil {
			return found, err
		}
		hadGroups, err := kept.Anonymize(ctx, p.Table, c, run)
		if found = found || hadGroups; err != nil {
			return found, err
		}
	}
	if drop.Erased {
		hadStrays, err := p.DeleteStraysOf(ctx, run)
		if found = found || hadStrays; err != nil {
			return found, err
		}
	}
	deleted, err := p.deleteOldSummaries(ctx, run)
	return found || deleted, err
}

// sweepSlots removes the dropped payloads from the run's slots. It also returns
// the name prefixes under which the archive may hold them.
func (p Remover) sweepSlots(ctx context.Context, run store.Run, drop runlog.Drop, isDerived bool) (found bool, prefixes []string, err error) {
	var full []runlog.Slot
	flush := func() error {
		err := p.logDropped(ctx, full, drop)
		if err == nil {
			err = p.keepFigures(ctx, run, full)
		}
		if err == nil {
			err = p.strip(ctx, full, isDerived)
		}
		if err == nil {
			p.UpdateReport(func(r *janitor.Report) { r.Dropped += len(full) })
		}
		full = full[:0]
		return err
	}
	reader := &runlog.Reader{Table: p.Table, Run: run}
	for slot, err := range reader.Slots(ctx, 0) {
		if err != nil {
			return found, nil, errors.Join(err, store.IgnoreStale(flush()))
		}
		if !drop.Covers(slot.N) {
			break
		}
		if prefix := runlog.ObjectPrefix(slot); !slices.Contains(prefixes, prefix) {
			prefixes = append(prefixes, prefix)
		}
		if slot.Place == runlog.Dropped {
			continue
		}
		found, full = true, append(full, slot)
		if len(full) == janitor.RunsAtOnce {
			if err := flush(); err != nil {
				return found, nil, err
			}
		}
	}
	return found, prefixes, flush()
}

// strip removes slots' payloads, and takes them out of their tier if they are derived.
func (p Remover) strip(ctx context.Context, slots []runlog.Slot, derived bool) error {
	return cmp.Or(p.Each(len(slots), func(i int) error { return p.Table.Put(ctx, slots[i].Stripped(derived)) })...)
}

// deleteOldSummaries removes payload text that only a dead generation still holds.
// A slow deriver can write to one after it was cleared. Nothing reads such an
// item, and it stays until this or the next rebuild meets it.
func (p Remover) deleteOldSummaries(ctx context.Context, run store.Run) (bool, error) {
	page, err := p.Table.Query(ctx, store.Range{Partition: views.SummaryPartition(run)})
	if err != nil {
		return false, err
	}
	gens, err := views.ReadGenerations(ctx, p.Table)
	if err != nil {
		return false, err
	}
	return gens.DeleteDead(ctx, p.Deps, page.Items)
}
