package cost

import (
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/bench/design"
	"github.com/counterfoil/counterfoil/bench/meter"
	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
)

// JanitorEvery is the template's schedule.
const JanitorEvery = 5 * time.Minute

// idlePass bills a scheduled invocation that finds nothing to do. It first does,
// unbilled, what a stack does only once or once a month.
func (d *deployment) idlePass(t *testing.T) meter.Usage {
	d.runJanitor(t)
	d.now = d.now.Add(JanitorEvery)
	idle, _ := d.runJanitor(t)
	return idle
}

// billJanitor runs the scheduled invocations that have work to do on what
// arrived between two instants: the first look, the second, and archiving.
func (d *deployment) billJanitor(t *testing.T, bill *Bill, began, ended time.Time) {
	after := func(delay time.Duration) (used meter.Usage, all janitor.Report) {
		for at := began; !at.After(ended); {
			at = at.Add(JanitorEvery)
			d.now = at.Add(delay)
			once, report := d.runJanitor(t)
			used = used.Plus(once).Plus(bill.Idle.Times(-1))
			all.Add(report)
		}
		return used, all
	}
	first, firstLook := after(janitor.CloudLag.Settle)
	second, secondLook := after(janitor.CloudLag.Recheck)
	d.now = began.Add(design.HotPeriod - time.Hour)
	d.runJanitor(t) // It closes the month, which no event pays for.
	retain, retention := after(design.HotPeriod)
	if firstLook.Checked == 0 || secondLook.Checked == 0 || retention.Archived == 0 {
		t.Fatalf("the janitor left work undone: %+v, %+v, %+v", firstLook, secondLook, retention)
	}
	bill.Reconcile, bill.Retain, bill.Archived = first.Plus(second), retain, d.meter.Stored()
}

func (d *deployment) runJanitor(t *testing.T) (meter.Usage, janitor.Report) {
	var task upkeep.Task
	var err error
	d.meter.Scheduled(func() { task, err = d.Janitor.Run(t.Context(), task) })
	process.Check(t, err)
	if !task.OK {
		t.Fatalf("the janitor met problems: %+v", task.Report.Problems)
	}
	return d.take(t), task.Report
}
