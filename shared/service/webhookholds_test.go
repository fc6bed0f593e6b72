package service_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

// queue stores n notices of an account, a second after the last. Their devices are unknown, so they read as erased.
func (r *receiver) queue(account string, n int) {
	r.now = r.now.Add(time.Second)
	for i := range n {
		r.must(r.table.Transact(r.Context(), store.Tx{Puts: []store.Put{notice.ForStuckDevice(account, "", fmt.Sprint(i), r.now).Put(r.now)}}))
	}
}

func (c webhook) isFor(account string) bool {
	return strings.Contains(c.Body, `"account":"`+account+`"`)
}

func TestOneAccountsFailingWebhooksHoldUpNoOthers(t *testing.T) {
	const backlog = 4000 // 40 seconds of calls.
	for _, status := range []int{http.StatusInternalServerError, http.StatusUnprocessableEntity} {
		r := newWorld(t).withWebhooks()
		failedOnce := false
		r.answer = func(call webhook) int {
			if call.isFor("a") {
				return status
			}
			if !failedOnce {
				failedOnce = true
				return http.StatusInternalServerError
			}
			return http.StatusOK
		}
		r.queue("a", backlog)
		r.queue("b", 1)
		queued := r.now
		calls := r.sendFor(5 * time.Second)
		taken := slices.IndexFunc(calls, func(call webhook) bool { return call.Status == http.StatusOK })
		if taken < 0 || calls[taken].At.Sub(queued) > 5*time.Second {
			t.Fatalf("with %d, the other account's retry was call %d of %d", status, taken, len(calls))
		}
		same(r.world, "the account on hold", r.undelivered().Hold.Account, "a")

		r.answer = nil
		r.sendFor(10 * time.Minute)
		same(r.world, "taken, and left", []int{len(r.taken()), len(r.undelivered().Notices)}, []int{backlog + 1, 0})
	}
}

func TestNoticesThatWereSetAsideOutliveTheSendersState(t *testing.T) {
	r := newWorld(t).withWebhooks()
	r.answer = always(http.StatusInternalServerError)
	r.queue("a|b", 60)
	r.sendFor(time.Minute)
	r.must(r.table.Delete(r.Context(), store.Key{Partition: "control", Sort: "webhook-sender"}, store.Any))
	r.answer = nil
	r.sendFor(time.Minute)
	same(r.world, "taken", len(r.taken()), 60)
}

func TestAReceiverThatFailsEveryAccountIsOnlyProbed(t *testing.T) {
	r := newWorld(t).withWebhooks()
	r.answer = always(http.StatusBadGateway)
	for i := range 60 {
		r.queue(fmt.Sprint("account", i), 2)
	}
	r.sendFor(10 * time.Minute)
	same(r.world, "at most a probe a minute", len(r.sendFor(time.Hour)) <= 61, true)
	same(r.world, "the account on hold", r.undelivered().Hold.Account, "")
	r.answer = nil
	r.sendFor(5 * time.Minute)
	same(r.world, "taken", len(r.taken()), 120)
}

func TestRetryAfterPausesTheAccountUpToACap(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		header http.Header
		wait   time.Duration
	}{
		"seconds": {http.StatusTooManyRequests, http.Header{"Retry-After": {"120"}}, 2 * time.Minute},
		"a date, by the receiver's clock": {http.StatusServiceUnavailable,
			http.Header{"Retry-After": {"Mon, 01 Jan 2001 00:03:00 GMT"}, "Date": {"Mon, 01 Jan 2001 00:00:00 GMT"}}, 3 * time.Minute},
		"for ever": {http.StatusTooManyRequests, http.Header{"Retry-After": {"99999999999999999999"}}, 15 * time.Minute},
		"gone":     {http.StatusGone, nil, 15 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			r := newWorld(t).withWebhooks()
			r.answer, r.header = always(c.status), c.header
			r.queue("a", 3)
			same(r.world, "calls", len(r.sendFor(14*time.Second)), 1)
			r.answer = nil
			r.queue("b", 1)
			same(r.world, "calls during the wait", len(r.sendFor(c.wait-16*time.Second)), 1)
			r.sendFor(c.wait / 4)
			same(r.world, "taken", len(r.taken()), 4)
		})
	}
}

func TestNoticesThatFailTogetherAreRetriedApart(t *testing.T) {
	r := newWorld(t).withWebhooks()
	r.answer, r.header = always(http.StatusServiceUnavailable), http.Header{"Retry-After": {"600"}}
	for i := range 10 {
		r.queue(fmt.Sprint("account", i), 1)
	}
	r.send()
	r.answer = nil
	retries := r.sendFor(time.Hour)
	same(r.world, "ten retries span half a minute", retries[9].At.Sub(retries[0].At) > 30*time.Second, true)
}
