// Package ingest stores run events exactly once, however often they are sent.
package ingest

import (
	"context"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/ack"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/service/metrics"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// wakeTimeout keeps a slow queue from holding back an acknowledgment.
const wakeTimeout = 2 * time.Second

// Ingester appends to runs' logs.
type Ingester struct {
	deps.Deps
	Waker store.Waker
}

// Append stores what is new among entries, and says what became of each. When
// ctx ends, what is not settled is answered with "retry".
func (in Ingester) Append(ctx context.Context, account string, entries []decode.Event) wire.Ack {
	results := make([]ack.Result, len(entries))
	var appends []*runAppend
	arrival := newArrivalClock(ctx, in.Deps)
	byRun := map[string]*runAppend{}
	for i, e := range entries {
		results[i] = ack.Result{ID: e.SpelledID, Key: string(e.Event.ID[:])}
		if e.Rejection != nil {
			results[i].Reject(e.Rejection)
			continue
		}
		a := byRun[e.RunID]
		if a == nil {
			a = &runAppend{Deps: in.Deps, arrival: arrival, run: store.Run{Account: account, ID: e.RunID}}
			byRun[e.RunID], appends = a, append(appends, a)
		}
		a.open = append(a.open, candidate{&entries[i].Event, &results[i]})
	}

	errs := in.Each(len(appends), func(i int) error { return appends[i].settle(ctx) })

	reply := ack.Build(results)
	runs := make([]store.Run, len(appends))
	for i, a := range appends {
		runs[i] = a.run
		if errs[i] != nil {
			in.Log.ErrorContext(ctx, "append failed", "account", account, "runId", a.run.ID, "error", errs[i])
		}
		if len(a.missing) > 0 {
			reply.Gaps = append(reply.Gaps, wire.Gap{RunID: a.run.ID, Missing: a.missing})
		}
	}
	in.wake(ctx, runs)
	return reply
}

// wake sends a wake-up for each run. That includes runs with nothing new, since
// an earlier try may have died between its put and its wake-up.
func (in Ingester) wake(ctx context.Context, runs []store.Run) {
	if len(runs) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), wakeTimeout)
	defer cancel()
	if err := in.Waker.Wake(ctx, runs); err != nil {
		in.Log.WarnContext(ctx, "wake-up failed; the janitor will derive these runs", "error", err)
		in.Metrics.Emit(metrics.Count(metrics.WakeUpFailures, 1))
	}
}
