package ingest_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestAnOverlappingBatchAcceptsOnlyWhatIsNew(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("a", 1, 2)...)
	ack := w.Upload(http.StatusOK, st.Steps("a", 1, 3)...)
	st.Same(w, "the acknowledgment", ack, wire.Ack{
		History:  ack.History,
		Received: st.IDs("a", 1, 2, 3), Accepted: st.IDs("a", 3), Duplicates: st.IDs("a", 1, 2),
		Rejected: []wire.Rejection{}, Retry: []string{}, Gaps: []wire.Gap{},
	})
	w.Derive()
	w.UsageIs(1, 3, 2)
}

func TestAnEventRepeatedInOneRequestIsStoredAndListedOnce(t *testing.T) {
	w, events := st.New(t), st.Steps("a", 1, 2)
	ack := w.Upload(http.StatusOK, events[0], events[1], events[0])
	st.Same(w, "accepted and duplicates", [][]string{ack.Received, ack.Accepted, ack.Duplicates}, [][]string{st.IDs("a", 1, 2), st.IDs("a", 1, 2), {}})
	w.Reads("/v1/runs/a/events", st.List("events", events...))
}

func TestAFailedPutOrWakeUpLeavesNoMarkWithoutTheEvent(t *testing.T) {
	for operation, first := range map[string]int{"query": 503, "put": 503, "wake": 200} {
		w := st.New(t)
		w.Failing(operation, 100, false)
		if ack := w.Upload(first, st.Steps("a", 1, 1)...); first == http.StatusServiceUnavailable {
			st.Same(w, "retry", ack.Retry, st.IDs("a", 1))
			st.Same(w, "received", ack.Received, []string{})
		}
		w.Intercept = nil
		w.Store(st.Steps("a", 1, 1)...)
		w.UsageIs(1, 1, 0)
	}
}

func TestAPutThatCommitsAndThenFailsIsAccepted(t *testing.T) {
	w := st.New(t)
	w.Failing("put", 1, true)
	st.Same(w, "accepted", w.Upload(http.StatusOK, st.Steps("a", 1, 2)...).Accepted, st.IDs("a", 1, 2))
	st.Same(w, "the number of slots", len(w.Items("log|")), 1)
}

func TestAnIDIsOneEventInEitherCaseAndAcknowledgedAsSpelled(t *testing.T) {
	w, lower := st.New(t), st.Steps("a", 1, 1)[0]
	upperID := strings.ToUpper(st.IDOf("a", 1))
	st.Same(w, "accepted", w.Upload(http.StatusOK, strings.Replace(lower, st.IDOf("a", 1), upperID, 1)).Accepted, []string{upperID})
	st.Same(w, "duplicates", w.Upload(http.StatusOK, lower).Duplicates, st.IDs("a", 1))
	w.Reads("/v1/runs/a/events", st.List("events", lower))
}

func TestPayloadsComeBackByteForByteFromTableAndArchive(t *testing.T) {
	w := st.New(t)
	sent := st.Event("a", 1, "Note", `{"order":9007199254740995,"price":12.50,"z":1,"a":"\u0000\ud800<&>\u003d é`+"\u2028"+`","z":1E3}`)
	w.Store(strings.ReplaceAll(sent, `,"`, ",\r\n  \""))
	w.Reads("/v1/runs/a/events", st.List("events", sent))
	st.Same(w, "slots archived", w.Wait(31*st.Day).Archived, 1)
	w.Reads("/v1/runs/a/events", st.List("events", sent))
}

func TestAnotherSpellingIsADuplicateAndAnotherValueAConflict(t *testing.T) {
	held := st.Event("a", 2, "Note", `{"n":12.50,"s":"=\ud800"}`)
	for _, c := range []struct{ old, new, conflict string }{
		{`{"n":12.50,"s":"=\ud800"}`, `{"s":"\u003d\ud800","n":1.25e1}`, ""},
		{`12:00:02.000Z`, `19:00:02+07:00`, ""},
		{`12.50`, `12.51`, "different content, in: payload.n"},
		{`\ud800`, `\ud801`, "different content, in: payload.s"},
		{`"Note"`, `"note"`, "different content, in: type"},
		{`02.000Z`, `02.001Z`, "different content, in: occurredAt"},
		{`"n":12.50,"s"`, `"n":1,"t"`, "different content, in: payload.n, payload.s, payload.t"},
		{`"seq":2`, `"seq":3`, "with seq 2, not 3"},
		{st.IDOf("a", 2), st.IDOf("b", 2), "already held by the event with id " + st.IDOf("a", 2)},
	} {
		for _, age := range []string{"in one request", "hot", "archived"} {
			w, rival := st.New(t), strings.Replace(held, c.old, c.new, 1)
			entries := []string{held, rival}
			if age != "in one request" {
				w.Store(held)
				entries = entries[1:]
			}
			if age == "archived" {
				w.Wait(31 * st.Day)
			}
			if c.conflict == "" {
				w.Upload(http.StatusOK, entries...)
			} else {
				rejected := w.Upload(http.StatusConflict, entries...).Rejected[0]
				st.Same(w, "the index", rejected.Index, len(entries)-1)
				w.Has(rejected.Code+rejected.Message, "conflict", c.conflict)
			}
			w.Reads("/v1/runs/a/events", st.List("events", held))
		}
	}
}

