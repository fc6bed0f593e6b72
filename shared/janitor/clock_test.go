package janitor_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/service"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

const year = 365 * st.Day

// newServeWorld has the settings of serve, and has run for long enough to trust its clock.
func newServeWorld(t *testing.T) *st.World {
	w := st.New(t)
	w.Lag, w.ConfirmClockAfter = janitor.LocalLag, time.Hour
	w.PassFor(2 * time.Hour)
	return w
}

// passAt runs one pass with the clock set wrong, and puts the clock right.
func passAt(w *st.World, offset time.Duration) {
	w.Clock = w.Clock.Add(offset)
	w.Task("")
	w.Clock = w.Clock.Add(-offset)
}

// uploadAndCrash stores events whose wake-up is lost.
func uploadAndCrash(w *st.World, events ...string) {
	w.Helper()
	w.Upload(http.StatusOK, events...)
	w.Woken = nil
}

func problems(w *st.World) string { return fmt.Sprint(w.Task("").Report.Problems) }

func moveTo(w *st.World, at time.Time) {
	w.Helper()
	w.Clock = at
	w.PassFor(2 * time.Hour)
}

var april = time.Date(2026, time.April, 1, 0, 0, 0, 0, time.UTC)

func TestOnePassWithTheClockAheadClosesNoMonthAndLosesNoEvent(t *testing.T) {
	for _, ahead := range []time.Duration{5 * time.Hour, 3 * st.Day, year, 100 * year} {
		w := newServeWorld(t)
		moveTo(w, april.Add(-4*time.Hour))
		w.Store(st.Steps("before", 1, 2)...)
		passAt(w, ahead)
		w.MarchIs(2, false)

		uploadAndCrash(w, st.Steps("after", 1, 3)...)
		w.Clock = w.Clock.Add(2 * time.Minute)
		w.Has(problems(w), "the clock went back")
		w.MarchIs(5, false)
		w.PassFor(4 * time.Hour)
		w.MarchIs(5, true)
	}
}

func TestEventsStampedByAClockAheadAreDerivedOnceItIsRight(t *testing.T) {
	w := newServeWorld(t)
	w.Clock = w.Clock.Add(year)
	uploadAndCrash(w, st.Steps("a", 1, 3)...)
	w.Clock = w.Clock.Add(-year)
	w.PassFor(time.Hour)
	w.UsageIs(1, 3, 2)
}

func TestAWatermarkThatTheFirstReleaseLeftInTheFutureIsPulledBack(t *testing.T) {
	for _, serve := range []bool{false, true} {
		w := st.New(t)
		uploadAndCrash(w, st.Steps("a", 1, 3)...)
		future := views.Watermark{Through: w.Clock.Add(year).UnixMilli()}
		w.Overwrite(views.WatermarkFormat.Item(views.SettledKey, future))
		w.Overwrite(views.WatermarkFormat.Item(store.Key{Partition: "control", Sort: "looked"}, future))
		if serve {
			w.Lag, w.ConfirmClockAfter = janitor.LocalLag, time.Hour
		}
		w.Clock = w.Clock.Add(10 * st.Day)
		w.Has(w.Get("/v1/accounts/usage?month=2026-03"), `"final":false`)
		w.Has(problems(w), "watermark was in the future")
		w.MarchIs(3, false)
		st.Same(w, "problems of the next pass", problems(w), "[]")
	}
}

func TestMonthsThatTheFirstReleaseCalledFinalStayFinal(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("a", 1, 2)...)
	w.Clock = april.Add(time.Hour)
	w.Overwrite(views.WatermarkFormat.Item(views.SettledKey, views.Watermark{Through: april.UnixMilli()}))
	w.Lag, w.ConfirmClockAfter = janitor.LocalLag, time.Hour
	w.MarchIs(2, true)
	w.Wait(0)
	w.MarchIs(2, true)
}

func TestAClockThatFallsBackPutsNothingBehindTheWatermark(t *testing.T) {
	w := newServeWorld(t)
	w.Clock = w.Clock.Add(-10 * time.Minute)
	uploadAndCrash(w, st.Steps("a", 1, 3)...)
	w.Wait(time.Hour) // No pass saw the clock while it was behind.
	w.UsageIs(1, 3, 2)
}

