package erasure_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestAnErasedRunsTextIsNowhereAndStaysGone(t *testing.T) {
	w := st.New(t)
	w.Rules.DenyTargets = []string{"secret"}
	failure := st.Event("a", 3, wire.NodeFailed, `{"error":"secret of a","target":"secret of a"}`)
	events := append(st.Steps("a", 1, 2), failure, st.Event("a", 5, wire.RunFinished, `{"status":"failed"}`))
	w.Store(slices.Concat(events[:2], st.Steps("b", 1, 2))...)
	w.Wait(31 * st.Day)
	w.Store(events...)
	w.Has(w.Get("/v1/review"), "secret of a")

	w.Expect(http.StatusNoContent, st.Admin, "DELETE /v1/runs/a", "")
	w.Lacks(w.StoredText()+w.Everything(), "secret of a")
	w.Has(w.StoredText(), "secret of b")

	ack := w.Upload(http.StatusOK, append(events, st.Steps("a", 4, 4)...)...)
	st.Same(w, "accepted and duplicates", [][]string{ack.Accepted, ack.Duplicates}, [][]string{st.IDs("a", 4), st.IDs("a", 1, 2, 3, 5)})
	w.Derive()
	w.Lacks(w.StoredText(), "secret of a")
	w.Has(w.Get("/v1/runs/a"), `"status":"failed"`, `"eventCount":5`, `"erased":true`)
	w.Lacks(w.Get("/v1/runs/a/events"), "payload")
	w.UsageIs(2, 7, 4)

	erased := w.Everything()
	w.Wait(31 * st.Day)
	w.SoundTask("rebuild")
	w.StillReads(erased, "a rebuild")
	st.Same(w, "erasures still pending", len(w.Items("dropping")), 0)
}

func TestErasingAnAccountTakesItsRunsAndTillsAndNobodyElses(t *testing.T) {
	w := st.New(t)
	receipt := st.Sale("loc-1", `1,"cashier":"secret of the till"`)
	w.Store(st.Steps("archived", 1, 2)...)
	w.Wait(31 * st.Day)
	w.Upload(http.StatusOK, st.Steps("underived", 1, 2)...)
	w.Woken = nil
	w.Expect(http.StatusOK, st.Device, st.PushSales, receipt)
	w.Expect(http.StatusNoContent, st.Owner, "PUT /v1/products", `{"products":[{"product_id":"1","name":"secret product"}]}`)
	w.Expect(http.StatusOK, "device/other/north", st.PushSales, st.Sale("loc-1", `1,"cashier":"kept"`))

	w.Expect(http.StatusAccepted, st.Admin, "DELETE /v1/accounts/acme", "")
	for _, d := range []time.Duration{6 * time.Minute, 6 * time.Minute, st.Day, time.Hour, st.Day} {
		w.Wait(d)
	}
	w.Has(w.Expect(http.StatusOK, st.Device, st.PushSales, receipt), `"duplicates":["loc-1"]`)
	w.Store(st.Steps("underived", 1, 2)...)
	w.Expect(http.StatusOK, st.Owner, "POST /v1/sales:void", `{"local_id":"loc-1","note":"a secret note"}`)
	w.Lacks(w.StoredText(), "secret")
	w.Reads("/v1/sales?branch=north", `{"sales":[{"local_id":"loc-1","erased":true}]}`)
	w.Has(w.Get("/v1/sales?account=other&branch=north"), "kept")
	w.UsageIs(2, 4, 2)
	st.Same(w, "erasures still pending", len(w.Items("erasing"))+len(w.Items("dropping")), 0)
}

// lateIndex lists no run while it is behind.
type lateIndex struct {
	store.Table
	behind *bool
}

func (l lateIndex) QueryIndex(ctx context.Context, r store.Range) (store.Page, error) {
	if *l.behind && strings.HasPrefix(r.Partition, "runs|") {
		return store.Page{}, nil
	}
	return l.Table.QueryIndex(ctx, r)
}

func TestAnAccountsErasureOutwaitsTheIndexAfterTheJanitorWasDown(t *testing.T) {
	w, behind := st.New(t), true
	w.Table = lateIndex{w.Table, &behind}
	w.Upload(http.StatusOK, st.Steps("unwoken", 1, 2)...)
	w.Expect(http.StatusAccepted, st.Admin, "DELETE /v1/accounts/acme", "")
	w.Wait(7 * st.Day)
	w.Wait(time.Hour)
	behind = false
	w.Wait(st.Day)
	w.Lacks(w.StoredText(), "secret")
}
