package runlog

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/store"
)

const (
	// firstReadItems lets a short log be read in one query, and keeps what that
	// query wastes on a long log small.
	firstReadItems = 9
	// maxCachedBytes bounds the slots that a Log keeps to save reading them twice.
	maxCachedBytes = 256 << 10
)

// Log says which events one run's log holds and in which slots, as far as it
// has been read. It also appends to the log.
type Log struct {
	Reader

	Held event.Held // The seqs that the log holds.
	Drop Drop       // The sum of its drops.
	Next int        // The number of the first free slot.

	refs        []eventRef // In the order of the log.
	checkpoints checkpoints
	cached      map[int]Slot
	cachedBytes int
}

// eventRef says which slot holds an event. The hash of its id is short, so a
// match must be checked against the slot.
type eventRef struct {
	seq, slot int32
	idHash    uint32
}

func hashID(id uuid.UUID) uint32 { return crc32.ChecksumIEEE(id[:]) }

// Open reads a run's index: its checkpoints, and the slots that follow them.
func Open(ctx context.Context, table store.Table, archive store.Archive, run store.Run) (*Log, error) {
	l := &Log{Reader: Reader{Table: table, Archive: archive, Run: run}, cached: map[int]Slot{}}
	page, err := table.Query(ctx, store.Range{Partition: partition(run), Limit: firstReadItems})
	if err != nil {
		return nil, fmt.Errorf("read the log of %v: %w", run, err)
	}
	complete := !page.More
	for _, item := range page.Items {
		if n, isSlot := keyNumber(item.Key, slotPrefix); !isSlot {
			l.applyCheckpoint(item)
		} else if n > l.Next {
			complete = false
		} else if n == l.Next {
			slot, err := decodeItem(item)
			if err != nil {
				return nil, err
			}
			l.apply(slot)
		}
	}
	if complete {
		return l, nil
	}
	if last := page.Items[len(page.Items)-1].Key; last.Sort < slotPrefix {
		if err := l.readCheckpoints(ctx, last); err != nil {
			return nil, err
		}
	}
	return l, l.Refresh(ctx)
}

// Refresh reads what other writers have added.
func (l *Log) Refresh(ctx context.Context) error {
	for slot, err := range l.Slots(ctx, l.Next) {
		if err != nil {
			return err
		}
		l.apply(slot)
	}
	return nil
}

// apply adds the next slot to the index.
func (l *Log) apply(slot Slot) {
	for _, e := range slot.Events {
		l.Held.Add(e)
		l.refs = append(l.refs, eventRef{int32(e.Seq), int32(slot.N), hashID(e.ID)}) //nolint:gosec // Both are bounded.
	}
	l.Drop = l.Drop.And(slot.Drop)
	l.Next++
	l.checkpoints.tailBytes += slot.storedBytes
	l.cachedBytes += slot.storedBytes
	if l.cachedBytes <= maxCachedBytes {
		l.cached[slot.N] = slot
	}
}

// Append puts events in the next slot, or returns store.ErrStale if another
// writer has taken it. The slot gets the given rev, by which the caller can
// recognise it after a lost reply. After any error, Refresh before trying again.
func (l *Log) Append(ctx context.Context, events []event.Event, rev store.Rev, now time.Time) error {
	slot := Slot{Place: Dropped, Events: slices.Clone(events)}
	if !l.Drop.Erased {
		slot.Place, slot.packed = Hot, pack(events)
	}
	for i := range slot.Events {
		slot.Events[i].Payload = nil
	}
	return l.put(ctx, slot, rev, now)
}

// AppendDrop puts a drop in the next slot. It fails as Append does.
func (l *Log) AppendDrop(ctx context.Context, drop Drop, now time.Time) error {
	return l.put(ctx, Slot{Place: Dropped, Drop: drop}, store.NewRev(), now)
}

func (l *Log) put(ctx context.Context, slot Slot, rev store.Rev, now time.Time) error {
	slot.Run, slot.N, slot.Rev, slot.Arrived = l.Run, l.Next, rev, now
	item := slot.item(rev, Recent.key(slot))
	if err := l.Table.Put(ctx, store.Put{Item: item, If: store.Absent}); err != nil {
		return fmt.Errorf("append slot %d to %v: %w", slot.N, l.Run, err)
	}
	slot.storedBytes = len(item.Body)
	l.apply(slot)
	return nil
}
