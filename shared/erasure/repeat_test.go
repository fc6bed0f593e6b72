package erasure_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/erasure/erasing"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
)

func TestErasuresOfRunsAreRepeatedAfterARestore(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("archived", 1, 2)...)
	w.Wait(31 * st.Day)
	w.Store(slices.Concat(st.Steps("hot", 1, 2), st.Steps("kept", 1, 2))...)
	restore := w.BackUpTable()
	w.Store(st.Steps("later", 1, 2)...)
	for _, run := range []string{"archived", "hot", "later"} {
		w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/runs/"+run, "")
	}
	w.Expect(http.StatusNotFound, st.Admin, "DELETE /v1/runs/mistyped", "")
	restore()
	w.Has(w.StoredText(), "secret of hot", "secret of archived")

	task := w.Task("repeat-erasures")
	st.Same(w, "what was repeated", task.Erasures.Runs, 3)
	st.Same(w, "whether all went well", task.OK, true)
	w.Lacks(w.Get("/v1/runs"), "later")
	w.SoundTask("check")
	w.Store(st.Steps("later", 1, 2)...) // Its device notices the restore.
	w.Lacks(w.StoredText()+w.Everything(), "secret of archived", "secret of hot", "secret of later")
	w.Has(w.Everything(), "secret of kept")
	w.UsageIs(4, 8, 4)

	w.FinishErasures()
	before := w.TableText("")
	w.SoundTask("repeat-erasures")
	w.SameText(w.TableText(""), before, "repeating them once more")
	w.SoundTask("rebuild")
}

func TestARepeatedErasureOfAnAccountSparesWhatCameAfterIt(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("old", 1, 2)...)
	w.Expect(http.StatusOK, st.Device, st.PushSales, st.Sale("old", `1,"cashier":"secret of old"`))
	restore := w.BackUpTable()
	w.Wait(time.Hour)
	w.Expect(http.StatusAccepted, st.Admin, "DELETE /v1/accounts/acme", "")
	w.FinishErasures()
	restore()
	w.Store(st.Steps("new", 1, 2)...)
	w.Expect(http.StatusOK, st.Device, st.PushSales, st.Sale("new", `1,"cashier":"a new cashier"`))

	w.SoundTask("repeat-erasures")
	w.FinishErasures()
	w.Lacks(w.StoredText(), "secret of old")
	w.Has(w.Everything(), "secret of new", "a new cashier")
}

func TestNothingIsErasedThatCouldNotBeRecorded(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("a", 1, 2)...)
	w.Failing("archive put", 2, false)
	w.Expect(http.StatusServiceUnavailable, st.Admin, "DELETE /v1/runs/a", "")
	w.Expect(http.StatusServiceUnavailable, st.Admin, "DELETE /v1/accounts/acme", "")
	w.FinishErasures()
	w.Has(w.Everything(), "secret of a")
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
		w := st.New(t)
		w.Store(slices.Concat(st.Steps("kept", 1, 2), st.Steps("gone", 1, 2))...)
		w.Must(erasing.Keep(w.Context(), w.MemArchive, erasing.Record{Account: "acme", RunID: "gone", AskedAt: w.Clock}))
		w.Must(w.MemArchive.Put(w.Context(), c.name, []byte(c.content)))
		task := w.Task("repeat-erasures")
		if task.OK || len(task.Report.Problems) != 1 || !strings.Contains(task.Report.Problems[0].Reason, c.reason) {
			t.Errorf("%s: got %+v, want one problem with %q", c.content, task.Report, c.reason)
		}
		w.FinishErasures()
		w.Has(w.Everything(), "secret of kept")
		w.Lacks(w.Everything(), "secret of gone")
	}
}
