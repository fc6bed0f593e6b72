package webhooks_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

func undelivered(r *st.Receiver) webhooks.List {
	r.Helper()
	return st.Decode[webhooks.List](r.World, r.Get("/v1/notices?limit=1000"))
}

// queue stores n notices of an account, a second after the last. Their devices are unknown, so they read as erased.
func queue(r *st.Receiver, account string, n int) {
	r.Clock = r.Clock.Add(time.Second)
	for i := range n {
		r.Must(r.MemTable.Transact(r.Context(), store.Tx{Puts: []store.Put{notice.ForStuckDevice(account, "", fmt.Sprint(i), r.Clock).Put(r.Clock)}}))
	}
}

func isFor(c st.Webhook, account string) bool {
	return strings.Contains(c.Body, `"account":"`+account+`"`)
}

func TestOneAccountsFailingWebhooksHoldUpNoOthers(t *testing.T) {
	const backlog = 4000 // 40 seconds of calls.
	for _, status := range []int{http.StatusInternalServerError, http.StatusUnprocessableEntity} {
		r := st.New(t).WithWebhooks()
		failedOnce := false
		r.Answer = func(call st.Webhook) int {
			if isFor(call, "a") {
				return status
			}
			if !failedOnce {
				failedOnce = true
				return http.StatusInternalServerError
			}
			return http.StatusOK
		}
		queue(r, "a", backlog)
		queue(r, "b", 1)
		queued := r.Clock
		calls := r.SendFor(5 * time.Second)
		retry := slices.IndexFunc(calls, func(call st.Webhook) bool { return call.Status == http.StatusOK })
		if retry < 0 || calls[retry].At.Sub(queued) > 5*time.Second {
			t.Fatalf("with %d, the other account's retry was call %d of %d", status, retry, len(calls))
		}
		st.Same(r.World, "the account on hold", undelivered(r).Hold.Account, "a")

		r.Answer = nil
		r.SendFor(10 * time.Minute)
		st.Same(r.World, "taken, and left", []int{len(taken(r)), len(undelivered(r).Notices)}, []int{backlog + 1, 0})
	}
}

func TestNoticesThatWereSetAsideOutliveTheSendersState(t *testing.T) {
	r := st.New(t).WithWebhooks()
	r.Answer = always(http.StatusInternalServerError)
	queue(r, "a|b", 60)
	r.SendFor(time.Minute)
	r.Must(r.MemTable.Delete(r.Context(), store.Key{Partition: "control", Sort: "webhook-sender"}, store.Any))
	r.Answer = nil
	r.SendFor(time.Minute)
	st.Same(r.World, "taken", len(taken(r)), 60)
}

func TestAReceiverThatFailsEveryAccountIsOnlyProbed(t *testing.T) {
	r := st.New(t).WithWebhooks()
	r.Answer = always(http.StatusBadGateway)
	for i := range 60 {
		queue(r, fmt.Sprint("account", i), 2)
	}
	r.SendFor(10 * time.Minute)
	st.Same(r.World, "at most a probe a minute", len(r.SendFor(time.Hour)) <= 61, true)
	st.Same(r.World, "the account on hold", undelivered(r).Hold.Account, "")
	r.Answer = nil
	r.SendFor(5 * time.Minute)
	st.Same(r.World, "taken", len(taken(r)), 120)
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
			r := st.New(t).WithWebhooks()
			r.Answer, r.Header = always(c.status), c.header
			queue(r, "a", 3)
			st.Same(r.World, "calls", len(r.SendFor(14*time.Second)), 1)
			r.Answer = nil
			queue(r, "b", 1)
			st.Same(r.World, "calls during the wait", len(r.SendFor(c.wait-16*time.Second)), 1)
			r.SendFor(c.wait / 4)
			st.Same(r.World, "taken", len(taken(r)), 4)
		})
	}
}

func TestNoticesThatFailTogetherAreRetriedApart(t *testing.T) {
	r := st.New(t).WithWebhooks()
	r.Answer, r.Header = always(http.StatusServiceUnavailable), http.Header{"Retry-After": {"600"}}
	for i := range 10 {
		queue(r, fmt.Sprint("account", i), 1)
	}
	r.Send()
	r.Answer = nil
	retries := r.SendFor(time.Hour)
	st.Same(r.World, "ten retries span half a minute", retries[9].At.Sub(retries[0].At) > 30*time.Second, true)
}
