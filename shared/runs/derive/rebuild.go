package derive

import (
	"context"
	"fmt"
	"reflect"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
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
// built. Leaving it out would take its events off invoices already sent. Declared
// meters get only those of its events that can be read.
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
	delta.AddAll(live.Usage)
	delta.Subtract(built.Usage)
	built.Record = live.Record
	if live.UsageFull {
		return fmt.Errorf("%v cannot be read, and spans too many months to be carried over; restore it", name)
	}
	var tx store.Tx
	built.AddTo(&tx)
	if err := d.post(ctx, gens.Building, name.Account, 0, ledger.Change{Tally: delta.Counts()}, &tx); err != nil {
		return err
	}
	return d.Table.Transact(ctx, tx)
}

// Recomputed is what a fresh fold of a run's log gives, as far as its stored record has come.
type Recomputed struct {
	Counts tally.Tally // What the run should have added to its account's ledger.
	Same   bool        // The record is what it should be.
	// Replaying is set if the ledger has only a part of the run in some meter.
	Replaying bool
	// Uncounted is set if the run is not in a meter for which the catalog says that everything is counted.
	Uncounted bool
}

// Recompute folds a run's log afresh. It writes nothing.
func (d *Deriver) Recompute(ctx context.Context, c *catalog.Catalog, stored views.Run) (Recomputed, error) {
	fresh := views.Run{Name: stored.Name, Record: views.Record{Counted: stored.Counted, Anonymous: stored.Anonymous}}
	s := d.foldWhile(ctx, c, step{run: fresh}, func(s *step, _ runlog.Slot) bool {
		return positionOf(s.run).before(positionOf(stored))
	})
	s.run.State.AdoptOlderText(stored.State)
	s.run.Flags = s.run.State.Flags(d.Rules)
	s.counts.AddAll(runCounts(c, s.run))
	return Recomputed{
		Counts: s.counts, Same: reflect.DeepEqual(forComparing(s.run.Record), forComparing(stored.Record)),
		Replaying: stored.Replay != nil, Uncounted: stored.Rev != store.Absent && lacksMeters(c, stored.Record, c.Counted),
	}, s.err
}

// forComparing drops the parts that can depend on where commits and changes to the catalog happened to fall.
func forComparing(r views.Record) views.Record {
	r.Usage, r.UsageFull, r.Workflow, r.Replay = nil, false, nil, nil
	return r
}