func TestTheIdOfOneHeldEventWithTheSeqOfAnotherIsAConflict(t *testing.T) {
	w := st.New(t)
	first, second := st.Event("a", 1, "Note", "{}"), st.Event("a", 2, "Note", "{}")
	w.Store(first, second)
	crossed := strings.Replace(first, `"seq":1`, `"seq":2`, 1)
	w.Has(w.Upload(http.StatusConflict, crossed).Rejected[0].Message, "with seq 1, not 2")
}

func TestStatusIs200OnlyWhenAllIsStored(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("a", 1, 1)...)
	conflict := st.Event("a", 1, "Other", "{}")
	invalid := strings.Replace(st.Event("a", 3, "Note", "{}"), "2026-03-10", "٢٠٢٦-٠٣-١٠", 1)
	w.Upload(http.StatusConflict, conflict)
	ack := w.Upload(http.StatusUnprocessableEntity, conflict, invalid, st.Steps("a", 2, 2)[0])
	st.Same(w, "received", ack.Received, st.IDs("a", 2))
	w.Has(ack.Rejected[1].Message, "occurredAt", "٢٠٢٦")

	w.Failing("put", 100, false)
	w.Upload(http.StatusServiceUnavailable, conflict, invalid, st.Steps("b", 1, 1)[0])
	w.Has(w.Expect(http.StatusOK, st.Device, "POST "+wire.EventsPath+"?partial=ok", st.List("events", st.Steps("b", 1, 1)...)), `"received":[]`)
}

func TestGzipIsReadWhateverTheHeaderSays(t *testing.T) {
	body := st.List("events", st.Steps("a", 1, 2)...)
	for _, c := range [][2]string{{"gzip", st.Gzipped(body)}, {"gzip", body}, {"", st.Gzipped(body)}} {
		w, r := st.New(t), st.Request(st.Device, http.MethodPost, wire.EventsPath, c[1])
		r.Header.Set("Content-Encoding", c[0])
		st.Same(w, "accepted", st.Decode[wire.Ack](w, w.Serve(r).Body.String()).Accepted, st.IDs("a", 1, 2))
	}
}

func TestGapsAreNamedUntilTheyClose(t *testing.T) {
	w := st.New(t)
	gaps := func(missing ...wire.SeqRange) []wire.Gap { return []wire.Gap{{RunID: "a", Missing: missing}} }
	st.Same(w, "gaps", w.Upload(http.StatusOK, slices.Concat(st.Steps("a", 2, 2), st.Steps("a", 5, 5))...).Gaps, gaps(wire.SeqRange{1, 1}, wire.SeqRange{3, 4}))
	st.Same(w, "gaps", w.Upload(http.StatusOK, st.Event("a", 1, wire.NodeStarted, "{}")).Gaps, gaps(wire.SeqRange{0, 0}, wire.SeqRange{3, 4}))
	st.Same(w, "gaps", w.Upload(http.StatusOK, append(st.Steps("a", 3, 4), st.Event("a", 0, wire.RunStarted, "{}"))...).Gaps, []wire.Gap{})

	check := `{"runs":[{"runId":"a","lastSeq":9},{"runId":"lost","lastSeq":3}]}`
	st.Same(w, "the check", w.CheckRuns(check),
		`{"gaps":[{"runId":"a","missing":[[6,9]]},{"runId":"lost","missing":[[1,3]]}]}`)
}

func TestSixteenWritersRacingOnOneRunAcceptEachEventOnce(t *testing.T) {
	w, events := st.New(t), st.Steps("a", 1, 320)
	var mu sync.Mutex
	accepted := map[string]int{}
	var writers sync.WaitGroup
	for writer := range 16 {
		writers.Go(func() {
			for batch := range slices.Chunk(slices.Concat(events[20*writer:], events[:20*writer]), 5+writer) {
				for done := false; !done; {
					reply := w.Serve(st.Request(st.Device, http.MethodPost, wire.EventsPath, st.List("events", batch...)))
					ack, _ := wire.ParseAck(reply.Body.Bytes())
					mu.Lock()
					for _, id := range ack.Accepted {
						accepted[id]++
					}
					mu.Unlock()
					done = reply.Code != http.StatusServiceUnavailable
				}
				_ = w.TryDerive() // Derivers race too. One that gives up is made good below.
			}
		})
	}
	writers.Wait()
	for seq := 1; seq <= len(events); seq++ {
		st.Same(w, fmt.Sprint("the times that seq ", seq, " was accepted"), accepted[st.IDOf("a", seq)], 1)
	}
	w.Store(events[0])
	w.UsageIs(1, 320, 319)
}

func TestALongRunDeduplicatesWithOrWithoutItsCheckpoints(t *testing.T) {
	w, events := st.New(t), st.Steps("a", 1, 1500)
	for batch := range slices.Chunk(events, 10) {
		w.Upload(http.StatusOK, batch...)
	}
	if n := w.Calls(func() { w.Upload(http.StatusOK, st.Steps("a", 1501, 1501)...) }); n > 5 {
		t.Errorf("an append to 150 slots took %d calls", n)
	}
	replay := func() {
		st.Same(w, "duplicates", w.Upload(http.StatusOK, events[0], events[700], events[1499]).Duplicates, st.IDs("a", 1, 701, 1500))
		w.Upload(http.StatusConflict, strings.Replace(events[5], `"seq":6`, `"seq":2000`, 1))
	}
	replay()
	checkpoint := w.Items("log|")[0]
	w.Has(checkpoint.Key.Sort, "c0")
	w.Damage(checkpoint)
	replay()
	w.Derive()
	w.UsageIs(1, 1501, 1500)
}
