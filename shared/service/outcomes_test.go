package service_test

import (
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"testing"

	"github.com/google/uuid"

	heldevent "github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestARunThatEndsWithAnUnknownWordHasOnlyFinished(t *testing.T) {
	w := newWorld(t)
	w.store(event("a", 1, wire.RunFinished, `{"status":"insufficient_funds"}`), event("b", 1, wire.RunFinished, `{}`))
	w.has(w.get("/v1/runs?status=finished"), `"status":"finished","statusText":"insufficient_funds"`)
	w.lacks(w.get("/v1/runs?status=succeeded"), `"runId":"a"`)
	w.has(w.get("/v1/runs/b"), `"status":"succeeded"`)
}

func TestARebuildReadsAnOutcomeAgainAndItThenOutlivesThePayload(t *testing.T) {
	for _, archived := range []bool{false, true} {
		w := newWorld(t)
		w.store(steps("a", 1, 1)...)
		log, err := runlog.Open(t.Context(), w.table, w.archive, store.Run{Account: "acme", ID: "a"})
		w.must(err)
		w.must(log.Append(t.Context(), []heldevent.Event{{
			ID: uuid.MustParse(idOf("a", 2)), Seq: 2, Type: wire.RunFinished, Outcome: wire.Succeeded, Payload: []byte(`{"status":"error"}`),
		}}, store.NewRev(), w.now))
		if archived {
			w.wait(31 * day)
		}
		w.soundTask("rebuild")
		w.has(w.get("/v1/runs/a"), `"status":"failed"`)
		w.soundTask("check")
		w.expect(http.StatusNoContent, admin, "DELETE /v1/runs/a", "")
		w.soundTask("rebuild")
		w.has(w.get("/v1/runs/a"), `"status":"failed"`)
	}
}

const goldenSlotsPath = "testdata/slots.v3.json"

var recordSlots = flag.Bool("record-slots", false, "write "+goldenSlotsPath+"; a released format's sample must never change")

func TestSlotsOfVersionThreeAreRead(t *testing.T) {
	if *recordSlots {
		w := newWorld(t)
		w.store(event("erased", 1, wire.RunFinished, `{"status":"secret"}`))
		w.expect(http.StatusAccepted, admin, "DELETE /v1/accounts/acme", "")
		w.finishErasures()
		w.store(event("sent", 1, wire.RunFinished, `{"status":"paid"}`))
		w.expect(http.StatusOK, admin, "POST "+wire.ImportPath, list("events", event("imported", 1, wire.RunFinished, `{"status":"paid"}`)))
		text, err := json.MarshalIndent(w.items("log|"), "", " ")
		w.must(err)
		w.must(os.WriteFile(goldenSlotsPath, append(text, '\n'), 0o644))
	}
	w := newWorld(t)
	text, err := os.ReadFile(goldenSlotsPath)
	w.must(err)
	for _, item := range decode[[]store.Item](w, string(text)) {
		same(w, "the version", item.Body[0], 3)
		w.overwrite(item)
	}
	w.soundTask("rebuild")
	w.has(w.get("/v1/runs/erased"), `"status":"finished"`, `"erased":true`)
	w.has(w.get("/v1/runs/imported"), `"status":"finished","statusText":"paid"`)
	w.has(w.get("/v1/usage?basis=received"), `"events":2`)
}
