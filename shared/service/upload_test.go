package service_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/counterfoil/counterfoil/shared/wire"
)

func same[T any](w *world, what string, got, want T) {
	w.Helper()
	if !reflect.DeepEqual(got, want) {
		w.Errorf("%s is %+v, want %+v", what, got, want)
	}
}

func ids(run string, seqs ...int) []string {
	list := []string{}
	for _, seq := range seqs {
		list = append(list, idOf(run, seq))
	}
	return list
}

func (w *world) usageIs(runs, events, steps int) {
	w.Helper()
	w.reads("/v1/usage", fmt.Sprintf(`{"months":[{"month":"2026-03","runs":%d,"events":%d,"steps":%d}]}`, runs, events, steps))
}

func gzipped(text string) string {
	var out bytes.Buffer
	zip := gzip.NewWriter(&out)
	_, _ = zip.Write([]byte(text))
	_ = zip.Close()
	return out.String()
}

func TestAnOverlappingBatchAcceptsOnlyWhatIsNew(t *testing.T) {
	w := newWorld(t)
	w.store(steps("a", 1, 2)...)
	ack := w.upload(http.StatusOK, steps("a", 1, 3)...)
	same(w, "the acknowledgment", ack, wire.Ack{
		History:  ack.History,
		Received: ids("a", 1, 2, 3), Accepted: ids("a", 3), Duplicates: ids("a", 1, 2),
		Rejected: []wire.Rejection{}, Retry: []string{}, Gaps: []wire.Gap{},
	})
	w.derive()
	w.usageIs(1, 3, 2)
}

func TestAnEventRepeatedInOneRequestIsStoredAndListedOnce(t *testing.T) {
	w, events := newWorld(t), steps("a", 1, 2)
	ack := w.upload(http.StatusOK, events[0], events[1], events[0])
	same(w, "accepted and duplicates", [][]string{ack.Received, ack.Accepted, ack.Duplicates}, [][]string{ids("a", 1, 2), ids("a", 1, 2), {}})
	w.reads("/v1/runs/a/events", list("events", events...))
}

func TestAFailedPutOrWakeUpLeavesNoMarkWithoutTheEvent(t *testing.T) {
	for operation, first := range map[string]int{"query": 503, "put": 503, "wake": 200} {
		w := newWorld(t)
		w.failing(operation, 100, false)
		if ack := w.upload(first, steps("a", 1, 1)...); first == http.StatusServiceUnavailable {
			same(w, "retry", ack.Retry, ids("a", 1))
			same(w, "received", ack.Received, []string{})
		}
		w.intercept = nil
		w.store(steps("a", 1, 1)...)
		w.usageIs(1, 1, 0)
	}
}

func TestAPutThatCommitsAndThenFailsIsAccepted(t *testing.T) {
	w := newWorld(t)
	w.failing("put", 1, true)
	same(w, "accepted", w.upload(http.StatusOK, steps("a", 1, 2)...).Accepted, ids("a", 1, 2))
	same(w, "the number of slots", len(w.items("log|")), 1)
}

func TestAnIDIsOneEventInEitherCaseAndAcknowledgedAsSpelled(t *testing.T) {
	w, lower := newWorld(t), steps("a", 1, 1)[0]
	upperID := strings.ToUpper(idOf("a", 1))
	same(w, "accepted", w.upload(http.StatusOK, strings.Replace(lower, idOf("a", 1), upperID, 1)).Accepted, []string{upperID})
	same(w, "duplicates", w.upload(http.StatusOK, lower).Duplicates, ids("a", 1))
	w.reads("/v1/runs/a/events", list("events", lower))
}

func TestPayloadsComeBackByteForByteFromTableAndArchive(t *testing.T) {
	w := newWorld(t)
	sent := event("a", 1, "Note", `{"order":9007199254740995,"price":12.50,"z":1,"a":"\u0000\ud800<&>\u003d é`+"\u2028"+`","z":1E3}`)
	w.store(strings.ReplaceAll(sent, `,"`, ",\r\n  \""))
	w.reads("/v1/runs/a/events", list("events", sent))
	same(w, "slots archived", w.wait(31*day).Archived, 1)
	w.reads("/v1/runs/a/events", list("events", sent))
}

func TestAnotherSpellingIsADuplicateAndAnotherValueAConflict(t *testing.T) {
	held := event("a", 2, "Note", `{"n":12.50,"s":"=\ud800"}`)
	for _, c := range []struct{ old, new, conflict string }{
		{`{"n":12.50,"s":"=\ud800"}`, `{"s":"\u003d\ud800","n":1.25e1}`, ""},
		{`12:00:02.000Z`, `19:00:02+07:00`, ""},
		{`12.50`, `12.51`, "different content, in: payload.n"},
		{`\ud800`, `\ud801`, "different content, in: payload.s"},
		{`"Note"`, `"note"`, "different content, in: type"},
		{`02.000Z`, `02.001Z`, "different content, in: occurredAt"},
		{`"n":12.50,"s"`, `"n":1,"t"`, "different content, in: payload.n, payload.s, payload.t"},
		{`"seq":2`, `"seq":3`, "with seq 2, not 3"},
		{idOf("a", 2), idOf("b", 2), "already held by the event with id " + idOf("a", 2)},
	} {
		for _, age := range []string{"in one request", "hot", "archived"} {
			w, rival := newWorld(t), strings.Replace(held, c.old, c.new, 1)
			entries := []string{held, rival}
			if age != "in one request" {
				w.store(held)
				entries = entries[1:]
			}
			if age == "archived" {
				w.wait(31 * day)
			}
			if c.conflict == "" {
				w.upload(http.StatusOK, entries...)
			} else {
				rejected := w.upload(http.StatusConflict, entries...).Rejected[0]
				same(w, "the index", rejected.Index, len(entries)-1)
				w.has(rejected.Code+rejected.Message, "conflict", c.conflict)
			}
			w.reads("/v1/runs/a/events", list("events", held))
		}
	}
}

