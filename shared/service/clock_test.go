package service_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

const year = 365 * day

// newServeWorld has the settings of serve, and has run for long enough to trust its clock.
func newServeWorld(t *testing.T) *world {
	w := newWorld(t)
	w.Lag, w.ConfirmClockAfter = janitor.LocalLag, time.Hour
	w.passFor(2 * time.Hour)
	return w
}

// passFor runs a pass now, and then one every half hour. None may have a problem.
func (w *world) passFor(d time.Duration) {
	w.Helper()
	w.wait(0)
	for range d / (30 * time.Minute) {
		w.wait(30 * time.Minute)
	}
}

// passAt runs one pass with the clock set wrong, and puts the clock right.
func (w *world) passAt(offset time.Duration) {
	w.now = w.now.Add(offset)
	w.task("")
	w.now = w.now.Add(-offset)
}

// uploadAndCrash stores events whose wake-up is lost.
func (w *world) uploadAndCrash(events ...string) {
	w.Helper()
	w.upload(http.StatusOK, events...)
	w.woken = nil
}

func (w *world) problems() string { return fmt.Sprint(w.task("").Report.Problems) }

func (w *world) marchIs(events int, final bool) {
	w.Helper()
	w.has(w.get("/v1/usage?basis=received&from=2026-03&to=2026-03"), fmt.Sprintf(`"events":%d`, events), fmt.Sprintf(`"final":%t`, final))
	w.has(w.get("/v1/accounts/usage?month=2026-03"), fmt.Sprintf(`"final":%t`, final))
}

func (w *world) moveTo(at time.Time) {
	w.Helper()
	w.now = at
	w.passFor(2 * time.Hour)
}

var april = time.Date(2026, time.April, 1, 0, 0, 0, 0, time.UTC)

func TestOnePassWithTheClockAheadClosesNoMonthAndLosesNoEvent(t *testing.T) {
	for _, ahead := range []time.Duration{5 * time.Hour, 3 * day, year, 100 * year} {
		w := newServeWorld(t)
		w.moveTo(april.Add(-4 * time.Hour))
		w.store(steps("before", 1, 2)...)
		w.passAt(ahead)
		w.marchIs(2, false)

		w.uploadAndCrash(steps("after", 1, 3)...)
		w.now = w.now.Add(2 * time.Minute)
		w.has(w.problems(), "the clock went back")
		w.marchIs(5, false)
		w.passFor(4 * time.Hour)
		w.marchIs(5, true)
	}
}

func TestEventsStampedByAClockAheadAreDerivedOnceItIsRight(t *testing.T) {
	w := newServeWorld(t)
	w.now = w.now.Add(year)
	w.uploadAndCrash(steps("a", 1, 3)...)
	w.now = w.now.Add(-year)
	w.passFor(time.Hour)
	w.usageIs(1, 3, 2)
}

func TestAWatermarkThatTheFirstReleaseLeftInTheFutureIsPulledBack(t *testing.T) {
	for _, serve := range []bool{false, true} {
		w := newWorld(t)
		w.uploadAndCrash(steps("a", 1, 3)...)
		future := views.Watermark{Through: w.now.Add(year).UnixMilli()}
		w.overwrite(views.WatermarkFormat.Item(views.SettledKey, future))
		w.overwrite(views.WatermarkFormat.Item(store.Key{Partition: "control", Sort: "looked"}, future))
		if serve {
			w.Lag, w.ConfirmClockAfter = janitor.LocalLag, time.Hour
		}
		w.now = w.now.Add(10 * day)
		w.has(w.get("/v1/accounts/usage?month=2026-03"), `"final":false`)
		w.has(w.problems(), "watermark was in the future")
		w.marchIs(3, false)
		same(w, "problems of the next pass", w.problems(), "[]")
	}
}

func TestMonthsThatTheFirstReleaseCalledFinalStayFinal(t *testing.T) {
	w := newWorld(t)
	w.store(steps("a", 1, 2)...)
	w.now = april.Add(time.Hour)
	w.overwrite(views.WatermarkFormat.Item(views.SettledKey, views.Watermark{Through: april.UnixMilli()}))
	w.Lag, w.ConfirmClockAfter = janitor.LocalLag, time.Hour
	w.marchIs(2, true)
	w.wait(0)
	w.marchIs(2, true)
}

func TestAClockThatFallsBackPutsNothingBehindTheWatermark(t *testing.T) {
	w := newServeWorld(t)
	w.now = w.now.Add(-10 * time.Minute)
	w.uploadAndCrash(steps("a", 1, 3)...)
	w.wait(time.Hour) // No pass saw the clock while it was behind.
	w.usageIs(1, 3, 2)
}

