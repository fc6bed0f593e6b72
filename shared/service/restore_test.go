package service_test

import (
	"io/fs"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"
)

func TestAVoidOutlastsARestore(t *testing.T) {
	for _, order := range []string{"the backup has the sale", "it comes again before the command", "it comes again after the command"} {
		w := newWorld(t)
		restore := w.backUpTable()
		sales := []string{sale("kept", "1"), sale("voided", "500")}
		for i := range 20 { // More than a push looks up first.
			sales = append(sales, sale(string(rune('a'+i)), "0"))
		}
		w.sell(device, sales...)
		if order == "the backup has the sale" {
			restore = w.backUpTable()
		}
		w.expect(http.StatusOK, owner, voidSale, `{"local_id":"voided","note":"rung up twice"}`)
		want := w.get("/v1/takings") + w.get("/v1/sales?branch=north")
		restore()

		if order == "it comes again before the command" {
			w.sell(device, sales...)
		}
		same(w, "the voids repeated", w.task("repeat-erasures").Erasures.Voids, 1)
		if order == "it comes again after the command" {
			w.reads("/v1/sales?branch=north", `{"sales":[]}`)
			w.expect(http.StatusNotFound, owner, voidSale, `{"local_id":"voided"}`)
			w.soundTask("check")
		}
		w.sell(device, sales...)
		w.sameText(w.get("/v1/takings")+w.get("/v1/sales?branch=north"), want, order)
		w.soundTask("check")
	}
}

func TestAVoidFromBeforeAnUpgradeOutlastsARestore(t *testing.T) {
	w := newWorld(t)
	w.releaseWrites("sale", "old", releasedRecord{JSON: []byte(sale("old", "100"))})
	restore := w.backUpTable()
	w.releaseWrites("sale", "old", releasedRecord{JSON: []byte(sale("old", "100")), Void: map[int]string{1: "ann", 2: ""}})
	w.wait(time.Minute)
	restore()
	w.soundTask("repeat-erasures")
	w.wait(time.Minute)
	w.reads("/v1/takings", `{"days":[]}`)
}

func TestWhatAnAccountsErasureTookStaysErasedWhenDevicesSendItAgain(t *testing.T) {
	for _, beforeTheCommand := range []bool{true, false} {
		w := newWorld(t)
		restore := w.backUpTable()
		send := func() {
			w.store(steps("old", 1, 2)...)
			w.sell(device, sale("old", `1,"cashier":"secret of old"`), sale("voided", `1,"cashier":"secret of old"`))
		}
		send()
		w.expect(http.StatusOK, owner, voidSale, `{"local_id":"voided","note":"secret of old"}`)
		w.expect(http.StatusAccepted, admin, "DELETE /v1/accounts/acme", "")
		w.finishErasures()
		restore()
		if beforeTheCommand {
			send()
		}
		w.soundTask("repeat-erasures")
		send()
		w.lacks(w.everything(), "secret of old")

		w.store(steps("new", 1, 2)...)
		w.sell(device, sale("new", "7"))
		w.finishErasures()
		w.lacks(w.storedText()+w.decisions(), "secret of old")
		w.has(w.everything(), "secret of new")
		w.reads("/v1/takings", list("days", takingsRow("2026-03-10", "north", "", 1, "7.00", "0.00")))
		w.soundTask("check")
	}
}

// decisions is the text of all that is kept outside the table for a restore.
func (w *world) decisions() (text string) {
	names, err := w.archive.List(w.Context(), "decisions/", "", 0)
	w.must(err)
	for _, name := range names {
		data, err := w.archive.Get(w.Context(), name)
		w.must(err)
		text += string(data)
	}
	return text
}

// restoredPastItsArchive is a restored table that shares its archive with a table which had runs a and b.
func restoredPastItsArchive(t *testing.T) (w *world, goBack func()) {
	w = newWorld(t)
	w.store(steps("b", 1, 1)...)
	restore := w.backUpTable()
	w.wait(8 * day)
	w.store(slices.Concat(steps("a", 1, 2), steps("b", 2, 3))...)
	w.wait(31 * day)
	goBack = w.backUpTable()
	restore()
	same(w, "the objects that the table does not know", w.task("repeat-erasures").Erasures.Strays, 2)
	w.wait(day)
	return w, goBack
}

func TestTheOtherTableStillHasItsObjectsAfterARestore(t *testing.T) {
	w, goBack := restoredPastItsArchive(t)
	goBack()
	w.soundTask("repeat-erasures")
	w.has(w.everything(), "secret of a, 2", "secret of b, 3")
}

func TestErasureAndExpiryMissNoObjectOfTheOtherTable(t *testing.T) {
	w, _ := restoredPastItsArchive(t)
	w.expect(http.StatusNoContent, admin, "DELETE /v1/runs/b", "")
	w.lacks(w.storedText(), "secret of b")
	w.has(w.storedText(), "secret of a")
	w.expect(http.StatusAccepted, admin, "DELETE /v1/accounts/acme", "")
	w.finishErasures()
	w.lacks(w.storedText(), "secret of")
	same(w, "the notes left", len(w.items("strays")), 0)

	w, _ = restoredPastItsArchive(t)
	w.Retention.Keep = 10 * day
	w.wait(7 * day)
	w.has(w.storedText(), "secret of a")
	w.wait(2 * day)
	w.lacks(w.storedText(), "secret of a", "secret of b, ")
}

func TestARunThatOnlyTheOtherTableHasArchivedCanBeErased(t *testing.T) {
	w, _ := restoredPastItsArchive(t)
	w.expect(http.StatusNoContent, admin, "DELETE /v1/runs/a", "")
	w.lacks(w.storedText(), "secret of a")
}

// putSample copies the files of a folder of testdata into the archive.
func (w *world) putSample(folder string) {
	sample := os.DirFS("testdata/" + folder)
	w.must(fs.WalkDir(sample, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(sample, name)
		w.must(err)
		return w.archive.Put(w.Context(), name, data)
	}))
}

func TestGoldenDecisionsAreRepeated(t *testing.T) {
	w := newWorld(t)
	w.putSample("decisions-v1")
	w.soundTask("repeat-erasures")
	w.store(steps("taken", 1, 2)...)
	w.sell(device, sale("taken", `1,"cashier":"secret of taken"`), sale("voided", "500"), sale("kept", "7"))
	w.lacks(w.everything(), "secret of taken")
	w.has(w.everything(), `"voided":{"by":"ann","note":"rung up twice","at":"2026-03-10T12:00:00.000Z"}`)
	w.reads("/v1/takings", list("days", takingsRow("2026-03-10", "north", "", 1, "7.00", "0.00")))
}
