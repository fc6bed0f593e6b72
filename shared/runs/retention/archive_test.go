package retention_test

import (
	"context"
	"net/http"
	"slices"
	"testing"
	"time"

	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/store"
)

func TestArchivingChangesNoReadAndNoAcknowledgment(t *testing.T) {
	w, events := st.New(t), slices.Concat(st.Steps("a", 1, 3), st.Steps("b", 1, 2))
	w.Store(events...)
	before := w.Everything()
	st.Same(w, "slots archived early", w.Wait(30*st.Day-time.Second).Archived, 0)
	st.Same(w, "slots archived", w.Wait(time.Second).Archived, 2)
	w.Lacks(w.TableText("log|"), "secret")
	w.Has(w.Objects()[0], "events/week=2026-03-09/")
	w.StillReads(before, "archiving")

	w.Wait(365 * st.Day)
	st.Same(w, "duplicates", len(w.Upload(http.StatusOK, events...).Duplicates), len(events))
	w.Derive()
	w.StillReads(before, "a replay a year on")
	w.SoundTask("rebuild")
	w.StillReads(before, "a rebuild")
}

type shortArchive struct{ store.Archive }

func (a shortArchive) Put(ctx context.Context, name string, data []byte) error {
	return a.Archive.Put(ctx, name, data[:len(data)-1])
}

func TestAFailedOrShortArchiveWriteStripsNothing(t *testing.T) {
	for _, spoil := range []func(*st.World){
		func(w *st.World) { w.Failing("archive put", 100, false) },
		func(w *st.World) { w.Archive = shortArchive{w.Archive} },
	} {
		w := st.New(t)
		w.Store(st.Steps("a", 1, 3)...)
		before, sound := w.Everything(), w.Archive
		spoil(w)
		w.Clock = w.Clock.Add(31 * st.Day)
		st.Same(w, "the run reported", w.Task("").Report.Problems[0].RunID, "a")
		w.Has(w.TableText("log|"), "secret of a, 3")

		w.Intercept, w.Archive = nil, sound
		st.Same(w, "slots archived later", w.Wait(time.Minute).Archived, 1)
		w.StillReads(before, "archiving")
	}
}

func TestDamageIsReportedWithItsRunAndStopsNoOther(t *testing.T) {
	for name, spoil := range map[string]func(*st.World){
		"a damaged slot": func(w *st.World) { w.Damage(w.Items("log|acme|bad")[0]) },
		"a missing slot": func(w *st.World) { w.Must(w.MemTable.Delete(w.Context(), w.Items("log|acme|bad")[0].Key, store.Any)) },
		"a missing object": func(w *st.World) {
			w.Must(w.MemArchive.Delete(w.Context(), w.Objects()[0]))
		},
		"a damaged object": func(w *st.World) { w.Must(w.MemArchive.Put(w.Context(), w.Objects()[0], []byte("x"))) },
	} {
		t.Run(name, func(t *testing.T) {
			w := st.New(t)
			w.Store(st.Steps("bad", 1, 2)...)
			w.Wait(31 * st.Day)
			w.Store(append(st.Steps("bad", 3, 3), st.Steps("good", 1, 2)...)...)
			spoil(w)

			w.Has(w.Expect(http.StatusServiceUnavailable, st.Owner, "GET /v1/runs/bad/events", ""), "damaged_data", `run \"bad\"`)
			ack := w.Upload(http.StatusServiceUnavailable, append(st.Steps("bad", 1, 1), st.Steps("good", 3, 3)...)...)
			st.Same(w, "retry and accepted", [][]string{ack.Retry, ack.Accepted}, [][]string{st.IDs("bad", 1), st.IDs("good", 3)})
			_ = w.TryDerive()
			st.Same(w, "the run that differs", w.Task("check").Check.Differences[0].RunID, "bad")
			st.Same(w, "the run not rebuilt", w.Task("rebuild").Report.Problems[0].RunID, "bad")
			w.UsageIs(2, 6, 4)
		})
	}
}
