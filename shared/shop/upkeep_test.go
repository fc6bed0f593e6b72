package shop_test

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
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/store"
)

// upgradedShop has records of the first release, and others that arrived since.
func upgradedShop(t *testing.T) *st.World {
	w := st.UpgradedWorld(t)
	w.ReleaseWrites("sale", "old", st.ReleasedRecord{JSON: []byte(st.Sale("old", "100"))})
	w.ReleaseWrites("sale", "erased", st.ReleasedRecord{})
	w.ReleaseWrites("movement", "old", st.ReleasedRecord{JSON: []byte(st.Movement("old", `"secret"`, "sale"))})
	w.ReleaseWrites("movement", "voided", st.ReleasedRecord{JSON: []byte(st.Movement("voided", `"secret"`, "sale")), Void: map[int]string{1: "ann", 2: ""}})
	w.Sell(st.Device, st.Sale("new", "-1"))
	w.Move(st.Device, st.Movement("new", `"secret"`, "sale"))
	return w
}

func shopReads(w *st.World) string {
	w.Helper()
	var all []string
	for _, target := range []string{"takings", "stock", "branches", "sales?branch=north&from=2026-03-10", "stock-movements?branch=north&product_id=secret"} {
		all = append(all, w.Get("/v1/"+target))
	}
	return strings.Join(all, "\n")
}

func shopItems(w *st.World) []store.Item {
	return slices.Concat(w.Items("sold|"), w.Items("moved|"), w.Items("ledger|records|"))
}

func TestTheFirstReleasesRecordsAreCountedUnaided(t *testing.T) {
	w := upgradedShop(t)
	w.Sell(st.SouthDevice, st.Sale("new", "1"))
	st.Same(w, "replies that say partial", strings.Count(shopReads(w), `"partial":true`), 4)
	st.Same(w, "records left to count", w.Task("check").Check.Uncounted, 2)

	w.Wait(time.Minute)
	w.Lacks(shopReads(w), "partial")
	w.Reads("/v1/takings?branch=north", st.List("days", st.TakingsRow("2026-03-10", "north", "", 2, "99.00", "-1.00")))
	w.Reads("/v1/stock", st.List("stock", st.StockRow("north", "secret", "", "-12", 2)))
	w.Has(w.Get("/v1/stock-movements?branch=north&product_id=secret"), `"voided":{"by":"ann","note":""}}`)
	st.Same(w, "records left to count", w.Task("check").Check.Uncounted, 0)
}

func TestABranchOfTheFirstReleaseIsListedBeforeItIsCounted(t *testing.T) {
	w := st.UpgradedWorld(t)
	w.ReleaseWrites("sale", "old", st.ReleasedRecord{JSON: []byte(st.Sale("old", "100"))})
	w.Reads("/v1/branches", `{"branches":[{"branch":"north"}]}`)
	w.Reads("/v1/takings", `{"days":[],"partial":true}`)
}

// releaseStraggles stores, voids and erases behind the figures' back.
func releaseStraggles(w *st.World) {
	w.ReleaseWrites("sale", "late", st.ReleasedRecord{JSON: []byte(st.Sale("late", "20"))})
	w.ReleaseWrites("sale", "old", st.ReleasedRecord{})
	w.ReleaseWrites("movement", "old", st.ReleasedRecord{JSON: []byte(st.Movement("old", `"secret"`, "sale")), Void: map[int]string{1: "ann", 2: ""}})
}

func showsTheStragglers(w *st.World) {
	w.Helper()
	w.Reads("/v1/takings", st.List("days", st.TakingsRow("2026-03-10", "north", "", 2, "19.00", "-1.00")))
	w.Reads("/v1/stock", st.List("stock", st.StockRow("north", "secret", "", "-6", 1)))
	w.SoundTask("check")
}

func TestAnUpgradeScansTheTableOnce(t *testing.T) {
	w := upgradedShop(t)
	w.Wait(time.Minute)
	w.Intercept = func(operation string, call func() error) error {
		st.Same(w, "whether the janitor scans again", operation == "scan", false)
		return call()
	}
	w.Wait(2 * st.Day)
}

func TestARebuildCountsWhatWasDoneDuringARollback(t *testing.T) {
	w := upgradedShop(t)
	w.Wait(time.Minute)
	w.Wait(st.Day)
	releaseStraggles(w)
	st.Same(w, "whether the check passes", w.Task("check").OK, false)
	w.SoundTask("rebuild")
	showsTheStragglers(w)
}

// miscountNorth adds a row to the first cell that the north branch has in a meter.
func miscountNorth(w *st.World, id tally.MeterID) {
	l := ledger.OfRecords(0, "acme", "north")
	defer func(intercept func(string, func() error) error) { w.Intercept = intercept }(w.Intercept)
	w.Intercept = nil
	posted, err := l.Posted(w.Context(), service.Janitor(w.Config).Deps)
	w.Must(err)
	for _, e := range posted.Sorted() {
		if e.Key.Meter() == id {
			w.Miscount(l, tally.Tally{e.Key: {Rows: 1, Sum: amount.Whole(5)}})
			return
		}
	}
}

