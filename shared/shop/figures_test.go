package shop_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// rows follows a list to its end, and returns its items.
func rows(w *st.World, name, target string) (rows []string) {
	w.Helper()
	for _, page := range w.Pages(target) {
		for _, row := range st.Decode[[]json.RawMessage](w, string(st.Decode[map[string]json.RawMessage](w, page)[name])) {
			rows = append(rows, string(row))
		}
	}
	return rows
}

func TestTakingsAreByDayBranchAndCurrencyInAnyZone(t *testing.T) {
	w := st.New(t)
	w.Sell(st.Device,
		st.SaleAt("1", "2026-03-01T16:59:59.999Z", `100.5,"currency":"thb"`), st.SaleAt("2", "2026-03-02T00:00:00+07:00", `"20.25","currency":"THB"`),
		st.SaleAt("3", "2026-03-01T18:15:00Z", `-1.2e2,"currency":"THB"`), st.SaleAt("4", "2026-03-01T10:00:00Z", `7,"currency":" € "`))
	w.Sell(st.SouthDevice, st.SaleAt("1", "2026-03-01T10:00:00Z", `-0.00,"currency":764`))
	w.Sell("device/other/north", st.SaleAt("1", "2026-03-01T10:00:00Z", `9`))

	euros, south := st.TakingsRow("2026-03-01", "north", "€", 1, "7.00", "0.00"), st.TakingsRow("2026-03-01", "south", "764", 1, "0.00", "0.00")
	for query, want := range map[string][]string{
		"from=2026-03-01&to=2026-03-01": {st.TakingsRow("2026-03-01", "north", "THB", 3, "0.75", "-120.00"), euros, south},
		"from=2026-03-01&to=2026-03-31&tz=Asia/Bangkok": {
			st.TakingsRow("2026-03-01", "north", "THB", 1, "100.50", "0.00"), euros, south, st.TakingsRow("2026-03-02", "north", "THB", 2, "-99.75", "-120.00"),
		},
		"from=2026-03-02&tz=Asia/Kathmandu": {st.TakingsRow("2026-03-02", "north", "THB", 1, "-120.00", "-120.00")},
		"branch=south":                      {south},
		"to=2026-02-28":                     nil,
		"branch=nowhere":                    nil,
	} {
		st.Same(w, query, w.Expect(http.StatusOK, st.Owner, "GET /v1/takings?"+query, ""), st.List("days", want...))
	}
	w.Has(w.Expect(http.StatusBadRequest, st.Owner, "GET /v1/takings?tz=Mars/Olympus", ""), "Mars/Olympus")
	for _, target := range []string{"takings", "stock", "branches"} {
		w.Expect(http.StatusForbidden, st.Device, "GET /v1/"+target, "")
	}
}

func TestSumsAreExactAndLeaveOutWhatIsTooLarge(t *testing.T) {
	w := st.New(t)
	var sales []string
	for i := range 10_000 { // Whole units alone would pass the largest int64.
		sales = append(sales, st.Sale(fmt.Sprint(i), "999999999999999.999999"))
	}
	w.Sell(st.Device, append(sales, st.Sale("half", "0.0000025"), st.Sale("huge", "-1e15"))...)
	w.Has(w.Get("/v1/takings"), `"receipts":10002,"total":"9999999999999999999.990002","refunds":"0.00","unsummed":1}`)

	w.Move(st.Device, st.MovementAt("1", st.Noon, "7", "0.1"), st.MovementAt("2", st.Noon, `"7"`, `"0.2"`), st.MovementAt("3", st.Noon, "7.0", "1e400"))
	w.Has(w.Get("/v1/stock"), `"quantity":"0.3","movements":3,"unsummed":1}`)
	w.Expect(http.StatusOK, st.Owner, st.VoidMovement, `{"local_id":"3"}`)
	w.Reads("/v1/stock", st.List("stock", st.StockRow("north", "7", "", "0.3", 2)))
	w.SoundTask("check")
}

