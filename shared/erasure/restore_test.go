package erasure_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
)

func TestAVoidOutlastsARestore(t *testing.T) {
	for _, order := range []string{"the backup has the sale", "it comes again before the command", "it comes again after the command"} {
		w := st.New(t)
		restore := w.BackUpTable()
		sales := []string{st.Sale("kept", "1"), st.Sale("voided", "500")}
		for i := range 20 { // More than a push looks up first.
			sales = append(sales, st.Sale(string(rune('a'+i)), "0"))
		}
		w.Sell(st.Device, sales...)
		if order == "the backup has the sale" {
			restore = w.BackUpTable()
		}
		w.Expect(http.StatusOK, st.Owner, st.VoidSale, `{"local_id":"voided","note":"rung up twice"}`)
		want := w.Get("/v1/takings") + w.Get("/v1/sales?branch=north")
		restore()

		if order == "it comes again before the command" {
			w.Sell(st.Device, sales...)
		}
		st.Same(w, "the voids repeated", w.Task("repeat-erasures").Erasures.Voids, 1)
		if order == "it comes again after the command" {
			w.Reads("/v1/sales?branch=north", `{"sales":[]}`)
			w.Expect(http.StatusNotFound, st.Owner, st.VoidSale, `{"local_id":"voided"}`)
			w.SoundTask("check")
		}
		w.Sell(st.Device, sales...)
		w.SameText(w.Get("/v1/takings")+w.Get("/v1/sales?branch=north"), want, order)
		w.SoundTask("check")
	}
}

func TestAVoidFromBeforeAnUpgradeOutlastsARestore(t *testing.T) {
	w := st.New(t)
	w.ReleaseWrites("sale", "old", st.ReleasedRecord{JSON: []byte(st.Sale("old", "100"))})
	restore := w.BackUpTable()
	w.ReleaseWrites("sale", "old", st.ReleasedRecord{JSON: []byte(st.Sale("old", "100")), Void: map[int]string{1: "ann", 2: ""}})
	w.Wait(time.Minute)
	restore()
	w.SoundTask("repeat-erasures")
	w.Wait(time.Minute)
	w.Reads("/v1/takings", `{"days":[]}`)
}

func TestWhatAnAccountsErasureTookStaysErasedWhenDevicesSendItAgain(t *testing.T) {
	for _, beforeTheCommand := range []bool{true, false} {
		w := st.New(t)
		restore := w.BackUpTable()
		send := func() {
			w.Store(st.Steps("old", 1, 2)...)
			w.Sell(st.Device, st.Sale("old", `1,"cashier":"secret of old"`), st.Sale("voided", `1,"cashier":"secret of old"`))
		}
		send()
		w.Expect(http.StatusOK, st.Owner, st.VoidSale, `{"local_id":"voided","note":"secret of old"}`)
		w.Expect(http.StatusAccepted, st.Admin, "DELETE /v1/accounts/acme", "")
		w.FinishErasures()
		restore()
		if beforeTheCommand {
			send()
		}
		w.SoundTask("repeat-erasures")
		send()
		w.Lacks(w.Everything(), "secret of old")

		w.Store(st.Steps("new", 1, 2)...)
		w.Sell(st.Device, st.Sale("new", "7"))
		w.FinishErasures()
		w.Lacks(w.StoredText()+decisions(w), "secret of old")
		w.Has(w.Everything(), "secret of new")
		w.Reads("/v1/takings", st.List("days", st.TakingsRow("2026-03-10", "north", "", 1, "7.00", "0.00")))
		w.SoundTask("check")
	}
}

// decisions is the text of all that is kept outside the table for a restore.
func decisions(w *st.World) (text string) {
	names, err := w.MemArchive.List(w.Context(), "decisions/", "", 0)
	w.Must(err)
	for _, name := range names {
		data, err := w.MemArchive.Get(w.Context(), name)
		w.Must(err)
		text += string(data)
	}
	return text
}

