package service_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/store"
)

func TestALostWakeUpIsMadeGoodHoweverLongTheJanitorWasDown(t *testing.T) {
	for _, down := range []time.Duration{6 * time.Minute, 7 * day, 400 * day} {
		w := newWorld(t)
		w.wait(0)
		w.upload(http.StatusOK, steps("a", 1, 3)...)
		w.wait(down)
		w.usageIs(1, 3, 2)
	}
}

func TestArchivingChangesNoReadAndNoAcknowledgment(t *testing.T) {
	w, events := newWorld(t), slices.Concat(steps("a", 1, 3), steps("b", 1, 2))
	w.store(events...)
	before := w.everything()
	same(w, "slots archived early", w.wait(30*day-time.Second).Archived, 0)
	same(w, "slots archived", w.wait(time.Second).Archived, 2)
	w.lacks(w.tableText("log|"), "secret")
	w.has(w.objects()[0], "events/week=2026-03-09/")
	w.stillReads(before, "archiving")

	w.wait(365 * day)
	same(w, "duplicates", len(w.upload(http.StatusOK, events...).Duplicates), len(events))
	w.derive()
	w.stillReads(before, "a replay a year on")
	w.soundTask("rebuild")
	w.stillReads(before, "a rebuild")
}

func TestExpiryTakesPayloadsAndLeavesCounts(t *testing.T) {
	for _, noArchive := range []bool{false, true} {
		w := newWorld(t)
		w.Retention = retention.Periods{Hot: 30 * day, Keep: 60 * day, NoArchive: noArchive}
		w.store(steps("a", 1, 2)...)
		w.wait(50 * day)
		same(w, "whether the archive is empty", len(w.objects()) == 0, noArchive)
		w.store(steps("a", 3, 3)...)
		w.wait(39 * day)
		w.has(w.everything(), `"secret of a"`)

		w.wait(3 * day)
		w.lacks(w.storedText(), "secret of a, 2")
		w.lacks(w.everything(), `"secret of a"`)
		w.has(w.get("/v1/runs/a/events"), `"expired":true`, "secret of a, 3")
		same(w, "duplicates", len(w.upload(http.StatusOK, steps("a", 1, 3)...).Duplicates), 3)
		expired := w.everything()
		w.soundTask("rebuild")
		w.stillReads(expired, "a rebuild")
		w.usageIs(1, 3, 2)
	}
}

type shortArchive struct{ store.Archive }

func (a shortArchive) Put(ctx context.Context, name string, data []byte) error {
	return a.Archive.Put(ctx, name, data[:len(data)-1])
}

func TestAFailedOrShortArchiveWriteStripsNothing(t *testing.T) {
	for _, spoil := range []func(*world){
		func(w *world) { w.failing("archive put", 100, false) },
		func(w *world) { w.Archive = shortArchive{w.Archive} },
	} {
		w := newWorld(t)
		w.store(steps("a", 1, 3)...)
		before := w.everything()
		spoil(w)
		w.now = w.now.Add(31 * day)
		same(w, "the run reported", w.task("").Report.Problems[0].RunID, "a")
		w.has(w.tableText("log|"), "secret of a, 3")

		w.intercept, w.Archive = nil, archive{w}
		same(w, "slots archived later", w.wait(time.Minute).Archived, 1)
		w.stillReads(before, "archiving")
	}
}

func TestDamageIsReportedWithItsRunAndStopsNoOther(t *testing.T) {
	for name, spoil := range map[string]func(*world){
		"a damaged slot": func(w *world) { w.damage(w.items("log|acme|bad")[0]) },
		"a missing slot": func(w *world) { w.must(w.table.Delete(w.Context(), w.items("log|acme|bad")[0].Key, store.Any)) },
		"a missing object": func(w *world) {
			w.must(w.archive.Delete(w.Context(), w.objects()[0]))
		},
		"a damaged object": func(w *world) { w.must(w.archive.Put(w.Context(), w.objects()[0], []byte("x"))) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.store(steps("bad", 1, 2)...)
			w.wait(31 * day)
			w.store(append(steps("bad", 3, 3), steps("good", 1, 2)...)...)
			spoil(w)

			w.has(w.expect(http.StatusServiceUnavailable, owner, "GET /v1/runs/bad/events", ""), "damaged_data", `run \"bad\"`)
			ack := w.upload(http.StatusServiceUnavailable, append(steps("bad", 1, 1), steps("good", 3, 3)...)...)
			same(w, "retry and accepted", [][]string{ack.Retry, ack.Accepted}, [][]string{ids("bad", 1), ids("good", 3)})
			_ = w.tryDerive()
			same(w, "the run that differs", w.task("check").Check.Differences[0].RunID, "bad")
			same(w, "the run not rebuilt", w.task("rebuild").Report.Problems[0].RunID, "bad")
			w.usageIs(2, 6, 4)
		})
	}
}

