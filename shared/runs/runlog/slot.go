// Package runlog stores the events of each run in an append-only log. The log
// is a row of numbered table items called slots. A slot holds the new events
// that one request brought, and is created by a put that fails if it exists.
// A slot is never deleted. All that can change in it is where its payloads are, and
// an outcome that was read from one by older rules.
package runlog

import (
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Place says where a slot's payloads are.
type Place byte

// A slot moves only forward through these.
const (
	Hot      Place = iota // In the slot.
	Archived              // In an archive object.
	Dropped               // Nowhere: erased or expired. A slot that holds a Drop starts here.
)

// Drop records an erasure or an expiry: it says which payloads must be removed.
// It is stored as a slot in the run's log, so that racing writers see it.
type Drop struct {
	Erased bool `cbor:"1,keyasint,omitempty"` // All payloads, later ones too.
	Before int  `cbor:"2,keyasint,omitempty"` // Those of the slots below this one have expired.
	// Anonymous is set beside Erased if the whole account was erased. Meters then forget the run's groups.
	Anonymous bool `cbor:"3,keyasint,omitempty"`
}

// Covers reports whether the payloads of slot n are to be gone.
func (d Drop) Covers(n int) bool { return d.Erased || n < d.Before }

// Includes reports whether another drop would add nothing to this one.
func (d Drop) Includes(other Drop) bool {
	if d.Erased {
		return d.Anonymous || !other.Anonymous
	}
	return d.And(other) == d
}

// And returns the effect of both drops.
func (d Drop) And(other Drop) Drop {
	return Drop{Erased: d.Erased || other.Erased, Anonymous: d.Anonymous || other.Anonymous, Before: max(d.Before, other.Before)}
}

// Slot holds either events or a Drop.
type Slot struct {
	Run     store.Run
	N       int
	Rev     store.Rev
	Arrived time.Time
	Events  []event.Event // Without payloads: a Reader adds them.
	Drop    Drop
	Place   Place
	Object  Object // Set when Archived.

	packed      []byte // The payloads, one to a line and compressed. Set when Hot.
	index       store.Key
	storedBytes int
}

// maxSlotBytes bounds a slot before compression, so that it fits an item
// however badly it compresses, and inflating one takes little memory.
const maxSlotBytes = 320 << 10

// maxEventHeadBytes is the most that an event's id, seq and time take in a slot.
const maxEventHeadBytes = 40

// Fit returns how many of events, from the first, go in one slot. It is at least one.
func Fit(events []event.Event) int {
	size := 0
	for i, e := range events {
		size += len(e.Payload) + len(e.Type) + maxEventHeadBytes
		if size > maxSlotBytes && i > 0 {
			return i
		}
	}
	return len(events)
}

// InflatedBytes is about how large the slot's events are in an archive object, before gzip.
func (s Slot) InflatedBytes() int {
	payloads, _ := codec.Inflate(s.packed) // Whoever loads the slot meets the error.
	return len(payloads) + 250*len(s.Events)
}

// Sizes returns the bytes of a slot's body as it was read, and how many of them are payloads.
func (s Slot) Sizes() (body, payloads int) { return s.storedBytes, len(s.packed) }

// MovedTo returns the write that swaps a slot's payloads for a pointer to an object.
func (s Slot) MovedTo(object Object) store.Put {
	s.Place, s.Object = Archived, object
	return s.rewrite(Cold.key(s))
}

// Stripped returns the write that removes a slot's payloads. The slot stays in the
// index of recent arrivals until it is known to be derived.
func (s Slot) Stripped(derived bool) store.Put {
	var index store.Key
	if !derived && s.Place != Archived {
		index = Recent.key(s)
	}
	s.Place = Dropped
	return s.rewrite(index)
}

// WithOutcomesReadAgain returns the write that gives a slot's events the outcomes
// which their payloads give now. loaded is its events with those payloads, and gets
// the new outcomes too. It returns false if none differs.
func (s Slot) WithOutcomesReadAgain(loaded []event.Event) (store.Put, bool) {
	changed := false
	s.Events = slices.Clone(s.Events)
	for i := range loaded {
		if e := &loaded[i]; e.Type == wire.RunFinished {
			e.Outcome = event.OutcomeOf(e.Payload)
			changed, s.Events[i].Outcome = changed || e.Outcome != s.Events[i].Outcome, e.Outcome
		}
	}
	if !changed {
		return store.Put{}, false
	}
	return s.rewrite(s.index), true
}

func (s Slot) rewrite(index store.Key) store.Put {
	return store.Put{Item: s.item(store.NewRev(), index), If: s.Rev}
}
