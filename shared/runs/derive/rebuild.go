package derive

import (
	"context"
	"fmt"
	"reflect"

	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
)

// Build derives distinct runs in the generation being built, and returns an error or nil for each.
// With webhooks on it first brings the live generation up to date: see following.
func (d *Deriver) Build(ctx context.Context, gens views.Generations, runs []store.Run) []error {
	if !d.announcesRuns() {
		built := newJobs(wholeLogs(runs))
		d.run(ctx, gens.Building, built)
		return errorsOf(built)
	}
	live := d.runLive(ctx, gens.Live, wholeLogs(runs))
	built := following(live)
	d.run(ctx, gens.Building, built)
	errs := errorsOf(built)
	for i, j := range live {
		if errs[i] == nil && !j.unreadable {
			errs[i] = j.err // What stopped the live summary has kept this one short too.
		}
	}
	return errs
}

// CarryOver copies a run whose log cannot be read into the generation being
// built. Leaving it out would take its events off invoices already sent.
func (d *Deriver) CarryOver(ctx context.Context, gens views.Generations, name store.Run) error {
	live, err := views.ReadOne(ctx, d.Table, gens.Live, name)
	if err != nil {
		return err
	}
	built, err := views.ReadOne(ctx, d.Table, gens.Building, name)
	if err != nil || !positionOf(built).before(positionOf(live)) {
		return err
	}
	delta := usage.Tally{}
	delta.AddAll(live.Ledger)
	delta.Subtract(built.Ledger)
	built.Record = live.Record
	tx := store.Tx{Adds: views.Adds(gens.Building, name.Account, 0, delta)}
	built.AddTo(&tx)
	if live.LedgerFull || tx.Len() > store.MaxTxActions {
		return fmt.Errorf("%v cannot be read, and spans too many months to be carried over; restore it", name)
	}
	return d.Table.Transact(ctx, tx)
}

// Recompute folds a run's log afresh, as far as its stored record has come. It
// returns the usage of that much, and whether the record is what it should be.
func (d *Deriver) Recompute(ctx context.Context, stored views.Run) (tally usage.Tally, same bool, err error) {
	s := d.foldWhile(ctx, step{run: views.Run{Name: stored.Name}}, func(s *step, _ runlog.Slot) bool {
		return positionOf(s.run).before(positionOf(stored))
	})
	s.run.State.AdoptOlderText(stored.State)
	s.run.Flags = s.run.State.Flags(d.Rules)
	return s.delta, reflect.DeepEqual(withoutLedger(s.run.Record), withoutLedger(stored.Record)), s.err
}

// withoutLedger drops the one part that can depend on where commits happened to fall.
func withoutLedger(r views.Record) views.Record {
	r.Ledger, r.LedgerFull = nil, false
	return r
}