func TestACheckFindsEachKindOfDamageToTheFiguresAndARebuildMendsIt(t *testing.T) {
	for name, harm := range map[string]func(*st.World){
		"wrong takings":       func(w *st.World) { miscountNorth(w, meter.TakingsID) },
		"wrong stock":         func(w *st.World) { miscountNorth(w, meter.StockID) },
		"no figures":          func(w *st.World) { w.Remove(w.Items("ledger|records|")...) },
		"a damaged head":      func(w *st.World) { w.Damage(w.Items("ledger|records|")[0]) },
		"a missing posting":   func(w *st.World) { w.Remove(w.Items("sold|")[0]) },
		"a missing branch":    func(w *st.World) { w.Remove(w.Items("branches|")...) },
		"nothing but records": func(w *st.World) { w.Remove(slices.Concat(shopItems(w), w.Items("branches|"))...) },
		"a missing record": func(w *st.World) {
			w.Sell(st.Device, st.Sale("lost", "7"))
			w.Remove(store.Item{Key: store.Key{Partition: "sale|acme|north", Sort: "lost"}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := upgradedShop(t)
			w.Wait(time.Minute)
			want := shopReads(w)
			harm(w)
			if check := w.Task("check"); check.OK || check.Check.Differences[0].Account != "acme" {
				t.Errorf("the check reports %+v", check.Check)
			}
			w.SoundTask("rebuild")
			w.SameText(shopReads(w), want, "a rebuild")
			w.SoundTask("check")
		})
	}
}

func TestADamagedRecordKeepsItsFiguresAndIsReported(t *testing.T) {
	w := st.New(t)
	w.Sell(st.Device, st.Sale("1", "5"), st.Sale("2", "6"))
	w.Damage(w.Items("sale|")[0])
	w.Has(fmt.Sprint(w.Task("rebuild").Report.Problems), "figures are not rebuilt")
	w.Has(fmt.Sprint(w.Task("check").Check.Differences), `"sale|acme|north" "1"`, "damaged")
	w.Has(w.Get("/v1/takings"), `"total":"11.00"`)
	w.Has(w.Get("/v1/sales?branch=north&from=2026-03-10"), `{"local_id":"1","damaged":true}`)
	w.Has(w.Expect(http.StatusServiceUnavailable, st.Owner, st.VoidSale, `{"local_id":"1"}`), "damaged_data")
}

func TestErasureLeavesOnlyTheFiguresOfLaterRecords(t *testing.T) {
	w := upgradedShop(t)
	var movements []string
	for i := range 700 { // More than one step of the erasure takes.
		movements = append(movements, st.Movement(fmt.Sprint(i), fmt.Sprintf(`"secret %d"`, i), "sale"))
	}
	w.Move(st.SouthDevice, movements...)
	w.Expect(http.StatusAccepted, st.Admin, "DELETE /v1/accounts/acme", "")
	w.Clock = w.Clock.Add(time.Second)
	w.Sell(st.Device, st.Sale("new", "-1"), st.SaleAt("later", "2026-04-01T00:00:00Z", "3"))
	w.Settle()

	w.Reads("/v1/takings", st.List("days", st.TakingsRow("2026-04-01", "north", "", 1, "3.00", "0.00")))
	w.Reads("/v1/stock", st.List("stock"))
	st.Same(w, "the postings that are left", len(w.Items("sold|"))+len(w.Items("moved|")), 1)
	w.Lacks(fmt.Sprint(store.Keys(w.Items("")))+w.StoredText(), "secret")
}

// interruptEachCall plays work on a new shop once for each of its storage calls, with instead in that call's place.
func interruptEachCall(t *testing.T, work func(*st.World), instead func(w *st.World, call func() error) error, verify func(w *st.World, call int)) {
	for n := 0; !t.Failed(); n++ {
		w, made := upgradedShop(t), 0
		w.Intercept = func(_ string, call func() error) error {
			if made++; made <= n {
				return call()
			}
			w.Intercept = nil
			return instead(w, call)
		}
		if work(w); made <= n {
			return
		}
		w.Intercept = nil
		verify(w, n)
	}
}

// shopActions are things to do to a shop, each of which may be repeated.
func shopActions() map[string]func(*st.World) {
	send := func(token, line, body string) func(*st.World) {
		method, target, _ := strings.Cut(line, " ")
		return func(w *st.World) { w.Serve(st.Request(token, method, target, body)) }
	}
	return map[string]func(*st.World){
		"a push":     send(st.Device, st.PushSales, st.List("sales", st.Sale("old", "100"), st.Sale("more", "20"), st.Sale("yet more", "3"))),
		"a void":     send(st.Owner, st.VoidSale, `{"local_id":"old"}`),
		"an erasure": send(st.Admin, "DELETE /v1/accounts/acme", ""),
		"a rebuild of wrong takings": func(w *st.World) {
			miscountNorth(w, meter.TakingsID)
			_, _ = service.Janitor(w.Config).Run(w.Context(), upkeep.Task{Task: "rebuild"})
		},
	}
}

// settleShop lets an erasure and the upgrade's scan finish, and returns the figures.
func settleShop(w *st.World) string {
	w.Helper()
	w.Wait(10 * time.Minute)
	w.SoundTask("check")
	return shopReads(w)
}

func TestWorkOnAShopThatIsKilledAtAnyCallCanBeRepeated(t *testing.T) {
	for name, work := range shopActions() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			clean := upgradedShop(t)
			work(clean)
			want := settleShop(clean)
			interruptEachCall(t, work, func(w *st.World, call func() error) error {
				_ = call()
				w.Intercept = func(string, func() error) error { return st.ErrFault }
				return st.ErrFault
			}, func(w *st.World, call int) {
				work(w)
				w.SameText(settleShop(w), want, fmt.Sprint("a kill at call ", call))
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
				want := settleShop(clean)
				interruptEachCall(t, work, func(w *st.World, call func() error) error {
					rival(w)
					return call()
				}, func(w *st.World, call int) { w.SameText(settleShop(w), want, fmt.Sprint("a race at call ", call)) })
			})
		}
	}
}
