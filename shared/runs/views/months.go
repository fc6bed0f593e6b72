package views

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// Months says which months of usage by arrival can no longer change. It is
// stored apart from the watermark, so that the watermark can be pulled back
// after a wrong clock while a final month stays final.
//
// Closed and Final are the first instant of a month, in milliseconds, or 0.
type Months struct {
	// Closed is the time before which no new event may arrive. A month before
	// it is final for each account that has no lagging run from it.
	Closed int64 `cbor:"1,keyasint,omitempty"`
	// Final is the time before which months are final for all accounts.
	Final int64 `cbor:"2,keyasint,omitempty"`
	// Began is a time in the first month that was not final when this item was
	// first stored, in milliseconds. No earlier month is announced as final.
	Began int64 `cbor:"3,keyasint,omitempty"`
	// Vouched is like Closed, but to the quarter-hour. It moves only while a meter goes by arrival.
	Vouched int64 `cbor:"4,keyasint,omitempty"`
}

// Where Months is stored, and in what format. The janitor writes it.
var (
	MonthsKey    = store.Key{Partition: "control", Sort: "months"}
	MonthsFormat = codec.Kind[Months]{Name: "list of final months", Version: 1}
)

// errClockBehind means that the service's clock shows a time in a month that is already final.
var errClockBehind = errors.New("the service's clock is before the end of a final month")

// MonthStart returns the first instant of the UTC month that holds a time. Both are in milliseconds.
func MonthStart(millis int64) int64 {
	t := time.UnixMilli(millis).UTC()
	return time.Date(t.Year(), t.Month(), 1, 0, 0, 0, 0, time.UTC).UnixMilli()
}

// Settlement is the settled watermark and the closed months, read together.
type Settlement struct {
	Mark    Watermark
	MarkRev store.Rev
	Months  Months
	// MonthsRev is the revision of the stored Months, even if that is damaged.
	MonthsRev store.Rev
	// MonthsStored is false if Months had to be worked out from the watermark.
	MonthsStored bool
	// Now is the clock's reading after both were read.
	Now time.Time
}

// ReadSettlement reads both items in one call. A damaged one counts as missing,
// since the janitor can make it again.
//
// The first release stored no Months, and called a month final once the
// watermark had passed it. Those months stay final, unless the watermark is in
// the future, which shows that a wrong clock set it.
func ReadSettlement(ctx context.Context, d deps.Deps) (Settlement, error) {
	items, err := d.Table.Get(ctx, SettledKey, MonthsKey)
	if err != nil {
		return Settlement{}, fmt.Errorf("read the janitor's watermark: %w", err)
	}
	s := Settlement{Now: d.Now()}
	for _, item := range items {
		if item.Key == SettledKey {
			s.Mark, err = WatermarkFormat.Open(item)
			s.MarkRev = item.Rev
		} else {
			s.Months, err = MonthsFormat.Open(item)
			s.MonthsRev, s.MonthsStored = item.Rev, err == nil
		}
		if err != nil && !errors.Is(err, store.ErrDamaged) {
			return Settlement{}, err
		}
	}
	if !s.MonthsStored {
		s.Months = Months{}
		if s.Mark.Through <= s.Now.UnixMilli() {
			s.Months.Closed = MonthStart(s.Mark.Through)
		}
	}
	return s, nil
}

// CheckClock returns errClockBehind, with what to do about it, if now is in a closed month.
func (s Settlement) CheckClock() error {
	if s.Now.UnixMilli() >= s.Months.Closed {
		return nil
	}
	const month = "2006-01"
	return fmt.Errorf("%w: it shows %s, and %s is final. New events are answered with retry until the clock is mended. "+
		"If the clock is right, run `counterfoil janitor --reopen %s`",
		errClockBehind, s.Now.UTC().Format(time.RFC3339), time.UnixMilli(s.Months.Closed-1).UTC().Format(month), s.Now.UTC().Format(month))
}

// FinalThrough returns the time before which months are final, for one account
// or, given "", for all. Call it before reading the usage that it vouches for.
func FinalThrough(ctx context.Context, d deps.Deps, account string) (time.Time, error) {
	s, err := ReadSettlement(ctx, d)
	if err != nil {
		return time.Time{}, err
	}
	through, err := BeforeLagging(ctx, d.Table, account, s.Months.Closed)
	return time.UnixMilli(max(through, s.Months.Final)), err
}

// VouchedThrough returns the time before which no event can still arrive and all are
// counted, for one account or, given "", for all. Call it before reading what it vouches for.
func VouchedThrough(ctx context.Context, d deps.Deps, account string) (time.Time, error) {
	s, err := ReadSettlement(ctx, d)
	if err != nil {
		return time.Time{}, err
	}
	through, err := BeforeLagging(ctx, d.Table, account, max(s.Months.Closed, s.Months.Vouched))
	return time.UnixMilli(max(through, s.Months.Final)), err
}

// AdmitArrivals returns the time at which new events may be stored now. It is
// for a service whose clock may be wrong, and costs one read.
//
// It fails with errClockBehind if they would fall into a final month. If they
// would fall behind the watermark, where the janitor would never look for them,
// it first pulls the watermark back.
func AdmitArrivals(ctx context.Context, d deps.Deps) (now time.Time, err error) {
	err = d.RetryIfStale(ctx, func() error {
		s, err := ReadSettlement(ctx, d)
		if err != nil {
			return err
		}
		if now = s.Now; now.UnixMilli() < s.Months.Vouched { // A final answer must not change.
			now = time.UnixMilli(s.Months.Vouched)
		}
		if err := s.CheckClock(); err != nil || s.Mark.Furthest() <= now.UnixMilli() {
			return err
		}
		d.Log.ErrorContext(ctx, "watermark in the future", "watermark", time.UnixMilli(s.Mark.Furthest()).UTC())
		return WatermarkFormat.Put(ctx, d.Table, SettledKey, s.Mark.PulledBackTo(s.Months.Closed), s.MarkRev)
	})
	return now, err
}
