package views

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/service/deps"
)

// Ledger returns where the figures of an account's events and runs are.
func (g Generation) Ledger(account string) ledger.Ledger { return ledger.OfRuns(int(g), account) }

// ReadUsage returns the usage of each of some accounts, in the months that begin from one time up to another.
func ReadUsage(ctx context.Context, d deps.Deps, gen Generation, from, to time.Time, accounts ...string) ([]usage.Tally, error) {
	c, err := d.Catalog().Recent(ctx, 0)
	if err != nil {
		return nil, err
	}
	first, past := tally.SpanAt(tally.Month, from.UnixMilli()), tally.SpanAt(tally.Month, to.UnixMilli())
	tallies := make([]usage.Tally, len(accounts))
	return tallies, cmp.Or(d.Each(len(accounts), func(i int) (err error) {
		if c.Counted == 0 { // The janitor has not been through the table yet.
			err = AdoptOldCounters(ctx, d, gen, accounts[i])
		}
		if err == nil {
			err = gen.Ledger(accounts[i]).Read(ctx, d, func(s *ledger.Snapshot) error {
				tallies[i] = usage.Tally{}
				return s.Scan(ctx, meter.UsageID.At(first), meter.UsageID.At(past), func(e tally.Entry) tally.Key {
					tallies[i].AddEntry(e)
					return ""
				})
			})
		}
		if err != nil {
			return fmt.Errorf("read the usage of account %q: %w", accounts[i], err)
		}
		return nil
	})...)
}
