package decode

import (
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

// Room, SQLite, PHP and other exporters spell a row's fields in the types that
// they have. The functions here rewrite such a field in the type that the API
// asks for. They leave alone a field that has that type already, and one that
// cannot be rewritten, which the entry's checks then reject.

var null = rawjson.Value("null")

// respellEvent rewrites the fields of an event, or of a run in runs:check.
func respellEvent(entry rawjson.Value) rawjson.Value {
	return entry.Replaced(func(name string, value rawjson.Value) rawjson.Value {
		switch name {
		case "runId":
			return value.IntegerAsText()
		case "seq", "lastSeq":
			return textAsNumber(value)
		case "occurredAt":
			return textAsMillis(value)
		case "payload":
			if value = TextAsJSON(value); string(value) == "[]" {
				return null // PHP's empty array is also its empty object.
			}
		}
		return value
	})
}

// textAsNumber turns "7" into 7.
func textAsNumber(v rawjson.Value) rawjson.Value {
	if inner := v.Embedded(); inner.IsNumber() {
		return inner
	}
	return v
}

// textAsMillis is textAsNumber for a time. "20260301" stays text, and so is rejected, not put in 1970.
func textAsMillis(v rawjson.Value) rawjson.Value {
	number := textAsNumber(v)
	if number.IsNumber() && !IsCompactTime(string(number)) {
		return number
	}
	return v
}

// TextAsJSON turns a text column into the object, array or null that it holds. An empty column is null.
func TextAsJSON(v rawjson.Value) rawjson.Value {
	switch inner := v.Embedded(); {
	case string(v) == `""` || string(inner) == "null":
		return null
	case inner.IsObject() || inner.IsArray():
		return inner
	}
	return v
}
