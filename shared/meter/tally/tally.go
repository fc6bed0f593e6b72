// Package tally is what rows add to meters: counts and sums under sorted keys. It does no I/O.
//
// Every aggregate is kept in this one form. A minimum, for example, is a count for
// each value. So tallies can be added in any order, and one can be taken away again.
package tally

import (
	"hash/fnv"
	"maps"
	"slices"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
)

// Count is some rows, and the sum of their values. Either may be negative in a change.
type Count struct {
	Rows int64
	Sum  amount.Amount
}

// Plus returns the sum of two counts.
func (c Count) Plus(other Count) Count { return Count{c.Rows + other.Rows, c.Sum.Add(other.Sum)} }

// Neg returns what undoes c.
func (c Count) Neg() Count { return Count{-c.Rows, c.Sum.Neg()} }

// IsZero reports whether c counts nothing.
func (c Count) IsZero() bool { return c.Rows == 0 && c.Sum.Sign() == 0 }

// Tally is counts by key. It holds none that is zero.
type Tally map[Key]Count

// Add adds to one count.
func (t Tally) Add(key Key, c Count) {
	if sum := t[key].Plus(c); sum.IsZero() {
		delete(t, key)
	} else {
		t[key] = sum
	}
}

// AddAll adds another tally.
func (t Tally) AddAll(other Tally) {
	for key, c := range other {
		t.Add(key, c)
	}
}

// Subtract takes another tally away.
func (t Tally) Subtract(other Tally) {
	for key, c := range other {
		t.Add(key, c.Neg())
	}
}

// Anonymous returns the tally with null for every value of every group.
func (t Tally) Anonymous() Tally {
	anonymous := make(Tally, len(t))
	for key, c := range t {
		anonymous.Add(key.anonymous(), c)
	}
	return anonymous
}

// WithLongerSpans returns the tally with each quarter-hour's counts in its day and its month too.
func (t Tally) WithLongerSpans() Tally {
	all := maps.Clone(t)
	for key, c := range t {
		if span := key.Span(); span.Level == Quarter {
			for _, level := range []Level{Day, Month} {
				all.Add(key.Meter().At(SpanAt(level, span.Start().UnixMilli()))+key[headBytes:], c)
			}
		}
	}
	return all
}

// Bytes is about the most that the tally takes when it is stored.
func (t Tally) Bytes() (n int) {
	for key := range t {
		n += key.EntryBytes()
	}
	return n
}

// EntryBytes is about the most that a count takes with this key.
func (k Key) EntryBytes() int { return len(k) + 24 }

// Entry is one count of a tally.
type Entry struct {
	Key Key
	Count
}

// Sorted returns the counts in order of key.
func (t Tally) Sorted() []Entry {
	entries := make([]Entry, 0, len(t))
	for _, key := range slices.Sorted(maps.Keys(t)) {
		entries = append(entries, Entry{key, t[key]})
	}
	return entries
}

// AddEntries adds counts.
func (t Tally) AddEntries(entries []Entry) {
	for _, e := range entries {
		t.Add(e.Key, e.Count)
	}
}

// Digests has a checksum for each meter. That of a sum of tallies is the sum of
// theirs, so stored figures can be compared with any number of rows in little memory.
type Digests map[MeterID]uint64

// Add adds one count.
func (d Digests) Add(e Entry) {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(e.Key)) // A hash never fails.
	h := hash.Sum64()
	d[e.Key.Meter()] += (h|1)*uint64(e.Rows) + (h>>7|1)*e.Sum.Low64() //nolint:gosec // It is modulo 2^64.
}
