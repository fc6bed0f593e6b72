package rebuild_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/rebuild"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/service"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestACheckOfManyAccountsFitsLambdasReplyAndMeetsEachOnce(t *testing.T) {
	const accounts, months, lambdaReplyBytes = 500, 20, 6_000_000
	w := st.New(t)
	var events []string
	for seq := 1; seq <= months; seq++ {
		events = append(events, st.EventAt("a", seq, "Note", st.Began.AddDate(0, -seq, 0), "{}"))
	}
	for i := range accounts {
		w.Expect(http.StatusOK, fmt.Sprintf("device/shop-%03d/", i), "POST "+wire.EventsPath, st.List("events", events...))
	}
	w.Derive()
	overcounted := []string{"shop-000", "shop-499"}
	for _, account := range overcounted {
		extra := usage.Tally{usage.CellOf(usage.Received, "2026-03"): {Events: 1}}
		w.Miscount(ledger.OfRuns(0, account), extra.Counts())
	}

	// Each step starts from the reply of the one before, as a new invocation does.
	var check rebuild.Check
	scans := 0
	w.Intercept = func(operation string, call func() error) error {
		if operation == "scan" {
			scans++
		}
		return call()
	}
	for !check.Done {
		w.Must(service.Janitor(w.Config).Check(w.Context(), &check))
		reply, err := json.Marshal(check)
		w.Must(err)
		if len(reply) > lambdaReplyBytes {
			t.Fatalf("the reply has %d bytes", len(reply))
		}
		check = st.Decode[rebuild.Check](w, string(reply))
	}
	var differing []string
	for _, difference := range check.Differences {
		differing = append(differing, difference.Account)
	}
	st.Same(w, "runs checked", check.Runs, accounts)
	st.Same(w, "accounts that differ", differing, overcounted)
	pages := len(w.Items(""))/2000 + 1
	st.Same(w, "scans of the table", scans/pages, 1)
}

func TestCheckTellsLagFromADifferenceAndRebuildMendsIt(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("a", 1, 2)...)
	w.Upload(http.StatusOK, st.Steps("a", 3, 3)...)
	lagging := w.Task("check")
	st.Same(w, "ok and lagging", fmt.Sprint(lagging.OK, lagging.Check.Lagging), "true 1")
	w.Derive()
	before := w.Everything()

	extra := usage.Tally{usage.CellOf(usage.Occurred, "2026-03"): {Events: 1}}
	w.Miscount(ledger.OfRuns(0, "acme"), extra.Counts())
	w.Damage(w.Items("sum|")[0])
	w.Has(w.Get("/v1/runs"), `"damaged":["a"]`)
	st.Same(w, "ok", w.Task("check").OK, false)
	w.SoundTask("rebuild")
	w.StillReads(before, "a rebuild")
	w.SoundTask("check")
	st.Same(w, "summaries kept", len(w.Items("sum|")), 1)
}

func TestCheckTakesAnUploadUnderAClockSetBackMeanwhileForLag(t *testing.T) {
	w := st.New(t)
	w.Lag, w.ConfirmClockAfter = janitor.LocalLag, time.Hour
	w.Store(st.Steps("a", 1, 2)...)
	w.PassFor(2 * time.Hour)
	w.Intercept = func(operation string, call func() error) error {
		if operation == "scan" {
			w.Intercept, w.Clock = nil, w.Clock.Add(-time.Hour)
			w.Upload(http.StatusOK, st.Steps("a", 3, 3)...)
		}
		return call()
	}
	task := w.Task("check")
	st.Same(w, "differences and lagging", fmt.Sprint(task.Check.Differences, task.Check.Lagging), "[] 1")
}

func TestCheckTakesAnErasureThatIsNotDerivedYetForLag(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("a", 1, 2)...)
	w.Failing("transact", 100, false)
	w.Expect(http.StatusServiceUnavailable, st.Admin, "DELETE /v1/runs/a", "")
	w.SoundTask("check")
}
