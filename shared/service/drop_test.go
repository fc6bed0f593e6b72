package service_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/service"
)

// newExpiringWorld keeps payloads for 90 days, and holds a run that arrived in two slots, three days apart.
func newExpiringWorld(t *testing.T) *world {
	w := newWorld(t)
	w.Retention = retention.Periods{Hot: 30 * day, Keep: 60 * day}
	w.store(steps("a", 1, 2)...)
	w.wait(3 * day)
	w.store(steps("a", 3, 3)...)
	return w
}

func TestExpiryLeavesALaterObjectOfTheSameWeek(t *testing.T) {
	w := newExpiringWorld(t)
	w.wait(28 * day)
	w.wait(3 * day)
	same(w, "objects", len(w.objects()), 2)

	w.wait(57 * day)
	w.lacks(w.storedText(), "secret of a, 2")
	w.has(w.get("/v1/runs/a/events"), "secret of a, 3")
}

func TestAnObjectExpiresWholeWithItsLatestSlot(t *testing.T) {
	w := newExpiringWorld(t)
	w.wait(31 * day)
	same(w, "objects", len(w.objects()), 1)

	w.wait(57 * day)
	w.has(w.get("/v1/runs/a/events"), "secret of a, 2", "secret of a, 3")
	w.wait(3 * day)
	w.lacks(w.storedText(), "secret of a")
}

func TestEachWeekOfArrivalGetsItsOwnObject(t *testing.T) {
	w := newWorld(t)
	w.store(steps("a", 1, 2)...)
	w.wait(7 * day)
	w.store(steps("a", 3, 3)...)
	w.wait(31 * day)
	same(w, "objects", len(w.objects()), 2)
	w.has(strings.Join(w.objects(), " "), "week=2026-03-09", "week=2026-03-16")
}

// A janitor that read the payloads before an erasure can still write them to the archive after it.
func TestTheSecondSweepWaitsForOverlappingPassesWhateverTimeAnOperatorGives(t *testing.T) {
	w := newWorld(t)
	w.store(steps("a", 1, 2)...)
	w.wait(31 * day)
	name := w.objects()[0]
	object, err := w.archive.Get(w.Context(), name)
	w.must(err)
	w.expect(http.StatusNoContent, admin, "DELETE /v1/runs/a", "")
	_, err = service.Janitor(w.Config).Pass(w.Context(), w.now.Add(day))
	w.must(err)

	w.must(w.archive.Put(w.Context(), name, object))
	w.wait(time.Minute)
	same(w, "objects before the second sweep is due", len(w.objects()), 1)
	w.wait(5 * time.Minute)
	same(w, "objects after it", len(w.objects()), 0)
}
