package deps

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
)

func TestRetryIfStaleWaitsBetweenTriesAndGivesUp(t *testing.T) {
	other := errors.New("the disk is full")
	for _, c := range []struct {
		staleTries    int
		then, wantErr error
		wantTries     int
	}{
		{0, nil, nil, 1},
		{3, nil, nil, 4},
		{1, other, other, 2},
		{1000, nil, errContended, maxStaleTries},
	} {
		tries, waits := 0, 0
		d := Deps{Sleep: func(context.Context, time.Duration) error { waits++; return nil }}
		err := d.RetryIfStale(t.Context(), func() error {
			if tries++; tries <= c.staleTries {
				return store.ErrStale
			}
			return c.then
		})
		if !errors.Is(err, c.wantErr) || tries != c.wantTries || waits != tries-1 {
			t.Errorf("%+v: got %v after %d tries and %d waits", c, err, tries, waits)
		}
	}
}
