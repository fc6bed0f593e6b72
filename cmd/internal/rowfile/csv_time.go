package rowfile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows has no zone files.

	"github.com/ncruces/go-strftime"

	"github.com/counterfoil/counterfoil/shared/request/decode"
)

// TimeFormat says how a file writes its times. The zero value reads those that
// need no explaining: RFC 3339 with an offset, and milliseconds since 1970.
type TimeFormat struct {
	pattern string         // As strftime takes it.
	zone    *time.Location // Of times with no offset.
}

// NewTimeFormat takes a strftime pattern and an IANA zone. Either may be empty.
func NewTimeFormat(pattern, zone string) (f TimeFormat, err error) {
	f.pattern = pattern
	if zone != "" {
		if f.zone, err = time.LoadLocation(zone); err != nil {
			return f, fmt.Errorf("--tz %q is not an IANA time zone, such as Asia/Bangkok or UTC; letter case matters", zone)
		}
	}
	if pattern == "" {
		return f, nil
	}
	if strings.Contains(pattern, "%Z") || strings.Contains(pattern, "%+") {
		return f, errors.New("--time-format cannot read a zone's name, since several zones share each; write it as plain text, and give --tz")
	}
	sample := time.Date(2026, time.November, 23, 0, 0, 0, 0, time.UTC)
	if read, err := strftime.Parse(pattern, strftime.Format(pattern, sample)); err != nil || !read.Equal(sample) {
		return f, fmt.Errorf("--time-format %q must give the year, the month and the day, and %%p with %%I, as in '%%m/%%d/%%Y %%H:%%M'", pattern)
	}
	return f, nil
}

// read returns a cell's time in RFC 3339, as it was written if it is that already.
func (f TimeFormat) read(cell string) (string, error) {
	if _, err := time.Parse(time.RFC3339, cell); err == nil {
		return cell, nil
	}
	if cell == "" {
		return "", fmt.Errorf("this row has no %s", timeField)
	}
	at, hasOffset, ok := f.parse(cell)
	switch {
	case !ok && f.pattern != "":
		return "", fmt.Errorf("%s %.40q does not fit --time-format %q", timeField, cell, f.pattern)
	case !ok:
		return "", fmt.Errorf("%s %.40q is not RFC 3339, and the order of day and month is never guessed; give it with --time-format, such as '%%m/%%d/%%Y %%H:%%M'", timeField, cell)
	case !hasOffset && f.zone == nil:
		return "", fmt.Errorf("%s %.40q has no UTC offset; name its zone with --tz, such as Europe/London or UTC", timeField, cell)
	case !hasOffset:
		at = time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), f.zone)
	}
	return at.Format(time.RFC3339Nano), nil
}

// millisDigits is the length of a count of milliseconds from the year 2001 to 2286.
const millisDigits = 13

// parse reads a time with no offset as UTC.
func (f TimeFormat) parse(cell string) (at time.Time, hasOffset, ok bool) {
	if f.pattern != "" {
		at, err := strftime.Parse(f.pattern, cell)
		return at, strings.Contains(f.pattern, "%z") || strings.Contains(f.pattern, "%:z"), err == nil
	}
	if millis, err := strconv.ParseUint(cell, 10, 63); err == nil && len(cell) == millisDigits {
		return time.UnixMilli(int64(millis)).UTC(), true, true
	}
	// The cell may lack nothing, an offset, or a time of day too.
	for _, missing := range []string{"", "Z", "T00:00Z"} {
		if at, err := decode.ParseTime(cell + missing); err == nil {
			return at, missing == "", true
		}
	}
	return time.Time{}, false, false
}
