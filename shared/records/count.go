package records

import (
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/store"
)

// Ledger returns where a branch's figures of one generation are.
func (b Branch) Ledger(generation catalog.Version) ledger.Ledger {
	return ledger.OfRecords(int(generation), b.Account, b.Name)
}

// rowOf returns a record as meters see it. One with no JSON gives an empty row.
func rowOf(id recordID, r record) (meter.Record, error) {
	if r.JSON == nil {
		return meter.Record{}, nil
	}
	occurred, err := decode.OccurredAt(r.JSON)
	if err != nil {
		return meter.Record{}, fmt.Errorf("%v: %w: %w", id, err, store.ErrDamaged)
	}
	return meter.Record{JSON: r.JSON, Branch: id.branch.Name, LocalID: id.localID, Occurred: occurred}, nil
}

// counted returns what a record has in one generation of its branch's figures. c must be at least as new as the record.
func (s Store) counted(c *catalog.Catalog, generation catalog.Version, id recordID, r record) tally.Tally {
	counts := tally.Tally{}
	row, err := rowOf(id, r)
	if err != nil || r.JSON == nil || r.Void != nil || r.Counted < generation {
		return counts
	}
	if rules := s.RulesOf(id.kind); rules.Count != nil && r.Counted.Covers(rules.Meter) {
		rules.Count(row, counts)
	}
	for _, m := range c.MetersOf(string(id.kind), 0, r.Counted) {
		m.Count(row, counts)
	}
	return counts
}

// lacksMeters reports whether a record is yet to be counted in a meter or a generation that some Version of c has.
func (s Store) lacksMeters(c *catalog.Catalog, upTo catalog.Version, kind Kind, r record) bool {
	newGeneration := slices.ContainsFunc(c.Generations(), func(g catalog.Version) bool { return r.Counted < g && g <= upTo })
	above := r.Counted
	if newGeneration {
		above = 0
	}
	rules := s.RulesOf(kind)
	lacksBuiltIn := rules.Count != nil && !above.Covers(rules.Meter) && upTo.Covers(rules.Meter)
	return r.JSON != nil && r.Void == nil && (lacksBuiltIn || len(c.MetersOf(string(kind), above, upTo)) > 0)
}
