package retention

import (
	"context"
	"time"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/store"
)

// An object is read whole for any one of its events, so it is kept small.
const (
	maxObjectBytes = 2 << 20
	maxObjectSlots = 1000
)

// archiveOld is the duty that moves payloads to the archive once their hot period has ended.
func (p pass) archiveOld(ctx context.Context) error {
	switch {
	case p.Retention.NoArchive:
		return nil
	case p.Retention.OnlyIfCheaper:
		return p.archiveWhatPays(ctx)
	}
	return p.eachOldRun(ctx, "archive", runlog.Recent, p.archiveCutoff(), p.archive)
}

// archiveCutoff is the latest arrival whose hot period has ended.
func (p pass) archiveCutoff() time.Time { return p.AsOf.Add(-p.Retention.Hot) }

// archive moves a run's due payloads to the archive, an object at a time. It
// takes all that are due, not only those of this page of the index, so that
// the objects are the same wherever a page or a janitor happens to end.
func (p pass) archive(ctx context.Context, run store.Run, due janitor.Span) (changed bool, err error) {
	reader := &runlog.Reader{Table: p.Table, Archive: p.Archive, Run: run}
	for n := due.First; n <= due.Last; {
		group, written, err := p.nextGroup(ctx, reader, n)
		if err != nil || len(group) == 0 {
			return changed, err
		}
		n = group[len(group)-1].N + 1
		if group[0].Place == runlog.Archived || written == nil && !p.Retention.wantsArchived(group) {
			continue
		}
		// Reconcile will not see these slots again, so they must be derived first.
		if err := p.Deriver.Derive(ctx, []store.Run{run})[0]; err != nil {
			return changed, err
		}
		if group[0].Place == runlog.Hot {
			err = p.moveOut(ctx, reader, group, written)
		} else {
			err = store.IgnoreStale(p.strip(ctx, group, true))
		}
		if err != nil {
			return changed, err
		}
		changed = true
	}
	return changed, nil
}

// nextGroup returns the due slots, from slot n on, that belong in one archive
// object. If a janitor died after writing that object, it returns the object too.
func (p pass) nextGroup(ctx context.Context, reader *runlog.Reader, n int) (group []runlog.Slot, written *runlog.Object, err error) {
	cutoff, size := p.archiveCutoff(), 0
	for slot, err := range reader.Slots(ctx, max(n-1, 0)) {
		if err != nil {
			return nil, nil, err
		}
		if slot.N < n {
			if slot.Place == runlog.Archived && slot.Object.Last >= n {
				written = &slot.Object
			}
			continue
		}
		if slot.Arrived.After(cutoff) && len(group) > 0 || written != nil && slot.N > written.Last {
			break
		}
		if len(group) > 0 && (slot.Place != group[0].Place || runlog.Week(slot) != runlog.Week(group[0])) {
			break
		}
		group = append(group, slot)
		size += slot.InflatedBytes()
		if size >= maxObjectBytes || len(group) == maxObjectSlots || slot.Arrived.After(cutoff) {
			break
		}
	}
	return group, written, nil
}

// moveOut writes a group of slots to the archive unless that is done, reads the
// object back, and only then removes the payloads from the slots.
func (p pass) moveOut(ctx context.Context, reader *runlog.Reader, group []runlog.Slot, written *runlog.Object) error {
	if written == nil {
		object, err := reader.Copy(ctx, group)
		if err != nil {
			return err
		}
		written = &object
	}
	for _, slot := range group {
		if err := reader.Verify(ctx, slot, *written); err != nil {
			return err
		}
	}
	if err := p.keepFigures(ctx, reader.Run, group); err != nil {
		return err
	}
	// In order, so that the slot before the first hot one always names its object.
	for _, slot := range group {
		err := p.Table.Put(ctx, slot.MovedTo(*written))
		if err != nil {
			return store.IgnoreStale(err) // An erasure or another janitor has taken over.
		}
		p.UpdateReport(func(r *janitor.Report) { r.Archived++ })
	}
	return nil
}
