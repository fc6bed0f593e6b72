package deps

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
)

// maxStaleTries is generous, because each lost race is another writer's
// progress. The waits between that many tries add up to under 4 seconds.
const maxStaleTries = 32

// errContended means that RetryIfStale gave up. Nothing was written.
var errContended = errors.New("other writers kept changing the item")

// RetryIfStale calls attempt, which reads something, changes it and writes it
// on condition that nobody else has. While attempt returns store.ErrStale, it
// waits and calls it again. It returns attempt's last result, or errContended.
func (d Deps) RetryIfStale(ctx context.Context, attempt func() error) error {
	for tries := 1; ; tries++ {
		if err := attempt(); !errors.Is(err, store.ErrStale) {
			return err
		}
		if tries == maxStaleTries {
			return fmt.Errorf("gave up after %d tries: %w", tries, errContended)
		}
		if err := d.Backoff(ctx, tries); err != nil {
			return err
		}
	}
}

// Backoff waits before the next try, from 2 ms after the first failure up to 128 ms.
func (d Deps) Backoff(ctx context.Context, failures int) error {
	return d.Sleep(ctx, time.Millisecond<<min(failures, 7))
}

// sleepWithJitter keeps writers that collided from colliding again.
func sleepWithJitter(ctx context.Context, most time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(rand.N(most)): //nolint:gosec // Jitter needs no secrecy.
		return nil
	}
}
