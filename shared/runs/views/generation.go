// Package views stores what is computed from raw events: run summaries, the figures
// of meters, and review flags. A whole set of these is a generation, and a rebuild
// makes a new one beside the one in use. The package also records up to what
// time these are known to be complete, and which months are final.
package views

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// Generation numbers one whole set of derived state.
type Generation int

func (g Generation) String() string { return strconv.Itoa(int(g)) }

// Generations says which set readers use, and how far a rebuild has come.
type Generations struct {
	Live Generation `cbor:"1,keyasint,omitempty"`
	// Building is the set that a rebuild is filling, or 0. Derive keeps it as
	// current as the live one, so nothing is lost when readers switch.
	Building Generation `cbor:"2,keyasint,omitempty"`
	// Clearing is set while the sets before Live are being deleted.
	Clearing bool `cbor:"3,keyasint,omitempty"`
	// Scanned is the last key that the building or the clearing has dealt with.
	Scanned store.Key `cbor:"4,keyasint"`

	rev store.Rev
}

var generationsFormat = codec.Kind[Generations]{Name: "list of generations", Version: 1}

var generationsKey = store.Key{Partition: "control", Sort: "generations"}

// ReadGenerations returns the present generations.
func ReadGenerations(ctx context.Context, table store.Table) (Generations, error) {
	g, rev, err := generationsFormat.Get(ctx, table, generationsKey)
	if err != nil {
		return g, fmt.Errorf("read the generations: %w", err)
	}
	g.rev = rev
	return g, nil
}

// Save writes g, or returns store.ErrStale if they have changed since it was read.
func (g Generations) Save(ctx context.Context, table store.Table) error {
	return generationsFormat.Put(ctx, table, generationsKey, g, g.rev)
}

// Active lists the sets that derive must write.
func (g Generations) Active() []Generation {
	if g.Building == 0 {
		return []Generation{g.Live}
	}
	return []Generation{g.Live, g.Building}
}

// Live calls read with the generation in use, and returns its result. If a
// rebuild replaced that generation meanwhile, it reads again, because the old
// one may have been half deleted and would give too low an invoice.
func Live[T any](ctx context.Context, table store.Table, read func(Generation) (T, error)) (T, error) {
	var result T
	before, err := ReadGenerations(ctx, table)
	for err == nil {
		var readErr error
		result, readErr = read(before.Live)
		var after Generations
		if after, err = ReadGenerations(ctx, table); err == nil && after.Live == before.Live {
			return result, readErr
		}
		before = after
	}
	return result, err
}

// GenerationOf returns the set that an item belongs to, if it is derived state.
func GenerationOf(key store.Key) (Generation, bool) {
	if _, owner, isLedger := ledger.Of(key); isLedger {
		return Generation(owner.Generation), !owner.OfRecords
	}
	var digits string
	switch names := store.Split(key.Partition); {
	case names[0] == summaryKind:
		digits = key.Sort
	case len(names) > 1 && (names[0] == oldCountersKind || names[0] == flaggedKind):
		digits = names[1]
	}
	n, err := strconv.Atoi(digits)
	return Generation(n), err == nil
}

// DeleteDead deletes those of items that belong to a generation which was replaced
// or given up. It returns true if there were any.
func (g Generations) DeleteDead(ctx context.Context, d deps.Deps, items []store.Item) (bool, error) {
	dead := slices.DeleteFunc(store.Keys(items), func(key store.Key) bool {
		gen, isDerived := GenerationOf(key)
		return !isDerived || gen == g.Live || gen >= max(g.Live, g.Building)
	})
	return len(dead) > 0, d.DeleteKeys(ctx, dead)
}
