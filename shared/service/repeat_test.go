package service_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/erasure/erasing"
)

// backUpTable returns a function that puts the table back as it is now, and leaves the archive alone.
func (w *world) backUpTable() (restore func()) {
	backup := w.table.Copy()
	return func() { w.table = backup.Copy() }
}

func (w *world) finishErasures() {
	for _, d := range []time.Duration{6 * time.Minute, 6 * time.Minute, day, time.Hour, day} {
		w.wait(d)
	}
	same(w, "erasures still pending", len(w.items("erasing"))+len(w.items("dropping")), 0)
}

func TestErasuresOfRunsAreRepeatedAfterARestore(t *testing.T) {
	w := newWorld(t)
	w.store(steps("archived", 1, 2)...)
	w.wait(31 * day)
	w.store(slices.Concat(steps("hot", 1, 2), steps("kept", 1, 2))...)
	restore := w.backUpTable()
	w.store(steps("later", 1, 2)...)
	for _, run := range []string{"archived", "hot", "later"} {
		w.expect(http.StatusNoContent, admin, "DELETE /v1/runs/"+run, "")
	}
	w.expect(http.StatusNotFound, admin, "DELETE /v1/runs/mistyped", "")
	restore()
	w.has(w.storedText(), "secret of hot", "secret of archived")

	task := w.task("repeat-erasures")
	same(w, "what was repeated", task.Erasures.Runs, 3)
	same(w, "whether all went well", task.OK, true)
	w.lacks(w.get("/v1/runs"), "later")
	w.soundTask("check")
	w.store(steps("later", 1, 2)...) // Its device notices the restore.
	w.lacks(w.storedText()+w.everything(), "secret of archived", "secret of hot", "secret of later")
	w.has(w.everything(), "secret of kept")
	w.usageIs(4, 8, 4)

	w.finishErasures()
	before := w.tableText("")
	w.soundTask("repeat-erasures")
	w.sameText(w.tableText(""), before, "repeating them once more")
	w.soundTask("rebuild")
}

func TestARepeatedErasureOfAnAccountSparesWhatCameAfterIt(t *testing.T) {
	w := newWorld(t)
	w.store(steps("old", 1, 2)...)
	w.expect(http.StatusOK, device, pushSales, sale("old", `1,"cashier":"secret of old"`))
	restore := w.backUpTable()
	w.wait(time.Hour)
	w.expect(http.StatusAccepted, admin, "DELETE /v1/accounts/acme", "")
	w.finishErasures()
	restore()
	w.store(steps("new", 1, 2)...)
	w.expect(http.StatusOK, device, pushSales, sale("new", `1,"cashier":"a new cashier"`))

	w.soundTask("repeat-erasures")
	w.finishErasures()
	w.lacks(w.storedText(), "secret of old")
	w.has(w.everything(), "secret of new", "a new cashier")
}

func TestNothingIsErasedThatCouldNotBeRecorded(t *testing.T) {
	w := newWorld(t)
	w.store(steps("a", 1, 2)...)
	w.failing("archive put", 2, false)
	w.expect(http.StatusServiceUnavailable, admin, "DELETE /v1/runs/a", "")
	w.expect(http.StatusServiceUnavailable, admin, "DELETE /v1/accounts/acme", "")
	w.finishErasures()
	w.has(w.everything(), "secret of a")
}

func TestARecordThatCannotBeTrustedErasesNothingAndStopsNoOther(t *testing.T) {
	ofRun, ofAccount := erasing.RecordName("acme", "kept"), erasing.RecordName("acme", "")
	for _, c := range []struct{ name, content, reason string }{
		{ofRun, `{"v":1,"account":"acme","askedAt":"2026-03-10T12:00:00Z"}`, "not under its own name"},
		{ofRun, `{"v":1,"account":"acme","runId":"ke`, "not the record of an erasure"},
		{ofRun, `{"v":2,"account":["acme"]}`, "newer version"},
		{ofAccount, `{"v":1,"account":"acme"}`, "lacks a field"},
		{ofAccount, `{"v":1,"account":"acme","askedAt":"2036-03-10T12:00:00Z"}`, "in the future"},
	} {
		w := newWorld(t)
		w.store(slices.Concat(steps("kept", 1, 2), steps("gone", 1, 2))...)
		w.must(erasing.Keep(w.Context(), w.archive, erasing.Record{Account: "acme", RunID: "gone", AskedAt: w.now}))
		w.must(w.archive.Put(w.Context(), c.name, []byte(c.content)))
		task := w.task("repeat-erasures")
		if task.OK || len(task.Report.Problems) != 1 || !strings.Contains(task.Report.Problems[0].Reason, c.reason) {
			t.Errorf("%s: got %+v, want one problem with %q", c.content, task.Report, c.reason)
		}
		w.finishErasures()
		w.has(w.everything(), "secret of kept")
		w.lacks(w.everything(), "secret of gone")
	}
}

func TestGoldenRecordsOfErasuresAreRepeated(t *testing.T) {
	w := newWorld(t)
	w.store(slices.Concat(steps("run-42", 1, 2), steps("kept", 1, 2))...)
	w.expect(http.StatusOK, "device/café|north/", "POST /v1/runs/events:batchAppend", list("events", steps("left", 1, 2)...))
	w.putSample("erasures-v1")
	w.wait(day)
	w.soundTask("repeat-erasures")
	w.finishErasures()
	w.lacks(w.storedText(), "secret of run-42", "secret of left")
	w.has(w.storedText(), "secret of kept")
}
