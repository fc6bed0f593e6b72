package period_test

import (
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter/period"
)

func TestADayRunsBetweenItsZonesOwnMidnights(t *testing.T) {
	for _, c := range []struct {
		what, zone, date, start string
		hours                   float64
	}{
		{"the default", "", "2026-03-01", "2026-03-01T00:00:00Z", 24},
		{"a quarter-hour offset", "Asia/Kathmandu", "2026-03-01", "2026-02-28T18:15:00Z", 24},
		{"an unescaped plus", "Etc/GMT 7", "2026-03-01", "2026-03-01T07:00:00Z", 24},
		{"clocks going forward", "Europe/London", "2026-03-29", "2026-03-29T00:00:00Z", 23},
		{"a change of half an hour", "Australia/Lord_Howe", "2024-04-07", "2024-04-06T13:00:00Z", 24.5},
		{"no midnight", "America/Sao_Paulo", "2017-10-15", "2017-10-15T03:00:00Z", 23},
		{"two midnights", "America/Havana", "2023-11-05", "2023-11-05T04:00:00Z", 25},
		{"a day that was skipped", "Pacific/Apia", "2011-12-30", "2011-12-30T10:00:00Z", 0},
	} {
		p, err := period.Parse(c.date, c.date, c.zone)
		if start, hours := p.Start.Format(time.RFC3339), p.End.Sub(p.Start).Hours(); err != nil || start != c.start || hours != c.hours {
			t.Errorf("%s: the day starts at %s and lasts %v hours (%v); want %s and %v", c.what, start, hours, err, c.start, c.hours)
		}
	}
}

func TestARefusalNamesTheParameter(t *testing.T) {
	for _, c := range [][4]string{
		{"", "", "Asia/Nowhere", "tz"}, {"", "", "Local", "tz"}, {"", "", "+07:00", "tz"}, {"", "", "../etc/passwd", "tz"}, {"", "", "Asia", "tz"},
		{"01/03/2026", "", "", "from"}, {"", "2026-02-30", "", "to"}, {"2026-03-02", "2026-03-01", "", "from 2026-03-02 is after"},
	} {
		if _, err := period.Parse(c[0], c[1], c[2]); err == nil || !strings.HasPrefix(err.Error(), c[3]) {
			t.Errorf("%q gave %v", c, err)
		}
	}
}

func TestADayThatBeginsInARepeatedHourBeginsOnce(t *testing.T) {
	for _, c := range [][4]string{{"Europe/Paris", "2026-10-25", "02:30", "2026-10-25T00:30:00Z"}, {"America/New_York", "2026-11-01", "01:15", "2026-11-01T05:15:00Z"}} {
		p, err := period.ParseShifted(c[1], c[1], c[0], c[2])
		if start := p.Start.Format(time.RFC3339); err != nil || start != c[3] {
			t.Errorf("%q starts at %s: %v", c, start, err)
		}
		for at := p.Start.Add(-3 * time.Hour); at.Before(p.End.Add(time.Hour)); at = at.Add(15 * time.Minute) {
			if p.Holds(at) != (p.Date(at) == c[1]) {
				t.Errorf("in %q, %v is dated %s", c, at, p.Date(at))
			}
		}
	}
}
