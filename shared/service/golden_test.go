package service_test

import (
	"context"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/service"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/store"
)

// A sample is what a version stored, and must never change. It is a JSON file, or a folder
// of archive objects. Each has a check, which is given its path. A new format needs a new row.
func TestEveryGoldenSampleStillOpens(t *testing.T) {
	checks := map[string]func(t *testing.T, path string){
		"decisions-v1":       checkDecisions,
		"access.v1.json":     checkBlocksAndCodes,
		"devices.v1.json":    checkDevices,
		"erasures-v1":        checkErasures,
		"import.v2.json":     checkImportedSlots,
		"janitor.v1.json":    checkJanitorsWork,
		"meters.v1.json":     checkMeters,
		"notices.v1.json":    checkNotices,
		"shop.v1.json":       checkShop,
		"shops.v1.json":      checkListOfShops,
		"slots.v3.json":      checkSlotsOfVersion3,
		"unfinished.v1.json": checkUnfinishedWork,
	}
	if files, err := filepath.Glob("testdata/*"); err != nil || len(files) != len(checks) {
		t.Errorf("%d samples have a check, of %q, %v", len(checks), files, err)
	}
	for name, check := range checks {
		t.Run(name, func(t *testing.T) { check(t, filepath.Join("testdata", name)) })
	}
}

