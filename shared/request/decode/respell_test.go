package decode

import (
	"reflect"
	"strconv"
	"strings"
	"testing"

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
