package decode

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const clean = `{"id":"0b0f6c1e-7f0a-4c57-9d0e-5a2f3c9b8e11","runId":"run-42","seq":1,"type":"RunStarted","occurredAt":"2026-03-01T02:30:00Z","payload":{"a":1}}`

func decodeOne(t *testing.T, old, replacement string) Event {
	t.Helper()
	if !strings.Contains(clean, old) {
		t.Fatalf("the sample has no %s", old)
	}
	entries, err := from(Events, []byte(`{"events":[`+strings.Replace(clean, old, replacement, 1)+`]}`))
	if err != nil {
		t.Fatal(err)
	}
	return entries[0]
}

func TestSpellingsOfClientLibrariesGiveTheSameEvent(t *testing.T) {
	const at = `"2026-03-01T02:30:00Z"`
	want := decodeOne(t, "{", "{")
	for _, c := range [][2]string{
		{`"seq":1`, `"seq":1.0`}, {`"seq":1`, `"seq":null,"\u0073eq":1`}, {`"seq":1`, `"seq":1,"extra":{"seq":2}`},
		{`run-42`, `run\u002d42`}, {`{"a":1}`, "{\r\n\t\"a\" : 1\r\n}"},
		{at, `"2026-03-01T09:30:00.000+07:00"`}, {at, `"2026-03-01T02:30:00.000999999Z"`}, {at, `"2026-03-01t02:30:00z"`},
		{at, `1772332200000`}, {at, `1.7723322E12`}, {at, `"2026-03-01 09:30:00+07"`}, {at, `"2026-03-01T09:30:00.000+0700"`},
		{at, `"2026-03-01T02:30Z"`}, {at, `"2026-03-01T02:29:60Z"`},
	} {
		if got := decodeOne(t, c[0], c[1]); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v (%v)", c[1], got, got.Rejection)
		}
	}
}

func TestRejectionNamesTheFieldAndTheValue(t *testing.T) {
	const at = `"2026-03-01T02:30:00Z"`
	for _, c := range []struct{ old, replacement, code, says string }{
		{`0b0f6c1e-`, `nope-`, "invalid_id", `id "nope-7f0a`},
		{`"id":`, `"Id":`, "invalid_id", "id is missing"},
		{`"run-42"`, `"a b"`, "invalid_run_id", `runId "a b"`},
		{`"run-42"`, `".."`, "invalid_run_id", `runId ".."`},
		{`"run-42"`, `4.2`, "invalid_run_id", `runId 4.2`},
		{`run-42`, strings.Repeat("r", 129), "invalid_run_id", "1 to 128"},
		{`"seq":1`, `"seq":-1`, "invalid_seq", "seq -1"},
		{`"seq":1`, `"seq":1.5`, "invalid_seq", "seq 1.5"},
		{`"seq":1`, `"seq":"one"`, "invalid_seq", `seq "one"`},
		{`"seq":1`, `"seq":100001`, "invalid_seq", "seq 100001"},
		{`"seq":1`, `"seq":1,"seq":2`, "invalid_entry", "seq is given twice"},
		{`RunStarted`, ``, "invalid_type", `type ""`},
		{`RunStarted`, strings.Repeat("ก", 65), "invalid_type", "1 to 64"},
		{at, `"03/01/2026"`, "invalid_time", `occurredAt "03/01/2026" is not an RFC 3339 time`},
		{at, `"2026-03-01T02:30:00.250"`, "invalid_time", "no UTC offset"},
		{at, `"٢٠٢٦-٠٣-٠١T٠٢:٣٠:٠٠Z"`, "invalid_time", `occurredAt "٢٠٢٦`},
		{at, `1772332200.25`, "invalid_time", "whole milliseconds"},
		{at, `1772332200000000`, "invalid_time", "outside the years"},
		{at, `"0000-01-01T00:00:00+07:00"`, "invalid_time", "outside the years"},
		{`{"a":1}`, `[1]`, "invalid_payload", "payload [1]"},
		{`{"a":1}`, "{\"a\":\"caf\xe9\"}", "invalid_encoding", "UTF-8"},
		{clean, `null`, "invalid_entry", "null"},
	} {
		got := decodeOne(t, c.old, c.replacement).Rejection
		if got == nil || got.Status != 422 || got.Code != c.code || !strings.Contains(got.Message, c.says) {
			t.Errorf("%s gave %+v, want %s saying %q", c.replacement, got, c.code, c.says)
		}
	}
}

