package summary

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func failed(node, reason string) event.Event {
	return event.Event{Type: wire.NodeFailed, Payload: fmt.Appendf(nil, `{"nodeId":%q,"error":%s}`, node, reason)}
}

func finished(node string) event.Event {
	return event.Event{Type: wire.NodeFinished, Payload: fmt.Appendf(nil, `{"nodeId":%q}`, node)}
}

func ended(payload string) event.Event {
	return event.Event{Type: wire.RunFinished, Payload: rawjson.Value(payload), Outcome: event.OutcomeOf(rawjson.Value(payload))}
}

func numbered(first int, events ...event.Event) []event.Event {
	events = slices.Clone(events)
	for i := range events {
		events[i].Seq = first + i
	}
	return events
}

// fold trims after each batch, as derivation does.
func fold(events []event.Event, batch int) State {
	var s State
	for some := range slices.Chunk(events, batch) {
		for _, e := range some {
			s.Apply(e, usage.At(usage.Received, 0), Rules{}, usage.Tally{})
		}
		s.Trim()
	}
	return s
}

// wantReason checks a run's lastError, with its events in order and reversed.
func wantReason(t *testing.T, want string, events ...event.Event) {
	t.Helper()
	events = numbered(1, events...)
	for range 2 {
		state, got := fold(events, 1+len(events)/10), "none"
		if failure := state.Summary("r").LastError; failure != nil {
			got = failure.NodeID + ": " + failure.Error
		}
		if got != want {
			t.Errorf("the reason is %q, want %q", got, want)
		}
		slices.Reverse(events)
	}
}

var failedRun = ended(`{"status":"failed"}`)

func TestTheReasonIsFoundWherePeoplePutIt(t *testing.T) {
	wantReason(t, "pay: declined", failed("pay", `{"code":402,"message":"declined"}`), failedRun)
	wantReason(t, "pay: declined", failed("pay", `null,"errorMessage":"declined"`), failedRun)
	wantReason(t, ": disk full", ended(`{"status":"error","error":"disk full"}`))
	wantReason(t, "save: disk full", ended(`{"success":false,"nodeId":"save","error":{"message":"disk full"}}`))
	wantReason(t, ": disk full", failed("notify", `"no signal"`), ended(`{"status":"failed","error":"disk full"}`))
	wantReason(t, "pay: step 2: declined", failed("pay", `"declined"`), ended(`{"status":"failed","error":"step 2: declined"}`))
}

func TestAStepThatWasRetriedAndSucceededIsNotTheReason(t *testing.T) {
	blip := failed("fetch", `"blip"`)
	wantReason(t, "none", blip, finished("fetch"), failedRun)
	wantReason(t, "none", blip, blip, finished("fetch"), ended(`{"status":"cancelled"}`))
	wantReason(t, ": quota", blip, finished("fetch"), ended(`{"status":"failed","error":"quota"}`))
	wantReason(t, "pay: declined", failed("pay", `"declined"`), blip, finished("fetch"), failedRun)
	wantReason(t, "fetch: blip", finished("fetch"), blip, finished("clean-up"), failedRun)
	wantReason(t, "fetch: for good", blip, finished("fetch"), failed("fetch", `"for good"`), failedRun)
}

func TestARunThatHasNotFailedShowsItsLatestError(t *testing.T) {
	wantReason(t, "fetch: blip", failed("fetch", `"blip"`), finished("fetch"))
	wantReason(t, "fetch: blip", failed("fetch", `"blip"`), finished("fetch"), ended(`{}`))
}

func TestTheReasonIsRememberedUpToItsLimits(t *testing.T) {
	run := func(retried, others int) []event.Event {
		events := []event.Event{failed("pay", `"declined"`)}
		for i := range retried {
			events = append(events, failed(fmt.Sprint("retried-", i), `"blip"`), finished(fmt.Sprint("retried-", i)))
		}
		for i := range others {
			events = append(events, finished(fmt.Sprint("other-", i)))
		}
		return append(events, failedRun)
	}
	wantReason(t, "pay: declined", run(maxFailedNodes-1, 0)...)
	wantReason(t, "none", run(maxFailedNodes, 0)...)
	wantReason(t, "pay: declined", run(0, maxFinishedNodes-1)...)
	wantReason(t, "none", run(0, maxFinishedNodes)...)
	wantReason(t, "none", run(1, 2*maxFinishedNodes)...)
	if kept := len(fold(numbered(1, run(0, 2*maxFinishedNodes)...), 500).Text.Finishes); kept != maxFinishedNodes {
		t.Errorf("%d finishes are kept", kept)
	}
	if kept := fold(numbered(1, run(0, 5)[1:]...), 1).Text.Finishes; kept != nil {
		t.Errorf("a whole run with no failure keeps %v", kept)
	}
}

func TestTheStateIsTheSameInAnyOrderWhereverItIsTrimmed(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var events []event.Event
		nodes := 1 + random.IntN(2*maxFailedNodes)
		for i := range random.IntN(120) {
			node := fmt.Sprint("n", random.IntN(nodes))
			events = append(events, []event.Event{finished(node), failed(node, fmt.Sprintf(`"e%d"`, i))}[random.IntN(2)])
		}
		events = numbered(random.IntN(2), append(events, failedRun)...)
		want := fold(events, len(events))
		random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
		if got := fold(events, 1+random.IntN(5)); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d:\n got %+v\nwant %+v", seed, got.Text, want.Text)
		}
	}
}
