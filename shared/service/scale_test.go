package service_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/service"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/store"
)

// countedTable adds up the items that reads return.
type countedTable struct {
	store.Table
	items *int
}

func (c countedTable) count(page store.Page, err error) (store.Page, error) {
	*c.items += len(page.Items)
	return page, err
}

func (c countedTable) Query(ctx context.Context, r store.Range) (store.Page, error) {
	return c.count(c.Table.Query(ctx, r))
}

func (c countedTable) QueryIndex(ctx context.Context, r store.Range) (store.Page, error) {
	return c.count(c.Table.QueryIndex(ctx, r))
}

func TestAnIdlePassReadsTheSameForAThousandRunsAndAHundredThousand(t *testing.T) {
	w, stored := st.New(t), 0
	idlePass := func(runs int) (read [2]int) {
		for ; stored < runs; stored += 200 {
			var batch []string
			for i := range 200 {
				batch = append(batch, st.Event(fmt.Sprintf("%06d", stored+i), 1, "Note", "{}"))
			}
			w.Store(batch...)
		}
		w.Wait(2 * st.Day)
		idle := w.Config
		idle.Table = countedTable{w.Table, &read[1]}
		w.Clock = w.Clock.Add(5 * time.Minute)
		read[0] = w.Calls(func() {
			_, err := service.Janitor(idle).Pass(t.Context(), w.Clock)
			w.Must(err)
		})
		return read
	}
	few, many := idlePass(1000), idlePass(100_000)
	st.Same(w, "calls and items read with 1,000 runs", few, [2]int{68, 0})
	st.Same(w, "calls and items read with 100,000", many, few)
}

func TestEveryTaskEndsOnATableOfManyPages(t *testing.T) {
	const runs = 2500
	w := st.New(t)
	w.Retention.Keep = 30 * st.Day
	var events, sales, products []string
	for i := range runs {
		events, sales = append(events, st.Steps(fmt.Sprint(i), 1, 1)...), append(sales, st.Sale(fmt.Sprint(i), `1,"by":"secret"`))
		products = append(products, fmt.Sprintf(`{"product_id":%d,"name":"secret"}`, i))
	}
	w.Store(events...)
	for batch := range slices.Chunk(sales, 200) {
		w.Expect(http.StatusOK, st.Device, st.PushSales, st.List("sales", batch...))
	}
	w.Expect(http.StatusNoContent, st.Owner, "PUT /v1/products", st.List("products", products...))
	scans := 0
	w.Intercept = func(operation string, call func() error) error {
		if operation != "scan" {
			return call()
		}
		if scans++; scans > 100 {
			t.Fatal("a scan does not come to an end")
		}
		return call()
	}
	st.Same(w, "slots archived", w.Wait(31*st.Day).Archived, runs)
	st.Same(w, "runs rebuilt", w.SoundTask("rebuild").Rebuilt, runs)
	st.Same(w, "summaries kept", len(w.Items("sum|")), runs)
	st.Same(w, "runs checked", w.Task("check").Check.Runs, runs)
	st.Same(w, "slots expired", w.Wait(31*st.Day).Dropped, runs)
	w.Expect(http.StatusAccepted, st.Admin, "DELETE /v1/accounts/acme", "")
	for range 4 {
		w.Wait(2 * st.Day)
	}
	w.Lacks(w.StoredText(), "secret")
	st.Same(w, "erasures still pending", len(w.Items("erasing"))+len(w.Items("dropping")), 0)
	w.UsageIs(runs, runs, 0)
}
