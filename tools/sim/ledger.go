package sim

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

// ledger is what the simulator knows of one outbox, without trusting it.
type ledger struct {
	entries []*entry
	byID    map[string]*entry
	unsent  int
	stuck   int
}

type entry struct {
	*row
	queued       bool // It was pending or stuck at the last audit.
	delivered    bool // The service has stored it for a request of this device.
	acknowledged bool // A true acknowledgment that names it has reached this device.
}

func (d *device) enterRows(rows []*row) {
	for _, r := range rows {
		e := &entry{row: r, queued: true}
		d.entries, d.byID[r.id] = append(d.entries, e), e
		if d.unsent++; !slices.Contains(d.rows, r) {
			d.rows, r.queuedAt = append(d.rows, r), d.now()
		}
	}
}

func (d *device) list(state outbox.State) []outbox.Row {
	rows, err := d.app.box.List(context.Background(), outbox.Filter{State: state, Limit: math.MaxInt32})
	d.ok(err)
	return rows
}

// audit holds every row that has left the queue to account. Unless rows may have
// moved both ways, an unchanged count shows that none has.
func (d *device) audit(moved bool) {
	if d.app == nil {
		return
	}
	counts, err := d.app.box.Counts(context.Background())
	if !d.ok(err) || !moved && counts.Pending+counts.Stuck == d.unsent && counts.Stuck == d.stuck {
		return
	}
	d.stuck = counts.Stuck
	queued := map[string]bool{}
	for _, r := range append(d.list(outbox.Pending), d.list(outbox.Stuck)...) {
		queued[r.ID] = true
		if d.byID[r.ID].delivered && !r.MayBeHeld {
			d.fail(peopleAreToldTheTruth, "%s says that the service cannot hold %v, which it has stored", d.name, d.byID[r.ID].row)
		}
	}
	if d.unsent = len(queued); d.unsent != counts.Pending+counts.Stuck {
		d.fail(queueDrains, "%s counts %+v, but lists %d unsent rows", d.name, counts, d.unsent)
	}
	var left []*row
	for _, e := range d.entries {
		if e.queued && !queued[e.id] {
			if !e.acknowledged {
				d.fail(sentIsHeld, "%s: %v %s, but no acknowledgment named it", d.name, e.row, d.fateOf(e))
			}
			if e.stored || !e.lost { // A restore may have come between its acknowledgment and this audit.
				left, e.confirmed = append(left, e.row), true
			}
			d.met[rowSent]++
		}
		e.queued = queued[e.id]
	}
	// Until a restore's erasures and expiries are repeated, the table may name objects that have gone.
	if err := d.mustHold(d.cloud.inspector(), left); !d.restores {
		d.ok(err)
	}
}

const vanished = "has vanished"

func (d *device) fateOf(e *entry) string {
	if slices.ContainsFunc(d.list(outbox.Sent), func(r outbox.Row) bool { return r.ID == e.id }) {
		return "is marked as sent"
	}
	return vanished
}

// undrained says what keeps the queue from holding exactly the invalid rows, or "".
func (d *device) undrained() string {
	if d.app == nil {
		return "the app is down"
	}
	parked := map[string]bool{}
	for _, r := range append(d.list(outbox.Pending), d.list(outbox.Stuck)...) {
		e := d.byID[r.ID]
		if want := e.expectedCode(); want == "" || r.Detail != policy.Rejected || r.Code != want || r.Error == "" {
			return fmt.Sprintf("%v is %s after %d attempts (%s: %s)", e.row, r.Detail, r.Attempts, r.Code, r.Error)
		}
		parked[r.ID] = true
	}
	for _, e := range d.entries {
		if e.rejection != "" && !parked[e.id] && !e.contested {
			return fmt.Sprintf("%v is invalid (%s), but is not stuck", e.row, e.rejection)
		}
		if e.lost && !e.stored && !parked[e.id] && !d.rightlyPruned(e) {
			return fmt.Sprintf("%v was lost in a restore, and has not been sent again", e.row)
		}
	}
	return ""
}

// expectedCode is the only code with which the row may be parked, or "".
func (r *row) expectedCode() string {
	if r.contested {
		return "conflict"
	}
	return r.rejection
}

// rightlyPruned reports whether a row has gone from an outbox whose clock and the
// service's were both wrong. Only then can both have said that it was 72 hours old.
func (d *device) rightlyPruned(e *entry) bool {
	if !d.hasJumped || d.met[serverClockJumped] == 0 || d.fateOf(e) != vanished {
		return false
	}
	e.mayBeGone = true
	return true
}

// retire takes a drained device out of the schedule.
func (d *device) retire() {
	if d.audit(true); d.app != nil {
		counts, err := d.app.box.Counts(context.Background())
		d.ok(err)
		d.met[rowRejected] += counts.Stuck
		d.met[rowPruned] += len(d.entries) - counts.Stuck - counts.Sent
		d.powerOff()
	}
}
