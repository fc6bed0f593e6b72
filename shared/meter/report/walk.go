package report

import (
	"context"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/meter/period"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
)

// Window is the stretch of time that one row of an answer covers.
type Window string

// The windows.
const (
	Hour  Window = "hour"
	Day   Window = "day"
	Month Window = "month"
	All   Window = "all"
)

// Calendar cuts a period into windows.
type Calendar struct {
	period.Period
	Window Window
}

// WindowAt returns a number for the window that holds an instant. Later windows have higher ones.
func (c Calendar) WindowAt(t time.Time) int64 {
	switch c.Window {
	case Hour:
		return t.Unix() - int64(t.In(c.Zone).Minute()*60)
	case Day:
		return c.Day(t).Unix()
	case Month:
		day := c.Day(t)
		return day.AddDate(0, 0, 1-day.Day()).Unix()
	default:
		return 0
	}
}

// Name spells a window as the API does. All has no name.
func (c Calendar) Name(window int64) string {
	switch t := time.Unix(window, 0).UTC(); c.Window {
	case Hour:
		return t.In(c.Zone).Format("2006-01-02T15:04Z07:00")
	case Day:
		return t.Format(time.DateOnly)
	case Month:
		return t.Format("2006-01")
	default:
		return ""
	}
}

// Step is what Walk is to do after a count.
type Step int

// The steps.
const (
	NextCount Step = iota
	NextCell       // Pass over the rest of this group in this span.
	Stop
)

// stretch is consecutive spans of one level.
type stretch struct{ from, to tally.Span }

// fewMonths is how long a period may be before Walk first looks for the months that have counts.
const fewMonths = 100 * 24 * time.Hour

// Walk visits a meter's counts in a period, in order of window. It reads whole months
// and days where they lie within one window, and quarter-hours only where they do not.
func Walk(ctx context.Context, s *ledger.Snapshot, id tally.MeterID, c Calendar, visit func(window int64, e tally.Entry) Step) error {
	months, err := c.monthsToRead(ctx, s, id)
	var stretches []stretch
	for _, month := range months {
		stretches = c.cover(stretches, month)
	}
	var span tally.Key
	var window int64
	for stopped := false; err == nil && !stopped && len(stretches) > 0; stretches = stretches[1:] {
		end := id.At(stretches[0].to)
		err = s.Scan(ctx, id.At(stretches[0].from), end, func(e tally.Entry) tally.Key {
			if span == "" || e.Key[:len(span)] != span {
				span, window = id.At(e.Key.Span()), c.WindowAt(e.Key.Span().Start())
			}
			switch visit(window, e) {
			case NextCell:
				return e.Key.PastCell()
			case Stop:
				stopped = true
				return end
			default:
				return ""
			}
		})
	}
	return err
}

func (c Calendar) monthsToRead(ctx context.Context, s *ledger.Snapshot, id tally.MeterID) (months []tally.Span, err error) {
	first, past := tally.SpanAt(tally.Month, c.Start.UnixMilli()), tally.SpanAt(tally.Month, c.End.UnixMilli()-1).Next()
	if c.End.Before(c.Start.Add(fewMonths)) {
		for month := first; month.N < past.N; month = month.Next() {
			months = append(months, month)
		}
		return months, nil
	}
	err = s.Scan(ctx, id.At(first), id.At(past), func(e tally.Entry) tally.Key {
		months = append(months, e.Key.Span())
		return id.At(e.Key.Span().Next())
	})
	return months, err
}

// cover adds to a list the longest spans that make up the period's part of a span. A
// quarter-hour belongs where it starts: every zone's days have begun on one for decades.
func (c Calendar) cover(list []stretch, span tally.Span) []stretch {
	const quarterHour = 15 * time.Minute
	first, end := span.Start(), span.Next().Start()
	last := end.Add(-quarterHour)
	switch {
	case last.Before(c.Start) || !first.Before(c.End):
		return list
	case span.Level == tally.Quarter || c.Holds(first) && c.Holds(last) && c.WindowAt(first) == c.WindowAt(last):
		if n := len(list) - 1; n >= 0 && list[n].to == span {
			list[n].to = span.Next()
			return list
		}
		return append(list, stretch{span, span.Next()})
	}
	shorter := tally.Quarter
	if span.Level == tally.Month {
		shorter = tally.Day
	}
	for part := tally.SpanAt(shorter, first.UnixMilli()); part.Start().Before(end); part = part.Next() {
		list = c.cover(list, part)
	}
	return list
}
