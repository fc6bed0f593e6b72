package service_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/store"
)

// busyWorld has work for every duty of the janitor: a lost wake-up, payloads to
// archive and to expire, an account to erase, and a rebuild.
func busyWorld(t *testing.T) *world {
	w := newWorld(t)
	w.Retention = retention.Periods{Hot: 30 * day, Keep: 60 * day}
	w.store(steps("expiring", 1, 2)...)
	w.wait(50 * day)
	w.store(steps("due", 1, 2)...)
	w.store(steps("due", 3, 4)...)
	w.upload(http.StatusOK, steps("unwoken", 1, 2)...)
	w.expect(http.StatusOK, "device/leaver/", "POST /v1/runs/events:batchAppend", list("events", steps("left", 1, 2)...))
	w.expect(http.StatusOK, "device/leaver/", pushSales, sale("1", `1,"cashier":"secret of left"`))
	w.woken = nil
	w.now = w.now.Add(45 * day)
	w.expect(http.StatusAccepted, admin, "DELETE /v1/accounts/leaver", "")
	w.must(service.Janitor(w.Config).StartRebuild(t.Context()))
	return w
}

// settle lets all that is owed happen, and returns what can be seen of the result.
func (w *world) settle() string {
	w.Helper()
	w.intercept = nil
	w.derive()
	for _, d := range []time.Duration{6 * time.Minute, 6 * time.Minute, day, time.Hour, day} {
		w.wait(d)
	}
	w.soundTask("check")
	w.lacks(w.storedText(), "secret of expiring", "secret of left")
	pending := slices.Concat(w.items("dropping"), w.items("erasing"), w.items("lagging"))
	return fmt.Sprintln(w.everything(), w.get("/v1/usage?basis=received"), w.get("/v1/runs?account=leaver"), store.Keys(pending))
}

func (w *world) startJanitor() { _, _ = service.Janitor(w.Config).Run(w.Context(), upkeep.Task{}) }

// atEveryCall plays a busy janitor once for each of its storage calls, with instead in that call's place.
func atEveryCall(t *testing.T, instead func(w *world, call func() error) error, verify func(w *world, call int)) {
	for n := 0; !t.Failed(); n++ {
		w, made := busyWorld(t), 0
		w.intercept = func(_ string, call func() error) error {
			if made++; made <= n {
				return call()
			}
			w.intercept = nil
			return instead(w, call)
		}
		if w.startJanitor(); made <= n {
			t.Logf("the janitor makes %d calls", n)
			return
		}
		verify(w, n)
	}
}

func TestAJanitorStoppedAtAnyCallEndsInTheSameState(t *testing.T) {
	clean := busyWorld(t)
	clean.startJanitor()
	want := clean.settle() + fmt.Sprint(clean.objects(), store.Keys(clean.items("sum|")))
	for _, commits := range []bool{false, true} {
		t.Run(fmt.Sprint("the last call commits: ", commits), func(t *testing.T) {
			t.Parallel()
			atEveryCall(t, func(w *world, call func() error) error {
				if w.intercept = func(string, func() error) error { return errFault }; commits {
					_ = call()
				}
				return errFault
			}, func(w *world, call int) {
				w.sameText(w.settle()+fmt.Sprint(w.objects(), store.Keys(w.items("sum|"))), want, fmt.Sprint("a stop at call ", call))
				w.lacks(w.tableText("log|"), "secret")
			})
		})
	}
}

func TestAJanitorOvertakenAtAnyCallEndsInTheSameState(t *testing.T) {
	for name, rival := range map[string]func(*world){
		"by another janitor": (*world).startJanitor,
		"by an upload":       func(w *world) { w.store(append(steps("due", 1, 6), steps("new", 1, 2)...)...) },
		"by an erasure":      func(w *world) { w.expect(http.StatusNoContent, admin, "DELETE /v1/runs/due", "") },
		"by a rebuild":       func(w *world) { w.soundTask("rebuild") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			clean := busyWorld(t)
			rival(clean)
			clean.startJanitor()
			want := clean.settle()
			atEveryCall(t, func(w *world, call func() error) error {
				rival(w)
				return call()
			}, func(w *world, call int) {
				w.sameText(w.settle(), want, fmt.Sprint("a race at call ", call))
				if name == "by an erasure" {
					w.lacks(w.storedText(), "secret of due")
				}
			})
		})
	}
}
