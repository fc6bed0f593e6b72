package records

import (
	"context"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/store"
)

// Finding is something that is wrong in an account's records, or that cannot be read.
type Finding struct{ Account, Reason string }

// Check is what Store.Check found.
type Check struct {
	Compared    int
	Uncounted   int // Of those, how many the janitor has yet to add to a meter.
	Differences []Finding
	// Counts has what the records should have added to each ledger.
	Counts map[ledger.Ledger]tally.Tally
	// Unknown lists the ledgers of records that cannot be read.
	Unknown []ledger.Ledger
}

func (c *Check) differs(id recordID, format string, args ...any) {
	c.Differences = append(c.Differences, Finding{id.branch.Account, fmt.Sprintf(format, args...)})
}

// Check takes any keys of the table, and reports what Repair and Count would change. It writes nothing.
func (s Store) Check(ctx context.Context, c *catalog.Catalog, keys []store.Key) (Check, error) {
	check := Check{Counts: map[ledger.Ledger]tally.Tally{}}
	ids := s.recordsAmong(keys)
	for some := range slices.Chunk(ids, recordsPerRead) {
		if err := s.checkRecords(ctx, c, some, &check); err != nil {
			return check, err
		}
	}
	strays, err := s.strayPostings(ctx, keys)
	if err != nil || c.Counted == 0 { // An upgrade has yet to repair old records.
		return check, err
	}
	for _, item := range strays {
		id, _ := s.parsePostingKey(item.Key)
		check.differs(id, "%v is listed, but no such record is held", id)
	}
	for _, branch := range branchesOf(ids) {
		if enrolled, err := s.enrolled(ctx, branch); err != nil {
			return check, err
		} else if !enrolled {
			check.differs(recordID{branch: branch}, "branch %q is missing from the list of branches", branch.Name)
		}
	}
	return check, nil
}

func (s Store) checkRecords(ctx context.Context, c *catalog.Catalog, ids []recordID, check *Check) error {
	records, err := s.readRecords(ctx, ids)
	if err != nil {
		return err
	}
	for _, h := range records {
		check.Compared++
		switch {
		case h.unreadable != nil:
			check.differs(h.id, "%v", h.unreadable)
			check.Unknown = append(check.Unknown, h.id.branch.Ledger(c.Generation))
			continue
		case s.lacksMeters(c, c.Counted, h.id.kind, h.record):
			check.differs(h.id, "%v is not counted as it should be", h.id)
		case s.lacksMeters(c, c.Version, h.id.kind, h.record):
			check.Uncounted++
		}
		l := h.id.branch.Ledger(c.Generation)
		if check.Counts[l] == nil {
			check.Counts[l] = tally.Tally{}
		}
		check.Counts[l].AddAll(s.counted(c, c.Generation, h.id, h.record))
	}
	unposted, err := s.unposted(ctx, records)
	if err != nil || c.Counted == 0 {
		return err
	}
	again, err := s.readRecords(ctx, unposted) // One that was erased between the two reads only seems to lack its posting.
	for _, h := range again {
		if h.JSON != nil {
			check.differs(h.id, "%v is missing from the list by time", h.id)
		}
	}
	return err
}
