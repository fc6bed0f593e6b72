package reconcile_test

import (
	"net/http"
	"testing"
	"time"

	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestAFinalMonthNeverChanges(t *testing.T) {
	w := st.New(t)
	const march, byAccount = "/v1/usage?basis=received&to=2026-03", "/v1/accounts/usage?month=2026-03"
	w.Clock = time.Date(2026, time.March, 31, 23, 59, 59, 0, time.UTC)
	w.Store(st.Steps("a", 1, 3)...)
	w.Upload(http.StatusOK, st.Steps("unwoken", 1, 2)...)
	w.Woken = nil
	w.Clock = w.Clock.Add(2 * st.Day)
	w.Has(w.Get(march), `"events":3`, `"final":false`)
	w.Has(w.Get(byAccount), `"final":false`)

	w.Wait(0)
	stays := func() {
		t.Helper()
		w.Reads(march, `{"months":[{"month":"2026-03","runs":2,"events":5,"steps":3,"final":true}]}`)
		w.Reads(byAccount, `{"accounts":[{"account":"acme","runs":2,"events":5,"steps":3}],"final":true}`)
	}
	stays()
	in2020 := time.Date(2020, time.June, 1, 0, 0, 0, 0, time.UTC)
	w.Store(append(st.Steps("a", 1, 6), st.EventAt("a", 0, wire.RunStarted, in2020, "{}"), st.EventAt("old", 1, wire.RunStarted, in2020, "{}"))...)
	w.Has(w.Get("/v1/usage"), `"2020-06","runs":2`)
	stays()
	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/runs/a", "")
	w.Expect(http.StatusAccepted, st.Admin, "DELETE /v1/accounts/acme", "")
	w.Wait(40 * st.Day)
	w.SoundTask("rebuild")
	stays()
}

func TestALostWakeUpIsMadeGoodHoweverLongTheJanitorWasDown(t *testing.T) {
	for _, down := range []time.Duration{6 * time.Minute, 7 * st.Day, 400 * st.Day} {
		w := st.New(t)
		w.Wait(0)
		w.Upload(http.StatusOK, st.Steps("a", 1, 3)...)
		w.Wait(down)
		w.UsageIs(1, 3, 2)
	}
}

func TestARunThatCannotBeDerivedKeepsItsMonthOpenUntilItIsRestored(t *testing.T) {
	w := st.New(t)
	w.Retention.Hot = 1000 * st.Day
	w.Store(st.Steps("good", 1, 2)...)
	w.Upload(http.StatusOK, st.Steps("bad", 1, 2)...)
	sound := w.Items("log|acme|bad")[0]
	w.Damage(sound)
	w.Clock = w.Clock.Add(40 * st.Day)
	st.Same(w, "the run reported", w.Task("").Report.Problems[0].RunID, "bad")
	w.Has(w.Get("/v1/usage?basis=received"), `"events":2`, `"final":false`)

	w.Overwrite(sound)
	w.Wait(5 * time.Minute)
	w.Has(w.Get("/v1/usage?basis=received"), `"events":4`, `"final":true`)
}
