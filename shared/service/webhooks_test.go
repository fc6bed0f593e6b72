package service_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/service/metrics"
	"github.com/counterfoil/counterfoil/shared/webhooks"
)

// failingFor answers status to the runs whose ids begin with "bad", and 200 to the rest.
func failingFor(status int) func(webhook) int {
	return func(call webhook) int {
		if strings.Contains(call.Body, `"runId":"bad`) {
			return status
		}
		return http.StatusOK
	}
}

func TestOnlyA2xxEndsTheTries(t *testing.T) {
	for _, status := range []int{http.StatusFound, http.StatusBadRequest, http.StatusNotFound, http.StatusInternalServerError} {
		r := newWorld(t).withWebhooks()
		r.finishRuns("r", 1)
		r.answer = always(status)
		calls := r.sendFor(10 * time.Second)
		listed := r.undelivered().Notices[0]
		same(r.world, "tries", []int{len(calls), listed.Attempts}, []int{5, 5})
		r.has(listed.Error, fmt.Sprint("answered ", status))
		r.lacks(r.storedText(), "secret of the receiver")

		r.answer = always(http.StatusAccepted)
		r.sendFor(time.Minute)
		same(r.world, "the ids taken", r.taken(), []string{listed.ID})
		same(r.world, "the first try's id", calls[0].ID, listed.ID)
		same(r.world, "notices left", len(r.undelivered().Notices), 0)
	}
}

func TestAReceiverThatIsDownForAWeekIsProbedAndThenDrainedAtTheRate(t *testing.T) {
	r := newWorld(t).withWebhooks()
	r.sender.Rate = 20
	r.answer = always(http.StatusBadGateway)
	r.finishRuns("first", 150)
	same(r.world, "calls before the hold", len(r.send()), 20)
	r.sendFor(time.Hour)
	for days := range 7 {
		r.finishRuns(fmt.Sprint("day", days, "-"), 10)
		same(r.world, "probes in an hour", len(r.sendFor(time.Hour+time.Second)) <= 61, true)
		r.now = r.now.Add(23 * time.Hour)
	}
	r.has(r.undelivered().Hold.Error, "502")

	r.answer = nil
	drained := r.sendFor(time.Minute)
	same(r.world, "notices taken, and calls", []int{len(r.taken()), len(drained)}, []int{220, 220})
	for i := range drained[1:] {
		if gap := drained[i+1].At.Sub(drained[i].At); gap < time.Second/20 {
			t.Fatalf("call %d came %v after the one before", i+1, gap)
		}
	}
	same(r.world, "the hold has ended", r.undelivered().Hold == nil, true)
}

func TestNoticesThatAlwaysFailHoldUpNoOther(t *testing.T) {
	for name, c := range map[string]struct {
		bad, status   int
		before, delay time.Duration
	}{
		"one, for a day":           {1, http.StatusInternalServerError, day, 0},
		"many that are refused":    {200, http.StatusUnprocessableEntity, 0, 0},
		"many that look like down": {200, http.StatusInternalServerError, 0, 3 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			r := newWorld(t).withWebhooks()
			r.answer = failingFor(c.status)
			r.finishRuns("bad", c.bad)
			if c.before > 0 {
				r.sendFor(c.before)
			}
			r.finishRuns("good", 1)
			r.sendFor(c.delay)
			same(r.world, "taken, and left", []int{len(r.taken()), len(r.undelivered().Notices)}, []int{1, c.bad})
		})
	}
}

func TestANoticeThatCannotBeReadIsListedAndHoldsUpNoOther(t *testing.T) {
	r := newWorld(t).withWebhooks()
	r.finishRuns("damaged-later", 1)
	r.answer = always(http.StatusInternalServerError)
	r.send()
	r.damage(r.items("notices|failed")[0])
	r.finishRuns("newer", 120)
	for _, item := range r.items("notices|new") {
		item.Body = append([]byte{9}, item.Body[1:]...)
		r.overwrite(item)
	}
	r.finishRuns("summary-damaged", 1)
	r.damage(r.items("sum|acme|summary-damaged")[0])
	r.finishRuns("good", 1)

	r.answer = nil
	same(r.world, "calls", len(r.sendFor(time.Hour)), 1)
	left := r.undelivered().Notices
	r.has(left[0].Error, "damaged")
	r.has(left[1].Error, "newer version")
	r.has(left[121].Error, "rebuild")

	r.soundTask("rebuild")
	r.has(r.sendFor(time.Hour)[0].Body, "summary-damaged")
}

