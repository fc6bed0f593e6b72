package service_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// releasedRecord is a till record as the first release reads and writes it.
type releasedRecord struct {
	JSON    []byte         `cbor:"1,keyasint,omitempty"`
	Arrived int64          `cbor:"2,keyasint"`
	Void    map[int]string `cbor:"4,keyasint,omitempty"`
}

var releasedFormat = codec.Kind[releasedRecord]{Name: "till record", Version: 1}

// releaseWrites stores, voids or erases a record of the north branch as the first release does, counting nothing.
func (w *world) releaseWrites(kind, id string, r releasedRecord) {
	r.Arrived = began.Add(-day).UnixMicro()
	item := releasedFormat.Item(store.Key{Partition: kind + "|acme|north", Sort: id}, r)
	item.Index = store.Key{Partition: "till|acme", Sort: fmt.Sprintf("north|%s|%018d|000|%s", kind, r.Arrived, id)}
	w.overwrite(item)
}

// upgradedWorld has what the janitor of a release with no catalog leaves.
func upgradedWorld(t *testing.T) *world {
	earlier, w := newWorld(t), newWorld(t)
	earlier.wait(time.Minute)
	items, err := earlier.table.Get(t.Context(), store.Key{Partition: "control", Sort: "settled"})
	w.must(err)
	w.overwrite(items[0])
	return w
}

// upgradedShop has records of the first release, and others that arrived since.
func upgradedShop(t *testing.T) *world {
	w := upgradedWorld(t)
	w.releaseWrites("sale", "old", releasedRecord{JSON: []byte(sale("old", "100"))})
	w.releaseWrites("sale", "erased", releasedRecord{})
	w.releaseWrites("movement", "old", releasedRecord{JSON: []byte(movement("old", `"secret"`, "sale"))})
	w.releaseWrites("movement", "voided", releasedRecord{JSON: []byte(movement("voided", `"secret"`, "sale")), Void: map[int]string{1: "ann", 2: ""}})
	w.sell(device, sale("new", "-1"))
	w.move(device, movement("new", `"secret"`, "sale"))
	return w
}

func (w *world) shopReads() string {
	w.Helper()
	var all []string
	for _, target := range []string{"takings", "stock", "branches", "sales?branch=north&from=2026-03-10", "stock-movements?branch=north&product_id=secret"} {
		all = append(all, w.get("/v1/"+target))
	}
	return strings.Join(all, "\n")
}

func (w *world) shopItems() []store.Item {
	return slices.Concat(w.items("sold|"), w.items("moved|"), w.items("ledger|records|"))
}

func TestTheFirstReleasesRecordsAreCountedUnaided(t *testing.T) {
	w := upgradedShop(t)
	w.sell(southDevice, sale("new", "1"))
	same(w, "replies that say partial", strings.Count(w.shopReads(), `"partial":true`), 4)
	same(w, "records left to count", w.task("check").Check.Uncounted, 2)

	w.wait(time.Minute)
	w.lacks(w.shopReads(), "partial")
	w.reads("/v1/takings?branch=north", list("days", takingsRow("2026-03-10", "north", "", 2, "99.00", "-1.00")))
	w.reads("/v1/stock", list("stock", stockRow("north", "secret", "", "-12", 2)))
	w.has(w.get("/v1/stock-movements?branch=north&product_id=secret"), `"voided":{"by":"ann","note":""}}`)
	same(w, "records left to count", w.task("check").Check.Uncounted, 0)
}

func TestABranchOfTheFirstReleaseIsListedBeforeItIsCounted(t *testing.T) {
	w := upgradedWorld(t)
	w.releaseWrites("sale", "old", releasedRecord{JSON: []byte(sale("old", "100"))})
	w.reads("/v1/branches", `{"branches":[{"branch":"north"}]}`)
	w.reads("/v1/takings", `{"days":[],"partial":true}`)
}

// releaseStraggles stores, voids and erases behind the figures' back.
func (w *world) releaseStraggles() {
	w.releaseWrites("sale", "late", releasedRecord{JSON: []byte(sale("late", "20"))})
	w.releaseWrites("sale", "old", releasedRecord{})
	w.releaseWrites("movement", "old", releasedRecord{JSON: []byte(movement("old", `"secret"`, "sale")), Void: map[int]string{1: "ann", 2: ""}})
}

