package runlog

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/counterfoil/counterfoil/shared/row/event"
)

// slotsPerRead bounds the memory of one read to a few megabytes.
const slotsPerRead = 8

// Suspects yields each slot that may hold the id or the seq of one of events.
// The caller compares them, since the index knows only a hash of each id.
func (l *Log) Suspects(ctx context.Context, events []event.Event) iter.Seq2[Slot, error] {
	var numbers []int
	if len(l.refs) > 0 {
		var seqs event.Held
		idHashes := make(map[uint32]bool, len(events))
		for _, e := range events {
			seqs.AddSeq(e.Seq)
			idHashes[hashID(e.ID)] = true
		}
		for _, r := range l.refs {
			if seqs.Has(int(r.seq)) || idHashes[r.idHash] {
				numbers = append(numbers, int(r.slot))
			}
		}
	}
	return l.At(ctx, slices.Compact(numbers))
}

// Position is where an event is in the log.
type Position struct{ Seq, Slot int }

// Positions lists up to limit events from a seq on, in seq order.
func (l *Log) Positions(fromSeq, limit int) []Position {
	lastSeq := fromSeq - 1
	for found, highest := 0, l.Held.Highest(); found < limit && lastSeq < highest; {
		lastSeq++
		if l.Held.Has(lastSeq) {
			found++
		}
	}
	var positions []Position
	for _, r := range l.refs {
		if seq := int(r.seq); seq >= fromSeq && seq <= lastSeq {
			positions = append(positions, Position{seq, int(r.slot)})
		}
	}
	slices.SortFunc(positions, func(a, b Position) int { return cmp.Compare(a.Seq, b.Seq) })
	return positions
}

// At yields distinct slots, reading a few at a time. They come in the order
// asked, except that an archived slot is followed by the others of its object.
// A caller that loads each slot in turn so reads each object once.
func (l *Log) At(ctx context.Context, numbers []int) iter.Seq2[Slot, error] {
	return func(yield func(Slot, error) bool) {
		pending := slices.Clone(numbers)
		ahead := map[int]Slot{} // Those that are read, and still pending.
		var object Object
		for len(pending) > 0 {
			slot, err := l.next(ctx, pending, ahead)
			if !yield(slot, err) || err != nil {
				return
			}
			pending = pending[1:]
			if slot.Place == Archived && slot.Object != object {
				object = slot.Object
				pending = object.slotsFirst(pending)
			}
		}
	}
}

// next returns the first pending slot. If it has to read that, it reads the next few into ahead.
func (l *Log) next(ctx context.Context, pending []int, ahead map[int]Slot) (Slot, error) {
	inMemory := func(n int) bool { return l.cached[n].Rev != "" || ahead[n].Rev != "" }
	if !inMemory(pending[0]) {
		lacking := slices.DeleteFunc(slices.Clone(pending[:min(len(pending), slotsPerRead)]), inMemory)
		slots, err := l.SlotsAt(ctx, lacking...)
		if err != nil {
			return Slot{}, err
		}
		for _, slot := range slots {
			ahead[slot.N] = slot
		}
	}
	slot, isCached := l.cached[pending[0]]
	if !isCached {
		slot = ahead[pending[0]]
		delete(ahead, slot.N)
	}
	return slot, nil
}

// slotsFirst moves the numbers of the object's slots before the others.
func (o Object) slotsFirst(numbers []int) []int {
	var inside, outside []int
	for _, n := range numbers {
		if n >= o.First && n <= o.Last {
			inside = append(inside, n)
		} else {
			outside = append(outside, n)
		}
	}
	return append(inside, outside...)
}
