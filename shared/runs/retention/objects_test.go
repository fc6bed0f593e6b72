package retention_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestEachObjectIsReadOnceWhateverTheOrderOfArrival(t *testing.T) {
	w := st.New(t)
	events := w.ShuffledRun()
	const list = "/v1/runs/a/events?limit=1000"
	hot := w.Pages(list)
	w.Wait(31 * st.Day)
	objects := len(w.Objects())
	st.Same(w, "objects", objects, 3)

	var archived []string
	st.Same(w, "reads for all pages", w.ObjectReads(func() { archived = w.Pages(list) }), len(hot)*objects)
	w.SameText(strings.Join(archived, "\n"), strings.Join(hot, "\n"), "archiving")
	st.Same(w, "reads for one event", w.ObjectReads(func() { w.Get("/v1/runs/a/events?limit=1") }), 1)
	st.Same(w, "reads for a replay", w.ObjectReads(func() { w.Upload(http.StatusOK, events[:wire.MaxEntries]...) }), objects)
	st.Same(w, "reads for a rebuild", w.ObjectReads(func() { w.SoundTask("rebuild") }), objects)

	w.Must(w.MemArchive.Delete(w.Context(), w.Objects()[0]))
	st.Same(w, "reads for a replay with an object lost", w.ObjectReads(func() {
		w.Upload(http.StatusServiceUnavailable, events[:wire.MaxEntries]...)
	}), objects)
}

func TestADamagedRunFailsNoOtherRunsCheck(t *testing.T) {
	w := st.New(t)
	w.Store(slices.Concat(st.Steps("a", 1, 2), st.Steps("b", 1, 2))...)
	w.Damage(w.Items("log|acme|a")[0])
	const body = `{"runs":[{"runId":"a","lastSeq":3},{"runId":"b","lastSeq":3}]}`
	st.Same(w, "the reply", w.CheckRuns(body), `{"gaps":[{"runId":"b","missing":[[3,3]]}],"damaged":["a"]}`)
	w.Failing("query", 1, false)
	w.Expect(http.StatusServiceUnavailable, st.Device, "POST "+wire.CheckPath, body)
}
