package service_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/store"
)

// A sample is the JSON of what a version stored, and must never change. Each
// has a check, which is given its text. A new format needs a new row.
func TestEveryGoldenSampleStillOpens(t *testing.T) {
	checks := map[string]func(t *testing.T, text string){
		"access.v1.json":     checkBlocksAndCodes,
		"devices.v1.json":    checkDevices,
		"import.v2.json":     checkImportedSlots,
		"janitor.v1.json":    checkJanitorsWork,
		"meters.v1.json":     checkMeters,
		"notices.v1.json":    checkNotices,
		"shop.v1.json":       checkShop,
		"shops.v1.json":      checkListOfShops,
		"slots.v3.json":      checkSlotsOfVersion3,
		"unfinished.v1.json": checkUnfinishedWork,
	}
	if files, err := filepath.Glob("testdata/*.json"); err != nil || len(files) != len(checks) {
		t.Errorf("%d samples have a check, of %q, %v", len(checks), files, err)
	}
	for name, check := range checks {
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join("testdata", name))
			if err != nil {
				t.Fatal(err)
			}
			check(t, string(text))
		})
	}
}

// putItems stores a sample's items. Those of earlier releases include counters.
func (w *world) putItems(items []store.Item) {
	for _, item := range items {
		if item.Counts == nil {
			w.overwrite(item)
		} else {
			w.must(w.table.Transact(w.Context(), store.Tx{Adds: []store.Add{{Key: item.Key, Counts: item.Counts}}}))
		}
	}
}

// openSample gives the world a sample's items, and its objects and clock if it has them.
func (w *world) openSample(text string) {
	sample := decode[struct {
		Now     time.Time
		Items   []store.Item
		Objects map[string][]byte
	}](w, text)
	if !sample.Now.IsZero() {
		w.now = sample.Now
	}
	w.putItems(sample.Items)
	for name, data := range sample.Objects {
		w.must(w.archive.Put(w.Context(), name, data))
	}
}

// The service was stopped with work of every kind unfinished.
func checkUnfinishedWork(t *testing.T, text string) {
	w := newWorld(t)
	w.Retention, w.Rules.MaxSteps = retention.Periods{Hot: 30 * day, Keep: 60 * day}, 10
	w.openSample(text)
	g := decode[struct{ Reads, Later []string }](w, text)
	reads := func() []string {
		return append(strings.Split(w.everything(), "\n"), w.get("/v1/review?state=all"), w.get("/v1/usage?basis=received"),
			w.get("/v1/runs/long/events?arrivals=true&limit=1"), w.get("/v1/runs?account=leaver"))
	}
	for _, kind := range []string{"decision|", "product|", "lagging", "erasing", "dropping", "control"} {
		same(w, "whether the sample has "+kind, len(w.items(kind)) > 0, true)
	}

	same(w, "reads", reads(), g.Reads)
	same(w, "duplicates", len(w.upload(http.StatusOK, steps("long", 1, 17)...).Duplicates), 17)
	w.has(w.expect(http.StatusUnprocessableEntity, device, pushMovements, list("movements", movement("m", "43", "sale"))), "unknown_product")
	w.settle()
	same(w, "reads once the janitor is done", reads(), g.Later)
	same(w, "work still pending", len(w.items("lagging"))+len(w.items("erasing"))+len(w.items("dropping")), 0)
	same(w, "the generation in use", w.items("sum|")[0].Key.Sort, "1")
}

// The table has a final month, a confirmed clock, a scrub that is due, a failed
// move to the archive and an account half erased.
func checkJanitorsWork(t *testing.T, text string) {
	w, scrubs := newWorld(t), 0
	w.Lag, w.ConfirmClockAfter, w.Retention.OnlyIfCheaper = janitor.LocalLag, time.Hour, true
	w.Scrubber = janitor.NewScrubber(func(context.Context) error { scrubs++; return nil })
	w.openSample(text)
	stoppedAt := w.now

	w.now = began.Add(10 * day) // Only the stored months can say that March is final.
	w.marchIs(4, true)
	w.now = stoppedAt
	w.must(service.Janitor(w.Config).ScrubIfDue(t.Context()))
	same(w, "scrubs, erasures and failed moves", []int{scrubs, len(w.items("erasing")), len(w.items("archiving"))}, []int{1, 1, 1})
	same(w, "slots archived", w.wait(0).Archived, 1)
	w.passFor(time.Hour)
	same(w, "erasures and failed moves left", len(w.items("erasing"))+len(w.items("archiving")), 0)
	w.soundTask("check")
}

// Notices are new, failed and given up, and the receiver is on hold.
func checkNotices(t *testing.T, text string) {
	r := newWorld(t).withWebhooks()
	r.openSample(text)
	g := decode[struct {
		Undelivered, GivenUp string
		Sent                 []string
	}](r.world, text)
	r.has(g.Undelivered, `"attempts":0`, "answered 422", `"hold":`)
	r.reads("/v1/notices", strings.Replace(g.Undelivered, `"device.stuck"`, `"record.received","record.voided","device.stuck"`, 1)) // It takes all types.
	r.reads("/v1/notices/given-up", g.GivenUp)
	same(r.world, "webhooks", told(r.sendFor(time.Hour)), g.Sent)
}

// A rebuild of the shop's counters was under way.
func checkShop(t *testing.T, text string) {
	w := newWorld(t)
	w.openSample(text)
	w.reads("/v1/takings", `{"days":[],"partial":true}`)
	w.wait(time.Minute)
	for target, want := range decode[struct{ Reads map[string]string }](w, text).Reads {
		w.reads(target, want)
	}
	same(w, "the records compared", w.task("check").Check.Records, 6)
	w.soundTask("check")
	same(w, "the old counters that are left", len(w.items("takings|"))+len(w.items("stock|")), 0)

	w.expect(http.StatusOK, owner, voidSale, `{"local_id":"1"}`)
	w.has(w.get("/v1/takings"), `"receipts":1,"total":"-1234567890123.50"`)
}

