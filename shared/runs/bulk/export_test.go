package bulk_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/bulk"
	"github.com/counterfoil/counterfoil/shared/runs/runlog"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const exportEvents = "/v1/export/events?"

// exported returns the events and the damage of all pages.
func exported(w *st.World, target string) (all bulk.List) {
	w.Helper()
	for _, text := range w.Pages(target) {
		page := st.Decode[bulk.List](w, text)
		all.Events, all.Damaged = append(all.Events, page.Events...), append(all.Damaged, page.Damaged...)
	}
	return all
}

// exportedText spells an export in sorted lines, with repeats kept.
func exportedText(w *st.World, targets ...string) string {
	w.Helper()
	var lines []string
	for _, target := range targets {
		for _, e := range exported(w, target).Events {
			lines = append(lines, fmt.Sprintf("%s %s/%d %s %s", e.Account, e.RunID, e.Seq, e.WorkflowID, e.Payload))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// stepLines is what exportedText gives for steps.
func stepLines(account, run string, first, last int) (lines []string) {
	for _, step := range st.Steps(run, first, last) {
		_, payload, _ := strings.Cut(strings.TrimSuffix(step, "}"), `"payload":`)
		lines = append(lines, fmt.Sprintf("%s %s/%d secret of %s %s", account, run, first+len(lines), run, payload))
	}
	return lines
}

func sortedText(lines ...[]string) string {
	return strings.Join(slices.Sorted(slices.Values(slices.Concat(lines...))), "\n")
}

// trickle uploads 12 runs in random parts, a minute apart, and returns their lines.
func trickle(w *st.World) string {
	random := rand.New(rand.NewPCG(1, 0))
	var events, lines []string
	for i := range 12 {
		run, last := fmt.Sprint("r", i), 1+random.IntN(30)
		events, lines = append(events, st.Steps(run, 1, last)...), append(lines, stepLines("acme", run, 1, last)...)
	}
	random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	for batch := range slices.Chunk(events, 25) {
		w.Store(batch...)
		w.Clock = w.Clock.Add(time.Minute)
	}
	return sortedText(lines)
}

func TestAnExportedEventHasItsAccountArrivalWorkflowAndOutcome(t *testing.T) {
	w := st.New(t)
	w.Import(st.Event("r", 2, wire.RunFinished, `{"status":"TimedOut","cost":12.50}`))
	w.Clock = w.Clock.Add(time.Hour)
	w.Store(st.Steps("r", 1, 1)...)
	w.Reads(exportEvents+"limit=1", `{"events":[{"account":"acme","id":"`+st.IDOf("r", 2)+`","runId":"r","seq":2,"type":"RunFinished",`+
		`"occurredAt":"2026-03-10T12:00:02.000Z","payload":{"status":"TimedOut","cost":12.50},"receivedAt":"2026-03-10T12:00:00.000Z",`+
		`"workflowId":"secret of r","status":"failed","imported":true}],`+strings.SplitN(w.Get(exportEvents+"limit=1"), "}],", 2)[1])
}

func TestAnExportHasTheWorkflowWhateverHasBecomeOfTheSummary(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("r", 2, 3)...)
	st.Same(w, "the workflow before its RunStarted", exported(w, exportEvents).Events[0].WorkflowID, "")
	w.Upload(http.StatusOK, st.Steps("r", 1, 1)...)
	want := sortedText(stepLines("acme", "r", 1, 3))
	w.SameText(exportedText(w, exportEvents), want, "an upload that is not derived")
	w.Derive()
	w.Damage(w.Items("sum|")[0])
	w.SameText(exportedText(w, exportEvents), want, "damage to the summary")
}

func TestWindowsThatMeetGiveEveryEventOnceAtAnyPageSize(t *testing.T) {
	w := st.New(t)
	want := trickle(w)
	w.Wait(2 * st.Day)
	for _, limit := range []int{1, 7, 1000} {
		// An upload arrived at 12:03 exactly, and half a millisecond before the second bound.
		a, b, page := "2026-03-10T12:03:00Z", "2026-03-10T12:05:00.0005Z", fmt.Sprint(exportEvents, "limit=", limit)
		w.SameText(exportedText(w, page+"&until="+a, page+"&since="+a+"&until="+b, page+"&since="+b), want, "cutting into windows")
		st.Same(w, "the events of three uploads", len(exported(w, page+"&since="+a+"&until="+b).Events), 75)
	}
}

func TestAnExportIsWholeWheneverArchivingMovesItsSlots(t *testing.T) {
	const target = exportEvents + "limit=50"
	for n, reached := 0, true; reached; n += 7 {
		w := st.New(t)
		w.Retention.Hot = time.Hour
		want := trickle(w)
		reached = interruptCall(w, n, func() { w.Wait(time.Hour) }, func() {
			w.SameText(exportedText(w, target), want, fmt.Sprint("archiving before call ", n))
		})
	}
}

// interruptCall runs between before the nth storage call of work, and reports whether work made so many.
func interruptCall(w *st.World, n int, between, work func()) (reached bool) {
	w.Intercept = func(_ string, call func() error) error {
		if n--; n < 0 {
			w.Intercept, reached = nil, true
			between()
		}
		return call()
	}
	work()
	w.Intercept = nil
	return reached
}

// laggingIndex lets a test change what the index answers.
type laggingIndex struct {
	store.Table
	answer func(store.Range, store.Page) store.Page
}

func (t laggingIndex) QueryIndex(ctx context.Context, r store.Range) (store.Page, error) {
	page, err := t.Table.QueryIndex(ctx, r)
	return t.answer(r, page), err
}

func TestAnEntryThatIsInBothTiersOrBrieflyInNeitherIsExportedOnce(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("r", 1, 3)...)
	before := w.Items("log|")[0]
	w.Wait(31 * st.Day)
	want := sortedText(stepLines("acme", "r", 1, 3))

	table := w.Table
	w.Table = laggingIndex{table, func(r store.Range, page store.Page) store.Page {
		if r.Partition == before.Index.Partition {
			page.Items = append(page.Items, store.Item{Key: before.Key, Index: before.Index})
		}
		return page
	}}
	w.SameText(exportedText(w, exportEvents), want, "an entry stayed in its old tier")

	late := true
	w.Table = laggingIndex{table, func(_ store.Range, page store.Page) store.Page {
		if late && len(page.Items) > 0 {
			late = false
			return store.Page{}
		}
		return page
	}}
	w.SameText(exportedText(w, exportEvents), want, "an entry came late to its new tier")
}

func TestAPageOfAnExportReadsEachObjectOnce(t *testing.T) {
	w := st.New(t)
	for seq := 1; seq <= 20; seq++ { // 40 runs take turns, so some share a shard.
		var batch []string
		for run := range 40 {
			batch = append(batch, st.Steps(fmt.Sprint("r", run), seq, seq)...)
		}
		w.Store(batch...)
		w.Clock = w.Clock.Add(time.Second)
	}
	hot := exportedText(w, exportEvents)
	w.Wait(31 * st.Day)
	st.Same(w, "objects", len(w.Objects()), 40)
	st.Same(w, "reads", w.ObjectReads(func() { w.SameText(exportedText(w, exportEvents), hot, "archiving") }), 40)
}

func TestAnExportTakesARequestForEachThousandEventsAndAWindowCostsOnlyItsOwn(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("new", 1, 5)...)
	window := func() { st.Same(w, "the window", len(exported(w, exportEvents+"since=2026-03-10").Events), 5) }
	alone := w.Calls(window)
	w.Clock = w.Clock.Add(-st.Day)
	for run := range 250 {
		w.Upload(http.StatusOK, st.Steps(fmt.Sprint("r", run), 1, 10)...)
	}
	w.Derive()
	st.Same(w, "requests for 2,505 events", len(w.Pages(exportEvents)), 3)
	st.Same(w, "storage calls for the window", w.Calls(window), alone)
}

