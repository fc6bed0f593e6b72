package summary

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"

	"github.com/counterfoil/counterfoil/shared/row/event"
)

// exactSeqs is how many seqs have a block to themselves. After that each
// doubling of seq is cut into 16 blocks, so no run has more than 240.
const exactSeqs = 64

// clock is the earliest and latest second in each block of seqs, in block
// order. It shows a clock that went backwards between blocks, whatever the
// order of arrival and whatever is missing.
type clock []span

type span struct{ firstSeq, earliest, latest int64 }

func (c *clock) add(e event.Event) {
	first := int64(e.Seq)
	if first >= exactSeqs {
		shift := bits.Len(uint(e.Seq)) - 5 //nolint:gosec // A seq is not negative.
		first = first >> shift << shift
	}
	second := (e.Millis - event.MinMillis) / 1000
	i, found := slices.BinarySearchFunc(*c, first, func(s span, first int64) int { return cmp.Compare(s.firstSeq, first) })
	if !found {
		*c = slices.Insert(*c, i, span{first, second, second})
	}
	s := &(*c)[i]
	s.earliest, s.latest = min(s.earliest, second), max(s.latest, second)
}

// largestFall returns how far the clock went back at most, and the first seq of the block where it did.
func (c *clock) largestFall() (seconds int64, seq int) {
	var latest int64
	for _, s := range *c {
		if fall := latest - s.earliest; fall > seconds {
			seconds, seq = fall, int(s.firstSeq)
		}
		latest = max(latest, s.latest)
	}
	return seconds, seq
}

// MarshalBinary stores differences, which keeps a typical summary within one write unit.
func (c *clock) MarshalBinary() ([]byte, error) {
	var out []byte
	var before span
	for _, s := range *c {
		out = binary.AppendVarint(out, s.firstSeq-before.firstSeq)
		out = binary.AppendVarint(out, s.earliest-before.latest)
		out = binary.AppendVarint(out, s.latest-s.earliest)
		before = s
	}
	return out, nil
}

// UnmarshalBinary undoes MarshalBinary.
func (c *clock) UnmarshalBinary(data []byte) error {
	*c = nil
	for s := (span{}); len(data) > 0; *c = append(*c, s) {
		var steps [3]int64
		for i := range steps {
			var n int
			if steps[i], n = binary.Varint(data); n <= 0 {
				return errors.New("the clock's blocks are cut short")
			}
			data = data[n:]
		}
		s = span{s.firstSeq + steps[0], s.latest + steps[1], s.latest + steps[1] + steps[2]}
	}
	return nil
}
