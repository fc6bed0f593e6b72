package console

import (
	"iter"
	"time"
)

const (
	dayLayout     = "2 Jan 2006"
	weekdayLayout = "Mon 2 Jan 2006"
	secondsPerDay = 24 * 60 * 60
)

// dates is a run of calendar days, both ends included. It belongs to no zone: each date is held as its midnight in UTC.
type dates struct{ from, to time.Time }

// parseDate reads a date that is known to be valid.
func parseDate(text string) time.Time {
	date, _ := time.Parse(time.DateOnly, text)
	return date
}

func (d dates) first() string { return d.from.Format(time.DateOnly) }
func (d dates) last() string  { return d.to.Format(time.DateOnly) }
func (d dates) count() int    { return int((d.to.Unix()-d.from.Unix())/secondsPerDay) + 1 }

func (d dates) holds(date string) bool { return d.first() <= date && date <= d.last() }

func (d dates) each() iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for date := d.from; !date.After(d.to); date = date.AddDate(0, 0, 1) {
			if !yield(date) {
				return
			}
		}
	}
}

// monthOf returns the whole month in which a date falls.
func monthOf(date time.Time) dates {
	from := date.AddDate(0, 0, 1-date.Day())
	return dates{from, from.AddDate(0, 1, -1)}
}

func (d dates) isMonth() bool { return d == monthOf(d.from) }

// before returns as many days just before these, or the month before a month.
func (d dates) before() dates {
	if d.isMonth() {
		return monthOf(d.from.AddDate(0, 0, -1))
	}
	return dates{d.from.AddDate(0, 0, -d.count()), d.from.AddDate(0, 0, -1)}
}

// after is the opposite of before.
func (d dates) after() dates {
	if d.isMonth() {
		return monthOf(d.to.AddDate(0, 0, 1))
	}
	return dates{d.to.AddDate(0, 0, 1), d.to.AddDate(0, 0, d.count())}
}

// widenedTo adds earlier days, if there are fewer than least.
func (d dates) widenedTo(least int) dates {
	return dates{d.to.AddDate(0, 0, 1-max(d.count(), least)), d.to}
}

// upTo leaves out the days after last. That may leave none.
func (d dates) upTo(last time.Time) dates {
	if d.to.After(last) {
		d.to = last
	}
	return d
}

// latest leaves out earlier days, if there are more than most.
func (d dates) latest(most int) dates {
	return dates{d.to.AddDate(0, 0, 1-min(d.count(), most)), d.to}
}

// name says the dates as a person would.
func (d dates) name(today time.Time) string {
	switch {
	case d.isMonth():
		return d.from.Format("January 2006")
	case d.count() > 1:
		return d.from.Format(dayLayout) + " to " + d.to.Format(dayLayout)
	case d.from.Equal(today):
		return "Today, " + d.from.Format("Monday 2 January")
	default:
		return d.from.Format("Monday 2 January 2006")
	}
}

// namedDates is a period that one click chooses.
type namedDates struct {
	name string
	dates
}

func presetDates(today time.Time) []namedDates {
	day := dates{today, today}
	return []namedDates{
		{"Today", day}, {"Yesterday", day.before()}, {"7 days", day.widenedTo(7)},
		{"This month", monthOf(today)}, {"Last month", monthOf(today).before()},
	}
}