func TestNewEventsWaitWhileTheClockIsInAFinalMonth(t *testing.T) {
	w := newServeWorld(t)
	w.store(steps("a", 1, 2)...)
	w.moveTo(april)
	w.marchIs(2, true)

	w.now = w.now.Add(-day)
	ack := w.upload(http.StatusServiceUnavailable, steps("a", 1, 3)...)
	same(w, "duplicates and retry", [][]string{ack.Duplicates, ack.Retry}, [][]string{ids("a", 1, 2), ids("a", 3)})
	w.has(w.problems(), "2026-03 is final", "--reopen 2026-03")
	w.marchIs(2, true)

	w.now = w.now.Add(day)
	w.store(steps("a", 1, 3)...)
	w.marchIs(2, true)
	w.usageIs(1, 3, 2)
}

func TestAnOperatorReopensAMonthThatAWrongClockClosed(t *testing.T) {
	w := newServeWorld(t)
	right := w.now
	w.moveTo(right.Add(year))
	w.now = right
	w.upload(http.StatusServiceUnavailable, steps("a", 1, 3)...)

	w.must(service.Janitor(w.Config).ReopenMonth(t.Context(), right))
	w.uploadAndCrash(steps("a", 1, 3)...)
	w.now = w.now.Add(2 * time.Minute)
	w.task("")
	w.marchIs(3, false)
}

func TestPayloadsExpireOnlyByAConfirmedClockOrAnOperatorsWord(t *testing.T) {
	for name, confirm := range map[string]func(*world){
		"an hour of passes": func(w *world) { w.moveTo(w.now.Add(year)) },
		"an operator": func(w *world) {
			_, err := service.Janitor(w.Config).Pass(w.Context(), w.now.Add(year))
			w.must(err)
		},
	} {
		w := newServeWorld(t)
		w.Retention.Keep = 60 * day
		w.store(steps("a", 1, 2)...)
		before := w.everything()
		w.passAt(year)
		w.passAt(2 * year)
		w.task("")
		w.stillReads(before, "two jumps")
		confirm(w)
		w.lacks(name+w.storedText(), "secret of a")
	}
}

func TestErasureOutlastsAWrongClock(t *testing.T) {
	w := newServeWorld(t)
	w.now = w.now.Add(year)
	w.store(steps("stamped-ahead", 1, 2)...)
	w.expect(http.StatusOK, device, pushSales, sale("loc-1", `1,"cashier":"secret of the till"`))
	w.expect(http.StatusAccepted, admin, "DELETE /v1/accounts/other", "")
	w.now = w.now.Add(-year)

	w.expect(http.StatusAccepted, admin, "DELETE /v1/accounts/acme", "")
	w.passFor(time.Hour)
	w.lacks(w.storedText(), "secret")
	w.expect(http.StatusOK, "device/other/", "POST /v1/runs/events:batchAppend", list("events", steps("later", 1, 2)...))
	w.passFor(time.Hour)
	w.has(w.storedText(), "secret of later")
	same(w, "erasures still pending", len(w.items("erasing"))+len(w.items("dropping")), 0)
}

func TestASweepUnderAClockAheadIsRepeatedOnceItIsRight(t *testing.T) {
	w := newServeWorld(t)
	w.store(steps("a", 1, 2)...)
	w.now = w.now.Add(year)
	w.expect(http.StatusNoContent, admin, "DELETE /v1/runs/a", "")
	w.now = w.now.Add(-year)
	w.passFor(time.Hour)
	same(w, "erasures still pending", len(w.items("dropping")), 0)
}

// noticeCounter keeps the months of the month.final notices that are written.
type noticeCounter struct {
	store.Table
	months *[]string
}

func (c noticeCounter) Transact(ctx context.Context, tx store.Tx) error {
	for _, put := range tx.Puts {
		if n, err := notice.Format.Open(put.Item); err == nil && n.Type == notice.MonthFinal {
			*c.months = append(*c.months, n.Subject)
		}
	}
	return c.Table.Transact(ctx, tx)
}

func TestEachMonthIsAnnouncedOnceWhenItIsFinalForAll(t *testing.T) {
	w := newWorld(t)
	var months []string
	w.Table, w.Retention.Hot = noticeCounter{w.Table, &months}, 1000*day
	passAfter := func(d time.Duration) {
		w.now = w.now.Add(d)
		j := service.Janitor(w.Config)
		j.Notices = notice.Types{notice.MonthFinal}
		_, err := j.Pass(t.Context(), time.Time{})
		w.must(err)
	}
	passAfter(0)
	w.uploadAndCrash(steps("bad", 1, 2)...)
	sound := w.items("log|acme|bad")[0]
	w.damage(sound)
	passAfter(60 * day)
	same(w, "months announced while a run lags", len(months), 0)

	w.overwrite(sound)
	passAfter(time.Hour)
	passAfter(time.Hour)
	same(w, "months announced", months, []string{"2026-03", "2026-04"})
}
