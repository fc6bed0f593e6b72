package policy_test

import (
	"testing"

	"github.com/counterfoil/counterfoil/outbox/policy"
)

func TestUnworkableLimitsAreRefused(t *testing.T) {
	if err := policy.Default().Validate(); err != nil {
		t.Fatal(err)
	}
	for i, spoil := range []func(*policy.Limits){
		func(l *policy.Limits) { l.BatchRows = 201 },
		func(l *policy.Limits) { l.BatchBytes = 0 },
		func(l *policy.Limits) { l.Backoff = nil },
		func(l *policy.Limits) { l.Backoff[1] = 0 },
		func(l *policy.Limits) { l.Jitter = 1 },
		func(l *policy.Limits) { l.StuckAfter = 0 },
		func(l *policy.Limits) { l.KeepSent = -1 },
		func(l *policy.Limits) { l.RequestTimeout = 0 },
	} {
		limits := policy.Default()
		if spoil(&limits); limits.Validate() == nil {
			t.Errorf("case %d was accepted: %+v", i, limits)
		}
	}
}
