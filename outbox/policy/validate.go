package policy

import (
	"errors"
	"slices"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// Validate reports a limit with which an outbox would spin, stall or be refused.
func (l Limits) Validate() error {
	switch {
	case l.BatchRows < 1 || l.BatchRows > wire.MaxEntries:
		return errors.New("BatchRows must be from 1 to wire.MaxEntries")
	case l.BatchBytes < 1 || l.BatchBytes > wire.MaxBodyBytes:
		return errors.New("BatchBytes must be from 1 to wire.MaxBodyBytes")
	case len(l.Backoff) == 0 || slices.Min(l.Backoff) <= 0:
		return errors.New("every Backoff step must be positive, and there must be one")
	case !(l.Jitter >= 0 && l.Jitter < 1):
		return errors.New("the Jitter must be at least 0 and below 1")
	case min(l.StuckAfter, l.SplitAfter, l.History) < 1:
		return errors.New("StuckAfter, SplitAfter and History must be at least 1")
	case l.Repairs < 0 || l.KeepSent < 0 || l.MaxRetryAfter < 0:
		return errors.New("none of Repairs, KeepSent and MaxRetryAfter may be negative")
	case min(l.Linger, l.AskEvery, l.ReportEvery) < 0:
		return errors.New("none of Linger, AskEvery and ReportEvery may be negative")
	case l.RequestTimeout <= 0:
		return errors.New("RequestTimeout must be positive")
	}
	return nil
}
