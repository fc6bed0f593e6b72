package ingest

import (
	"context"
	"sync"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/service/deps"
)

// arrivalClock returns the arrival time for a new slot, or the reason why none
// may be stored now.
type arrivalClock func() (time.Time, error)

// newArrivalClock returns the arrivalClock of one request. Where the clock may
// be wrong, the request's first new slot checks it against the final months.
func newArrivalClock(ctx context.Context, d deps.Deps) arrivalClock {
	if d.ConfirmClockAfter == 0 {
		return func() (time.Time, error) { return d.Now(), nil }
	}
	admit := sync.OnceValues(func() (time.Time, error) { return views.AdmitArrivals(ctx, d) })
	return func() (time.Time, error) {
		admitted, err := admit()
		if now := d.Now(); now.UnixMilli() >= admitted.UnixMilli() {
			return now, err
		}
		return admitted, err // The clock has fallen back since the check.
	}
}