func TestLargePayloadsEndAPageOfAnExportBeforeLambdasLimit(t *testing.T) {
	w := st.New(t)
	w.ShuffledRun()
	for _, page := range w.Pages(exportEvents) {
		if len(page) > 2<<20+1000 {
			t.Errorf("a page has %d bytes", len(page))
		}
	}
	st.Same(w, "events", len(slices.Compact(strings.Split(exportedText(w, exportEvents), "\n"))), 600)
	st.Same(w, "events with repeats", len(exported(w, exportEvents).Events), 600)
}

func TestASmallAccountIsExportedFromAmongACrowd(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("r", 1, 2)...)
	entry := w.Items("log|")[0]
	for i := range 25_000 { // Only the index is read of other accounts' slots.
		w.Overwrite(store.Item{
			Key: store.Key{Partition: fmt.Sprint("log|crowd|", i), Sort: "s0000000"}, Rev: entry.Rev, Body: []byte("unread"),
			Index: store.Key{Partition: entry.Index.Partition, Sort: fmt.Sprintf("%014d|0|0000000", i)},
		})
	}
	st.Same(w, "pages", len(w.Pages(exportEvents)), 2)
	w.SameText(exportedText(w, exportEvents), sortedText(stepLines("acme", "r", 1, 2)), "a page of other accounts' entries")
}

