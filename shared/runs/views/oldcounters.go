package views

import (
	"context"
	"maps"

	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
)

// Before there were ledgers, usage was in counter items, each with a year's counts
// under names like "o03e": the basis, the month and the measure. They are moved into
// the ledger as they are, and not counted again, so no final month can change.
const oldCountersKind = "usage"

// OldCounterOf names the account whose old counter is at a key, if one is.
func OldCounterOf(key store.Key) (account string, ok bool) {
	if names := store.Split(key.Partition); len(names) == 3 && names[0] == oldCountersKind {
		return names[2], true
	}
	return "", false
}

// AdoptOldCounters moves an account's old counters into its ledger.
func AdoptOldCounters(ctx context.Context, d deps.Deps, gen Generation, account string) error {
	const countersAtOnce = 64
	for found := true; found; {
		page, err := d.Table.Query(ctx, store.Range{Partition: store.Join(oldCountersKind, gen.String(), account), Limit: countersAtOnce})
		if found = page.More; err == nil && len(page.Items) > 0 {
			err = d.RetryIfStale(ctx, func() error { return adopt(ctx, d.Table, gen.Ledger(account), store.Keys(page.Items)) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// adopt subtracts from each counter what it adds to the ledger, in one transaction. A counter has
// no revision to guard it, so everyone uses the same head, and reads that first.
func adopt(ctx context.Context, table store.Table, l ledger.Ledger, keys []store.Key) error {
	head, err := l.Head(ctx, table, 0)
	if err != nil {
		return err
	}
	counters, err := table.Get(ctx, keys...)
	if err != nil || len(counters) == 0 {
		return err
	}
	var tx store.Tx
	moved := usage.Tally{}
	for _, counter := range counters {
		year, undo := store.Split(counter.Key.Sort)[0], maps.Clone(counter.Counts)
		for name, n := range counter.Counts {
			if undo[name] = -n; len(name) == len("o03e") {
				moved.AddMeasure(usage.Cell(name[:1]+year+"-"+name[1:3]), name[3], n)
			}
		}
		tx.Adds = append(tx.Adds, store.Add{Key: counter.Key, Rev: store.NewRev(), Counts: undo})
	}
	head.Post(&tx, ledger.Change{Tally: moved.Counts()})
	if err := table.Transact(ctx, tx); err != nil {
		return err
	}
	for _, emptied := range tx.Adds {
		if err := store.IgnoreStale(table.Delete(ctx, emptied.Key, emptied.Rev)); err != nil {
			return err
		}
	}
	return nil
}
