// Package janitor does the service's background upkeep: it derives runs whose
// wake-up was lost, archives and expires old payloads, finishes erasures, and
// rebuilds derived state. duties.go lists these duties.
//
// The work is done in passes. A pass does a bounded part of each duty and saves
// its place. Every step may be cut off anywhere, repeated, or run twice at once.
package janitor

import (
	"time"

	"github.com/counterfoil/counterfoil/shared/deps"
	"github.com/counterfoil/counterfoil/shared/runs/derive"
	"github.com/counterfoil/counterfoil/shared/store"
)

const (
	// passTimeout is the longest that a pass can last. It bounds how long a
	// janitor can act on what it read earlier.
	passTimeout = 4 * time.Minute

	// The most items that one duty looks at in a pass: checksPerPass if it
	// mostly reads, and changesPerPass if it mostly writes.
	checksPerPass  = 2000
	changesPerPass = 500

	// runsAtOnce bounds memory: a run that is being archived holds several megabytes.
	runsAtOnce = 8
)

// Retention says how long payloads stay, counted from their arrival.
type Retention struct {
	Hot       time.Duration // In the table.
	Keep      time.Duration // After Hot, before they expire. Zero is for ever.
	NoArchive bool          // They stay in the table for Keep too.
	// OnlyIfCheaper leaves in the table the payloads whose move would not pay for itself at AWS's prices.
	OnlyIfCheaper bool
}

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
	Deriver   *derive.Deriver
	Retention Retention
	Lag       Lag
	// Scrubber is set for a back end whose files keep copies of overwritten items.
	Scrubber *Scrubber
}

// controlKey is the key of one of the janitor's own items, such as a saved place.
func controlKey(name string) store.Key { return store.Key{Partition: "control", Sort: name} }
