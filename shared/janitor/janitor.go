// Package janitor schedules background work. It knows nothing of the duties
// themselves: each lives with its subject, and package upkeep lists them.
//
// The work is done in passes. A pass does a bounded part of each duty and saves
// its place. Every step may be cut off anywhere, repeated, or run twice at once.
package janitor

import (
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/derive"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
)

const (
	// PassTimeout is the longest that a pass can last. It bounds how long a
	// janitor can act on what it read earlier.
	PassTimeout = 4 * time.Minute

	// ChecksPerPass is the most items that a duty which mostly reads looks at in a pass.
	ChecksPerPass = 2000
	// ChangesPerPass is the same for a duty that mostly writes.
	ChangesPerPass = 500

	// RunsAtOnce bounds memory: a run that is being archived holds several megabytes.
	RunsAtOnce = 8
)

// Lag says how long the janitor waits before it trusts the index of arrivals.
// A slot can appear there some time after its arrival time.
type Lag struct {
	// Settle is the wait before the first look. It is longer than any request
	// lasts, and than the index usually lags.
	Settle time.Duration
	// Recheck is the wait before a second look, for entries that came later
	// still. A month is not final before then. Zero takes no second look.
	Recheck time.Duration
}

// The lags of the two back ends. SQLite's index never lags.
var (
	CloudLag = Lag{Settle: 5 * time.Minute, Recheck: 24 * time.Hour}
	LocalLag = Lag{Settle: time.Minute}
)

// Janitor does the upkeep.
type Janitor struct {
	deps.Deps
	Deriver *derive.Deriver
	Lag     Lag
	// Scrubber is set for a back end whose files keep copies of overwritten items.
	Scrubber *Scrubber
}

// ControlKey is the key of one of the janitor's own items, such as a saved place.
func ControlKey(name string) store.Key { return store.Key{Partition: "control", Sort: name} }
