package ui

import (
	"iter"
	"time"
)

// The layouts of days and months.
const (
	DayLayout     = "2 Jan 2006"
	WeekdayLayout = "Mon 2 Jan 2006"
	MonthLayout   = "2006-01"
)

const secondsPerDay = 24 * 60 * 60

// Dates is a run of calendar days, both ends included. It belongs to no zone: each date is held as its midnight in UTC.
type Dates struct{ From, To time.Time }

// ParseDate reads a date that is known to be valid.
func ParseDate(text string) time.Time {
	date, _ := time.Parse(time.DateOnly, text)
	return date
}

func (d Dates) First() string { return d.From.Format(time.DateOnly) }
func (d Dates) Last() string  { return d.To.Format(time.DateOnly) }
func (d Dates) Count() int    { return int((d.To.Unix()-d.From.Unix())/secondsPerDay) + 1 }

func (d Dates) Holds(date string) bool { return d.First() <= date && date <= d.Last() }

func (d Dates) Each() iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for date := d.From; !date.After(d.To); date = date.AddDate(0, 0, 1) {
			if !yield(date) {
				return
			}
		}
	}
}

// MonthOf returns the whole month in which a date falls.
func MonthOf(date time.Time) Dates {
	from := date.AddDate(0, 0, 1-date.Day())
	return Dates{from, from.AddDate(0, 1, -1)}
}

func (d Dates) isMonth() bool { return d == MonthOf(d.From) }

// Before returns as many days just before these, or the month before a month.
func (d Dates) Before() Dates {
	if d.isMonth() {
		return MonthOf(d.From.AddDate(0, 0, -1))
	}
	return Dates{d.From.AddDate(0, 0, -d.Count()), d.From.AddDate(0, 0, -1)}
}

// After is the opposite of Before.
func (d Dates) After() Dates {
	if d.isMonth() {
		return MonthOf(d.To.AddDate(0, 0, 1))
	}
	return Dates{d.To.AddDate(0, 0, 1), d.To.AddDate(0, 0, d.Count())}
}

// WidenedTo adds earlier days, if there are fewer than least.
func (d Dates) WidenedTo(least int) Dates {
	return Dates{d.To.AddDate(0, 0, 1-max(d.Count(), least)), d.To}
}

// UpTo leaves out the days after last. That may leave none.
func (d Dates) UpTo(last time.Time) Dates {
	if d.To.After(last) {
		d.To = last
	}
	return d
}

// Latest leaves out earlier days, if there are more than most.
func (d Dates) Latest(most int) Dates {
	return Dates{d.To.AddDate(0, 0, 1-min(d.Count(), most)), d.To}
}

// Name says the dates as a person would.
func (d Dates) Name(today time.Time) string {
	switch {
	case d.isMonth():
		return d.From.Format("January 2006")
	case d.Count() > 1:
		return d.From.Format(DayLayout) + " to " + d.To.Format(DayLayout)
	case d.From.Equal(today):
		return "Today, " + d.From.Format("Monday 2 January")
	default:
		return d.From.Format("Monday 2 January 2006")
	}
}

// namedDates is a period that one click chooses.
type namedDates struct {
	Name string
	Dates
}

// PresetDates lists the periods that pages offer.
func PresetDates(today time.Time) []namedDates {
	day := Dates{today, today}
	return []namedDates{
		{"Today", day}, {"Yesterday", day.Before()}, {"7 days", day.WidenedTo(7)},
		{"This month", MonthOf(today)}, {"Last month", MonthOf(today).Before()},
	}
}
