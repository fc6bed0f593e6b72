package decode

import (
	"errors"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

var (
	errNotTime  = errors.New("is not an RFC 3339 time, such as 2026-03-01T09:30:00+07:00")
	errNoOffset = errors.New("has no UTC offset, so it is ambiguous; end it with Z or an offset such as +07:00")
)

// ParseTime reads RFC 3339, and the unambiguous near misses that Java and
// PostgreSQL print: a space for the T, no seconds, +0700 and +07.
func ParseTime(text string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, nil
	}
	const dateLen, minuteLen = len("2006-01-02"), len("2006-01-02T15:04")
	text = strings.ToUpper(text)
	if len(text) > dateLen && text[dateLen] == ' ' {
		text = text[:dateLen] + "T" + text[dateLen+1:]
	}
	var leap time.Duration
	if len(text) > minuteLen && strings.HasPrefix(text[minuteLen:], ":60") {
		text, leap = text[:minuteLen]+":59"+text[minuteLen+3:], time.Second
	}
	for _, local := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		for _, offset := range []string{"Z07:00", "Z0700", "Z07"} {
			if t, err := time.Parse(local+offset, text); err == nil {
				return t.Add(leap), nil
			}
		}
		if _, err := time.Parse(local, text); err == nil {
			return time.Time{}, errNoOffset
		}
	}
	return time.Time{}, errNotTime
}

// IsCompactTime reports whether digits spell a recent date, or a date and time,
// without separators: 20260301 or 20260301093000.
func IsCompactTime(digits string) bool {
	for _, layout := range []string{"20060102", "200601021504", "20060102150405"} {
		if t, err := time.Parse(layout, digits); err == nil && t.Year() >= 1970 && t.Year() < 2200 {
			return true
		}
	}
	return false
}

// instant reads a device's time, in milliseconds since 1970.
func instant(name string, v rawjson.Value) (int64, *apierr.Error) {
	const code = "invalid_time"
	millis, ok := v.Whole()
	if v.IsString() {
		t, err := ParseTime(string(v.Unquoted()))
		if err != nil {
			return 0, apierr.Invalid(code, "%s %s %v", name, show(v), err)
		}
		millis, ok = t.UnixMilli(), true
	}
	if !ok {
		return 0, Wrong(code, name, v, "an RFC 3339 time or whole milliseconds since 1970")
	}
	if millis < event.MinMillis || millis > event.MaxMillis {
		return 0, apierr.Invalid(code, "%s %s is outside the years 0000 to 9999; a number counts milliseconds since 1970", name, show(v))
	}
	return millis, nil
}