func TestTheEarliestAndLatestTimesAreCounted(t *testing.T) {
	w := st.New(t)
	w.Sell(st.Device, st.SaleAt("last", "9999-12-31T23:59:59.999Z", "1"), st.SaleAt("first", "0000-01-01T00:00:00Z", "1"), st.SaleAt("reset", "1969-12-31T23:59:59Z", "1"))
	st.Same(w, "the days", st.Values("date", w.Get("/v1/takings")), "0000-01-01 1969-12-31 9999-12-31")
	st.Same(w, "the sales", st.Values("local_id", w.Get("/v1/sales?branch=north&from=0000-01-01")), "first reset last")
	w.SoundTask("check")
}

func TestPagesOfFiguresAddUpToTheWholeList(t *testing.T) {
	w := st.New(t)
	long := strings.Repeat("😀", 128)
	branches, products := []string{"", "a", "a b", "a|", "ab", long}, []string{"1", "1 0", "1-", "10", "2%20", long}
	for b, branch := range branches {
		for i := range 12 {
			at := wire.FormatTime(st.Began.Add(time.Duration(i*(b+1)*9) * time.Hour))
			w.Expect(http.StatusOK, st.Admin, st.PushSales+"?branch="+url.QueryEscape(branch), st.SaleAt(fmt.Sprint(i), at, fmt.Sprintf(`1,"currency":%q`, []string{"EUR", "GBP"}[i%2])))
			w.Expect(http.StatusOK, st.Admin, st.PushMovements+"?branch="+url.QueryEscape(branch), st.List("movements", st.MovementAt(fmt.Sprint(i), at, `"`+products[i%6]+`"`, "1")))
		}
	}
	for name, target := range map[string]string{"days": "/v1/takings?tz=Asia/Kolkata&limit=", "stock": "/v1/stock?limit=", "branches": "/v1/branches?limit="} {
		whole := rows(w, name, target+"1000")
		for _, limit := range []string{"1", "2", "7"} {
			st.Same(w, target+limit, rows(w, name, target+limit), whole)
		}
		w.Expect(http.StatusBadRequest, st.Admin, "GET "+target+"1&cursor=nonsense", "")
	}
	st.Same(w, "the products", st.Values("product_id", w.Get("/v1/stock?branch=a")), strings.Join(products, " "))
	st.Same(w, "the levels", len(rows(w, "stock", "/v1/stock?limit=5")), len(branches)*len(products))
	st.Same(w, "one product everywhere", st.Values("quantity", w.Pages("/v1/stock?product_id=1&limit=4")...), "2 2 2 2 2 2")
	receipts := 0
	for _, row := range rows(w, "days", "/v1/takings?limit=3") {
		receipts += st.Decode[struct{ Receipts int }](w, row).Receipts
	}
	st.Same(w, "the receipts", receipts, 12*len(branches))
}

func TestStockHasTheProductsPresentNamesAndCanBeSearched(t *testing.T) {
	w := st.New(t)
	w.Move(st.Device, st.MovementAt("1", st.Noon, `"85123A"`, "-6"), st.MovementAt("2", st.Noon, `"85123A"`, "10"), st.MovementAt("3", st.Noon, "42", "-1.5"))
	w.Move(st.SouthDevice, st.MovementAt("1", st.Noon, "42", "3"))
	mug, lantern := `{"product_id":42,"name":"Große Tasse","price":2.50}`, `{"product_id":"85123A","name":"Lantern"}`
	w.Expect(http.StatusNoContent, st.Owner, "PUT /v1/products", st.List("products", `{"product_id":"42","name":"Mug","colour":"red"}`, lantern))
	w.Expect(http.StatusNoContent, st.Owner, "PUT /v1/products", st.List("products", mug))

	north, south, lanterns := st.StockRow("north", "42", "Große Tasse", "-1.5", 1), st.StockRow("south", "42", "Große Tasse", "3", 1), st.StockRow("north", "85123A", "Lantern", "4", 2)
	for query, want := range map[string][]string{
		"": {north, lanterns, south}, "branch=south": {south}, "product_id=42": {north, south}, "product_id=4": nil,
		"search=GROSSE": {north, south}, "search=123a": {lanterns},
	} {
		st.Same(w, query, w.Expect(http.StatusOK, st.Owner, "GET /v1/stock?"+query, ""), st.List("stock", want...))
	}
	w.Expect(http.StatusBadRequest, st.Owner, "GET /v1/stock?product_id="+strings.Repeat("x", 2000), "")
	st.Same(w, "the products", w.Expect(http.StatusOK, st.Device, "GET /v1/products", ""), st.List("products", mug, lantern))
	st.Same(w, "the products, paged", rows(w, "products", "/v1/products?limit=1"), []string{mug, lantern})
	w.Reads("/v1/branches", `{"branches":[{"branch":"north"},{"branch":"south"}]}`)
}

