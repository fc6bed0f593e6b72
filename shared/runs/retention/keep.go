package retention

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/counterfoil/counterfoil/shared/runs/kept"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/store"
)

// keepFigures stores what meters take from the payloads of some of a run's slots, before those leave the
// table. Once they are in the archive, another table that shares it may delete them at any time.
func (p Remover) keepFigures(ctx context.Context, run store.Run, slots []runlog.Slot) error {
	if len(slots) == 0 {
		return nil
	}
	c, err := p.Catalog().Current(ctx)
	if err != nil || !kept.Needed(c) {
		return err
	}
	reader := &runlog.Reader{Table: p.Table, Archive: p.Archive, Run: run}
	for _, slot := range slots {
		events, held, err := reader.Load(ctx, slot)
		if err == nil && held {
			err = kept.Write(ctx, p.Table, c, slot, events)
		}
		if err != nil && !errors.Is(err, store.ErrDamaged) { // Erasing is the remedy for damaged payloads.
			return err
		}
	}
	return nil
}

// slotsAtOnce bounds the slots of one run that KeepArchivedFigures holds in memory.
const slotsAtOnce = 8

// KeepArchivedFigures is keepFigures for those slots among some keys whose payloads are in the archive.
func (p Remover) KeepArchivedFigures(ctx context.Context, keys []store.Key) error {
	numbers := map[store.Run][]int{}
	for _, key := range keys {
		if run, n, isSlot := runlog.ParseKey(key); isSlot {
			numbers[run] = append(numbers[run], n)
		}
	}
	runs := runlog.RunsWithSlots(keys)
	return cmp.Or(p.Each(len(runs), func(i int) error {
		reader := &runlog.Reader{Table: p.Table, Run: runs[i]}
		for some := range slices.Chunk(numbers[runs[i]], slotsAtOnce) {
			slots, err := reader.SlotsAt(ctx, some...)
			if err == nil {
				err = p.keepFigures(ctx, runs[i], slices.DeleteFunc(slots, func(s runlog.Slot) bool { return s.Place != runlog.Archived }))
			}
			if err != nil && !store.Unreadable(err) { // Deriving the run reports what cannot be read.
				return err
			}
		}
		return nil
	})...)
}
