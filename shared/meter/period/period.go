// Package period is a run of calendar days in a time zone.
package period

import (
	"cmp"
	"sort"
	"strings"
	"time"
	_ "time/tzdata" // Lambda's runtime and Windows have no zone files.

	"github.com/counterfoil/counterfoil/shared/request/apierr"
)

// The dates that stand for an open end. No record's time lies outside these years.
const (
	firstDate = "0000-01-01"
	lastDate  = "9999-12-31"
)

// Period is the instants from Start up to End, which is not included.
type Period struct {
	Start, End time.Time
	Zone       *time.Location
	// DayStart is the time of day at which its days begin.
	DayStart time.Duration
}

// Zone returns the IANA zone of that name. An empty name is UTC.
func Zone(name string) (*time.Location, error) {
	// In a URL, the + of Etc/GMT+7 arrives as a space unless it was escaped.
	zone, err := time.LoadLocation(strings.ReplaceAll(name, " ", "+"))
	// These two names mean the server's own zone, which would differ between deployments.
	if err != nil || name == "Local" || name == "localtime" {
		return nil, apierr.BadRequest("tz %.100q is not an IANA time zone, such as Asia/Bangkok or UTC; letter case matters", name)
	}
	return zone, nil
}

// Parse returns the days from one date to another, both included. An empty date leaves that end open.
func Parse(from, to, tz string) (Period, error) { return ParseShifted(from, to, tz, "") }

// ParseShifted is Parse for days that begin at a time of day, such as 04:00. An empty one is midnight.
func ParseShifted(from, to, tz, dayStart string) (Period, error) {
	shift, shiftErr := parseDayStart(cmp.Or(dayStart, "00:00"))
	zone, zoneErr := Zone(tz)
	first, fromErr := parseDate("from", cmp.Or(from, firstDate))
	last, toErr := parseDate("to", cmp.Or(to, lastDate))
	if err := cmp.Or(zoneErr, fromErr, toErr, shiftErr); err != nil {
		return Period{}, err
	}
	if first.After(last) {
		return Period{}, apierr.BadRequest("from %s is after to %s", from, to)
	}
	return Period{Start: DayStart(first.Add(shift), zone), End: DayStart(last.AddDate(0, 0, 1).Add(shift), zone), Zone: zone, DayStart: shift}, nil
}

func parseDayStart(text string) (time.Duration, error) {
	clock, err := time.Parse("15:04", text)
	if err != nil || clock.Minute()%15 != 0 {
		return 0, apierr.BadRequest("dayStart %.100q is not a time of day in quarter-hours, such as 04:00 or 05:30", text)
	}
	return time.Duration(clock.Hour())*time.Hour + time.Duration(clock.Minute())*time.Minute, nil
}

// Date returns the day on which t falls, such as "2026-03-01".
func (p Period) Date(t time.Time) string { return p.Day(t).Format(time.DateOnly) }

// Day returns the day on which t falls, as that date's midnight in UTC.
func (p Period) Day(t time.Time) time.Time {
	return latestShown(t, p.Zone).Add(-p.DayStart).Truncate(24 * time.Hour)
}

// latestShown returns the latest time that the zone's clocks have shown by t, as if it were in UTC.
// It stands still while an hour is repeated, so a day that begins within that hour begins once.
func latestShown(t time.Time, zone *time.Location) time.Time {
	shown := func(t time.Time) time.Time {
		_, offset := t.In(zone).Zone()
		return t.UTC().Add(time.Duration(offset) * time.Second)
	}
	if changed, _ := t.In(zone).ZoneBounds(); !changed.IsZero() {
		if before := shown(changed.Add(-time.Second)); before.After(shown(t)) {
			return before
		}
	}
	return shown(t)
}

// First returns the period's first date.
func (p Period) First() string { return p.Date(p.Start) }

// Last returns the period's last date.
func (p Period) Last() string { return p.Date(p.End.Add(-time.Second)) }

// Holds reports whether t lies within the period.
func (p Period) Holds(t time.Time) bool { return !t.Before(p.Start) && t.Before(p.End) }

// From returns the part of the period that begins with a date.
func (p Period) From(date string) (Period, error) {
	day, err := parseDate("from", date)
	if start := DayStart(day.Add(p.DayStart), p.Zone); start.After(p.Start) {
		p.Start = start
	}
	return p, err
}

// CutAfter splits the period at the end of a valid date.
func (p Period) CutAfter(date string) (through, later Period) {
	day, _ := parseDate("", date)
	through, later = p, p
	if end := DayStart(day.AddDate(0, 0, 1).Add(p.DayStart), p.Zone); end.Before(p.End) {
		through.End = end
	}
	if through.End.After(p.Start) {
		later.Start = through.End
	}
	return through, later
}

// parseDate returns the date's midnight in UTC.
func parseDate(name, text string) (time.Time, error) {
	day, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return day, apierr.BadRequest("%s %.100q is not a date such as 2026-03-01", name, text)
	}
	return day, nil
}

// DayStart returns the first instant at which the zone's clocks show the date of
// utcMidnight, which is what time.Parse makes of a date, or a later one.
// It searches, because a clock change can skip
// midnight or repeat it, and time.Date then gives either side.
func DayStart(utcMidnight time.Time, zone *time.Location) time.Time {
	const day = 24 * 60 * 60 // In seconds. No zone is this far from UTC.
	earliest := utcMidnight.Unix() - day
	seconds := sort.Search(2*day, func(i int) bool {
		return !latestShown(time.Unix(earliest+int64(i), 0), zone).Before(utcMidnight)
	})
	return time.Unix(earliest+int64(seconds), 0).UTC()
}