func TestNewEventsWaitWhileTheClockIsInAFinalMonth(t *testing.T) {
	w := newServeWorld(t)
	w.Store(st.Steps("a", 1, 2)...)
	moveTo(w, april)
	w.MarchIs(2, true)

	w.Clock = w.Clock.Add(-st.Day)
	ack := w.Upload(http.StatusServiceUnavailable, st.Steps("a", 1, 3)...)
	st.Same(w, "duplicates and retry", [][]string{ack.Duplicates, ack.Retry}, [][]string{st.IDs("a", 1, 2), st.IDs("a", 3)})
	w.Has(problems(w), "2026-03 is final", "--reopen 2026-03")
	w.MarchIs(2, true)

	w.Clock = w.Clock.Add(st.Day)
	w.Store(st.Steps("a", 1, 3)...)
	w.MarchIs(2, true)
	w.UsageIs(1, 3, 2)
}

func TestAnOperatorReopensAMonthThatAWrongClockClosed(t *testing.T) {
	w := newServeWorld(t)
	right := w.Clock
	moveTo(w, right.Add(year))
	w.Clock = right
	w.Upload(http.StatusServiceUnavailable, st.Steps("a", 1, 3)...)

	w.Must(service.Janitor(w.Config).ReopenMonth(t.Context(), right))
	uploadAndCrash(w, st.Steps("a", 1, 3)...)
	w.Clock = w.Clock.Add(2 * time.Minute)
	w.Task("")
	w.MarchIs(3, false)
}

func TestPayloadsExpireOnlyByAConfirmedClockOrAnOperatorsWord(t *testing.T) {
	for name, confirm := range map[string]func(*st.World){
		"an hour of passes": func(w *st.World) { moveTo(w, w.Clock.Add(year)) },
		"an operator": func(w *st.World) {
			_, err := service.Janitor(w.Config).Pass(w.Context(), w.Clock.Add(year))
			w.Must(err)
		},
	} {
		w := newServeWorld(t)
		w.Retention.Keep = 60 * st.Day
		w.Store(st.Steps("a", 1, 2)...)
		before := w.Everything()
		passAt(w, year)
		passAt(w, 2*year)
		w.Task("")
		w.StillReads(before, "two jumps")
		confirm(w)
		w.Lacks(name+w.StoredText(), "secret of a")
	}
}

func TestErasureOutlastsAWrongClock(t *testing.T) {
	w := newServeWorld(t)
	w.Clock = w.Clock.Add(year)
	w.Store(st.Steps("stamped-ahead", 1, 2)...)
	w.Expect(http.StatusOK, st.Device, st.PushSales, st.Sale("loc-1", `1,"cashier":"secret of the till"`))
	w.Expect(http.StatusAccepted, st.Admin, "DELETE /v1/accounts/other", "")
	w.Clock = w.Clock.Add(-year)

	w.Expect(http.StatusAccepted, st.Admin, "DELETE /v1/accounts/acme", "")
	w.PassFor(time.Hour)
	w.Lacks(w.StoredText(), "secret")
	w.Expect(http.StatusOK, "device/other/", "POST /v1/runs/events:batchAppend", st.List("events", st.Steps("later", 1, 2)...))
	w.PassFor(time.Hour)
	w.Has(w.StoredText(), "secret of later")
	st.Same(w, "erasures still pending", len(w.Items("erasing"))+len(w.Items("dropping")), 0)
}

func TestASweepUnderAClockAheadIsRepeatedOnceItIsRight(t *testing.T) {
	w := newServeWorld(t)
	w.Store(st.Steps("a", 1, 2)...)
	w.Clock = w.Clock.Add(year)
	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/runs/a", "")
	w.Clock = w.Clock.Add(-year)
	w.PassFor(time.Hour)
	st.Same(w, "erasures still pending", len(w.Items("dropping")), 0)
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
	w := st.New(t)
	var months []string
	w.Table, w.Retention.Hot = noticeCounter{w.Table, &months}, 1000*st.Day
	passAfter := func(d time.Duration) {
		w.Clock = w.Clock.Add(d)
		j := service.Janitor(w.Config)
		j.Notices = notice.Types{notice.MonthFinal}
		_, err := j.Pass(t.Context(), time.Time{})
		w.Must(err)
	}
	passAfter(0)
	uploadAndCrash(w, st.Steps("bad", 1, 2)...)
	sound := w.Items("log|acme|bad")[0]
	w.Damage(sound)
	passAfter(60 * st.Day)
	st.Same(w, "months announced while a run lags", len(months), 0)

	w.Overwrite(sound)
	passAfter(time.Hour)
	passAfter(time.Hour)
	st.Same(w, "months announced", months, []string{"2026-03", "2026-04"})
}
