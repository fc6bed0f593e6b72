package sim

import (
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/devices"
)

const day = 24 * time.Hour

// verdictOn returns what the console says of a till's UTC day.
func (d *device) verdictOn(at time.Time) devices.Verdict {
	tills, err := devices.Store{Deps: d.cloud.janitor.Deps}.Tills(sound, d.who.Account)
	d.ok(err)
	return tills.Day(d.who.Branch, at.Truncate(day), at.Truncate(day).Add(day)).Verdict
}

func saysAllIsIn(v devices.Verdict) bool { return v == devices.Complete || v == devices.Discarded }

// auditDays checks that no day is complete while the till holds a sale that it made before the day ended.
// Of a backdated sale the service can know only once the till has reported again: see misjudgedDay.
func (d *device) auditDays() {
	for _, e := range d.entries {
		inTime := e.queuedAt.Before(e.occurred.Truncate(day).Add(day))
		if e.kind == outbox.Sale && e.queued && !e.stored && !e.lost && inTime && !d.hasJumped && saysAllIsIn(d.verdictOn(e.occurred)) {
			d.fail(daysAreJudgedRight, "%s holds %v unsent, and its day is complete", d.name, e.row)
		}
	}
}

// misjudgedDay says what is wrong about the days of a till that has had time to report, or "".
func (d *device) misjudgedDay() string {
	if d.who.Branch == "" || d.operator.erasingAccount && d.who.Account == leaver { // The erasure takes its reports too.
		return ""
	}
	oldestUnsent := d.now()
	for _, e := range d.entries {
		if e.kind == outbox.Sale && e.queued && e.occurred.Before(oldestUnsent) {
			oldestUnsent = e.occurred
		}
	}
	for at := d.monthEnd.Add(-2 * day); at.Before(d.monthEnd); at = at.Add(day) {
		verdict, lacksASale := d.verdictOn(at), oldestUnsent.Before(at.Add(day))
		mayLookOlder := d.hasJumped && oldestUnsent.Before(d.now()) // By the clock that it was queued at.
		if saysAllIsIn(verdict) == lacksASale && (lacksASale || !mayLookOlder) {
			return fmt.Sprintf("%s is %s, and its oldest unsent sale is of %s", at.Format(time.DateOnly), verdict, oldestUnsent.Format(time.DateOnly))
		}
	}
	return ""
}
