//go:build aws

package functions

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
	"github.com/counterfoil/counterfoil/tools/localaws"
)

func TestUploadsThroughFaultsLoseNothingAndCountOnce(t *testing.T) {
	for _, c := range []struct {
		name, operation string
		attempts        int64
		fault           fault
		status          int
		first, again    [3]int // Accepted, duplicates, retry.
	}{
		{"PassingThrottle", "PutItem", 2, throttle, 200, [3]int{3, 0, 0}, [3]int{0, 3, 0}},
		{"LastingThrottleOfWrites", "PutItem", always, throttle, 503, [3]int{0, 0, 3}, [3]int{3, 0, 0}},
		{"LastingThrottleOfReads", "Query", always, throttle, 503, [3]int{0, 0, 3}, [3]int{3, 0, 0}},
		{"PutCommitsAndThenTimesOut", "PutItem", 1, loseReply, 200, [3]int{3, 0, 0}, [3]int{0, 3, 0}},
		{"EveryReplyToAPutIsLost", "PutItem", always, loseReply, 200, [3]int{3, 0, 0}, [3]int{0, 3, 0}},
		{"QueueIsDown", "SendMessageBatch", always, throttle, 200, [3]int{3, 0, 0}, [3]int{0, 3, 0}},
	} {
		t.Run(c.name, func(t *testing.T) {
			w, faults := withFaults(t)
			device, err := w.stack.Token(auth.Principal{Subject: "phone", Account: "demo", Role: auth.Device})
			w.must(err)
			faults.inject(w.on(c.operation, c.attempts, c.fault))
			w.upload(batch(1, 3, "a"), c.status, c.first, "Authorization", "Bearer "+device)
			faults.heal()
			w.upload(batch(1, 3, "a"), http.StatusOK, c.again)
			w.drain()
			w.usageIs(1, 3)
		})
	}
}

func TestPartlyFailedQueueBatchStillWakesEveryRun(t *testing.T) {
	w, faults := withFaults(t)
	faults.inject(w.on("SendMessageBatch", 1, failFirstEntry))
	w.upload(batch(1, 2, "a", "b"), http.StatusOK, [3]int{4, 0, 0})
	w.drain()
	w.usageIs(2, 4)
}

func TestDeadlineThatRunsOutMidRequestIsAnsweredWithRetry(t *testing.T) {
	w, faults := withFaults(t)
	w.upload(batch(1, 1, "a"), http.StatusOK, [3]int{1, 0, 0})
	faults.inject(w.on("PutItem", always, hang))
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
	defer cancel()
	reply := w.request(ctx, http.MethodPost, wire.EventsPath, batch(1, 3, "a"))
	ack := w.acknowledgment(reply.Body)
	if ctx.Err() != nil || reply.Code != http.StatusServiceUnavailable || len(ack.Received)+len(ack.Retry) != 3 || len(ack.Retry) < 2 {
		t.Fatalf("got %d %+v, with the deadline %v; want a 503 in time, and the new events in retry", reply.Code, ack, ctx.Err())
	}
	faults.heal()
	w.upload(batch(1, 3, "a"), http.StatusOK, [3]int{0, 3, 0})
	w.drain()
	w.usageIs(1, 3)
}

func wakeUps(runs ...string) string {
	records := ""
	for i, run := range runs {
		records += fmt.Sprintf(`,{"messageId":"%s%d","attributes":{"MessageGroupId":%[1]q},"body":%[3]q}`,
			run, i, `{"v":1,"account":"demo","runId":"`+run+`"}`)
	}
	return `{"Records":[` + records[1:] + `]}`
}

func TestDerivingThroughFaultsCountsOnce(t *testing.T) {
	const (
		none = `{"batchItemFailures":[]}`
		all  = `{"batchItemFailures":[{"itemIdentifier":"a0"},{"itemIdentifier":"b1"},{"itemIdentifier":"a2"}]}`
	)
	for _, c := range []struct {
		name     string
		attempts int64
		fault    fault
		reply    string
	}{
		{"MessageDeliveredTwice", 0, nil, none},
		{"TransactionConflict", 3, conflict, none},
		{"TransactionCommitsAndThenTimesOut", 1, loseReply, none},
		{"LastingThrottle", always, throttle, all},
	} {
		t.Run(c.name, func(t *testing.T) {
			w, faults := withFaults(t)
			w.upload(batch(1, 3, "a", "b"), http.StatusOK, [3]int{6, 0, 0})
			faults.inject(w.on("TransactWriteItems", c.attempts, c.fault))
			w.contains(w.invoke(localaws.Derive, wakeUps("a", "b", "a")), c.reply)
			faults.heal()
			w.contains(w.invoke(localaws.Derive, wakeUps("a", "b", "a")), none)
			w.usageIs(2, 6)
		})
	}
}

