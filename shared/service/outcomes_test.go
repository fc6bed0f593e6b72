package service_test

import (
	"net/http"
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
