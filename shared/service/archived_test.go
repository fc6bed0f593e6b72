package service_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// objectReads counts the archive objects that work reads.
func (w *world) objectReads(work func()) (n int) {
	w.intercept = func(operation string, call func() error) error {
		if operation == "archive get" {
			n++
		}
		return call()
	}
	work()
	w.intercept = nil
	return n
}

// shuffledRun uploads a run in random order, 20 events a request. It fills three archive objects.
func (w *world) shuffledRun() (events []string) {
	for seq := 1; seq <= 600; seq++ {
		events = append(events, event("a", seq, "Note", fmt.Sprintf(`{"seq":%d,"pad":%q}`, -seq, strings.Repeat("x", 8000))))
	}
	shuffled := slices.Clone(events)
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for batch := range slices.Chunk(shuffled, 20) {
		w.upload(http.StatusOK, batch...)
	}
	w.derive()
	return events
}

func TestEachObjectIsReadOnceWhateverTheOrderOfArrival(t *testing.T) {
	w := newWorld(t)
	events := w.shuffledRun()
	const list = "/v1/runs/a/events?limit=1000"
	hot := w.pages(list)
	w.wait(31 * day)
	objects := len(w.objects())
	same(w, "objects", objects, 3)

	var archived []string
	same(w, "reads for all pages", w.objectReads(func() { archived = w.pages(list) }), len(hot)*objects)
	w.sameText(strings.Join(archived, "\n"), strings.Join(hot, "\n"), "archiving")
	same(w, "reads for one event", w.objectReads(func() { w.get("/v1/runs/a/events?limit=1") }), 1)
	same(w, "reads for a replay", w.objectReads(func() { w.upload(http.StatusOK, events[:wire.MaxEntries]...) }), objects)
	same(w, "reads for a rebuild", w.objectReads(func() { w.soundTask("rebuild") }), objects)

	w.must(w.archive.Delete(w.Context(), w.objects()[0]))
	same(w, "reads for a replay with an object lost", w.objectReads(func() {
		w.upload(http.StatusServiceUnavailable, events[:wire.MaxEntries]...)
	}), objects)
}

func TestADamagedRunFailsNoOtherRunsCheck(t *testing.T) {
	w := newWorld(t)
	w.store(slices.Concat(steps("a", 1, 2), steps("b", 1, 2))...)
	w.damage(w.items("log|acme|a")[0])
	const body = `{"runs":[{"runId":"a","lastSeq":3},{"runId":"b","lastSeq":3}]}`
	same(w, "the reply", w.checkRuns(body), `{"gaps":[{"runId":"b","missing":[[3,3]]}],"damaged":["a"]}`)
	w.failing("query", 1, false)
	w.expect(http.StatusServiceUnavailable, device, "POST "+wire.CheckPath, body)
}
