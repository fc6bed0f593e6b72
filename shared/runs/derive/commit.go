package derive

import (
	"context"

	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
)

// maxRunsPerTx and maxTxCountBytes keep a transaction of the largest summaries within DynamoDB's 4 MB.
const (
	maxRunsPerTx    = 40
	maxTxCountBytes = 1 << 20
)

// sharedTx is one transaction for several runs of one account. They share their
// write to its ledger, which would otherwise cost as much as the summaries.
type sharedTx struct {
	jobs       []*job
	lane       int // How many of the account's came before it.
	actions    int // Those of the jobs, without the ledger's.
	countBytes int
}

// tryAdd adds a job if the transaction still fits with it, and returns true if it did.
func (t *sharedTx) tryAdd(j *job) bool {
	// Beside its notices, a run takes two actions at most: its summary, and its place among the flagged.
	actions, countBytes := t.actions+2+len(j.step.notices), t.countBytes+j.step.counts.Bytes()
	fits := len(t.jobs) < maxRunsPerTx && countBytes <= maxTxCountBytes && actions+ledger.Actions(countBytes) <= store.MaxTxActions
	if !fits && len(t.jobs) > 0 {
		return false
	}
	t.jobs, t.actions, t.countBytes = append(t.jobs, j), actions, countBytes
	return true
}

// commit writes what the jobs have folded, in as few transactions as it can,
// and tells each job how its transaction went.
func (d *Deriver) commit(ctx context.Context, gen views.Generation, jobs []*job) {
	var all []*sharedTx
	filling, lanes := map[string]*sharedTx{}, map[string]int{}
	for _, j := range jobs {
		// A run that has failed twice goes alone, so that it cannot keep failing the others.
		alone := j.failures >= 2
		if t := filling[j.Run.Account]; !alone && t != nil && t.tryAdd(j) {
			continue
		}
		t := &sharedTx{lane: lanes[j.Run.Account]}
		lanes[j.Run.Account]++
		t.tryAdd(j)
		all = append(all, t)
		if !alone {
			filling[j.Run.Account] = t
		}
	}
	d.Each(len(all), func(i int) error {
		err := d.write(ctx, gen, all[i], ledger.ShardFor(jobs[0].Run.ID, all[i].lane, all[i].jobs[0].failures))
		for _, j := range all[i].jobs {
			j.committed(err)
		}
		return nil
	})
}

// write commits the steps of some runs of one account.
func (d *Deriver) write(ctx context.Context, gen views.Generation, t *sharedTx, shard int) error {
	var tx store.Tx
	change := ledger.Change{Tally: tally.Tally{}}
	for _, j := range t.jobs {
		j.step.run.AddTo(&tx)
		tx.Puts = append(tx.Puts, j.step.notices...)
		change.Tally.AddAll(j.step.counts)
		change.Erases = change.Erases || j.step.erases && len(j.step.counts) > 0
	}
	if err := d.post(ctx, gen, t.jobs[0].Run.Account, shard, change, &tx); err != nil {
		return err
	}
	return d.Table.Transact(ctx, tx)
}

// post adds to tx the writes that change an account's figures.
func (d *Deriver) post(ctx context.Context, gen views.Generation, account string, shard int, change ledger.Change, tx *store.Tx) error {
	if len(change.Tally) == 0 {
		return nil
	}
	head, err := gen.Ledger(account).Head(ctx, d.Table, shard)
	if err == nil && head.IsNew() { // An account is enrolled before it has a head.
		err = views.Enrol(ctx, d.Table, account)
	}
	head.Post(tx, change)
	return err
}
