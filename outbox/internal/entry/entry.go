// Package entry reads the little that a device must know of a row's body, and tells whether two bodies are the same row.
package entry

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// The limits of a row. They are far above the service's, so that a row which it
// rejects is kept, and a person can correct it.
const (
	maxRowBytes = 16 << 20
	maxIDChars  = 1024
)

// noSeq is stored for a row without a usable seq.
const noSeq = -1

// event is the one kind of row that is not a record.
const event = "event"

// ErrUnreadable means that a body cannot be queued.
var ErrUnreadable = errors.New("unreadable row")

// Entry is a row's body and the little that the outbox reads from it. Judging
// the rest is the service's job.
type Entry struct {
	Kind       string
	ID, RunID  string
	Seq        int
	OccurredAt sql.NullInt64 // A record's, if it can be read.
	Body       []byte
}

func unreadable(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnreadable, fmt.Sprintf(format, args...))
}

// CheckKind returns an error unless kind can be the name of a kind of row.
func CheckKind(kind string) error {
	if !wire.ValidName(kind) {
		return fmt.Errorf("%q is no name of a kind: use up to %d lower-case letters, digits and dashes, starting with a letter", kind, wire.MaxNameChars)
	}
	if kind == "run" {
		return fmt.Errorf("%q is reserved; a run's rows are of the kind %s", kind, event)
	}
	return nil
}

// Parse reads the body of a row of some kind.
func Parse(kind string, raw []byte) (e Entry, err error) {
	body, err := ParseObject(raw)
	if err != nil {
		return Entry{}, err
	}
	e = Entry{Kind: kind, Seq: noSeq, Body: body}
	id := body.Get(idField(kind))
	if e.ID, err = idText(idField(kind), id); err != nil {
		return Entry{}, err
	}
	switch {
	case !id.Absent() && !id.IsString() && !id.IsNumber():
		return Entry{}, unreadable("%q is %s, and must be text or a number", idField(kind), typeName(id))
	case id.IsString() && e.ID == "":
		return Entry{}, unreadable("%q is empty", idField(kind))
	case e.ID == "":
		return Entry{}, unreadable("it has no %q, which a row of kind %s needs", idField(kind), kind)
	case kind != event:
		e.OccurredAt.Int64, e.OccurredAt.Valid = readTime(body.Get(timeField(kind)))
		return e, nil
	}
	seq := body.Get("seq")
	if seq.IsString() {
		seq = seq.Embedded()
	}
	if seq, ok := seq.Whole(); ok && seq >= 0 && seq <= wire.MaxSeq {
		e.Seq = int(seq)
	}
	e.RunID, err = idText("runId", body.Get("runId"))
	return e, err
}

// ParseObject returns a JSON object within the limits, without its whitespace.
func ParseObject(raw []byte) (rawjson.Value, error) {
	if !utf8.Valid(raw) {
		return nil, unreadable("it is not UTF-8 text")
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, raw); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	switch body := rawjson.Value(compact.Bytes()); {
	case !body.IsObject():
		return nil, unreadable("it is not a JSON object")
	case len(body) > maxRowBytes:
		return nil, unreadable("it has %d bytes, and the limit is %d", len(body), maxRowBytes)
	default:
		return body, nil
	}
}

// idText returns a string's content, a number's digits, or "".
func idText(field string, value rawjson.Value) (string, error) {
	text := string(value)
	if !value.IsNumber() {
		text = string(value.Unquoted())
	}
	if !utf8.ValidString(text) { // No acknowledgment could name it.
		return "", unreadable("%q holds half of a character", field)
	}
	if utf8.RuneCountInString(text) > maxIDChars {
		return "", unreadable("%q has over %d characters", field, maxIDChars)
	}
	return text, nil
}

// typeName is for a value that is neither text, a number nor null.
func typeName(value rawjson.Value) string {
	switch {
	case value.IsObject():
		return "an object"
	case value.IsArray():
		return "a list"
	}
	return string(value)
}

// The range of a time that is given as a number. A smaller one is probably in seconds.
const (
	minMillis = 10_000_000_000
	maxMillis = 253_402_300_799_999 // The end of the year 9999.
)

// readTime reads milliseconds since 1970, or RFC 3339. The text may have a space
// for its T, and an offset with no colon.
func readTime(value rawjson.Value) (millis int64, known bool) {
	if millis, whole := value.Whole(); whole {
		return millis, millis >= minMillis && millis <= maxMillis
	}
	text := strings.Replace(strings.ToUpper(string(value.Unquoted())), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UnixMilli(), t.UTC().Year() >= 0 && t.UnixMilli() <= maxMillis
		}
	}
	return 0, false
}

// Checksum is stored beside a body, to show whether it has been damaged.
func Checksum(body []byte) int64 { return int64(crc32.ChecksumIEEE(body)) }

// idField and timeField name the members that hold a row's id and its time.
func idField(kind string) string {
	if kind == event {
		return "id"
	}
	return "local_id"
}

func timeField(kind string) string {
	if kind == event {
		return "occurredAt"
	}
	return "occurred_at"
}

// Fold gives ids that the service takes for one the same spelling.
func Fold(kind, id string) string {
	if kind == event {
		return strings.ToLower(id)
	}
	return id
}
