// Package erasing is how the janitor asks another package to erase its part of
// an account, a page at a time. It also keeps the record of erasures.
package erasing

import (
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
)

// maxClockSkew is how far the clocks of two of the service's processes may differ.
const maxClockSkew = time.Minute

// Step asks for the next page of one part of an account to be erased.
type Step struct {
	Account string
	Asked   time.Time // When the erasure was requested.
	Now     func() time.Time
	After   string // The Progress.Next of the step before, or "" at the start.
	Limit   int    // The most items to look at.
}

// In selects the step's page of a partition.
func (s Step) In(partition string) store.Range {
	return store.Range{Partition: partition, Limit: s.Limit}.After(s.After)
}

// Covers reports whether something that arrived at the given time is to be
// erased. What arrived after the request is left alone. An arrival time in the
// future comes from a clock that was ahead earlier, so it counts as before.
func (s Step) Covers(arrived time.Time) bool {
	return arrived.UnixMilli() <= s.Asked.UnixMilli() || arrived.After(s.Now().Add(maxClockSkew))
}

// Progress is what one Step did.
type Progress struct {
	Next   string // Where to go on, or "" at the end.
	Erased int
	// Unreadable holds the errors of the items that had to be left as they are.
	Unreadable []error
}
