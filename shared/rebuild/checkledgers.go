package rebuild

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/store"
)

const (
	// groupDigests keeps a saved check within Lambda's reply. A ledger counts for one, and for one more with each meter.
	groupDigests    = 60_000
	accountsPerRead = 100
)

// accountGroup is the accounts that one scan of the table compares.
type accountGroup struct {
	// Its bounds are sort keys in the lists of accounts. The last group has no Through.
	After   string                         `json:"after"`
	Through string                         `json:"through"`
	Ledgers map[ledger.Ledger]*ledgerCheck `json:"ledgers"`
}

// ledgerCheck is what a check knows of one ledger.
type ledgerCheck struct {
	Listed bool          `json:"listed"` // Its account or branch was in its list before the scan.
	Stamp  string        `json:"stamp"`  // From before the scan.
	Want   tally.Digests `json:"want"`   // Of its rows so far.
	// Unknown is set if what one of its rows has added cannot be worked out.
	Unknown bool `json:"unknown"`
}

func (g accountGroup) holds(account string) bool {
	key := store.Join(account)
	return key > g.After && (g.Through == "" || key <= g.Through)
}

func (g accountGroup) of(l ledger.Ledger) *ledgerCheck {
	if g.Ledgers[l] == nil {
		g.Ledgers[l] = &ledgerCheck{Want: tally.Digests{}}
	}
	return g.Ledgers[l]
}

func (g accountGroup) add(l ledger.Ledger, counts tally.Tally) {
	want := g.of(l).Want
	for key, count := range counts.WithLongerSpans() {
		want.Add(tally.Entry{Key: key, Count: count})
	}
}

// readGroup stamps the ledgers of as many accounts after a key as fit in a group.
func (j Rebuilder) readGroup(ctx context.Context, cat *catalog.Catalog, gen views.Generation, after string) (accountGroup, error) {
	g := accountGroup{After: after, Ledgers: map[ledger.Ledger]*ledgerCheck{}}
	for {
		ledgers, through, err := j.nextLedgers(ctx, cat, gen, after)
		stamps := make([]string, len(ledgers))
		err = cmp.Or(err, cmp.Or(j.Each(len(ledgers), func(i int) (err error) {
			if stamps[i], err = ledgers[i].Stamp(ctx, j.Table); store.Unreadable(err) {
				return nil // It is reported when it is compared.
			}
			return err
		})...))
		for i, l := range ledgers {
			g.Ledgers[l] = &ledgerCheck{Listed: true, Stamp: stamps[i], Want: tally.Digests{}}
		}
		if after = through; err != nil || through == "" || len(g.Ledgers)*(3+len(cat.Meters)) >= groupDigests {
			g.Through = through
			return g, err
		}
	}
}

// nextLedgers returns the ledgers of the next accounts after a key, and the last of those keys if more follow.
func (j Rebuilder) nextLedgers(ctx context.Context, cat *catalog.Catalog, gen views.Generation, after string) (ledgers []ledger.Ledger, through string, err error) {
	withRuns, runsErr := j.Table.Query(ctx, store.Range{Partition: views.Accounts().Partition, Limit: accountsPerRead}.After(after))
	withRecords, recordsErr := j.Table.Query(ctx, store.Range{Partition: records.AccountsPartition, Limit: accountsPerRead}.After(after))
	for _, page := range []store.Page{withRuns, withRecords} {
		if last := page.Next(); last != "" {
			through = min(cmp.Or(through, last), last)
		}
	}
	g := accountGroup{After: after, Through: through}
	for _, account := range views.AccountsOf(withRuns.Items) {
		if g.holds(account) {
			ledgers = append(ledgers, gen.Ledger(account))
		}
	}
	err = cmp.Or(runsErr, recordsErr)
	for _, account := range views.AccountsOf(withRecords.Items) {
		if err == nil && g.holds(account) {
			var ofBranches []ledger.Ledger
			ofBranches, err = shop.New(j.Deps).Ledgers(ctx, cat, records.Scope{Account: account})
			ledgers = append(ledgers, ofBranches...)
		}
	}
	return ledgers, through, err
}

