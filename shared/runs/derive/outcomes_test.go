package derive_test

import (
	"net/http"
	"testing"

	"github.com/google/uuid"

	heldevent "github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestARunThatEndsWithAnUnknownWordHasOnlyFinished(t *testing.T) {
	w := st.New(t)
	w.Store(st.Event("a", 1, wire.RunFinished, `{"status":"insufficient_funds"}`), st.Event("b", 1, wire.RunFinished, `{}`))
	w.Has(w.Get("/v1/runs?status=finished"), `"status":"finished","statusText":"insufficient_funds"`)
	w.Lacks(w.Get("/v1/runs?status=succeeded"), `"runId":"a"`)
	w.Has(w.Get("/v1/runs/b"), `"status":"succeeded"`)
}

func TestARebuildReadsAnOutcomeAgainAndItThenOutlivesThePayload(t *testing.T) {
	for _, archived := range []bool{false, true} {
		w := st.New(t)
		w.Store(st.Steps("a", 1, 1)...)
		log, err := runlog.Open(t.Context(), w.MemTable, w.MemArchive, store.Run{Account: "acme", ID: "a"})
		w.Must(err)
		w.Must(log.Append(t.Context(), []heldevent.Event{{
			ID: uuid.MustParse(st.IDOf("a", 2)), Seq: 2, Type: wire.RunFinished, Outcome: wire.Succeeded, Payload: []byte(`{"status":"error"}`),
		}}, store.NewRev(), w.Clock))
		if archived {
			w.Wait(31 * st.Day)
		}
		w.SoundTask("rebuild")
		w.Has(w.Get("/v1/runs/a"), `"status":"failed"`)
		w.SoundTask("check")
		w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/runs/a", "")
		w.SoundTask("rebuild")
		w.Has(w.Get("/v1/runs/a"), `"status":"failed"`)
	}
}