func TestRetryMakesAllDueAndEndsTheHold(t *testing.T) {
	r := newWorld(t).withWebhooks()
	r.answer = always(http.StatusServiceUnavailable)
	r.finishRuns("r", 130)
	r.sendFor(90 * time.Minute)
	r.answer = nil
	same(r.world, "calls under the hold", len(r.send()), 0)

	r.expect(http.StatusForbidden, auditor, "POST /v1/notices:retry", "")
	woken := r.wakeUps
	r.expect(http.StatusNoContent, admin, "POST /v1/notices:retry", "")
	same(r.world, "wake-ups", r.wakeUps, woken+1)
	same(r.world, "the hold has ended", r.undelivered().Hold == nil, true)
	same(r.world, "calls", len(r.send()), 130)

	r.answer = always(http.StatusInternalServerError)
	r.finishRuns("later", 1)
	r.sendFor(time.Hour)
	r.expect(http.StatusNoContent, admin, "POST /v1/notices:retry", "")
	same(r.world, "calls for one request, and after it", []int{len(r.send()), len(r.send())}, []int{1, 0})
}

func TestAClockThatWasPutBackStallsNoRetry(t *testing.T) {
	r := newWorld(t).withWebhooks()
	r.now = began.AddDate(1, 0, 0)
	r.answer = always(http.StatusInternalServerError)
	r.finishRuns("r", 30)
	r.send()
	r.now, r.answer = began, nil
	same(r.world, "calls", len(r.send()), 30)
}

func giveUp(n webhooks.Undelivered, reason string) string {
	return fmt.Sprintf(`{"id":%q,"createdAt":%q,"reason":%q}`, n.ID, n.CreatedAt, reason)
}

func TestAnAdminGivesANoticeUpWithAReason(t *testing.T) {
	const route = "POST /v1/notices:giveUp"
	r := newWorld(t).withWebhooks()
	r.answer = always(http.StatusInternalServerError)
	r.finishRuns("failed", 1)
	r.send()
	r.finishRuns("in-flight", 1)
	r.finishRuns("kept", 1)
	listed := r.undelivered().Notices

	r.expect(http.StatusForbidden, auditor, route, giveUp(listed[0], "why"))
	r.has(r.expect(http.StatusBadRequest, admin, route, giveUp(listed[0], " ")), "reason")
	r.has(r.expect(http.StatusBadRequest, admin, route, `{"id":"`+listed[0].ID+`","reason":"why"}`), "createdAt")
	decided := r.expect(http.StatusOK, admin, route, giveUp(listed[0], "the order was cancelled"))
	r.has(decided, `"by":"the admin"`, `"reason":"the order was cancelled"`, "answered 500", `"subject":"failed0"`)
	same(r.world, "a second decision", r.expect(http.StatusOK, admin, route, giveUp(listed[0], "another")), decided)

	r.answer = func(call webhook) int {
		if call.ID == listed[1].ID {
			r.expect(http.StatusOK, admin, route, giveUp(listed[1], "while it was being sent"))
		}
		return http.StatusInternalServerError
	}
	r.send()
	r.answer = nil
	r.sendFor(time.Hour)
	same(r.world, "the ids taken", r.taken(), []string{listed[2].ID})
	r.has(r.expect(http.StatusNotFound, admin, route, giveUp(listed[2], "too late")), "delivered")
	r.has(r.expect(http.StatusOK, auditor, "GET /v1/notices/given-up", ""), decided, "while it was being sent")
}

func TestNoticesAreListedOldestFirstInPages(t *testing.T) {
	r := newWorld(t).withWebhooks()
	r.answer = always(http.StatusBadRequest)
	r.finishRuns("failed", 7)
	r.send()
	r.finishRuns("new", 9)
	r.expect(http.StatusOK, "device/other/", "POST /v1/runs/events:batchAppend", list("events", finishedRun("theirs", "failed")...))
	r.now = r.now.Add(time.Second)
	r.derive()

	all := r.undelivered().Notices
	var paged []webhooks.Undelivered
	for _, page := range r.pages("/v1/notices?limit=3") {
		paged = append(paged, decode[webhooks.List](r.world, page).Notices...)
	}
	same(r.world, "pages", paged, all)
	same(r.world, "count and order", len(all) == 17 && slices.IsSortedFunc(all, func(a, b webhooks.Undelivered) int { return strings.Compare(a.CreatedAt, b.CreatedAt) }), true)
	same(r.world, "one account's", decode[webhooks.List](r.world, r.get("/v1/notices?account=other&limit=1")).Notices, all[16:])
	same(r.world, "since", decode[webhooks.List](r.world, r.get("/v1/notices?since="+all[7].CreatedAt)).Notices, all[7:])
	r.expect(http.StatusForbidden, owner, "GET /v1/notices", "")
}

func TestTheJanitorWakesTheSenderAndReportsTheOldestNotice(t *testing.T) {
	r := newWorld(t).withWebhooks()
	var emitted bytes.Buffer
	r.Metrics = metrics.New(&emitted, "test")
	r.failing("wake the sender", 1, false)
	r.finishRuns("r", 1)
	r.wait(61 * time.Minute)
	same(r.world, "wake-ups and calls", []int{r.wakeUps, len(r.got)}, []int{1, 0})
	r.has(emitted.String(), `"OldestNoticeSeconds":3660`)

	r.send()
	r.wait(time.Minute)
	same(r.world, "wake-ups with nothing waiting", r.wakeUps, 1)
	r.has(emitted.String(), `"OldestNoticeSeconds":0`)
}
