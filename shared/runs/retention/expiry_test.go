package retention_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/service"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
)

// newExpiringWorld keeps payloads for 90 days, and holds a run that arrived in two slots, three days apart.
func newExpiringWorld(t *testing.T) *st.World {
	w := st.New(t)
	w.Retention = retention.Periods{Hot: 30 * st.Day, Keep: 60 * st.Day}
	w.Store(st.Steps("a", 1, 2)...)
	w.Wait(3 * st.Day)
	w.Store(st.Steps("a", 3, 3)...)
	return w
}

func TestExpiryLeavesALaterObjectOfTheSameWeek(t *testing.T) {
	w := newExpiringWorld(t)
	w.Wait(28 * st.Day)
	w.Wait(3 * st.Day)
	st.Same(w, "objects", len(w.Objects()), 2)

	w.Wait(57 * st.Day)
	w.Lacks(w.StoredText(), "secret of a, 2")
	w.Has(w.Get("/v1/runs/a/events"), "secret of a, 3")
}

func TestAnObjectExpiresWholeWithItsLatestSlot(t *testing.T) {
	w := newExpiringWorld(t)
	w.Wait(31 * st.Day)
	st.Same(w, "objects", len(w.Objects()), 1)

	w.Wait(57 * st.Day)
	w.Has(w.Get("/v1/runs/a/events"), "secret of a, 2", "secret of a, 3")
	w.Wait(3 * st.Day)
	w.Lacks(w.StoredText(), "secret of a")
}

func TestEachWeekOfArrivalGetsItsOwnObject(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("a", 1, 2)...)
	w.Wait(7 * st.Day)
	w.Store(st.Steps("a", 3, 3)...)
	w.Wait(31 * st.Day)
	st.Same(w, "objects", len(w.Objects()), 2)
	w.Has(strings.Join(w.Objects(), " "), "week=2026-03-09", "week=2026-03-16")
}

// A janitor that read the payloads before an erasure can still write them to the archive after it.
func TestTheSecondSweepWaitsForOverlappingPassesWhateverTimeAnOperatorGives(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("a", 1, 2)...)
	w.Wait(31 * st.Day)
	name := w.Objects()[0]
	object, err := w.MemArchive.Get(w.Context(), name)
	w.Must(err)
	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/runs/a", "")
	_, err = service.Janitor(w.Config).Pass(w.Context(), w.Clock.Add(st.Day))
	w.Must(err)

	w.Must(w.MemArchive.Put(w.Context(), name, object))
	w.Wait(time.Minute)
	st.Same(w, "objects before the second sweep is due", len(w.Objects()), 1)
	w.Wait(5 * time.Minute)
	st.Same(w, "objects after it", len(w.Objects()), 0)
}

func TestExpiryTakesPayloadsAndLeavesCounts(t *testing.T) {
	for _, noArchive := range []bool{false, true} {
		w := st.New(t)
		w.Retention = retention.Periods{Hot: 30 * st.Day, Keep: 60 * st.Day, NoArchive: noArchive}
		w.Store(st.Steps("a", 1, 2)...)
		w.Wait(50 * st.Day)
		st.Same(w, "whether the archive is empty", len(w.Objects()) == 0, noArchive)
		w.Store(st.Steps("a", 3, 3)...)
		w.Wait(39 * st.Day)
		w.Has(w.Everything(), `"secret of a"`)

		w.Wait(3 * st.Day)
		w.Lacks(w.StoredText(), "secret of a, 2")
		w.Lacks(w.Everything(), `"secret of a"`)
		w.Has(w.Get("/v1/runs/a/events"), `"expired":true`, "secret of a, 3")
		st.Same(w, "duplicates", len(w.Upload(http.StatusOK, st.Steps("a", 1, 3)...).Duplicates), 3)
		expired := w.Everything()
		w.SoundTask("rebuild")
		w.StillReads(expired, "a rebuild")
		w.UsageIs(1, 3, 2)
	}
}
