package runlog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// Reader reads one run's slots and their payloads. It is for one goroutine.
type Reader struct {
	Table   store.Table
	Archive store.Archive
	Run     store.Run

	fetched fetched // The object read last, since neighbouring slots share one.
}

// Slots yields the log from slot n to its end. A hole in it is an error.
func (r *Reader) Slots(ctx context.Context, n int) iter.Seq2[Slot, error] {
	return func(yield func(Slot, error) bool) {
		next := n
		from := slotKey(r.Run, n)
		for items, err := range store.Items(ctx, r.Table, store.Range{Partition: from.Partition, From: from.Sort}) {
			if err != nil {
				yield(Slot{}, fmt.Errorf("read the log of %v: %w", r.Run, err))
				return
			}
			for ; len(items) > 0; next++ {
				var slot Slot
				if items[0].Key == slotKey(r.Run, next) {
					slot, err = decodeItem(items[0])
					items = items[1:]
				} else {
					// A query is no snapshot: it can miss a slot that is being
					// written and see the next. Only a second look proves a hole.
					slot, err = r.Slot(ctx, next)
				}
				if !yield(slot, err) || err != nil {
					return
				}
			}
		}
	}
}

// Slot reads one slot that is known to exist.
func (r *Reader) Slot(ctx context.Context, n int) (Slot, error) {
	slots, err := r.SlotsAt(ctx, n)
	if err != nil {
		return Slot{}, err
	}
	return slots[0], nil
}

// SlotsAt reads distinct slots that are known to exist.
func (r *Reader) SlotsAt(ctx context.Context, numbers ...int) ([]Slot, error) {
	keys := make([]store.Key, len(numbers))
	for i, n := range numbers {
		keys[i] = slotKey(r.Run, n)
	}
	items, err := r.Table.Get(ctx, keys...)
	if err != nil {
		return nil, fmt.Errorf("read the log of %v: %w", r.Run, err)
	}
	slots := make([]Slot, len(numbers))
	for i, n := range numbers {
		if i == len(items) || items[i].Key != keys[i] {
			return nil, fmt.Errorf("slot %d of %v is missing: %w", n, r.Run, store.ErrDamaged)
		}
		if slots[i], err = decodeItem(items[i]); err != nil {
			return nil, err
		}
	}
	return slots, nil
}

// Load returns a slot's events with their payloads, wherever those are. If they
// have been dropped, it returns the events without, and kept is false.
func (r *Reader) Load(ctx context.Context, slot Slot) (events []event.Event, kept bool, err error) {
	return r.LoadOnly(ctx, slot, func(event.Event) bool { return true })
}

// LoadOnly is Load for the events that the caller wants. Decoding a payload from
// the archive is slow, and a page of a shuffled run needs few of each slot's.
func (r *Reader) LoadOnly(ctx context.Context, slot Slot, wanted func(event.Event) bool) (events []event.Event, kept bool, err error) {
	unwanted := func(e event.Event) bool { return !wanted(e) }
	events = slices.Clone(slot.Events)
	switch slot.Place {
	case Dropped:
		return slices.DeleteFunc(events, unwanted), false, nil
	case Hot:
		err = unpack(slot.packed, events)
		events = slices.DeleteFunc(events, unwanted)
	case Archived:
		events = slices.DeleteFunc(events, unwanted)
		err = r.fetch(ctx, slot, events)
	}
	if errors.Is(err, store.ErrNoObject) {
		// An erasure may have taken the object since the slot was read.
		now, nowErr := r.Slot(ctx, slot.N)
		if nowErr != nil || now.Place == Dropped {
			return events, false, nowErr
		}
		err = fmt.Errorf("archive object %s is missing (after a restore, it may have been erased or have expired "+
			"since the backup; then this clears once the janitor has caught up): %w", slot.Object.name(slot), store.ErrDamaged)
	}
	if err != nil {
		return nil, false, fmt.Errorf("read the payloads in slot %d of %v: %w", slot.N, r.Run, err)
	}
	return events, true, nil
}

// pack joins payloads with newlines, which compact JSON never holds.
func pack(events []event.Event) []byte {
	lines := make([][]byte, len(events))
	for i, e := range events {
		lines[i] = e.Payload
	}
	return codec.Compress(bytes.Join(lines, []byte("\n")))
}

func unpack(packed []byte, events []event.Event) error {
	plain, err := codec.Inflate(packed)
	if err != nil {
		return err
	}
	lines := bytes.SplitN(plain, []byte("\n"), len(events)+1)
	if len(lines) != len(events) {
		return fmt.Errorf("%d events do not have as many payloads: %w", len(events), store.ErrDamaged)
	}
	for i, line := range lines {
		if len(line) > 0 {
			events[i].Payload = rawjson.Value(line)
		}
	}
	return nil
}
