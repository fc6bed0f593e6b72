package janitor_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/service"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/store"
)

func TestErasuresThatOverlapShareOneScrub(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const runs = 64
		w, scrubs, finish := st.New(t), 0, make(chan struct{})
		w.Scrubber = janitor.NewScrubber(func(context.Context) error {
			scrubs++
			<-finish
			return nil
		})
		var erasures sync.WaitGroup
		for i := range runs {
			run := store.Run{Account: "acme", ID: fmt.Sprint(i)}
			w.Store(st.Steps(run.ID, 1, 2)...)
			erasures.Go(func() {
				if err := service.Janitor(w.Config).EraseRun(t.Context(), run); err != nil {
					t.Error(err)
				}
			})
			synctest.Wait()
		}
		close(finish)
		erasures.Wait()
		st.Same(w, "scrubs: one under way, and one for all who waited", scrubs, 2)
	})
}

func TestAScrubThatFailsIsDoneLaterAndFailsNoErasure(t *testing.T) {
	w, scrubs := st.New(t), 0
	w.Scrubber = janitor.NewScrubber(func(context.Context) error { return context.DeadlineExceeded })
	w.Store(st.Steps("a", 1, 2)...)
	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/runs/a", "")

	w.Scrubber = janitor.NewScrubber(func(context.Context) error { scrubs++; return nil }) // As after a restart.
	for range 2 {
		w.Must(service.Janitor(w.Config).ScrubIfDue(t.Context()))
	}
	st.Same(w, "scrubs", scrubs, 1)
}
