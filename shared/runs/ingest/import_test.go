package ingest_test

import (
	"net/http"
	"slices"
	"testing"

	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestOnlyAnAdminImports(t *testing.T) {
	w := st.New(t)
	for _, token := range []string{st.Device, st.Owner, "auditor/acme/"} {
		w.Expect(http.StatusForbidden, token, "POST "+wire.ImportPath, st.List("events", st.Steps("r", 1, 2)...))
	}
	st.Same(w, "slots", len(w.Items("log|")), 0)
	w.Expect(http.StatusMethodNotAllowed, st.Admin, "GET "+wire.ImportPath, "")
}

func TestImportedEventsReadAsOthersButAreNeverBilledByArrival(t *testing.T) {
	w, ordinary := st.New(t), st.New(t)
	w.Import(st.FinishedRun("r", "failed")...)
	w.Derive()
	ordinary.Store(st.FinishedRun("r", "failed")...)
	w.StillReads(ordinary.Everything(), "an import")
	w.Reads("/v1/usage?basis=received", `{"months":[]}`)
}

func TestAnEventsFirstArrivalDecidesWhetherItIsImported(t *testing.T) {
	w := st.New(t)
	w.Import(st.Steps("old", 1, 3)...)
	st.Same(w, "duplicates of the import", w.Upload(http.StatusOK, st.Steps("old", 1, 5)...).Duplicates, st.IDs("old", 1, 2, 3))
	w.Upload(http.StatusOK, st.Steps("new", 1, 2)...)
	st.Same(w, "duplicates of the upload", w.Import(st.Steps("new", 1, 4)...).Duplicates, st.IDs("new", 1, 2))
	w.Derive()

	billed := func() { w.Bills(`"runs":2,"events":9,"steps":7`, `"runs":1,"events":4,"steps":3`) }
	billed()
	w.SoundTask("rebuild")
	billed()
	st.Same(w, "slots archived", w.Wait(31*st.Day).Archived, 4)
	w.SoundTask("rebuild")
	w.SoundTask("check")
	billed()
	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/runs/old", "")
	w.Import(st.Steps("old", 6, 6)...)
	w.SoundTask("rebuild")
	w.Bills(`"runs":2,"events":10,"steps":8`, `"runs":1,"events":4,"steps":3`)
}

func TestOnlyWhatOrdinaryEventsChangeIsAnnounced(t *testing.T) {
	r := st.New(t).WithWebhooks()
	r.Rules.MaxSteps = 1
	// Each run is derived once, with both sorts of slot waiting.
	r.Import(slices.Concat(st.FinishedRun("imported", "failed"), st.Steps("imported", 4, 4), st.Steps("goes-on", 1, 3))...)
	r.Upload(http.StatusOK, slices.Concat(st.Steps("ends-in-import", 1, 2), st.Steps("imported", 5, 5))...)
	r.Upload(http.StatusOK, st.Event("goes-on", 4, wire.RunFinished, `{}`))
	r.Import(st.FinishedRun("ends-in-import", "failed")...)
	r.Derive()
	r.SoundTask("rebuild")
	st.Same(r.World, "webhooks", st.Told(r.Send()), []string{`run.finished {"account":"acme","run":` + r.Get("/v1/runs/goes-on") + `}`})
}