func TestDaysAndProductsListTheirRecordsInOrderOfOccurrence(t *testing.T) {
	w := st.New(t)
	w.Sell(st.Device, st.SaleAt("next", "2026-03-02T17:00:00Z", "1"), st.SaleAt("z", "2026-03-02T16:59:59.999Z", "1"), st.SaleAt("b", "2026-03-01T17:00:00Z", "1"))
	w.Sell(st.Device, st.SaleAt("a", "2026-03-02T00:00:00+07:00", "1"), st.SaleAt("before", "2026-03-01T16:59:59.999Z", "1"))
	st.Same(w, "the day's sales", st.Values("local_id", w.Pages("/v1/sales?branch=north&from=2026-03-02&to=2026-03-02&tz=Asia/Bangkok&limit=2")...), "a b z")

	w.Move(st.Device, st.MovementAt("late", st.Noon, "7", "1"), st.MovementAt("other", st.Noon, "70", "1"), st.MovementAt("early", "2026-03-01T00:00:00Z", `"7"`, "1"))
	st.Same(w, "the product's movements", st.Values("local_id", w.Pages("/v1/stock-movements?branch=north&product_id=7&limit=1")...), "early late")
	st.Same(w, "those of a period", st.Values("local_id", w.Get("/v1/stock-movements?branch=north&product_id=7&from=2026-03-02")), "late")
	w.Has(w.Expect(http.StatusBadRequest, st.Owner, "GET /v1/stock-movements?from=2026-03-02", ""), "add product_id")
	w.Has(w.Expect(http.StatusBadRequest, st.Owner, "GET /v1/sales?from=2026-03-02&since=2026-03-02", ""), "since")
}

func TestOnlyTheOwnersVoidTakesASaleOutOfTheTakings(t *testing.T) {
	w := st.New(t)
	claimed := st.Sale("claimed", `5,"voided":{"by":"the owner","note":"so says the till"}`)
	w.Sell(st.Device, st.Sale("1", "-3"), claimed)
	w.Move(st.Device, st.Movement("1", "7", "sale"))
	w.Expect(http.StatusForbidden, st.Device, st.VoidSale, `{"local_id":"1"}`)
	w.Has(w.Expect(http.StatusNotFound, st.Owner, st.VoidSale, `{"local_id":"2"}`), "has no sale")
	first := w.Expect(http.StatusOK, st.Owner, st.VoidSale, `{"local_id":"1","note":"rung twice"}`)
	w.Has(first, `"voided":{"by":"the owner","note":"rung twice","at":"2026-03-10T12:00:00.000Z"}`)
	w.Clock = w.Clock.Add(time.Hour)
	st.Same(w, "a second void", w.Expect(http.StatusOK, st.Admin, st.VoidSale+"?branch=north", `{"local_id":"1","note":"again"}`), first)
	w.Sell(st.Device, st.Sale("1", "-3"))

	w.Reads("/v1/takings", st.List("days", st.TakingsRow("2026-03-10", "north", "", 1, "5.00", "0.00")))
	w.Reads("/v1/stock", st.List("stock", st.StockRow("north", "7", "", "-6", 1)))
	w.Reads("/v1/sales?branch=north&from=2026-03-10", `{"sales":[`+first+`,`+claimed+`],"voided":["1"]}`)
	w.Expect(http.StatusOK, st.Owner, st.VoidSale, `{"local_id":"claimed"}`)
	w.Expect(http.StatusOK, st.Owner, st.VoidMovement, `{"local_id":"1"}`)
	w.Reads("/v1/takings", st.List("days"))
	w.Reads("/v1/stock", st.List("stock"))
}