func (w *world) showsTheStragglers() {
	w.Helper()
	w.reads("/v1/takings", list("days", takingsRow("2026-03-10", "north", "", 2, "19.00", "-1.00")))
	w.reads("/v1/stock", list("stock", stockRow("north", "secret", "", "-6", 1)))
	w.soundTask("check")
}

func TestAnUpgradeScansTheTableOnce(t *testing.T) {
	w := upgradedShop(t)
	w.wait(time.Minute)
	w.intercept = func(operation string, call func() error) error {
		same(w, "whether the janitor scans again", operation == "scan", false)
		return call()
	}
	w.wait(2 * day)
}

func TestARebuildCountsWhatWasDoneDuringARollback(t *testing.T) {
	w := upgradedShop(t)
	w.wait(time.Minute)
	w.wait(day)
	w.releaseStraggles()
	same(w, "whether the check passes", w.task("check").OK, false)
	w.soundTask("rebuild")
	w.showsTheStragglers()
}

func (w *world) remove(items ...store.Item) {
	for _, item := range items {
		w.must(w.table.Delete(w.Context(), item.Key, store.Any))
	}
}

// miscount posts what no row accounts for.
func (w *world) miscount(l ledger.Ledger, extra tally.Tally) {
	head, err := l.Head(w.Context(), w.table, 3)
	w.must(err)
	var tx store.Tx
	head.Post(&tx, ledger.Change{Tally: extra})
	w.must(w.table.Transact(w.Context(), tx))
}

// miscountNorth adds a row to the first cell that the north branch has in a meter.
func (w *world) miscountNorth(id tally.MeterID) {
	l := ledger.OfRecords(0, "acme", "north")
	defer func(intercept func(string, func() error) error) { w.intercept = intercept }(w.intercept)
	w.intercept = nil
	posted, err := l.Posted(w.Context(), service.Janitor(w.Config).Deps)
	w.must(err)
	for _, e := range posted.Sorted() {
		if e.Key.Meter() == id {
			w.miscount(l, tally.Tally{e.Key: {Rows: 1, Sum: amount.Whole(5)}})
			return
		}
	}
}

