// Package reconcile derives the runs whose wake-up was lost,
// and makes months final once all that arrived in them is derived.
package reconcile

import (
	"context"
	"time"

	"github.com/counterfoil/counterfoil/shared/janitor"
)

// Reconciler does this package's work outside the passes.
type Reconciler struct{ *janitor.Janitor }

type pass struct{ *janitor.Pass }

// WatchClock takes a reading of the clock.
var WatchClock = janitor.Duty{Name: "watch-clock", Share: 1, Run: func(ctx context.Context, p *janitor.Pass) error {
	return pass{p}.watchClock(ctx)
}}

// Look derives every run with an arrival since the watermark.
var Look = janitor.Duty{Name: "reconcile", Share: 4, Run: func(ctx context.Context, p *janitor.Pass) error {
	return pass{p}.reconcile(ctx)
}}

// RetryLagging tries again the runs that could not be derived.
var RetryLagging = janitor.Duty{Name: "retry-lagging", Share: 1, Run: func(ctx context.Context, p *janitor.Pass) error {
	return pass{p}.retryLagging(ctx)
}}

// CloseMonths makes months final.
var CloseMonths = janitor.Duty{Name: "close-months", Share: 1, Run: func(ctx context.Context, p *janitor.Pass) error {
	return pass{p}.closeMonths(ctx)
}}

func (p pass) watchClock(ctx context.Context) error {
	// The looks will not reach the events that a clock ahead stamped until that time comes.
	return p.WatchClock(ctx, func(now time.Time) error { return p.deriveArrivalsSince(ctx, now.UnixMilli()) })
}
