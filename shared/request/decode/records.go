package decode

import (
	"slices"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	// MaxKeyChars bounds a local_id, and other ids that become part of a key.
	MaxKeyChars = 128
	// KeyRule says what such an id must be.
	KeyRule = "a string of 1 to 128 characters, or an integer"
)

// Record is one entry of an upload of records.
type Record struct {
	SpelledID string // How the acknowledgment names it.
	LocalID   string
	Rejection *apierr.Error // If set, the rest is not to be used.
	Raw       rawjson.Value // As it was sent, unless it had to be respelled.
}

// Field is a field that a kind of record has beside local_id and occurred_at.
type Field struct {
	Name string
	// Check rejects a value, which may be absent. It may be nil.
	Check func(rawjson.Value) *apierr.Error
	// Respell rewrites a value that a database has exported in another type. It may be nil.
	Respell func(rawjson.Value) rawjson.Value
	// Plain returns the spelling by which two values are compared. It may be nil.
	Plain func(rawjson.Value) rawjson.Value
}

// Shape is the built-in rules for the fields of one kind, in the order in which they are checked.
type Shape []Field

var everyRecord = Shape{
	{Name: "local_id", Respell: rawjson.Value.IntegerAsText, Plain: rawjson.Value.IntegerAsText, Check: func(id rawjson.Value) *apierr.Error {
		if _, ok := shortText(id, MaxKeyChars); !ok {
			return Wrong("invalid_id", "local_id", id, KeyRule)
		}
		return nil
	}},
	{Name: "occurred_at", Respell: textAsMillis, Plain: asMillis, Check: func(at rawjson.Value) *apierr.Error {
		_, rejection := instant("occurred_at", at)
		return rejection
	}},
}

func (s Shape) field(name string) Field {
	for _, fields := range []Shape{everyRecord, s} {
		if i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name }); i >= 0 {
			return fields[i]
		}
	}
	return Field{}
}

// List returns the decoder of a body that lists records under a name.
func (s Shape) List(name string) func(rawjson.Value) ([]Record, error) {
	return func(body rawjson.Value) ([]Record, error) {
		raws, err := List(body, name, wire.MaxEntries)
		return s.Records(raws...), err
	}
}

// Records decodes entries.
func (s Shape) Records(raws ...rawjson.Value) []Record {
	fields := slices.Concat(everyRecord, s)
	records := make([]Record, len(raws))
	for i, raw := range raws {
		r := &records[i]
		r.Raw = raw
		if fields.check(r) != nil { // Most entries are clean, and are read only once.
			r.Raw = raw.Replaced(s.respell)
			r.Rejection = fields.check(r)
		}
		r.SpelledID = r.LocalID
		// An outbox knows a row by the digits that it sent, such as 7.0.
		if id := raw.Get("local_id"); id.IsNumber() && r.LocalID != "" {
			r.SpelledID = string(id)
		}
	}
	return records
}

func (s Shape) respell(name string, value rawjson.Value) rawjson.Value {
	if respell := s.field(name).Respell; respell != nil {
		return respell(value)
	}
	return value
}

// check applies a shape that begins with everyRecord.
func (s Shape) check(r *Record) *apierr.Error {
	names := make([]string, len(s))
	for i, f := range s {
		names[i] = f.Name
	}
	values, rejection := Entry(r.Raw, names...)
	r.LocalID = spelledID(values[0])
	for i := 0; rejection == nil && i < len(s); i++ {
		if s[i].Check != nil {
			rejection = s[i].Check(values[i])
		}
	}
	return rejection
}

// First returns a field of a stored record: the first of that name that is not null, which is the one that was checked.
func First(record rawjson.Value, name string) rawjson.Value {
	for key, value := range record.Members() {
		if !value.Absent() && string(key.Unquoted()) == name {
			return value
		}
	}
	return nil
}

// OccurredAt returns the time of a record that has been accepted, in milliseconds.
func OccurredAt(record rawjson.Value) (int64, error) {
	millis, rejection := instant("occurred_at", First(record, "occurred_at"))
	if rejection != nil {
		return 0, rejection
	}
	return millis, nil
}

// CheckNewTime rejects a record whose time is a number that is probably seconds. A
// record that is held already may have one, so this is not among the rules of a Shape.
func CheckNewTime(record rawjson.Value) *apierr.Error {
	if n, whole := First(record, "occurred_at").Whole(); whole && n >= 1e9 && n < 1e10 {
		return apierr.Invalid("invalid_time", "occurred_at %d would be in 1970, so it is probably seconds; send milliseconds (%[1]d000) or an RFC 3339 time", n)
	}
	return nil
}

// Key reads an id that becomes part of a key. It spells 85123, 85123.0 and "85123" alike.
func Key(v rawjson.Value) (string, bool) { return shortText(v.IntegerAsText(), MaxKeyChars) }

// Entry picks some fields of an entry, and applies the rules that all entries share.
func Entry(raw rawjson.Value, names ...string) ([]rawjson.Value, *apierr.Error) {
	values, picked := make([]rawjson.Value, len(names)), make([]field, len(names))
	for i, name := range names {
		picked[i] = field{name, &values[i]}
	}
	return values, readEntry(raw, picked...)
}
