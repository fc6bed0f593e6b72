package sim

import (
	"context"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/erasure"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
)

const (
	// askEvery stands for the day after which an idle device asks about a restore.
	askEvery = 10 * time.Minute
	// oldFunctionsEnd is how long docs/deployment.md has an operator on AWS wait for the old table's functions.
	oldFunctionsEnd = 5 * time.Minute
)

// backup is the table at one moment. That of serve has its archive too.
type backup struct {
	items   *memstore.Table
	archive *memstore.Archive
}

// planRestores makes some schedules back the service up, and restore those backups in any order.
func (s *schedule) planRestores() {
	d := newDice(s.seed, 6)
	if !d.chance(0.2) {
		return
	}
	s.restores = true
	for i := range s.devices { // Nothing brings back a row that its device no longer keeps.
		s.devices[i].keepSent = 72 * time.Hour
	}
	first := storm
	for range 1 + d.IntN(3) {
		at := pick(d, 0, d.upTo(storm), s.nearWork(d, d.IntN(len(s.devices))), s.nearUpkeep(d))
		first = min(first, at)
		s.add(Transition{At: at, Condition: backedUp, device: theService})
	}
	for range 1 + d.IntN(4) {
		at := pick(d, first+d.upTo(storm-first), max(first, s.nearWork(d, d.IntN(len(s.devices)))))
		s.add(Transition{At: at, Condition: restored, device: theService})
	}
}

func (o *operator) backUp(*episode) bool {
	b := backup{items: o.cloud.live.items.Copy()}
	if o.isServe() {
		b.archive = o.copyArchive(o.cloud.live.archive)
	}
	o.backups = append(o.backups, b)
	return true
}

// restore does what "Backup and restore" in docs/deployment.md tells an operator to, and nothing else.
func (o *operator) restore(e *episode) bool {
	if len(o.backups) == 0 {
		return true
	}
	replaced, chosen := o.cloud.live, pick(e.dice, o.backups...)
	o.noteErasedRows()
	switch {
	case o.isServe():
		o.cloud.live = o.cloud.newStorage(chosen.items.Copy(), o.copyArchive(chosen.archive))
		_, err := o.cloud.janitor.CopyDecisions(sound, replaced.archive)
		o.ok(err)
		task, err := o.cloud.janitor.Run(sound, upkeep.Task{Task: "repeat-erasures"})
		if o.ok(err) && !task.OK && o.met[shortArchiveWrite] == 0 { // Half an object is rightly reported.
			o.fail(upkeepIsSound, "repeating the decisions reports %+v", task.Report)
		}
	case o.replaced != nil && e.chance(0.3):
		o.meet(wentBack)
		o.cloud.live = o.replaced
	default:
		o.cloud.live = o.cloud.newStorage(chosen.items.Copy(), replaced.archive)
	}
	o.replaced = replaced
	o.cloud.deploy()
	o.switches++
	o.noteLosses()
	if !o.isServe() {
		o.restoring++
		o.repeatDecisions(e)
		o.sleep(oldFunctionsEnd)
		o.repeatDecisions(e)
		o.restoring--
	}
	return true
}

// repeatDecisions is `make repeat-erasures-aws`, which is safe to go on with after a failure.
func (o *operator) repeatDecisions(e *episode) {
	var progress erasure.Repeat
	for more := true; more && !o.stopped; {
		var report janitor.Report
		if o.step(e, func(ctx context.Context) (err error) {
			report, err = o.cloud.janitor.RepeatDecisions(ctx, &progress)
			return err
		}) {
			more = report.More
		}
	}
}

// noteErasedRows notes the rows that an account's erasure has taken. No restore may bring one back.
func (o *operator) noteErasedRows() {
	for _, r := range o.rows {
		if o.erasingAccount && r.account == leaver && !slices.Contains(o.erasedRuns, r.run()) {
			r.taken = r.taken || o.cloud.find(r).erased
		}
	}
}

// noteLosses brings what is known of each row in step with a restored table.
func (o *operator) noteLosses() {
	clear(o.invoices)
	for _, r := range o.rows {
		held := o.cloud.find(r).held
		if r.stored && !held {
			o.meet(rowLostToRestore)
			r.confirmed, r.lost = false, true
		}
		r.stored = held
		for _, d := range o.fleet {
			if e := d.byID[r.id]; e != nil && !held {
				e.delivered = false
			}
		}
	}
}
