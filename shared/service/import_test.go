package service_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/counterfoil/counterfoil/shared/wire"
)

func (w *world) load(events ...string) wire.Ack {
	w.Helper()
	return decode[wire.Ack](w, w.expect(http.StatusOK, admin, "POST "+wire.ImportPath, list("events", events...)))
}

// bills checks March's usage on both bases, each given as its three counts.
func (w *world) bills(occurred, received string) {
	w.Helper()
	w.has(w.get("/v1/usage"), `"month":"2026-03",`+occurred)
	w.has(w.get("/v1/usage?basis=received"), `"month":"2026-03",`+received)
	w.has(w.get("/v1/accounts/usage?month=2026-03"), `"account":"acme",`+received)
}

func TestOnlyAnAdminImports(t *testing.T) {
	w := newWorld(t)
	for _, token := range []string{device, owner, "auditor/acme/"} {
		w.expect(http.StatusForbidden, token, "POST "+wire.ImportPath, list("events", steps("r", 1, 2)...))
	}
	same(w, "slots", len(w.items("log|")), 0)
	w.expect(http.StatusMethodNotAllowed, admin, "GET "+wire.ImportPath, "")
}

func TestImportedEventsReadAsOthersButAreNeverBilledByArrival(t *testing.T) {
	w, ordinary := newWorld(t), newWorld(t)
	w.load(finishedRun("r", "failed")...)
	w.derive()
	ordinary.store(finishedRun("r", "failed")...)
	w.stillReads(ordinary.everything(), "an import")
	w.reads("/v1/usage?basis=received", `{"months":[]}`)
}

func TestAnEventsFirstArrivalDecidesWhetherItIsImported(t *testing.T) {
	w := newWorld(t)
	w.load(steps("old", 1, 3)...)
	same(w, "duplicates of the import", w.upload(http.StatusOK, steps("old", 1, 5)...).Duplicates, ids("old", 1, 2, 3))
	w.upload(http.StatusOK, steps("new", 1, 2)...)
	same(w, "duplicates of the upload", w.load(steps("new", 1, 4)...).Duplicates, ids("new", 1, 2))
	w.derive()

	billed := func() { w.bills(`"runs":2,"events":9,"steps":7`, `"runs":1,"events":4,"steps":3`) }
	billed()
	w.soundTask("rebuild")
	billed()
	same(w, "slots archived", w.wait(31*day).Archived, 4)
	w.soundTask("rebuild")
	w.soundTask("check")
	billed()
	w.expect(http.StatusNoContent, admin, "DELETE /v1/runs/old", "")
	w.load(steps("old", 6, 6)...)
	w.soundTask("rebuild")
	w.bills(`"runs":2,"events":10,"steps":8`, `"runs":1,"events":4,"steps":3`)
}

func TestOnlyWhatOrdinaryEventsChangeIsAnnounced(t *testing.T) {
	r := newWorld(t).withWebhooks()
	r.Rules.MaxSteps = 1
	// Each run is derived once, with both sorts of slot waiting.
	r.load(slices.Concat(finishedRun("imported", "failed"), steps("imported", 4, 4), steps("goes-on", 1, 3))...)
	r.upload(http.StatusOK, slices.Concat(steps("ends-in-import", 1, 2), steps("imported", 5, 5))...)
	r.upload(http.StatusOK, event("goes-on", 4, wire.RunFinished, `{}`))
	r.load(finishedRun("ends-in-import", "failed")...)
	r.derive()
	r.soundTask("rebuild")
	same(r.world, "webhooks", told(r.send()), []string{`run.finished {"account":"acme","run":` + r.get("/v1/runs/goes-on") + `}`})
}