func TestACheckFindsEachKindOfDamageToTheFiguresAndARebuildMendsIt(t *testing.T) {
	for name, harm := range map[string]func(*world){
		"wrong takings":       func(w *world) { w.miscountNorth(meter.TakingsID) },
		"wrong stock":         func(w *world) { w.miscountNorth(meter.StockID) },
		"no figures":          func(w *world) { w.remove(w.items("ledger|records|")...) },
		"a damaged head":      func(w *world) { w.damage(w.items("ledger|records|")[0]) },
		"a missing posting":   func(w *world) { w.remove(w.items("sold|")[0]) },
		"a missing branch":    func(w *world) { w.remove(w.items("branches|")...) },
		"nothing but records": func(w *world) { w.remove(slices.Concat(w.shopItems(), w.items("branches|"))...) },
		"a missing record": func(w *world) {
			w.sell(device, sale("lost", "7"))
			w.remove(store.Item{Key: store.Key{Partition: "sale|acme|north", Sort: "lost"}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := upgradedShop(t)
			w.wait(time.Minute)
			want := w.shopReads()
			harm(w)
			if check := w.task("check"); check.OK || check.Check.Differences[0].Account != "acme" {
				t.Errorf("the check reports %+v", check.Check)
			}
			w.soundTask("rebuild")
			w.sameText(w.shopReads(), want, "a rebuild")
			w.soundTask("check")
		})
	}
}

func TestADamagedRecordKeepsItsFiguresAndIsReported(t *testing.T) {
	w := newWorld(t)
	w.sell(device, sale("1", "5"), sale("2", "6"))
	w.damage(w.items("sale|")[0])
	w.has(fmt.Sprint(w.task("rebuild").Report.Problems), "figures are not rebuilt")
	w.has(fmt.Sprint(w.task("check").Check.Differences), `"sale|acme|north" "1"`, "damaged")
	w.has(w.get("/v1/takings"), `"total":"11.00"`)
	w.has(w.get("/v1/sales?branch=north&from=2026-03-10"), `{"local_id":"1","damaged":true}`)
	w.has(w.expect(http.StatusServiceUnavailable, owner, voidSale, `{"local_id":"1"}`), "damaged_data")
}

func TestErasureLeavesOnlyTheFiguresOfLaterRecords(t *testing.T) {
	w := upgradedShop(t)
	var movements []string
	for i := range 700 { // More than one step of the erasure takes.
		movements = append(movements, movement(fmt.Sprint(i), fmt.Sprintf(`"secret %d"`, i), "sale"))
	}
	w.move(southDevice, movements...)
	w.expect(http.StatusAccepted, admin, "DELETE /v1/accounts/acme", "")
	w.now = w.now.Add(time.Second)
	w.sell(device, sale("new", "-1"), saleAt("later", "2026-04-01T00:00:00Z", "3"))
	w.settle()

	w.reads("/v1/takings", list("days", takingsRow("2026-04-01", "north", "", 1, "3.00", "0.00")))
	w.reads("/v1/stock", list("stock"))
	same(w, "the postings that are left", len(w.items("sold|"))+len(w.items("moved|")), 1)
	w.lacks(fmt.Sprint(store.Keys(w.items("")))+w.storedText(), "secret")
}

// interruptEachCall plays work on a new shop once for each of its storage calls, with instead in that call's place.
func interruptEachCall(t *testing.T, work func(*world), instead func(w *world, call func() error) error, verify func(w *world, call int)) {
	for n := 0; !t.Failed(); n++ {
		w, made := upgradedShop(t), 0
		w.intercept = func(_ string, call func() error) error {
			if made++; made <= n {
				return call()
			}
			w.intercept = nil
			return instead(w, call)
		}
		if work(w); made <= n {
			return
		}
		w.intercept = nil
		verify(w, n)
	}
}

// shopActions are things to do to a shop, each of which may be repeated.
func shopActions() map[string]func(*world) {
	send := func(token, line, body string) func(*world) {
		method, target, _ := strings.Cut(line, " ")
		return func(w *world) { w.serve(request(token, method, target, body)) }
	}
	return map[string]func(*world){
		"a push":     send(device, pushSales, list("sales", sale("old", "100"), sale("more", "20"), sale("yet more", "3"))),
		"a void":     send(owner, voidSale, `{"local_id":"old"}`),
		"an erasure": send(admin, "DELETE /v1/accounts/acme", ""),
		"a rebuild of wrong takings": func(w *world) {
			w.miscountNorth(meter.TakingsID)
			_, _ = service.Janitor(w.Config).Run(w.Context(), upkeep.Task{Task: "rebuild"})
		},
	}
}

// settleShop lets an erasure and the upgrade's scan finish, and returns the figures.
func (w *world) settleShop() string {
	w.Helper()
	w.wait(10 * time.Minute)
	w.soundTask("check")
	return w.shopReads()
}

func TestWorkOnAShopThatIsKilledAtAnyCallCanBeRepeated(t *testing.T) {
	for name, work := range shopActions() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			clean := upgradedShop(t)
			work(clean)
			want := clean.settleShop()
			interruptEachCall(t, work, func(w *world, call func() error) error {
				_ = call()
				w.intercept = func(string, func() error) error { return errFault }
				return errFault
			}, func(w *world, call int) {
				work(w)
				w.sameText(w.settleShop(), want, fmt.Sprint("a kill at call ", call))
			})
		})
	}
}

func TestWorkOnAShopThatIsOvertakenAtAnyCallEndsTheSame(t *testing.T) {
	for name, work := range shopActions() {
		for rivalName, rival := range shopActions() {
			t.Run(name+" by "+rivalName, func(t *testing.T) {
				t.Parallel()
				clean := upgradedShop(t)
				rival(clean)
				work(clean)
				want := clean.settleShop()
				interruptEachCall(t, work, func(w *world, call func() error) error {
					rival(w)
					return call()
				}, func(w *world, call int) { w.sameText(w.settleShop(), want, fmt.Sprint("a race at call ", call)) })
			})
		}
	}
}
