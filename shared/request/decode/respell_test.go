package decode

import (
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/rawjson"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestAnExportedEventIsTheCleanOne(t *testing.T) {
	const at, payload = `"2026-03-01T02:30:00Z"`, `{"a":1}`
	for _, c := range []struct{ old, exported, clean string }{
		{`"seq":1`, `"seq":"1"`, `"seq":1`}, {`"seq":1`, `"seq":"1.0"`, `"seq":1`},
		{at, `"1772332200000"`, at}, {`"run-42"`, `42`, `"42"`}, {`"run-42"`, `42.0`, `"42"`},
		{`"run-42"`, `18446744073709551615`, `"18446744073709551615"`},
		{payload, `"{\"a\":1}"`, payload}, {payload, `"{\n \"a\": \"caf\u00e9\\\/\"\n}"`, `{"a":"café\/"}`},
		{payload, `[]`, `null`}, {payload, `"[]"`, `null`}, {payload, `""`, `null`}, {payload, `"null"`, `null`},
	} {
		if got, want := decodeOne(t, c.old, c.exported), decodeOne(t, c.old, c.clean); got.Rejection != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v (%v), want %+v", c.exported, got, got.Rejection, want)
		}
	}
}

func TestAnExportedEventMeetsTheSameChecks(t *testing.T) {
	const at, payload = `"2026-03-01T02:30:00Z"`, `{"a":1}`
	nested := func(n int) string {
		return strconv.Quote(`{"a":` + strings.Repeat("[", n-2) + strings.Repeat("]", n-2) + `}`)
	}
	sized := func(n int) string { return strconv.Quote(`{"a":"` + strings.Repeat("x", n-len(clean)-1) + `"}`) }
	for _, c := range []struct{ old, exported, code string }{
		{`"seq":1`, `"seq":"100001"`, "invalid_seq"}, {`"seq":1`, `"seq":""`, "invalid_seq"},
		{at, `"20260301"`, "invalid_time"}, {at, `"20260301023000"`, "invalid_time"},
		{payload, `"hello"`, "invalid_payload"}, {payload, `"{\"a\":"`, "invalid_payload"}, {payload, `"[1]"`, "invalid_payload"},
		{payload, `"{\"a\":\"\ud800\"}"`, "invalid_encoding"},
		{payload, nested(wire.MaxDepth), ""}, {payload, nested(wire.MaxDepth + 1), "too_deep"}, {payload, nested(20_000), "too_deep"},
		{payload, sized(wire.MaxEntryBytes), ""}, {payload, sized(wire.MaxEntryBytes + 1), "entry_too_large"},
	} {
		if got := decodeOne(t, c.old, c.exported).Rejection; (got == nil) != (c.code == "") || got != nil && got.Code != c.code {
			t.Errorf("%.40s gave %v, want %q", c.exported, got, c.code)
		}
	}
}

func TestAnExportedRecordIsStoredAsTheCleanOne(t *testing.T) {
	sales, err := from(Sales, []byte(`{"local_id":7.0,"occurred_at":"1772332200000","total":"12.50","lines":"[{\"n\": 1}]","till":"3"}`))
	const sale = `{"local_id":"7","occurred_at":1772332200000,"total":"12.50","lines":[{"n":1}],"till":"3"}`
	if got := sales[0]; err != nil || got.Rejection != nil || string(got.Raw) != sale || got.LocalID != "7" || got.SpelledID != "7.0" {
		t.Errorf("the sale is %s, %+v, %v", got.Raw, got, err)
	}
	for voided, accepted := range map[string]bool{`0`: true, `"0"`: true, `"false"`: true, `1`: false, `"1"`: false, `"no"`: false} {
		movements, err := from(Movements, []byte(`{"movements":[{"local_id":8,"occurred_at":0,"product_id":1,"quantity":"-1","reason":"sale","voided":`+voided+`}]}`))
		if got := movements[0]; err != nil || got.SpelledID != "8" || (got.Rejection == nil) != accepted {
			t.Errorf("voided %s gave %+v, %v", voided, got, err)
		}
	}
}

func TestRecordsDifferInValueAndNotInSpelling(t *testing.T) {
	const held = `{"local_id":"7","occurred_at":"2026-03-01T02:30:00Z","total":0.50,"product_id":"10","paid":true,"code":"1.0","extra":{},"lines":[{"n":2}]}`
	for _, c := range [][3]string{
		{`0.50`, `"0.5"`, ""}, {`0.50`, `"+.500"`, ""}, {`0.50`, `5e-1,"note":null`, ""}, {`"10"`, `10.0`, ""}, {`"7"`, `7`, ""},
		{`"2026-03-01T02:30:00Z"`, `"1772332200000"`, ""}, {`02:30:00Z`, `09:30:00+07:00`, ""},
		{`true`, `1`, ""}, {`true`, `"1"`, ""}, {`{}`, `[]`, ""}, {`{}`, `"{}"`, ""}, {`"n":2`, `"n":"2"`, ""}, {`[{"n":2}]`, `"[{\"n\":2}]"`, ""},
		{`0.50`, `"-0.5"`, "total"}, {`"10"`, `"010"`, "product_id"}, {`"10"`, `"1e1"`, "product_id"}, {`"1.0"`, `"1"`, "code"},
		{`true`, `0`, "paid"}, {`true`, `2`, "paid"}, {`{}`, `null`, "extra"}, {`{}`, `0`, "extra"}, {`{}`, `"text"`, "extra"},
		{`:00Z`, `:01Z`, "occurred_at"}, {`"n":2`, `"m":2`, "lines"}, {`"n":2}`, `"n":2},{}`, "lines"}, {`0.50`, `1,"note":"x"`, "note total"},
	} {
		sent := rawjson.Value(strings.Replace(held, c[0], c[1], 1))
		for _, got := range [][]string{DifferingFields(sent, rawjson.Value(held)), DifferingFields(rawjson.Value(held), sent)} {
			if strings.Join(got, " ") != c[2] {
				t.Errorf("%s for %s differs in %q, want %q", c[1], c[0], got, c[2])
			}
		}
	}
}