// restoredPastItsArchive is a restored table that shares its archive with a table which had runs a and b.
func restoredPastItsArchive(t *testing.T) (w *st.World, goBack func()) {
	w = st.New(t)
	w.Store(st.Steps("b", 1, 1)...)
	restore := w.BackUpTable()
	w.Wait(8 * st.Day)
	w.Store(slices.Concat(st.Steps("a", 1, 2), st.Steps("b", 2, 3))...)
	w.Wait(31 * st.Day)
	goBack = w.BackUpTable()
	restore()
	st.Same(w, "the objects that the table does not know", w.Task("repeat-erasures").Erasures.Strays, 2)
	w.Wait(st.Day)
	return w, goBack
}

func TestTheOtherTableStillHasItsObjectsAfterARestore(t *testing.T) {
	w, goBack := restoredPastItsArchive(t)
	goBack()
	w.SoundTask("repeat-erasures")
	w.Has(w.Everything(), "secret of a, 2", "secret of b, 3")
}

func TestErasureAndExpiryMissNoObjectOfTheOtherTable(t *testing.T) {
	w, _ := restoredPastItsArchive(t)
	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/runs/b", "")
	w.Lacks(w.StoredText(), "secret of b")
	w.Has(w.StoredText(), "secret of a")
	w.Expect(http.StatusAccepted, st.Admin, "DELETE /v1/accounts/acme", "")
	w.FinishErasures()
	w.Lacks(w.StoredText(), "secret of")
	st.Same(w, "the notes left", len(w.Items("strays")), 0)

	w, _ = restoredPastItsArchive(t)
	w.Retention.Keep = 10 * st.Day
	w.Wait(7 * st.Day)
	w.Has(w.StoredText(), "secret of a")
	w.Wait(2 * st.Day)
	w.Lacks(w.StoredText(), "secret of a", "secret of b, ")
}

func TestARunThatOnlyTheOtherTableHasArchivedCanBeErased(t *testing.T) {
	w, _ := restoredPastItsArchive(t)
	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/runs/a", "")
	w.Lacks(w.StoredText(), "secret of a")
}

func TestADecisionWhoseWriteLandsLateUndoesNoLaterOne(t *testing.T) {
	for _, c := range []struct{ first, firstBody, then, thenBody, list string }{
		{"POST /v1/blocks", `{"sub":"till","reason":"r"}`, "POST /v1/blocks:lift", `{"sub":"till"}`, "/v1/blocks"},
		{"PUT /v1/meters/m", `{"source":"run","aggregate":"count"}`, "DELETE /v1/meters/m", "", "/v1/meters"},
		{"PUT /v1/kinds/form", `{"schema":{"required":["a"]}}`, "PUT /v1/kinds/form", "{}", "/v1/kinds"},
	} {
		w := st.New(t)
		w.Expect(http.StatusNoContent, st.Admin, c.first, c.firstBody)
		names, err := w.MemArchive.List(w.Context(), "decisions/", "", 0)
		w.Must(err)
		late, err := w.MemArchive.Get(w.Context(), names[0])
		w.Must(err)
		w.Expect(http.StatusNoContent, st.Admin, c.then, c.thenBody)
		decided := w.Get(c.list)

		w.Must(w.MemArchive.Put(w.Context(), names[0], late))
		w.SoundTask("repeat-erasures")
		w.Reads(c.list, decided)
	}
}

func TestARepeatUndoesNoDeclarationThatIsMadeMeanwhile(t *testing.T) {
	for _, c := range []struct{ put, first, then, list, want string }{
		{"PUT /v1/meters/m", `{"source":"run","aggregate":"count"}`, `{"source":"event","aggregate":"count"}`, "/v1/meters", `"source":"event"`},
		{"PUT /v1/kinds/form", `{"schema":{"required":["a"]}}`, `{"schema":{"required":["b"]}}`, "/v1/kinds", `["b"]`},
	} {
		w := st.New(t)
		w.Expect(http.StatusNoContent, st.Admin, c.put, c.first)
		hasRead := false
		w.Intercept = func(operation string, call func() error) error {
			if hasRead = hasRead || operation == "archive get"; hasRead && operation == "get" {
				w.Intercept = nil
				w.Expect(http.StatusNoContent, st.Admin, c.put, c.then)
			}
			return call()
		}
		w.SoundTask("repeat-erasures")
		w.Has(w.Get(c.list), c.want)
	}
}