func TestDeriveMovesToAnotherShardAfterEachConflict(t *testing.T) {
	w, faults := withFaults(t)
	w.upload(batch(1, 3, "a"), http.StatusOK, [3]int{3, 0, 0})
	shards := map[string]bool{}
	faults.inject(w.on("TransactWriteItems", 8, func(a attempt) (*smithyhttp.Response, error) {
		var input struct {
			TransactItems []struct {
				Put struct{ Item map[string]struct{ S string } }
			}
		}
		w.must(json.NewDecoder(a.request.GetStream()).Decode(&input))
		_, shard, _ := strings.Cut(input.TransactItems[len(input.TransactItems)-1].Put.Item["s"].S, "|")
		shards[shard] = true
		return conflict(a)
	}))
	w.drain()
	w.usageIs(1, 3)
	if len(shards) != 8 {
		t.Errorf("eight tries went to the shards %v", shards)
	}
}

func TestSecretsManagerOutageIsNotABadToken(t *testing.T) {
	w, faults := withFaults(t)
	faults.inject(w.on("GetSecretValue", always, throttle))
	w.expect(http.StatusServiceUnavailable, http.MethodPost, wire.EventsPath, batch(1, 1, "a"))
	faults.heal()
	w.upload(batch(1, 1, "a"), http.StatusOK, [3]int{1, 0, 0})
}

func TestSixteenRacingWritersGetEachEventAcceptedOnce(t *testing.T) {
	const writers, events = 16, 40
	w, _ := withFaults(t)
	var all sync.WaitGroup
	var mu sync.Mutex
	accepted := map[string]int{}
	for writer := range writers {
		all.Go(func() {
			// Each writer's ten events overlap its neighbours'.
			for range 50 {
				reply := w.request(t.Context(), http.MethodPost, wire.EventsPath, batch(1+2*writer, 10+2*writer, "a"))
				ack := w.acknowledgment(reply.Body)
				mu.Lock()
				for _, id := range ack.Accepted {
					accepted[id]++
				}
				mu.Unlock()
				if _, err := w.functions.Invoke(t.Context(), localaws.Derive, []byte(wakeUps("a"))); err != nil {
					t.Error(err)
				}
				if reply.Code == http.StatusOK {
					return
				}
			}
			t.Errorf("writer %d never got through", writer)
		})
	}
	all.Wait()
	for id, n := range accepted {
		if n != 1 {
			t.Errorf("%s was accepted %d times", id, n)
		}
	}
	if len(accepted) != events {
		t.Errorf("%d events were accepted, want %d", len(accepted), events)
	}
	w.drain()
	w.usageIs(1, events)
}

func TestUncontendedBatchTakesThreeSerialRoundTrips(t *testing.T) {
	runs := []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"}
	w, faults := withFaults(t)
	w.upload(batch(1, 1, "a"), http.StatusOK, [3]int{1, 0, 0}) // Fetches the secret.

	// A call is one round trip deeper than the deepest that ended before it began. Holding each
	// until its fellows have begun keeps the scheduler from making parallel calls look serial.
	waiting := map[string]int{"Query": len(runs), "PutItem": len(runs), "SendMessageBatch": 2}
	begun := map[string]chan struct{}{}
	for operation := range waiting {
		begun[operation] = make(chan struct{})
	}
	var mu sync.Mutex
	var deepest int
	var calls []string
	faults.inject(func(a attempt) (*smithyhttp.Response, error) {
		mu.Lock()
		depth, fellows := deepest+1, begun[a.operation]
		calls = append(calls, a.operation)
		if waiting[a.operation]--; waiting[a.operation] == 0 {
			close(fellows)
		}
		mu.Unlock()
		if fellows != nil {
			select {
			case <-fellows:
			case <-a.ctx.Done():
			}
		}
		response, err := a.send()
		mu.Lock()
		defer mu.Unlock()
		deepest = max(deepest, depth)
		return response, err
	})
	w.upload(batch(2, 4, runs...), http.StatusOK, [3]int{3 * len(runs), 0, 0})
	if deepest != 3 {
		t.Errorf("%d round trips in series: %q", deepest, calls)
	}
}
