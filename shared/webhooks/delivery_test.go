package webhooks_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/service/metrics"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/webhooks"
)

// finishRuns stores runs named prefix0, prefix1 and so on, each with a notice, a second after the last.
func finishRuns(w *st.World, prefix string, n int) {
	w.Helper()
	w.Clock = w.Clock.Add(time.Second)
	var events []string
	for i := range n {
		events = append(events, st.Event(prefix+strconv.Itoa(i), 1, "RunFinished", `{"status":"succeeded"}`))
	}
	w.Store(events...)
}

// failingFor answers status to the runs whose ids begin with "bad", and 200 to the rest.
func failingFor(status int) func(st.Webhook) int {
	return func(call st.Webhook) int {
		if strings.Contains(call.Body, `"runId":"bad`) {
			return status
		}
		return http.StatusOK
	}
}

func TestOnlyA2xxEndsTheTries(t *testing.T) {
	for _, status := range []int{http.StatusFound, http.StatusBadRequest, http.StatusNotFound, http.StatusInternalServerError} {
		r := st.New(t).WithWebhooks()
		finishRuns(r.World, "r", 1)
		r.Answer = always(status)
		calls := r.SendFor(10 * time.Second)
		listed := undelivered(r).Notices[0]
		st.Same(r.World, "tries", []int{len(calls), listed.Attempts}, []int{5, 5})
		r.Has(listed.Error, fmt.Sprint("answered ", status))
		r.Lacks(r.StoredText(), "secret of the receiver")

		r.Answer = always(http.StatusAccepted)
		r.SendFor(time.Minute)
		st.Same(r.World, "the ids taken", taken(r), []string{listed.ID})
		st.Same(r.World, "the first try's id", calls[0].ID, listed.ID)
		st.Same(r.World, "notices left", len(undelivered(r).Notices), 0)
	}
}

func TestAReceiverThatIsDownForAWeekIsProbedAndThenDrainedAtTheRate(t *testing.T) {
	r := st.New(t).WithWebhooks()
	r.Sender.Rate = 20
	r.Answer = always(http.StatusBadGateway)
	finishRuns(r.World, "first", 150)
	st.Same(r.World, "calls before the hold", len(r.Send()), 20)
	r.SendFor(time.Hour)
	for days := range 7 {
		finishRuns(r.World, fmt.Sprint("day", days, "-"), 10)
		st.Same(r.World, "probes in an hour", len(r.SendFor(time.Hour+time.Second)) <= 61, true)
		r.Clock = r.Clock.Add(23 * time.Hour)
	}
	r.Has(undelivered(r).Hold.Error, "502")

	r.Answer = nil
	drained := r.SendFor(time.Minute)
	st.Same(r.World, "notices taken, and calls", []int{len(taken(r)), len(drained)}, []int{220, 220})
	for i := range drained[1:] {
		if gap := drained[i+1].At.Sub(drained[i].At); gap < time.Second/20 {
			t.Fatalf("call %d came %v after the one before", i+1, gap)
		}
	}
	st.Same(r.World, "the hold has ended", undelivered(r).Hold == nil, true)
}

func TestNoticesThatAlwaysFailHoldUpNoOther(t *testing.T) {
	for name, c := range map[string]struct {
		bad, status   int
		before, delay time.Duration
	}{
		"one, for a day":           {1, http.StatusInternalServerError, st.Day, 0},
		"many that are refused":    {200, http.StatusUnprocessableEntity, 0, 0},
		"many that look like down": {200, http.StatusInternalServerError, 0, 3 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			r := st.New(t).WithWebhooks()
			r.Answer = failingFor(c.status)
			finishRuns(r.World, "bad", c.bad)
			if c.before > 0 {
				r.SendFor(c.before)
			}
			finishRuns(r.World, "good", 1)
			r.SendFor(c.delay)
			st.Same(r.World, "taken, and left", []int{len(taken(r)), len(undelivered(r).Notices)}, []int{1, c.bad})
		})
	}
}

func TestANoticeThatCannotBeReadIsListedAndHoldsUpNoOther(t *testing.T) {
	r := st.New(t).WithWebhooks()
	finishRuns(r.World, "damaged-later", 1)
	r.Answer = always(http.StatusInternalServerError)
	r.Send()
	r.Damage(r.Items("notices|failed")[0])
	finishRuns(r.World, "newer", 120)
	for _, item := range r.Items("notices|new") {
		item.Body = append([]byte{9}, item.Body[1:]...)
		r.Overwrite(item)
	}
	finishRuns(r.World, "summary-damaged", 1)
	r.Damage(r.Items("sum|acme|summary-damaged")[0])
	finishRuns(r.World, "good", 1)

	r.Answer = nil
	st.Same(r.World, "calls", len(r.SendFor(time.Hour)), 1)
	left := undelivered(r).Notices
	r.Has(left[0].Error, "damaged")
	r.Has(left[1].Error, "newer version")
	r.Has(left[121].Error, "rebuild")

	r.SoundTask("rebuild")
	r.Has(r.SendFor(time.Hour)[0].Body, "summary-damaged")
}