func readSample(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// putItems stores a sample's items. Those of earlier releases include counters.
func putItems(w *st.World, items []store.Item) {
	for _, item := range items {
		if item.Counts == nil {
			w.Overwrite(item)
		} else {
			w.Must(w.MemTable.Transact(w.Context(), store.Tx{Adds: []store.Add{{Key: item.Key, Counts: item.Counts}}}))
		}
	}
}

// openSample gives the world a sample's items, and its objects and clock if it has them.
func openSample(w *st.World, text string) {
	sample := st.Decode[struct {
		Now     time.Time
		Items   []store.Item
		Objects map[string][]byte
	}](w, text)
	if !sample.Now.IsZero() {
		w.Clock = sample.Now
	}
	putItems(w, sample.Items)
	for name, data := range sample.Objects {
		w.Must(w.MemArchive.Put(w.Context(), name, data))
	}
}

// The service was stopped with work of every kind unfinished.
func checkUnfinishedWork(t *testing.T, path string) {
	text := readSample(t, path)
	w := st.New(t)
	w.Retention, w.Rules.MaxSteps = retention.Periods{Hot: 30 * st.Day, Keep: 60 * st.Day}, 10
	openSample(w, text)
	g := st.Decode[struct{ Reads, Later []string }](w, text)
	reads := func() []string {
		return append(strings.Split(w.Everything(), "\n"), w.Get("/v1/review?state=all"), w.Get("/v1/usage?basis=received"),
			w.Get("/v1/runs/long/events?arrivals=true&limit=1"), w.Get("/v1/runs?account=leaver"))
	}
	for _, kind := range []string{"decision|", "product|", "lagging", "erasing", "dropping", "control"} {
		st.Same(w, "whether the sample has "+kind, len(w.Items(kind)) > 0, true)
	}

	st.Same(w, "reads", reads(), g.Reads)
	st.Same(w, "duplicates", len(w.Upload(http.StatusOK, st.Steps("long", 1, 17)...).Duplicates), 17)
	w.Has(w.Expect(http.StatusUnprocessableEntity, st.Device, st.PushMovements, st.List("movements", st.Movement("m", "43", "sale"))), "unknown_product")
	w.Settle()
	st.Same(w, "reads once the janitor is done", reads(), g.Later)
	st.Same(w, "work still pending", len(w.Items("lagging"))+len(w.Items("erasing"))+len(w.Items("dropping")), 0)
	st.Same(w, "the generation in use", w.Items("sum|")[0].Key.Sort, "1")
}

// The table has a final month, a confirmed clock, a scrub that is due, a failed
// move to the archive and an account half erased.
func checkJanitorsWork(t *testing.T, path string) {
	text := readSample(t, path)
	w, scrubs := st.New(t), 0
	w.Lag, w.ConfirmClockAfter, w.Retention.OnlyIfCheaper = janitor.LocalLag, time.Hour, true
	w.Scrubber = janitor.NewScrubber(func(context.Context) error { scrubs++; return nil })
	openSample(w, text)
	stoppedAt := w.Clock

	w.Clock = st.Began.Add(10 * st.Day) // Only the stored months can say that March is final.
	w.MarchIs(4, true)
	w.Clock = stoppedAt
	w.Must(service.Janitor(w.Config).ScrubIfDue(t.Context()))
	st.Same(w, "scrubs, erasures and failed moves", []int{scrubs, len(w.Items("erasing")), len(w.Items("archiving"))}, []int{1, 1, 1})
	st.Same(w, "slots archived", w.Wait(0).Archived, 1)
	w.PassFor(time.Hour)
	st.Same(w, "erasures and failed moves left", len(w.Items("erasing"))+len(w.Items("archiving")), 0)
	w.SoundTask("check")
}

// Notices are new, failed and given up, and the receiver is on hold.
func checkNotices(t *testing.T, path string) {
	text := readSample(t, path)
	r := st.New(t).WithWebhooks()
	openSample(r.World, text)
	g := st.Decode[struct {
		Undelivered, GivenUp string
		Sent                 []string
	}](r.World, text)
	r.Has(g.Undelivered, `"attempts":0`, "answered 422", `"hold":`)
	r.Reads("/v1/notices", strings.Replace(g.Undelivered, `"device.stuck"`, `"record.received","record.voided","device.stuck"`, 1)) // It takes all types.
	r.Reads("/v1/notices/given-up", g.GivenUp)
	st.Same(r.World, "webhooks", st.Told(r.SendFor(time.Hour)), g.Sent)
}

// A rebuild of the shop's counters was under way.
func checkShop(t *testing.T, path string) {
	text := readSample(t, path)
	w := st.New(t)
	openSample(w, text)
	w.Reads("/v1/takings", `{"days":[],"partial":true}`)
	w.Wait(time.Minute)
	for target, want := range st.Decode[struct{ Reads map[string]string }](w, text).Reads {
		w.Reads(target, want)
	}
	st.Same(w, "the records compared", w.Task("check").Check.Records, 6)
	w.SoundTask("check")
	st.Same(w, "the old counters that are left", len(w.Items("takings|"))+len(w.Items("stock|")), 0)

	w.Expect(http.StatusOK, st.Owner, st.VoidSale, `{"local_id":"1"}`)
	w.Has(w.Get("/v1/takings"), `"receipts":1,"total":"-1234567890123.50"`)
}

func checkListOfShops(t *testing.T, path string) {
	text := readSample(t, path)
	w := st.New(t)
	w.Sell("device/a|b/north", st.Sale("1", "5"))
	w.Wait(time.Minute)
	w.Remove(w.Items("shops")...)
	putItems(w, st.Decode[[]store.Item](w, text))
	st.Same(w, "records", w.ExportedRecords(st.ExportAllSales), []string{"a|b/north/1"})
}

// The table has a catalog, heads, deltas, pages and kept figures, and the archive has their decisions.
func checkMeters(t *testing.T, path string) {
	text := readSample(t, path)
	w := st.New(t)
	restore, g := w.BackUpTable(), st.Decode[struct{ Reads []string }](w, text)
	openSample(w, text)
	reads := func() []string {
		all := []string{w.Get("/v1/kinds"), w.Get(st.ListForms + "&from=2026-03-10&arrivals=true"), w.Get("/v1/usage"), w.Get("/v1/takings"), w.Get("/v1/runs/a")}
		for _, name := range []string{"tokens", "runs", "min", "max", "unique", "latest", "percentiles"} {
			all = append(all, w.Get("/v1/meters/"+name+"/rows?window=day"))
		}
		return all
	}
	var sorts []string
	for _, item := range w.Items("ledger|records|") {
		sorts = append(sorts, item.Key.Sort[:1])
	}
	w.Has(strings.Join(sorts, ""), "d", "h", "i", "p")
	st.Same(w, "reads", reads(), g.Reads)
	w.SoundTask("check")
	w.SoundTask("rebuild")
	st.Same(w, "reads after a rebuild", reads(), g.Reads)

	restore()
	w.SoundTask("repeat-erasures")
	st.Same(w, "the kinds in an empty table", w.Get("/v1/kinds"), g.Reads[0])
	w.Has(w.Get("/v1/meters"), "percentiles")
}

// There is an open code, three blocks and a lift.
func checkBlocksAndCodes(t *testing.T, path string) {
	text := readSample(t, path)
	fromTable, fromArchive := st.NewSignedWorld(t), st.NewSignedWorld(t)
	g := st.Decode[struct {
		Items        []store.Item
		Objects      map[string]string
		Code, Blocks string
	}](fromTable.World, text)
	putItems(fromTable.World, g.Items)
	fromTable.Expect(http.StatusOK, "", st.Pair, st.Pairing(g.Code, "d"))
	for name, data := range g.Objects {
		fromArchive.Must(fromArchive.MemArchive.Put(t.Context(), name, []byte(data)))
	}
	fromArchive.SoundTask("repeat-erasures")
	for _, w := range []*st.SignedWorld{fromTable, fromArchive} {
		st.Same(w.World, "the list", w.Expect(http.StatusOK, w.Owner, "GET /v1/blocks", ""), g.Blocks)
		w.IsBlocked(w.Token("eve", auth.Owner, "other"), st.WhoAmI)
		w.IsBlocked(w.Token("bob", auth.Auditor, ""), "GET /v1/review")
	}
}

func checkDevices(t *testing.T, path string) {
	text := readSample(t, path)
	w := st.New(t)
	putItems(w, st.Decode[[]store.Item](w, text))
	w.Reads("/v1/accounts/devices", `{"devices":[{"deviceId":"a|1","name":"till-2","app":"pos/3.1.0","clock":"2026-03-10T19:01:30+07:00",`+
		`"pending":3,"stuck":2,"oldestUnsentAt":"2026-02-27T18:02:11+07:00","reasons":[{"code":"unknown_product","count":2}],"kinds":["sale"],`+
		`"account":"acme","branch":"north","sub":"the device","seenAt":"2026-03-10T12:00:00.000Z","clockSkewSeconds":90,"state":"stuck"}]}`)
	st.Same(w, "devices", w.DeviceStates("/v1/devices?limit=9"), "a|1:stuck b:ok")
	tills, err := devices.Store{Deps: service.Janitor(w.Config).Deps}.Tills(t.Context(), "acme")
	w.Must(err)
	st.Same(w, "tills in doubt", len(tills.Day("north", st.Began.Add(-st.Day), st.Began).Doubts), 1)
	w.Wait(devices.ForgetAfter + st.Week)
	st.Same(w, "devices left", w.DeviceStates("/v1/devices?limit=9"), "a|1:stuck")
}

// A run has an archived and a hot slot of imported events, and an ordinary slot.
func checkImportedSlots(t *testing.T, path string) {
	text := readSample(t, path)
	w, now := st.New(t), st.New(t)
	openSample(w, text)
	w.SoundTask("rebuild")
	w.Bills(`"runs":1,"events":4,"steps":3`, `"runs":0,"events":1,"steps":1`)
	now.Store(st.Steps("r", 1, 4)...)
	w.StillReads(now.Everything(), "loading the sample")
	w.Has(w.ArchiveText(), `"imported":true`)

	// After a rollback, only the imported slots are unreadable.
	now.Import(st.Steps("r", 5, 5)...)
	slots := now.Items("log|")
	st.Same(w, "the versions written", []byte{slots[0].Body[0], slots[1].Body[0]}, []byte{1, 2})
}

func checkSlotsOfVersion3(t *testing.T, path string) {
	text := readSample(t, path)
	w := st.New(t)
	items := st.Decode[[]store.Item](w, text)
	for _, item := range items {
		st.Same(w, "the version", item.Body[0], 3)
	}
	putItems(w, items)
	w.SoundTask("rebuild")
	w.Has(w.Get("/v1/runs/erased"), `"status":"finished"`, `"erased":true`)
	w.Has(w.Get("/v1/runs/imported"), `"status":"finished","statusText":"paid"`)
	w.Has(w.Get("/v1/usage?basis=received"), `"events":2`)
}

func checkErasures(t *testing.T, path string) {
	w := st.New(t)
	w.Store(slices.Concat(st.Steps("run-42", 1, 2), st.Steps("kept", 1, 2))...)
	w.Expect(http.StatusOK, "device/café|north/", "POST /v1/runs/events:batchAppend", st.List("events", st.Steps("left", 1, 2)...))
	putSample(w, path)
	w.Wait(st.Day)
	w.SoundTask("repeat-erasures")
	w.FinishErasures()
	w.Lacks(w.StoredText(), "secret of run-42", "secret of left")
	w.Has(w.StoredText(), "secret of kept")
}

// putSample copies the files of a folder into the archive.
func putSample(w *st.World, folder string) {
	sample := os.DirFS(folder)
	w.Must(fs.WalkDir(sample, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(sample, name)
		w.Must(err)
		return w.MemArchive.Put(w.Context(), name, data)
	}))
}

func checkDecisions(t *testing.T, path string) {
	w := st.New(t)
	putSample(w, path)
	w.SoundTask("repeat-erasures")
	w.Store(st.Steps("taken", 1, 2)...)
	w.Sell(st.Device, st.Sale("taken", `1,"cashier":"secret of taken"`), st.Sale("voided", "500"), st.Sale("kept", "7"))
	w.Lacks(w.Everything(), "secret of taken")
	w.Has(w.Everything(), `"voided":{"by":"ann","note":"rung up twice","at":"2026-03-10T12:00:00.000Z"}`)
	w.Reads("/v1/takings", st.List("days", st.TakingsRow("2026-03-10", "north", "", 1, "7.00", "0.00")))
}