func TestARunThatCannotBeDerivedKeepsItsMonthOpenUntilItIsRestored(t *testing.T) {
	w := newWorld(t)
	w.Retention.Hot = 1000 * day
	w.store(steps("good", 1, 2)...)
	w.upload(http.StatusOK, steps("bad", 1, 2)...)
	sound := w.items("log|acme|bad")[0]
	w.damage(sound)
	w.now = w.now.Add(40 * day)
	same(w, "the run reported", w.task("").Report.Problems[0].RunID, "bad")
	w.has(w.get("/v1/usage?basis=received"), `"events":2`, `"final":false`)

	w.overwrite(sound)
	w.wait(5 * time.Minute)
	w.has(w.get("/v1/usage?basis=received"), `"events":4`, `"final":true`)
}

func TestCheckTellsLagFromADifferenceAndRebuildMendsIt(t *testing.T) {
	w := newWorld(t)
	w.store(steps("a", 1, 2)...)
	w.upload(http.StatusOK, steps("a", 3, 3)...)
	lagging := w.task("check")
	same(w, "ok and lagging", fmt.Sprint(lagging.OK, lagging.Check.Lagging), "true 1")
	w.derive()
	before := w.everything()

	extra := usage.Tally{usage.CellOf(usage.Occurred, "2026-03"): {Events: 1}}
	w.miscount(ledger.OfRuns(0, "acme"), extra.Counts())
	w.damage(w.items("sum|")[0])
	w.has(w.get("/v1/runs"), `"damaged":["a"]`)
	same(w, "ok", w.task("check").OK, false)
	w.soundTask("rebuild")
	w.stillReads(before, "a rebuild")
	w.soundTask("check")
	same(w, "summaries kept", len(w.items("sum|")), 1)
}

func TestCheckTakesAnErasureThatIsNotDerivedYetForLag(t *testing.T) {
	w := newWorld(t)
	w.store(steps("a", 1, 2)...)
	w.failing("transact", 100, false)
	w.expect(http.StatusServiceUnavailable, admin, "DELETE /v1/runs/a", "")
	w.soundTask("check")
}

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
	w, stored := newWorld(t), 0
	idlePass := func(runs int) (read [2]int) {
		for ; stored < runs; stored += 200 {
			var batch []string
			for i := range 200 {
				batch = append(batch, event(fmt.Sprintf("%06d", stored+i), 1, "Note", "{}"))
			}
			w.store(batch...)
		}
		w.wait(2 * day)
		idle := w.Config
		idle.Table = countedTable{w.Table, &read[1]}
		w.now = w.now.Add(5 * time.Minute)
		read[0] = w.calls(func() {
			_, err := service.Janitor(idle).Pass(t.Context(), w.now)
			w.must(err)
		})
		return read
	}
	few, many := idlePass(1000), idlePass(100_000)
	same(w, "calls and items read with 1,000 runs", few, [2]int{68, 0})
	same(w, "calls and items read with 100,000", many, few)
}

func TestEveryTaskEndsOnATableOfManyPages(t *testing.T) {
	const runs = 2500
	w := newWorld(t)
	w.Retention.Keep = 30 * day
	var events, sales, products []string
	for i := range runs {
		events, sales = append(events, steps(fmt.Sprint(i), 1, 1)...), append(sales, sale(fmt.Sprint(i), `1,"by":"secret"`))
		products = append(products, fmt.Sprintf(`{"product_id":%d,"name":"secret"}`, i))
	}
	w.store(events...)
	for batch := range slices.Chunk(sales, 200) {
		w.expect(http.StatusOK, device, pushSales, list("sales", batch...))
	}
	w.expect(http.StatusNoContent, owner, "PUT /v1/products", list("products", products...))
	scans := 0
	w.intercept = func(operation string, call func() error) error {
		if operation != "scan" {
			return call()
		}
		if scans++; scans > 100 {
			t.Fatal("a scan does not come to an end")
		}
		return call()
	}
	same(w, "slots archived", w.wait(31*day).Archived, runs)
	same(w, "runs rebuilt", w.soundTask("rebuild").Rebuilt, runs)
	same(w, "summaries kept", len(w.items("sum|")), runs)
	same(w, "runs checked", w.task("check").Check.Runs, runs)
	same(w, "slots expired", w.wait(31*day).Dropped, runs)
	w.expect(http.StatusAccepted, admin, "DELETE /v1/accounts/acme", "")
	for range 4 {
		w.wait(2 * day)
	}
	w.lacks(w.storedText(), "secret")
	same(w, "erasures still pending", len(w.items("erasing"))+len(w.items("dropping")), 0)
	w.usageIs(runs, runs, 0)
}