// checkRecords compares the records on one page of the scan, and adds them to the group's sums.
func (j Rebuilder) checkRecords(ctx context.Context, c *Check, cat *catalog.Catalog, items []store.Item) error {
	keys := slices.DeleteFunc(store.Keys(items), func(key store.Key) bool {
		names := store.Split(key.Partition) // The partition of a record or a posting has its account second.
		return len(names) < 2 || !c.Place.Group.holds(names[1])
	})
	found, err := shop.New(j.Deps).Check(ctx, cat, keys)
	c.Records, c.Uncounted = c.Records+found.Compared, c.Uncounted+found.Uncounted
	for _, difference := range found.Differences {
		c.accountDiffers(difference.Account, "%s", difference.Reason)
	}
	for l, counts := range found.Counts {
		c.Place.Group.add(l, counts)
	}
	for _, l := range found.Unknown {
		c.Place.Group.of(l).Unknown = true
	}
	return err
}

// checkLedgers compares each ledger of a group with the sum of its rows, once the scan has ended.
func (j Rebuilder) checkLedgers(ctx context.Context, c *Check, cat *catalog.Catalog) error {
	ledgers := slices.Sorted(maps.Keys(c.Place.Group.Ledgers))
	reasons, busy := make([][]string, len(ledgers)), make([]bool, len(ledgers))
	errs := j.Each(len(ledgers), func(i int) (err error) {
		reasons[i], busy[i], err = j.compareLedger(ctx, cat, ledgers[i], c.Place.Group.Ledgers[ledgers[i]])
		return err
	})
	for i, err := range errs {
		if store.Unreadable(err) {
			reasons[i] = []string{err.Error()}
		} else if err != nil {
			return err
		}
		for _, reason := range reasons[i] {
			c.accountDiffers(ledgers[i].Owner().Account, "%s", reason)
		}
		if busy[i] {
			c.Busy++
		}
	}
	return nil
}

// compareLedger returns what is wrong with a ledger, or busy if it has changed since the scan began.
func (j Rebuilder) compareLedger(ctx context.Context, cat *catalog.Catalog, l ledger.Ledger, known *ledgerCheck) (reasons []string, busy bool, err error) {
	var have tally.Digests
	if err := l.Read(ctx, j.Deps, func(s *ledger.Snapshot) error {
		have = tally.Digests{}
		return s.Scan(ctx, tally.MeterID(0).First(), (tally.MeterID(cat.Version) + 1).First(), func(e tally.Entry) tally.Key { //nolint:gosec // It grows by one for each change.
			have.Add(e)
			return ""
		})
	}); err != nil {
		return nil, false, err
	}
	stamp, err := l.Stamp(ctx, j.Table)
	if err != nil {
		return nil, false, err
	}
	owner := l.Owner()
	if !known.Listed && !owner.OfRecords && stamp != "" {
		if enrolled, err := views.Enrolled(ctx, j.Table, owner.Account); err != nil || !enrolled {
			return []string{"it has usage, but is missing from the list of all accounts"}, false, err
		}
	}
	if stamp != known.Stamp || known.Unknown {
		return nil, true, nil
	}
	names := map[tally.MeterID]string{meter.TakingsID: "takings", meter.StockID: "stock"}
	if !cat.Upgrading { // During an upgrade some usage may be in old counters.
		names[meter.UsageID] = "usage"
	}
	for _, m := range cat.Meters {
		names[m.ID] = "meter " + m.Name
	}
	for _, id := range slices.Sorted(maps.Keys(names)) {
		if have[id] != known.Want[id] {
			reasons = append(reasons, fmt.Sprintf("the figures of %s%s are not what its rows give", names[id], owner.InBranch()))
		}
	}
	return reasons, false, nil
}
