package janitor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

const (
	// maxClockStep is the longest gap between two readings of the clock that is not a jump.
	maxClockStep = 24 * time.Hour
	// maxClockSetback is how far the clock can be set back without a report.
	// Time synchronisation makes smaller steps in normal use.
	maxClockSetback = time.Minute
)

// clockRecord is what the janitor remembers of a clock that may be wrong. What
// cannot be undone, which is closing a month and expiring payloads, goes by
// Confirmed. Times are in milliseconds.
type clockRecord struct {
	// Confirmed is a reading that the passes of the next Deps.ConfirmClockAfter agreed with.
	Confirmed int64 `cbor:"1,keyasint,omitempty"`
	// Candidate is the reading that will be confirmed next, unless the clock jumps first.
	Candidate int64 `cbor:"2,keyasint,omitempty"`
}

var (
	clockKey    = ControlKey("clock")
	clockFormat = codec.Kind[clockRecord]{Name: "clock record", Version: 1}
)

// after returns the record as it is after one more reading of the clock.
func (c clockRecord) after(now int64, confirmAfter time.Duration) clockRecord {
	switch elapsed := now - c.Candidate; {
	case elapsed < 0 || elapsed > maxClockStep.Milliseconds():
		return clockRecord{Confirmed: min(c.Confirmed, now), Candidate: now}
	case elapsed >= confirmAfter.Milliseconds():
		return clockRecord{Confirmed: c.Candidate, Candidate: now}
	}
	return c
}

// readClockRecord treats a damaged record as a missing one, which confirms nothing.
func (j *Janitor) readClockRecord(ctx context.Context) (clockRecord, store.Rev, error) {
	record, rev, err := clockFormat.Get(ctx, j.Table, clockKey)
	if err != nil && !errors.Is(err, store.ErrDamaged) {
		return record, rev, fmt.Errorf("read the clock record: %w", err)
	}
	return record, rev, nil
}

// WatchClock takes a reading of the clock, and reports a jump. It calls noted if it has stored the reading.
func (p *Pass) WatchClock(ctx context.Context, noted func(now time.Time) error) error {
	if p.ConfirmClockAfter == 0 {
		return nil
	}
	before, rev, err := p.readClockRecord(ctx)
	if err != nil {
		return err
	}
	now, earlier := p.Now().UTC(), time.UnixMilli(before.Candidate).UTC()
	after := before.after(now.UnixMilli(), p.ConfirmClockAfter)
	if after == before {
		return nil
	}
	switch {
	case earlier.Sub(now) > maxClockSetback:
		p.Problem(ctx, Problem{Reason: fmt.Sprintf("the clock went back from %s to %s; events that arrived while it was wrong keep the times that it gave them",
			earlier.Format(time.RFC3339), now.Format(time.RFC3339))})
	case before.Candidate != 0 && now.Sub(earlier) > maxClockStep:
		p.Log.WarnContext(ctx, "the clock jumped forward, or the janitor was not running; final months and expiry wait for it to be confirmed",
			"from", earlier, "to", now, "wait", p.ConfirmClockAfter.String())
	}
	if err := clockFormat.Put(ctx, p.Table, clockKey, after, rev); err != nil {
		return store.IgnoreStale(err)
	}
	return noted(now)
}

// ConfirmedTime returns the latest time that can be trusted to have passed.
func (p *Pass) ConfirmedTime(ctx context.Context) (time.Time, error) {
	if p.ConfirmClockAfter == 0 {
		return p.Now(), nil
	}
	record, _, err := p.readClockRecord(ctx)
	return time.UnixMilli(min(record.Confirmed, p.Now().UnixMilli())), err
}

// ExpiryTime returns the time to go by when deleting something for good because
// of its age: the time that an operator gave, or else the confirmed time.
func (p *Pass) ExpiryTime(ctx context.Context) (time.Time, error) {
	if p.asOfGiven {
		return p.AsOf, nil
	}
	return p.ConfirmedTime(ctx)
}
