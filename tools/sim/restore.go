package sim

import (
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
)

// askEvery stands for the day after which an idle device asks about a restore.
const askEvery = 10 * time.Minute

// notWithRestore is what a schedule with a restore leaves out. A restore undoes
// an operator's orders, which no device repairs; a device cannot repair what a
// jump of its clock has pruned; and no write or index entry outlives a restore.
var notWithRestore = []Condition{
	rebuilt, checked, runErased, accountErased, recordVoided, serverClockJumped, clockJumped, resent, personDecides, writeTimedOut, indexLagging,
}

// planRestore makes some schedules back the service up, and later restore it.
func (s *schedule) planRestore() {
	d := newDice(s.seed, 6)
	if !d.chance(0.12) {
		return
	}
	s.transitions = slices.DeleteFunc(s.transitions, func(t Transition) bool { return slices.Contains(notWithRestore, t.Condition) })
	// Which of two clashing events stands would depend on which came back first.
	s.writes = slices.DeleteFunc(s.writes, func(w write) bool { return w.rival != nil })
	// Each event stays on one device. A second holder could store the first one's witness
	// again, and so hide the restore from it: see "When rows are sent" in docs/outbox.md.
	s.writes = slices.DeleteFunc(s.writes, func(w write) bool { return w.isCopy })
	for i := range s.devices {
		s.devices[i].keepSent = 72 * time.Hour
	}
	s.add(Transition{At: pick(d, 0, d.upTo(storm/2)), For: d.upTo(storm / 2), Condition: restored, device: theService})
}

// backUpAndRestore takes a backup as soon as it can, and restores it after the
// episode's time. Requests that are on their way then are lost.
func (o *operator) backUpAndRestore(e *episode) {
	// A device cannot tell when a row that it has in doubt was stored, so the
	// backup waits until none is: see "Noticing a restore" in docs/protocol.md.
	if !o.awaitQuiet(func() bool { return !slices.ContainsFunc(o.fleet, (*device).hasRowInDoubt) }) {
		return
	}
	backup := o.cloud.table.backUp()
	objects := o.objects()
	kept := slices.DeleteFunc(slices.Clone(o.rows), func(r *row) bool { return !r.stored })
	o.logf("the service is backed up")

	if !o.sleep(max(0, e.At+e.For-o.elapsed)) || !o.awaitQuiet(func() bool { return true }) {
		return
	}
	o.meet(restored)
	o.restores++
	o.cloud.table.restore(backup)
	for _, name := range o.objects() { // As "Backup and restore" in docs/operations.md tells the operator to.
		if !slices.Contains(objects, name) {
			o.ok(o.cloud.archive.Delete(sound, name))
		}
	}
	clear(o.invoices)
	for _, r := range o.rows {
		if r.stored && !slices.Contains(kept, r) {
			o.meet(rowLostToRestore)
			r.stored, r.confirmed, r.lost = false, false, true
		}
	}
}

// objects lists the archive's objects of events.
func (o *operator) objects() []string {
	names, err := o.cloud.archive.List(sound, "events/", "", 0)
	o.ok(err)
	return names
}

// awaitQuiet waits until no function runs, the index has caught up, and ready
// is true. It gives up when the storm ends.
func (o *operator) awaitQuiet(ready func() bool) bool {
	for o.cloud.running > 0 || o.janitors > 0 || o.cloud.table.indexLags() || !ready() {
		if o.elapsed > storm || !o.sleep(7*time.Second) {
			return false
		}
	}
	return o.elapsed <= storm
}

func (d *device) hasRowInDoubt() bool {
	return d.app == nil || slices.ContainsFunc(append(d.list(outbox.Pending), d.list(outbox.Stuck)...), func(r outbox.Row) bool { return r.MayBeHeld })
}

func (t *table) indexLags() bool {
	for _, change := range t.changes {
		if change.due >= t.elapsed && change.due > 0 {
			return true
		}
	}
	return false
}

func (t *table) backUp() (backup []store.Item) {
	for after := (store.Key{}); ; after = backup[len(backup)-1].Key {
		page, err := t.items.Scan(sound, after, 0)
		t.ok(err)
		items, err := t.items.Get(sound, store.Keys(page.Items)...)
		if backup = append(backup, items...); !t.ok(err) || !page.More {
			return backup
		}
	}
}

func (t *table) restore(backup []store.Item) {
	t.items, t.index = memstore.NewTable(), memstore.NewTable()
	clear(t.changes)
	for _, item := range backup {
		t.ok(t.items.Put(sound, store.Put{Item: item, If: store.Any}))
		t.move(item.Key, item.Index)
	}
}