func checkListOfShops(t *testing.T, text string) {
	w := newWorld(t)
	w.sell("device/a|b/north", sale("1", "5"))
	w.wait(time.Minute)
	w.remove(w.items("shops")...)
	w.putItems(decode[[]store.Item](w, text))
	same(w, "records", w.exportedRecords(exportAllSales), []string{"a|b/north/1"})
}

// The table has a catalog, heads, deltas, pages and kept figures, and the archive has their decisions.
func checkMeters(t *testing.T, text string) {
	w := newWorld(t)
	restore, g := w.backUpTable(), decode[struct{ Reads []string }](w, text)
	w.openSample(text)
	reads := func() []string {
		all := []string{w.get("/v1/kinds"), w.get(listForms + "&from=2026-03-10&arrivals=true"), w.get("/v1/usage"), w.get("/v1/takings"), w.get("/v1/runs/a")}
		for _, name := range []string{"tokens", "runs", "min", "max", "unique", "latest", "percentiles"} {
			all = append(all, w.get("/v1/meters/"+name+"/rows?window=day"))
		}
		return all
	}
	var sorts []string
	for _, item := range w.items("ledger|records|") {
		sorts = append(sorts, item.Key.Sort[:1])
	}
	w.has(strings.Join(sorts, ""), "d", "h", "i", "p")
	same(w, "reads", reads(), g.Reads)
	w.soundTask("check")
	w.soundTask("rebuild")
	same(w, "reads after a rebuild", reads(), g.Reads)

	restore()
	w.soundTask("repeat-erasures")
	same(w, "the kinds in an empty table", w.get("/v1/kinds"), g.Reads[0])
	w.has(w.get("/v1/meters"), "percentiles")
}

// There is an open code, three blocks and a lift.
func checkBlocksAndCodes(t *testing.T, text string) {
	fromTable, fromArchive := newSignedWorld(t), newSignedWorld(t)
	g := decode[struct {
		Items        []store.Item
		Objects      map[string]string
		Code, Blocks string
	}](fromTable.world, text)
	fromTable.putItems(g.Items)
	fromTable.expect(http.StatusOK, "", pair, pairing(g.Code, "d"))
	for name, data := range g.Objects {
		fromArchive.must(fromArchive.archive.Put(t.Context(), name, []byte(data)))
	}
	fromArchive.soundTask("repeat-erasures")
	for _, w := range []*signedWorld{fromTable, fromArchive} {
		same(w.world, "the list", w.expect(http.StatusOK, w.owner, "GET /v1/blocks", ""), g.Blocks)
		w.isBlocked(w.token("eve", auth.Owner, "other"), whoAmI)
		w.isBlocked(w.token("bob", auth.Auditor, ""), "GET /v1/review")
	}
}

func checkDevices(t *testing.T, text string) {
	w := newWorld(t)
	w.putItems(decode[[]store.Item](w, text))
	w.reads("/v1/accounts/devices", `{"devices":[{"deviceId":"a|1","name":"till-2","app":"pos/3.1.0","clock":"2026-03-10T19:01:30+07:00",`+
		`"pending":3,"stuck":2,"oldestUnsentAt":"2026-02-27T18:02:11+07:00","reasons":[{"code":"unknown_product","count":2}],"kinds":["sale"],`+
		`"account":"acme","branch":"north","sub":"the device","seenAt":"2026-03-10T12:00:00.000Z","clockSkewSeconds":90,"state":"stuck"}]}`)
	same(w, "devices", w.deviceStates("/v1/devices?limit=9"), "a|1:stuck b:ok")
	tills, err := devices.Store{Deps: service.Janitor(w.Config).Deps}.Tills(t.Context(), "acme")
	w.must(err)
	same(w, "tills in doubt", len(tills.Day("north", began.Add(-day), began).Doubts), 1)
	w.wait(devices.ForgetAfter + week)
	same(w, "devices left", w.deviceStates("/v1/devices?limit=9"), "a|1:stuck")
}

// A run has an archived and a hot slot of imported events, and an ordinary slot.
func checkImportedSlots(t *testing.T, text string) {
	w, now := newWorld(t), newWorld(t)
	w.openSample(text)
	w.soundTask("rebuild")
	w.bills(`"runs":1,"events":4,"steps":3`, `"runs":0,"events":1,"steps":1`)
	now.store(steps("r", 1, 4)...)
	w.stillReads(now.everything(), "loading the sample")
	w.has(w.archiveText(), `"imported":true`)

	// After a rollback, only the imported slots are unreadable.
	now.load(steps("r", 5, 5)...)
	slots := now.items("log|")
	same(w, "the versions written", []byte{slots[0].Body[0], slots[1].Body[0]}, []byte{1, 2})
}

func checkSlotsOfVersion3(t *testing.T, text string) {
	w := newWorld(t)
	items := decode[[]store.Item](w, text)
	for _, item := range items {
		same(w, "the version", item.Body[0], 3)
	}
	w.putItems(items)
	w.soundTask("rebuild")
	w.has(w.get("/v1/runs/erased"), `"status":"finished"`, `"erased":true`)
	w.has(w.get("/v1/runs/imported"), `"status":"finished","statusText":"paid"`)
	w.has(w.get("/v1/usage?basis=received"), `"events":2`)
}
