// Package decode decodes request bodies. A body that cannot be read is refused
// whole; an entry that is wrong is rejected alone, by field and value.
package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Object checks that a body is one JSON object.
func Object(body []byte) (rawjson.Value, error) {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	if len(bytes.TrimSpace(body)) == 0 {
		return nil, apierr.BadRequest("the body is empty; send a JSON object")
	}
	object, err := rawjson.Compact(body)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		at := min(max(int(syntax.Offset)-1, 0), len(body))
		line := 1 + bytes.Count(body[:at], []byte("\n"))
		cause := err.Error()
		if bytes.HasPrefix(body[at:], []byte("NaN")) || bytes.HasPrefix(body[at:], []byte("Infinity")) {
			cause = "JSON has no NaN or Infinity; send null or a string"
		}
		return nil, apierr.BadRequest("the body is not one JSON object in UTF-8: line %d, byte %d: %s", line, syntax.Offset, cause)
	}
	if !object.IsObject() {
		return nil, apierr.BadRequest("the body is %s, not a JSON object", show(object))
	}
	return object, nil
}

// List returns the elements of the array that a body holds under name.
func List(object rawjson.Value, name string, limit int) ([]rawjson.Value, error) {
	var array rawjson.Value
	if repeated := pick(object, field{name, &array}); repeated != "" {
		return nil, apierr.BadRequest("the body has %q twice; send one list", name)
	}
	if !array.IsArray() {
		return nil, apierr.BadRequest(`%s is %s; the body must be {"%s":[…]}`, name, show(array), name)
	}
	var elements []rawjson.Value
	for element := range array.Elements() {
		if len(elements) == limit {
			return nil, apierr.TooLarge("%s has more than %d entries; send them in several requests", name, limit)
		}
		elements = append(elements, element)
	}
	return elements, nil
}

type field struct {
	name string
	into *rawjson.Value
}

// pick fills fields from an object, leaving out nulls. It returns the name of a
// field that is given two different values, which is ambiguous.
func pick(object rawjson.Value, fields ...field) (repeated string) {
	for key, value := range object.Members() {
		name := key.Unquoted()
		for _, f := range fields {
			if f.name != string(name) || value.Absent() {
				continue
			}
			if *f.into == nil {
				*f.into = value
			} else if !bytes.Equal(*f.into, value) {
				repeated = string(name) // Returning f.name would move every caller's fields to the heap.
			}
		}
	}
	return repeated
}

// readEntry picks an entry's fields, and applies the rules that all entries share.
func readEntry(raw rawjson.Value, fields ...field) *apierr.Error {
	repeated := pick(raw, fields...)
	switch {
	case !raw.IsObject():
		return apierr.Invalid("invalid_entry", "the entry is %s, not an object", show(raw))
	case raw.DeeperThan(wire.MaxDepth):
		return apierr.Invalid("too_deep", "the entry's JSON is nested more than %d levels deep", wire.MaxDepth)
	case len(raw) > wire.MaxEntryBytes:
		return apierr.Invalid("entry_too_large", "the entry is %d bytes; the limit is %d (256 KiB)", len(raw), wire.MaxEntryBytes)
	case !utf8.Valid(raw):
		return apierr.Invalid("invalid_encoding", "the entry has bytes that are not UTF-8; send it as UTF-8")
	case repeated != "":
		return apierr.Invalid("invalid_entry", "%s is given twice, with different values", repeated)
	}
	return nil
}

// show quotes a value for a message, cut short.
func show(v rawjson.Value) string {
	const most = 160
	switch {
	case len(v) == 0:
		return "missing"
	case len(v) > most:
		return string(bytes.ToValidUTF8(v[:most], nil)) + "…"
	default:
		return string(bytes.ToValidUTF8(v, []byte("\uFFFD")))
	}
}

// Wrong rejects a field that is missing, or that is not what it must be.
func Wrong(code, name string, v rawjson.Value, want string) *apierr.Error {
	if v.Absent() {
		return apierr.Invalid(code, "%s is missing; it must be %s", name, want)
	}
	return apierr.Invalid(code, "%s %s is not %s", name, show(v), want)
}

// shortText returns a string of 1 to maxChars characters.
func shortText(v rawjson.Value, maxChars int) (string, bool) {
	text, ok := v.Text()
	return text, ok && text != "" && utf8.RuneCountInString(text) <= maxChars
}

// spelledID is an entry's id as the acknowledgment names it, or "" if it has none worth echoing.
func spelledID(v rawjson.Value) string {
	if id, ok := shortText(v, 1024); ok {
		return id
	}
	return ""
}
