package service_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/service"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/store"
)

// busyWorld has work for every duty of the janitor: a lost wake-up, payloads to
// archive and to expire, an account to erase, and a rebuild.
func busyWorld(t *testing.T) *st.World {
	w := st.New(t)
	w.Retention = retention.Periods{Hot: 30 * st.Day, Keep: 60 * st.Day}
	w.Store(st.Steps("expiring", 1, 2)...)
	w.Wait(50 * st.Day)
	w.Store(st.Steps("due", 1, 2)...)
	w.Store(st.Steps("due", 3, 4)...)
	w.Upload(http.StatusOK, st.Steps("unwoken", 1, 2)...)
	w.Expect(http.StatusOK, "device/leaver/", "POST /v1/runs/events:batchAppend", st.List("events", st.Steps("left", 1, 2)...))
	w.Expect(http.StatusOK, "device/leaver/", st.PushSales, st.Sale("1", `1,"cashier":"secret of left"`))
	w.Woken = nil
	w.Clock = w.Clock.Add(45 * st.Day)
	w.Expect(http.StatusAccepted, st.Admin, "DELETE /v1/accounts/leaver", "")
	w.Must(service.Janitor(w.Config).StartRebuild(t.Context()))
	return w
}

func startJanitor(w *st.World) { _, _ = service.Janitor(w.Config).Run(w.Context(), upkeep.Task{}) }

// atEveryCall plays a busy janitor once for each of its storage calls, with instead in that call's place.
func atEveryCall(t *testing.T, instead func(w *st.World, call func() error) error, verify func(w *st.World, call int)) {
	for n := 0; !t.Failed(); n++ {
		w, made := busyWorld(t), 0
		w.Intercept = func(_ string, call func() error) error {
			if made++; made <= n {
				return call()
			}
			w.Intercept = nil
			return instead(w, call)
		}
		if startJanitor(w); made <= n {
			t.Logf("the janitor makes %d calls", n)
			return
		}
		verify(w, n)
	}
}

func TestAJanitorStoppedAtAnyCallEndsInTheSameState(t *testing.T) {
	clean := busyWorld(t)
	startJanitor(clean)
	want := clean.Settle() + fmt.Sprint(clean.Objects(), store.Keys(clean.Items("sum|")))
	for _, commits := range []bool{false, true} {
		t.Run(fmt.Sprint("the last call commits: ", commits), func(t *testing.T) {
			t.Parallel()
			atEveryCall(t, func(w *st.World, call func() error) error {
				if w.Intercept = func(string, func() error) error { return st.ErrFault }; commits {
					_ = call()
				}
				return st.ErrFault
			}, func(w *st.World, call int) {
				w.SameText(w.Settle()+fmt.Sprint(w.Objects(), store.Keys(w.Items("sum|"))), want, fmt.Sprint("a stop at call ", call))
				w.Lacks(w.TableText("log|"), "secret")
			})
		})
	}
}

func TestAJanitorOvertakenAtAnyCallEndsInTheSameState(t *testing.T) {
	for name, rival := range map[string]func(*st.World){
		"by another janitor": startJanitor,
		"by an upload":       func(w *st.World) { w.Store(append(st.Steps("due", 1, 6), st.Steps("new", 1, 2)...)...) },
		"by an erasure":      func(w *st.World) { w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/runs/due", "") },
		"by a rebuild":       func(w *st.World) { w.SoundTask("rebuild") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			clean := busyWorld(t)
			rival(clean)
			startJanitor(clean)
			want := clean.Settle()
			atEveryCall(t, func(w *st.World, call func() error) error {
				rival(w)
				return call()
			}, func(w *st.World, call int) {
				w.SameText(w.Settle(), want, fmt.Sprint("a race at call ", call))
				if name == "by an erasure" {
					w.Lacks(w.StoredText(), "secret of due")
				}
			})
		})
	}
}