func TestEntryLimitsAreExact(t *testing.T) {
	sized := func(n int) string { return `"` + strings.Repeat("x", n-len(clean)-1) + `"` }
	nested := func(n int) string { return strings.Repeat("[", n-2) + strings.Repeat("]", n-2) }
	for _, c := range []struct{ value, code string }{
		{sized(wire.MaxEntryBytes), ""}, {sized(wire.MaxEntryBytes + 1), "entry_too_large"},
		{nested(wire.MaxDepth), ""}, {nested(wire.MaxDepth + 1), "too_deep"}, {nested(1_000_000), "too_deep"},
	} {
		got := decodeOne(t, `"a":1`, `"a":`+c.value)
		if (got.Rejection == nil) != (c.code == "") || c.code != "" && got.Rejection.Code != c.code || got.SpelledID == "" {
			t.Errorf("a value of %d bytes gave %v and id %q, want %q", len(c.value), got.Rejection, got.SpelledID, c.code)
		}
	}
	if got := decodeOne(t, `"seq":1`, `"seq":100000`); got.Rejection != nil {
		t.Error(got.Rejection)
	}
}

func TestUnreadableBodyIsRefusedWhole(t *testing.T) {
	for body, says := range map[string]string{
		"": "empty", "[]": "not a JSON object", "{}": "events is missing", `{"events":{}}`: "events is {}",
		"{\n\"events\":[,]}": "line 2", `{"events":[]}{}`: "after top-level", `{"events":[1],"events":[]}`: "twice",
		`{"events":[{"n":NaN}]}`: "no NaN", `{"events":[{"n":-Infinity}]}`: "or Infinity",
		"\xff\xfe{\x00}\x00": "UTF-8",
		`{"events":[` + strings.Repeat("1,", wire.MaxEntries) + `1]}`: "more than 200",
	} {
		if _, err := from(Events, []byte(body)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%.30q gave %v, want %q", body, err, says)
		}
	}
	if entries, err := from(Events, []byte("\uFEFF"+`{"events":[`+clean+"]}\r\n")); err != nil || len(entries) != 1 {
		t.Errorf("a byte order mark gave %v", err)
	}
}

func FuzzRequest(f *testing.F) {
	f.Add([]byte(`{"events":[` + clean + `,{"id":"\ud83d\ude00\ud800","seq":1e2,"occurredAt":"2026-03-01 02:30:60+07"},[]]}`))
	f.Add([]byte(`{"records":[{"local_id":"a","occurred_at":0,"total":"1.5","lines":[]}],"runs":[{"runId":"r","lastSeq":1}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		entries, err1 := from(Events, body)
		_, err2 := from(Shape{}.List("records"), body)
		_, err3 := from(RunTails, body)
		for _, err := range []error{err1, err2, err3} {
			if _, refused := errors.AsType[*apierr.Error](err); err != nil && !refused {
				t.Fatalf("%v is not a refusal", err)
			}
		}
		for _, e := range entries {
			if e.Rejection != nil {
				if !utf8.ValidString(e.Rejection.Message) {
					t.Fatalf("message %q is not text", e.Rejection.Message)
				}
				continue
			}
			// What is read back must be accepted again, as the same event.
			text, err := json.Marshal(map[string][]wire.Event{"events": {e.Event.Wire(e.RunID)}})
			again, againErr := from(Events, text)
			if err != nil || againErr != nil || again[0].Rejection != nil || !same(again[0].Event, e.Event) {
				t.Fatalf("%s did not come back: %v, %v, %+v", text, err, againErr, again)
			}
		}
	})
}

func same(a, b event.Event) bool {
	equal := rawjson.Equal(a.Payload, b.Payload)
	a.Payload, b.Payload = nil, nil
	return equal && reflect.DeepEqual(a, b)
}

func from[T any](decodeEntries func(rawjson.Value) ([]T, error), body []byte) ([]T, error) {
	entries, _, err := Upload(body, decodeEntries)
	return entries, err
}