func TestTheIdOfOneHeldEventWithTheSeqOfAnotherIsAConflict(t *testing.T) {
	w := newWorld(t)
	first, second := event("a", 1, "Note", "{}"), event("a", 2, "Note", "{}")
	w.store(first, second)
	crossed := strings.Replace(first, `"seq":1`, `"seq":2`, 1)
	w.has(w.upload(http.StatusConflict, crossed).Rejected[0].Message, "with seq 1, not 2")
}

func TestStatusIs200OnlyWhenAllIsStored(t *testing.T) {
	w := newWorld(t)
	w.store(steps("a", 1, 1)...)
	conflict := event("a", 1, "Other", "{}")
	invalid := strings.Replace(event("a", 3, "Note", "{}"), "2026-03-10", "٢٠٢٦-٠٣-١٠", 1)
	w.upload(http.StatusConflict, conflict)
	ack := w.upload(http.StatusUnprocessableEntity, conflict, invalid, steps("a", 2, 2)[0])
	same(w, "received", ack.Received, ids("a", 2))
	w.has(ack.Rejected[1].Message, "occurredAt", "٢٠٢٦")

	w.failing("put", 100, false)
	w.upload(http.StatusServiceUnavailable, conflict, invalid, steps("b", 1, 1)[0])
	w.has(w.expect(http.StatusOK, device, "POST "+wire.EventsPath+"?partial=ok", list("events", steps("b", 1, 1)...)), `"received":[]`)
}

func TestGzipIsReadWhateverTheHeaderSays(t *testing.T) {
	body := list("events", steps("a", 1, 2)...)
	for _, c := range [][2]string{{"gzip", gzipped(body)}, {"gzip", body}, {"", gzipped(body)}} {
		w, r := newWorld(t), request(device, http.MethodPost, wire.EventsPath, c[1])
		r.Header.Set("Content-Encoding", c[0])
		same(w, "accepted", decode[wire.Ack](w, w.serve(r).Body.String()).Accepted, ids("a", 1, 2))
	}
}

func TestGapsAreNamedUntilTheyClose(t *testing.T) {
	w := newWorld(t)
	gaps := func(missing ...wire.SeqRange) []wire.Gap { return []wire.Gap{{RunID: "a", Missing: missing}} }
	same(w, "gaps", w.upload(http.StatusOK, slices.Concat(steps("a", 2, 2), steps("a", 5, 5))...).Gaps, gaps(wire.SeqRange{1, 1}, wire.SeqRange{3, 4}))
	same(w, "gaps", w.upload(http.StatusOK, event("a", 1, wire.NodeStarted, "{}")).Gaps, gaps(wire.SeqRange{0, 0}, wire.SeqRange{3, 4}))
	same(w, "gaps", w.upload(http.StatusOK, append(steps("a", 3, 4), event("a", 0, wire.RunStarted, "{}"))...).Gaps, []wire.Gap{})

	check := `{"runs":[{"runId":"a","lastSeq":9},{"runId":"lost","lastSeq":3}]}`
	same(w, "the check", w.checkRuns(check),
		`{"gaps":[{"runId":"a","missing":[[6,9]]},{"runId":"lost","missing":[[1,3]]}]}`)
}

func TestSixteenWritersRacingOnOneRunAcceptEachEventOnce(t *testing.T) {
	w, events := newWorld(t), steps("a", 1, 320)
	var mu sync.Mutex
	accepted := map[string]int{}
	var writers sync.WaitGroup
	for writer := range 16 {
		writers.Go(func() {
			for batch := range slices.Chunk(slices.Concat(events[20*writer:], events[:20*writer]), 5+writer) {
				for done := false; !done; {
					reply := w.serve(request(device, http.MethodPost, wire.EventsPath, list("events", batch...)))
					ack, _ := wire.ParseAck(reply.Body.Bytes())
					mu.Lock()
					for _, id := range ack.Accepted {
						accepted[id]++
					}
					mu.Unlock()
					done = reply.Code != http.StatusServiceUnavailable
				}
				_ = w.tryDerive() // Derivers race too. One that gives up is made good below.
			}
		})
	}
	writers.Wait()
	for seq := 1; seq <= len(events); seq++ {
		same(w, fmt.Sprint("the times that seq ", seq, " was accepted"), accepted[idOf("a", seq)], 1)
	}
	w.store(events[0])
	w.usageIs(1, 320, 319)
}

func TestALongRunDeduplicatesWithOrWithoutItsCheckpoints(t *testing.T) {
	w, events := newWorld(t), steps("a", 1, 1500)
	for batch := range slices.Chunk(events, 10) {
		w.upload(http.StatusOK, batch...)
	}
	if n := w.calls(func() { w.upload(http.StatusOK, steps("a", 1501, 1501)...) }); n > 5 {
		t.Errorf("an append to 150 slots took %d calls", n)
	}
	replay := func() {
		same(w, "duplicates", w.upload(http.StatusOK, events[0], events[700], events[1499]).Duplicates, ids("a", 1, 701, 1500))
		w.upload(http.StatusConflict, strings.Replace(events[5], `"seq":6`, `"seq":2000`, 1))
	}
	replay()
	checkpoint := w.items("log|")[0]
	w.has(checkpoint.Key.Sort, "c0")
	w.damage(checkpoint)
	replay()
	w.derive()
	w.usageIs(1, 1501, 1500)
}