func numberedSales(n int) (sales []string) {
	for i := range n {
		sales = append(sales, st.Sale(fmt.Sprint(i), "1"))
	}
	return sales
}

func TestOneHeldRecordKeepsNoOtherOfItsBatchOut(t *testing.T) {
	w, sales := st.New(t), numberedSales(200)
	w.Sell(st.Device, sales[1], st.Sale("2", "1000"), sales[3])
	w.Damage(w.Items("sale|")[2])
	reply := st.Decode[wire.Ack](w, w.Expect(http.StatusServiceUnavailable, st.Device, st.PushSales, st.List("sales", sales...)))
	st.Same(w, "the fates", fmt.Sprint(len(reply.Accepted), reply.Duplicates, reply.Rejected[0].ID, reply.Retry), "197 [1]2[3]")
	w.Has(w.Get("/v1/takings"), `"receipts":200,"total":"1199.00"`)
}

func TestARecordTwiceInOneRequestIsCountedOnce(t *testing.T) {
	w := st.New(t)
	w.Has(w.Expect(http.StatusConflict, st.Device, st.PushSales, st.List("sales", st.Sale("1", "5"), st.Sale("1", "5.0"), st.Sale("1", "6"))), `"accepted":["1"]`, `"index":2`)
	w.Has(w.Get("/v1/takings"), `"receipts":1,"total":"5.00"`)
}

func TestAHeldMovementOfAForgottenProductIsADuplicateAnywhereInABatch(t *testing.T) {
	w := st.New(t)
	var movements []string
	for i := range 40 {
		movements = append(movements, st.Movement(fmt.Sprint(i), "42", "sale"))
	}
	movements[1] = st.Movement("1", `"gone"`, "sale")
	w.Move(st.Device, movements[1])
	w.Expect(http.StatusNoContent, st.Owner, "PUT /v1/products", `{"products":[{"product_id":"42"}]}`)
	w.Has(w.Expect(http.StatusOK, st.Device, st.PushMovements, st.List("movements", movements...)), `"duplicates":["1"]`)
}

func TestTillsAndOwnersThatRaceCountEachRecordOnce(t *testing.T) {
	w, sales := st.New(t), numberedSales(300)
	w.Concurrency = 8
	var racers sync.WaitGroup
	for till := range 4 {
		racers.Go(func() {
			own := slices.Concat(sales[till*37:], sales[:till*37])
			for batch := range slices.Chunk(own, 60+till*20) {
				w.Sell(st.Device, batch...)
			}
			for i := range 10 {
				w.Expect(http.StatusOK, st.Owner, st.VoidSale, fmt.Sprintf(`{"local_id":"%d"}`, i))
			}
		})
	}
	racers.Wait()
	w.Has(w.Get("/v1/takings"), `"receipts":290,"total":"290.00"`)
	w.SoundTask("check")
}

func TestFiguresTakeTheSameReadsHoweverManyRecordsThereAre(t *testing.T) {
	reads := func(records int) int {
		w := st.New(t)
		var sales, movements []string
		for i := range records {
			at := wire.FormatTime(st.Began.Add(time.Duration(i%700) * time.Hour))
			sales, movements = append(sales, st.SaleAt(fmt.Sprint(i), at, "1")), append(movements, st.MovementAt(fmt.Sprint(i), at, fmt.Sprint(i%150), "1"))
		}
		w.Sell(st.Device, sales...)
		w.Move(st.Device, movements...)
		return w.Calls(func() { w.Get("/v1/takings?from=2026-03-10&to=2026-04-09") }) + w.Calls(func() { w.Get("/v1/stock") })
	}
	if few, many := reads(150), reads(3000); few != many {
		t.Errorf("%d reads with few records, and %d with many", few, many)
	}
}
