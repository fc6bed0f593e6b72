package records

import (
	"context"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/store"
)

// maxTxBytes leaves room for keys, postings and heads within DynamoDB's 4 MB.
const maxTxBytes = 3 << 20

// change is one write of a record, with all that must happen together with it.
// The record's condition guards the rest.
type change struct {
	id      recordID
	record  store.Put
	with    []store.Put // Its posting, webhook notices, and its entry in the log of changes.
	deletes []store.Key // Its posting, if it is erased.
	erases  bool
	// counts has what it changes in each of the catalog's Generations.
	counts     []tally.Tally
	countBytes int

	err error // What commit came to.
}

// newChange returns the write that puts after in the place of before, and keeps the figures in step.
func (s Store) newChange(c *catalog.Catalog, id recordID, before, after record, rev store.Rev) *change {
	after.Counted = c.Version
	ch := &change{id: id, record: s.put(id, after, rev), erases: after.erased() && before.JSON != nil}
	for _, generation := range c.Generations() {
		counts := s.counted(c, generation, id, after)
		counts.Subtract(s.counted(c, generation, id, before))
		ch.counts, ch.countBytes = append(ch.counts, counts), ch.countBytes+counts.Bytes()
	}
	return ch
}

// transaction is some changes of one branch, which share their writes to its ledger.
type transaction struct {
	changes               []*change
	actions               int // Those for the ledgers aside.
	bodyBytes, countBytes int
}

// take adds a change, if the transaction still fits with it. spare is how many actions are needed beside those of changes.
func (t *transaction) take(c *change, spare int) bool {
	actions, bodyBytes, countBytes := t.actions+1+len(c.with)+len(c.deletes), t.bodyBytes+len(c.record.Item.Body), t.countBytes+c.countBytes
	fits := actions+spare+len(c.counts)*ledger.Actions(countBytes) <= store.MaxTxActions && bodyBytes+countBytes <= maxTxBytes
	if len(t.changes) > 0 && (!fits || c.id.branch != t.changes[0].id.branch) {
		return false
	}
	t.changes, t.actions, t.bodyBytes, t.countBytes = append(t.changes, c), actions, bodyBytes, countBytes
	return true
}

// commit writes changes to distinct records, which were made by the catalog c, and sets the err of each.
// A failed transaction fails all of its changes, and store.ErrStale does not say which one was stale.
func (s Store) commit(ctx context.Context, c *catalog.Catalog, changes []*change, attempt int) {
	var transactions []*transaction
	fence := s.Catalog().Fence(c)
	for _, ch := range changes {
		if len(transactions) == 0 || !transactions[len(transactions)-1].take(ch, len(fence)) {
			transactions = append(transactions, &transaction{})
			transactions[len(transactions)-1].take(ch, len(fence))
		}
	}
	// Transactions that run side by side have different shards, so they cannot conflict.
	s.Each(min(ledger.Lanes, len(transactions)), func(lane int) error {
		for i := lane; i < len(transactions); i += ledger.Lanes {
			err := s.write(ctx, c, transactions[i].changes, fence, ledger.ShardFor(changes[0].id.localID, lane, attempt))
			for _, ch := range transactions[i].changes {
				ch.err = err
			}
		}
		return nil
	})
}

// write makes one transaction.
func (s Store) write(ctx context.Context, c *catalog.Catalog, changes []*change, fence []store.Put, shard int) error {
	var tx store.Tx
	branch, erases := changes[0].id.branch, false
	for _, ch := range changes {
		tx.Puts, tx.Deletes = append(append(tx.Puts, ch.record), ch.with...), append(tx.Deletes, ch.deletes...)
		erases = erases || ch.erases
	}
	enrolled := false // A branch is enrolled before it has a head.
	for i, generation := range c.Generations() {
		counts := tally.Tally{}
		for _, ch := range changes {
			counts.AddAll(ch.counts[i])
		}
		if len(counts) == 0 && !erases { // An erased record that was voided may still be named in a head.
			continue
		}
		head, err := branch.Ledger(generation).Head(ctx, s.Table, shard)
		if err != nil {
			return err
		}
		enrolled = enrolled || !head.IsNew()
		head.Post(&tx, ledger.Change{Tally: counts, Erases: erases})
	}
	if !enrolled {
		if err := s.enrol(ctx, branch); err != nil {
			return err
		}
	}
	tx.Puts = append(tx.Puts, fence...)
	return s.Table.Transact(ctx, tx)
}