func TestAnExportKeepsToTheTokensAccountUnlessAnAuditorAsksForAll(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("r", 1, 2)...)
	w.Expect(http.StatusOK, "device/a|b/", "POST "+wire.EventsPath, st.List("events", st.Steps("r", 1, 3)...))
	ours, theirs := stepLines("acme", "r", 1, 2), stepLines("a|b", "r", 1, 3)
	w.SameText(exportedText(w, exportEvents), sortedText(ours), "another account's upload")
	w.SameText(exportedText(w, exportEvents+"account=a%7Cb"), sortedText(theirs), "naming it")
	w.SameText(exportedText(w, "/v1/accounts/export/events?"), sortedText(ours, theirs), "asking for all")
	for _, route := range []string{"events", "sales", "stock-movements"} {
		w.Expect(http.StatusForbidden, st.Device, "GET /v1/export/"+route, "")
		w.Expect(http.StatusForbidden, st.Owner, "GET /v1/export/"+route+"?account=other", "")
		w.Expect(http.StatusForbidden, st.Owner, "GET /v1/accounts/export/"+route, "")
		w.Expect(http.StatusBadRequest, st.Auditor, "GET /v1/export/"+route, "")
		w.Expect(http.StatusBadRequest, st.Owner, "GET /v1/export/"+route+"?cursor=MWV4cG9ydC1ldmVudHM6OTkgMCB4", "")
	}
}

func TestAnExportRefusesAnUntilThatItCannotVouchFor(t *testing.T) {
	w := st.New(t)
	w.Reads("/v1/export/settled", `{"settled":"1970-01-01T00:00:00.000Z"}`)
	w.Wait(3 * st.Day)
	st.Same(w, "settled", w.Expect(http.StatusOK, st.Auditor, "GET /v1/export/settled", ""), `{"settled":"2026-03-12T12:00:00.000Z"}`)
	for _, route := range []string{"/v1/export/events", "/v1/export/sales"} {
		w.Get(route + "?until=2026-03-12T12:00:00Z")
		w.Has(w.Expect(http.StatusBadRequest, st.Owner, "GET "+route+"?until=2026-03-12T12:00:00.001Z", ""), "the latest is 2026-03-12T12:00:00.000Z")
		w.Has(w.Expect(http.StatusBadRequest, st.Owner, "GET "+route+"?since=2026-03-11&until=2026-03-10", ""), "is after until")
	}
}

func TestAnExportLeavesOutAnErasedRunBeforeItIsSwept(t *testing.T) {
	w := st.New(t)
	w.Store(slices.Concat(st.Steps("kept", 1, 2), st.Steps("erased", 1, 2))...)
	run := store.Run{Account: "acme", ID: "erased"}
	log, err := runlog.Open(t.Context(), w.MemTable, w.MemArchive, run)
	w.Must(err)
	w.Must(log.AppendDrop(t.Context(), runlog.Drop{Erased: true}, w.Clock))
	w.Store(st.Steps("erased", 3, 3)...)
	w.Has(w.TableText("log|"), "secret of erased")
	w.SameText(exportedText(w, exportEvents), sortedText(stepLines("acme", "kept", 1, 2)), "an erasure")
}

func TestAnExportNamesDamageAndGoesOnButFailsOnAPassingFault(t *testing.T) {
	w := st.New(t)
	w.Store(st.Steps("lost", 1, 2)...)
	w.Wait(31 * st.Day)
	w.Failing("archive get", 1, false)
	w.Expect(http.StatusServiceUnavailable, st.Owner, "GET "+exportEvents, "")
	w.Must(w.MemArchive.Delete(t.Context(), w.Objects()[0]))
	w.Store(slices.Concat(st.Steps("damaged", 1, 2), st.Steps("sound", 1, 2))...)
	w.Damage(w.Items("log|acme|damaged")[0])

	w.SameText(exportedText(w, exportEvents+"limit=1"), sortedText(stepLines("acme", "sound", 1, 2)), "damage")
	damaged := exported(w, exportEvents+"limit=1").Damaged
	st.Same(w, "reports", len(damaged), 2)
	w.Has(strings.Join(damaged, "\n"), `run "lost"`, `run "damaged"`)
}
