package ui

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/meter/period"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	// chosenZoneCookie holds the zone that the viewer chose, if they did.
	chosenZoneCookie = "counterfoil-zone"
	// browserZoneCookie holds the browser's own zone. assets/zone.js sets it.
	browserZoneCookie = "counterfoil-browser-zone"
	zoneCookieSeconds = 400 * 24 * 60 * 60 // The longest that browsers keep a cookie.

	// A clock that was reset counts from 1970, and seconds that are read as milliseconds fall in that year too.
	earliestLikelyYear = 1990
	latestLikelyYear   = 2100
)

// zoneChoice is the viewer's time zone, as the footer shows it.
type zoneChoice struct {
	Name   string // Such as Asia/Bangkok.
	Chosen bool   // False if it is the browser's, or UTC for want of one.
	Action string // Where the form that changes it posts.
}

func loadZone(name string) (*time.Location, error) {
	zone, err := period.Zone(strings.ReplaceAll(name, " ", "_"))
	if err != nil {
		return nil, apierr.BadRequest("%.60q is not a time zone such as Asia/Bangkok, America/New_York or UTC; letter case matters", name)
	}
	return zone, nil
}

// viewersZone returns the zone that the viewer chose, or else the browser's, or else UTC.
func viewersZone(r *http.Request) (zone *time.Location, chosen bool) {
	for _, name := range []string{chosenZoneCookie, browserZoneCookie} {
		cookie, err := r.Cookie(name)
		if err != nil {
			continue
		}
		if zone, err := loadZone(cookie.Value); err == nil {
			return zone, name == chosenZoneCookie
		}
	}
	return time.UTC, false
}

// ChooseZone keeps the posted zone in a cookie. An empty one goes back to the browser's.
func (v *Visit) ChooseZone() error {
	cookie := &http.Cookie{Name: chosenZoneCookie, Path: "/", MaxAge: -1, Secure: v.Secure(), HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if name := strings.TrimSpace(v.R.PostFormValue("zone")); name != "" {
		zone, err := loadZone(name)
		if err != nil {
			return err
		}
		cookie.Value, cookie.MaxAge = zone.String(), zoneCookieSeconds
	}
	http.SetCookie(v.W, cookie)
	v.Redirect(v.Relative(v.Back("/")))
	return nil
}

// Moment is an instant in the viewer's zone. The template "when" shows one.
type Moment struct{ time.Time }

func (v *Visit) Moment(t time.Time) Moment { return Moment{t.In(v.Zone)} }

// MomentOf reads a time that the service wrote. An absent one is the zero moment.
func (v *Visit) MomentOf(text string) Moment { return v.Moment(ParseTime(text)) }

// ParseTime reads a time that the service wrote. An absent one is the zero time.
func ParseTime(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, text)
	return t
}

func (m Moment) Day() string     { return m.Format(DayLayout) }
func (m Moment) Clock() string   { return m.Format(time.TimeOnly) }
func (m Moment) Precise() string { return m.Format(DayLayout + " 15:04:05.000") }
func (m Moment) Exact() string   { return wire.FormatTime(m.Time) }

// Doubt explains a time that is too early to be true, and is empty for any other.
func (m Moment) Doubt() string {
	if m.IsZero() || m.Year() >= earliestLikelyYear {
		return ""
	}
	ifSeconds := Moment{time.Unix(m.UnixMilli(), 0).In(m.Location())}
	if ifSeconds.Year() < earliestLikelyYear || ifSeconds.Year() > latestLikelyYear {
		return "The device’s clock was probably reset, or never set."
	}
	return fmt.Sprintf("The device’s clock was reset, or it sent seconds where milliseconds are expected. As seconds, the time is %s %s.",
		ifSeconds.Day(), ifSeconds.Clock())
}

func (v *Visit) Today() string { return v.Now().In(v.Zone).Format(time.DateOnly) }

// clockOffAfter is the skew from which a device's clock is said to be off. A
// report that is slow on its way looks like a clock that is a little behind.
const clockOffAfter = 2 * time.Minute

// ClockOff says how far a device's clock is off, to the nearest minute, or returns "" if it is about right.
func ClockOff(d devices.Device) string {
	if d.ClockSkewSeconds == nil {
		return ""
	}
	seconds, direction := *d.ClockSkewSeconds, " ahead"
	if seconds < 0 {
		seconds, direction = -seconds, " behind"
	}
	if seconds < int64(clockOffAfter.Seconds()) {
		return ""
	}
	return Span((seconds+30)/60*time.Minute.Milliseconds()) + direction
}
