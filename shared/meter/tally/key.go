package tally

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/row/event"
)

// Key names one count. It is bytes that sort by meter, level, time and group, and
// then by part and detail. docs/formats.md has the layout.
type Key string

// MeterID stands for a meter. A meter that is changed gets a new one.
type MeterID uint32

// Level is the length of a Span.
type Level byte

// The levels. What is counted in a quarter-hour is also counted in its day and month. All are of UTC.
const (
	Always  Level = 'a'
	Day     Level = 'd'
	Month   Level = 'm'
	Quarter Level = 'q'
)

// Span is a stretch of time: the Nth of its level since the year 0000 began.
type Span struct {
	Level Level
	N     uint32
}

const (
	quarterMillis = 15 * 60 * 1000
	dayMillis     = 24 * 60 * 60 * 1000
)

// SpanAt returns the span of a level that holds an instant. One before the year 0000 is in the first.
func SpanAt(level Level, millis int64) Span {
	var n int64
	switch since := max(0, millis-event.MinMillis); level {
	case Quarter:
		n = since / quarterMillis
	case Day:
		n = since / dayMillis
	case Month:
		t := time.UnixMilli(event.MinMillis + since).UTC()
		n = int64(t.Year())*12 + int64(t.Month()) - 1
	case Always:
	}
	return Span{level, uint32(n)} //nolint:gosec // 10,000 years have 350 million quarter-hours.
}

// Start returns the span's first instant.
func (s Span) Start() time.Time {
	switch s.Level {
	case Quarter:
		return time.UnixMilli(event.MinMillis + int64(s.N)*quarterMillis).UTC()
	case Day:
		return time.UnixMilli(event.MinMillis + int64(s.N)*dayMillis).UTC()
	default:
		return time.Date(int(s.N/12), time.Month(s.N%12+1), 1, 0, 0, 0, 0, time.UTC)
	}
}

// Next returns the span that follows.
func (s Span) Next() Span { return Span{s.Level, s.N + 1} }

// Part says what a key counts of a cell, which is a meter's group in a span.
type Part byte

// The parts. They sort in this order, and after the bytes that begin a group's value.
const (
	Total   Part = 0x10 // The rows with a usable value, and its sum.
	Skipped Part = 0x11 // The rows without one.
	Detail  Part = 0x12 // The rows with one particular value, which follows in the key.
	pastAll Part = 0x13
)

const (
	meterBytes = 4
	headBytes  = meterBytes + 1 + 4
)

// First returns a key that comes before all of a meter's, and after those of any lower meter.
func (id MeterID) First() Key { return Key(binary.BigEndian.AppendUint32(nil, uint32(id))) }

// At returns a key that comes before all of a meter's in a span, and after those of the span before.
func (id MeterID) At(span Span) Key {
	head := binary.BigEndian.AppendUint32(make([]byte, 0, headBytes), uint32(id))
	return Key(binary.BigEndian.AppendUint32(append(head, byte(span.Level)), span.N))
}

// Key returns the key of one part of a cell.
func (id MeterID) Key(span Span, group Group, part Part, detail string) Key {
	return id.At(span) + Key(group) + Key([]byte{byte(part)}) + Key(detail)
}

// Meter returns the key's meter.
func (k Key) Meter() MeterID { return MeterID(binary.BigEndian.Uint32([]byte(k[:meterBytes]))) }

// Span returns the key's span.
func (k Key) Span() Span {
	return Span{Level(k[meterBytes]), binary.BigEndian.Uint32([]byte(k[meterBytes+1 : headBytes]))}
}

// Split returns what follows the key's span.
func (k Key) Split() (group Group, part Part, detail string) {
	rest := string(k[headBytes:])
	end := 0
	for end < len(rest) && rest[end] < byte(Total) {
		end += valueLength(rest[end:])
	}
	if end >= len(rest) {
		return Group(rest), 0, ""
	}
	return Group(rest[:end]), Part(rest[end]), rest[end+1:]
}

// PastCell returns a key that comes after all of this key's cell, and before the next cell's.
func (k Key) PastCell() Key {
	group, _, _ := k.Split()
	return k[:headBytes+len(group)] + Key([]byte{byte(pastAll)})
}

// Group is the values by which a row is grouped, as bytes that sort as the values do.
type Group string

// The first byte of a value in a Group. Text follows its mark, and ends with a 0 byte.
const (
	nullMark = "\x01"
	textMark = "\x02"
	// Overflow is the group of what is past a limit on groups.
	Overflow Group = "\x03"
	// MaxGroupBytes keeps a key short enough to name a page in DynamoDB.
	MaxGroupBytes = 520
)

var (
	escaper   = strings.NewReplacer("\x00", "\x01\x01", "\x01", "\x01\x02")
	unescaper = strings.NewReplacer("\x01\x01", "\x00", "\x01\x02", "\x01")
)

// Null is the group of one value that is missing.
const Null Group = nullMark

// Text returns the group of one value. Groups are joined with +.
func Text(value string) Group { return Group(textMark + escaper.Replace(value) + "\x00") }

func valueLength(rest string) int {
	if rest[:1] != textMark {
		return 1
	}
	if end := strings.IndexByte(rest, 0); end >= 0 {
		return end + 1
	}
	return len(rest)
}

// Values splits a group into groups of one value.
func (g Group) Values() (values []Group) {
	for g != "" {
		n := valueLength(string(g))
		values, g = append(values, g[:n]), g[n:]
	}
	return values
}

// Text returns the text of a group of one value, or false if that is missing.
func (g Group) Text() (string, bool) {
	text, isText := strings.CutPrefix(string(g), textMark)
	if !isText {
		return "", false
	}
	return unescaper.Replace(strings.TrimSuffix(text, "\x00")), true
}

// anonymous returns the key with null for every value of its group.
func (k Key) anonymous() Key {
	group, _, _ := k.Split()
	if group == Overflow {
		return k
	}
	return k[:headBytes] + Key(strings.Repeat(nullMark, len(group.Values()))) + k[headBytes+len(group):]
}
