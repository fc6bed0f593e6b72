package event

import (
	"math/bits"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// maxGaps bounds the ranges reported for one run.
const maxGaps = 100

// Held is the set of a run's seqs that the service has: at most 12.5 KB.
type Held struct {
	Bits []byte `cbor:"1,keyasint,omitempty"`
	// NeedsZero is set once seq 1 is known not to be the run's start.
	NeedsZero bool `cbor:"2,keyasint,omitempty"`
}

// Add records an event.
func (h *Held) Add(e Event) {
	h.AddSeq(e.Seq)
	if e.Seq == 1 && e.Type != wire.RunStarted {
		h.NeedsZero = true
	}
}

// AddSeq records a seq whose event is not at hand.
func (h *Held) AddSeq(seq int) {
	if lacking := seq/8 + 1 - len(h.Bits); lacking > 0 {
		h.Bits = append(h.Bits, make([]byte, lacking)...)
	}
	h.Bits[seq/8] |= 1 << (seq % 8)
}

// Has reports whether seq is held.
func (h *Held) Has(seq int) bool {
	return seq/8 < len(h.Bits) && h.Bits[seq/8]&(1<<(seq%8)) != 0
}

// Highest returns the highest seq held, or -1.
func (h *Held) Highest() int {
	if len(h.Bits) == 0 {
		return -1
	}
	last := len(h.Bits) - 1
	return last*8 + bits.Len8(h.Bits[last]) - 1
}

// FirstMissing returns the lowest seq from 1 on that is not held.
func (h *Held) FirstMissing() int {
	seq := 1
	for h.Has(seq) {
		seq++
	}
	return seq
}

// Missing lists the first ranges that are lacking, up to and including lastSeq.
func (h *Held) Missing(lastSeq int) []wire.SeqRange {
	first := 1
	if h.NeedsZero || lastSeq == 0 && len(h.Bits) == 0 { // A device that names seq 0 has one.
		first = 0
	}
	missing := []wire.SeqRange{}
	for seq := first; seq <= lastSeq && len(missing) < maxGaps; seq++ {
		if h.Has(seq) {
			continue
		}
		from := seq
		for seq < lastSeq && !h.Has(seq+1) {
			seq++
		}
		missing = append(missing, wire.SeqRange{from, seq})
	}
	return missing
}