func TestRetryMakesAllDueAndEndsTheHold(t *testing.T) {
	r := st.New(t).WithWebhooks()
	r.Answer = always(http.StatusServiceUnavailable)
	finishRuns(r.World, "r", 130)
	r.SendFor(90 * time.Minute)
	r.Answer = nil
	st.Same(r.World, "calls under the hold", len(r.Send()), 0)

	r.Expect(http.StatusForbidden, st.Auditor, "POST /v1/notices:retry", "")
	woken := r.WakeUps
	r.Expect(http.StatusNoContent, st.Admin, "POST /v1/notices:retry", "")
	st.Same(r.World, "wake-ups", r.WakeUps, woken+1)
	st.Same(r.World, "the hold has ended", undelivered(r).Hold == nil, true)
	st.Same(r.World, "calls", len(r.Send()), 130)

	r.Answer = always(http.StatusInternalServerError)
	finishRuns(r.World, "later", 1)
	r.SendFor(time.Hour)
	r.Expect(http.StatusNoContent, st.Admin, "POST /v1/notices:retry", "")
	st.Same(r.World, "calls for one request, and after it", []int{len(r.Send()), len(r.Send())}, []int{1, 0})
}

func TestAClockThatWasPutBackStallsNoRetry(t *testing.T) {
	r := st.New(t).WithWebhooks()
	r.Clock = st.Began.AddDate(1, 0, 0)
	r.Answer = always(http.StatusInternalServerError)
	finishRuns(r.World, "r", 30)
	r.Send()
	r.Clock, r.Answer = st.Began, nil
	st.Same(r.World, "calls", len(r.Send()), 30)
}

func giveUp(n webhooks.Undelivered, reason string) string {
	return fmt.Sprintf(`{"id":%q,"createdAt":%q,"reason":%q}`, n.ID, n.CreatedAt, reason)
}

func TestAnAdminGivesANoticeUpWithAReason(t *testing.T) {
	const route = "POST /v1/notices:giveUp"
	r := st.New(t).WithWebhooks()
	r.Answer = always(http.StatusInternalServerError)
	finishRuns(r.World, "failed", 1)
	r.Send()
	finishRuns(r.World, "in-flight", 1)
	finishRuns(r.World, "kept", 1)
	listed := undelivered(r).Notices

	r.Expect(http.StatusForbidden, st.Auditor, route, giveUp(listed[0], "why"))
	r.Has(r.Expect(http.StatusBadRequest, st.Admin, route, giveUp(listed[0], " ")), "reason")
	r.Has(r.Expect(http.StatusBadRequest, st.Admin, route, `{"id":"`+listed[0].ID+`","reason":"why"}`), "createdAt")
	decided := r.Expect(http.StatusOK, st.Admin, route, giveUp(listed[0], "the order was cancelled"))
	r.Has(decided, `"by":"the admin"`, `"reason":"the order was cancelled"`, "answered 500", `"subject":"failed0"`)
	st.Same(r.World, "a second decision", r.Expect(http.StatusOK, st.Admin, route, giveUp(listed[0], "another")), decided)

	r.Answer = func(call st.Webhook) int {
		if call.ID == listed[1].ID {
			r.Expect(http.StatusOK, st.Admin, route, giveUp(listed[1], "while it was being sent"))
		}
		return http.StatusInternalServerError
	}
	r.Send()
	r.Answer = nil
	r.SendFor(time.Hour)
	st.Same(r.World, "the ids taken", taken(r), []string{listed[2].ID})
	r.Has(r.Expect(http.StatusNotFound, st.Admin, route, giveUp(listed[2], "too late")), "delivered")
	r.Has(r.Expect(http.StatusOK, st.Auditor, "GET /v1/notices/given-up", ""), decided, "while it was being sent")
}

func TestNoticesAreListedOldestFirstInPages(t *testing.T) {
	r := st.New(t).WithWebhooks()
	r.Answer = always(http.StatusBadRequest)
	finishRuns(r.World, "failed", 7)
	r.Send()
	finishRuns(r.World, "new", 9)
	r.Expect(http.StatusOK, "device/other/", "POST /v1/runs/events:batchAppend", st.List("events", st.FinishedRun("theirs", "failed")...))
	r.Clock = r.Clock.Add(time.Second)
	r.Derive()

	all := undelivered(r).Notices
	var paged []webhooks.Undelivered
	for _, page := range r.Pages("/v1/notices?limit=3") {
		paged = append(paged, st.Decode[webhooks.List](r.World, page).Notices...)
	}
	st.Same(r.World, "pages", paged, all)
	st.Same(r.World, "count and order", len(all) == 17 && slices.IsSortedFunc(all, func(a, b webhooks.Undelivered) int { return strings.Compare(a.CreatedAt, b.CreatedAt) }), true)
	st.Same(r.World, "one account's", st.Decode[webhooks.List](r.World, r.Get("/v1/notices?account=other&limit=1")).Notices, all[16:])
	st.Same(r.World, "since", st.Decode[webhooks.List](r.World, r.Get("/v1/notices?since="+all[7].CreatedAt)).Notices, all[7:])
	r.Expect(http.StatusForbidden, st.Owner, "GET /v1/notices", "")
}

func TestTheJanitorWakesTheSenderAndReportsTheOldestNotice(t *testing.T) {
	r := st.New(t).WithWebhooks()
	var emitted bytes.Buffer
	r.Metrics = metrics.New(&emitted, "test")
	r.Failing("wake the sender", 1, false)
	finishRuns(r.World, "r", 1)
	r.Wait(61 * time.Minute)
	st.Same(r.World, "wake-ups and calls", []int{r.WakeUps, len(r.Got)}, []int{1, 0})
	r.Has(emitted.String(), `"OldestNoticeSeconds":3660`)

	r.Send()
	r.Wait(time.Minute)
	st.Same(r.World, "wake-ups with nothing waiting", r.WakeUps, 1)
	r.Has(emitted.String(), `"OldestNoticeSeconds":0`)
}
