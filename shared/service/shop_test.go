package service_test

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

	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	voidSale    = "POST /v1/sales:void"
	southDevice = "device/acme/south"
)

// saleAt is a sale whose total may be followed by more fields.
func saleAt(id, at, total string) string {
	return fmt.Sprintf(`{"local_id":%q,"occurred_at":%q,"total":%s}`, id, at, total)
}

func movementAt(id, at, product, quantity string) string {
	return fmt.Sprintf(`{"local_id":%q,"occurred_at":%q,"product_id":%s,"quantity":%s,"reason":"sale"}`, id, at, product, quantity)
}

const noon = "2026-03-10T12:00:00Z"

func (w *world) sell(token string, sales ...string) {
	w.Helper()
	for batch := range slices.Chunk(sales, wire.MaxEntries) {
		w.expect(http.StatusOK, token, pushSales, list("sales", batch...))
	}
}

func (w *world) move(token string, movements ...string) {
	w.Helper()
	for batch := range slices.Chunk(movements, wire.MaxEntries) {
		w.expect(http.StatusOK, token, pushMovements, list("movements", batch...))
	}
}

// rows follows a list to its end, and returns its items.
func (w *world) rows(name, target string) (rows []string) {
	w.Helper()
	for _, page := range w.pages(target) {
		for _, row := range decode[[]json.RawMessage](w, string(decode[map[string]json.RawMessage](w, page)[name])) {
			rows = append(rows, string(row))
		}
	}
	return rows
}

func takingsRow(date, branch, currency string, receipts int, total, refunds string) string {
	return fmt.Sprintf(`{"date":%q,"branch":%q,"currency":%q,"receipts":%d,"total":%q,"refunds":%q}`, date, branch, currency, receipts, total, refunds)
}

func stockRow(branch, product, name, quantity string, movements int) string {
	return fmt.Sprintf(`{"branch":%q,"product_id":%q,"name":%q,"quantity":%q,"movements":%d}`, branch, product, name, quantity, movements)
}

func TestTakingsAreByDayBranchAndCurrencyInAnyZone(t *testing.T) {
	w := newWorld(t)
	w.sell(device,
		saleAt("1", "2026-03-01T16:59:59.999Z", `100.5,"currency":"thb"`), saleAt("2", "2026-03-02T00:00:00+07:00", `"20.25","currency":"THB"`),
		saleAt("3", "2026-03-01T18:15:00Z", `-1.2e2,"currency":"THB"`), saleAt("4", "2026-03-01T10:00:00Z", `7,"currency":" € "`))
	w.sell(southDevice, saleAt("1", "2026-03-01T10:00:00Z", `-0.00,"currency":764`))
	w.sell("device/other/north", saleAt("1", "2026-03-01T10:00:00Z", `9`))

	euros, south := takingsRow("2026-03-01", "north", "€", 1, "7.00", "0.00"), takingsRow("2026-03-01", "south", "764", 1, "0.00", "0.00")
	for query, want := range map[string][]string{
		"from=2026-03-01&to=2026-03-01": {takingsRow("2026-03-01", "north", "THB", 3, "0.75", "-120.00"), euros, south},
		"from=2026-03-01&to=2026-03-31&tz=Asia/Bangkok": {
			takingsRow("2026-03-01", "north", "THB", 1, "100.50", "0.00"), euros, south, takingsRow("2026-03-02", "north", "THB", 2, "-99.75", "-120.00"),
		},
		"from=2026-03-02&tz=Asia/Kathmandu": {takingsRow("2026-03-02", "north", "THB", 1, "-120.00", "-120.00")},
		"branch=south":                      {south},
		"to=2026-02-28":                     nil,
		"branch=nowhere":                    nil,
	} {
		same(w, query, w.expect(http.StatusOK, owner, "GET /v1/takings?"+query, ""), list("days", want...))
	}
	w.has(w.expect(http.StatusBadRequest, owner, "GET /v1/takings?tz=Mars/Olympus", ""), "Mars/Olympus")
	for _, target := range []string{"takings", "stock", "branches"} {
		w.expect(http.StatusForbidden, device, "GET /v1/"+target, "")
	}
}

func TestSumsAreExactAndLeaveOutWhatIsTooLarge(t *testing.T) {
	w := newWorld(t)
	var sales []string
	for i := range 10_000 { // Whole units alone would pass the largest int64.
		sales = append(sales, sale(fmt.Sprint(i), "999999999999999.999999"))
	}
	w.sell(device, append(sales, sale("half", "0.0000025"), sale("huge", "-1e15"))...)
	w.has(w.get("/v1/takings"), `"receipts":10002,"total":"9999999999999999999.990002","refunds":"0.00","unsummed":1}`)

	w.move(device, movementAt("1", noon, "7", "0.1"), movementAt("2", noon, `"7"`, `"0.2"`), movementAt("3", noon, "7.0", "1e400"))
	w.has(w.get("/v1/stock"), `"quantity":"0.3","movements":3,"unsummed":1}`)
	w.expect(http.StatusOK, owner, void, `{"local_id":"3"}`)
	w.reads("/v1/stock", list("stock", stockRow("north", "7", "", "0.3", 2)))
	w.soundTask("check")
}

func TestTheEarliestAndLatestTimesAreCounted(t *testing.T) {
	w := newWorld(t)
	w.sell(device, saleAt("last", "9999-12-31T23:59:59.999Z", "1"), saleAt("first", "0000-01-01T00:00:00Z", "1"), saleAt("reset", "1969-12-31T23:59:59Z", "1"))
	same(w, "the days", values("date", w.get("/v1/takings")), "0000-01-01 1969-12-31 9999-12-31")
	same(w, "the sales", values("local_id", w.get("/v1/sales?branch=north&from=0000-01-01")), "first reset last")
	w.soundTask("check")
}

func TestPagesOfFiguresAddUpToTheWholeList(t *testing.T) {
	w := newWorld(t)
	long := strings.Repeat("😀", 128)
	branches, products := []string{"", "a", "a b", "a|", "ab", long}, []string{"1", "1 0", "1-", "10", "2%20", long}
	for b, branch := range branches {
		for i := range 12 {
			at := wire.FormatTime(began.Add(time.Duration(i*(b+1)*9) * time.Hour))
			w.expect(http.StatusOK, admin, pushSales+"?branch="+url.QueryEscape(branch), saleAt(fmt.Sprint(i), at, fmt.Sprintf(`1,"currency":%q`, []string{"EUR", "GBP"}[i%2])))
			w.expect(http.StatusOK, admin, pushMovements+"?branch="+url.QueryEscape(branch), list("movements", movementAt(fmt.Sprint(i), at, `"`+products[i%6]+`"`, "1")))
		}
	}
	for name, target := range map[string]string{"days": "/v1/takings?tz=Asia/Kolkata&limit=", "stock": "/v1/stock?limit=", "branches": "/v1/branches?limit="} {
		whole := w.rows(name, target+"1000")
		for _, limit := range []string{"1", "2", "7"} {
			same(w, target+limit, w.rows(name, target+limit), whole)
		}
		w.expect(http.StatusBadRequest, admin, "GET "+target+"1&cursor=nonsense", "")
	}
	same(w, "the products", values("product_id", w.get("/v1/stock?branch=a")), strings.Join(products, " "))
	same(w, "the levels", len(w.rows("stock", "/v1/stock?limit=5")), len(branches)*len(products))
	same(w, "one product everywhere", values("quantity", w.pages("/v1/stock?product_id=1&limit=4")...), "2 2 2 2 2 2")
	receipts := 0
	for _, row := range w.rows("days", "/v1/takings?limit=3") {
		receipts += decode[struct{ Receipts int }](w, row).Receipts
	}
	same(w, "the receipts", receipts, 12*len(branches))
}

func TestStockHasTheProductsPresentNamesAndCanBeSearched(t *testing.T) {
	w := newWorld(t)
	w.move(device, movementAt("1", noon, `"85123A"`, "-6"), movementAt("2", noon, `"85123A"`, "10"), movementAt("3", noon, "42", "-1.5"))
	w.move(southDevice, movementAt("1", noon, "42", "3"))
	mug, lantern := `{"product_id":42,"name":"Große Tasse","price":2.50}`, `{"product_id":"85123A","name":"Lantern"}`
	w.expect(http.StatusNoContent, owner, "PUT /v1/products", list("products", `{"product_id":"42","name":"Mug","colour":"red"}`, lantern))
	w.expect(http.StatusNoContent, owner, "PUT /v1/products", list("products", mug))

	north, south, lanterns := stockRow("north", "42", "Große Tasse", "-1.5", 1), stockRow("south", "42", "Große Tasse", "3", 1), stockRow("north", "85123A", "Lantern", "4", 2)
	for query, want := range map[string][]string{
		"": {north, lanterns, south}, "branch=south": {south}, "product_id=42": {north, south}, "product_id=4": nil,
		"search=GROSSE": {north, south}, "search=123a": {lanterns},
	} {
		same(w, query, w.expect(http.StatusOK, owner, "GET /v1/stock?"+query, ""), list("stock", want...))
	}
	w.expect(http.StatusBadRequest, owner, "GET /v1/stock?product_id="+strings.Repeat("x", 2000), "")
	same(w, "the products", w.expect(http.StatusOK, device, "GET /v1/products", ""), list("products", mug, lantern))
	same(w, "the products, paged", w.rows("products", "/v1/products?limit=1"), []string{mug, lantern})
	w.reads("/v1/branches", `{"branches":[{"branch":"north"},{"branch":"south"}]}`)
}

func TestDaysAndProductsListTheirRecordsInOrderOfOccurrence(t *testing.T) {
	w := newWorld(t)
	w.sell(device, saleAt("next", "2026-03-02T17:00:00Z", "1"), saleAt("z", "2026-03-02T16:59:59.999Z", "1"), saleAt("b", "2026-03-01T17:00:00Z", "1"))
	w.sell(device, saleAt("a", "2026-03-02T00:00:00+07:00", "1"), saleAt("before", "2026-03-01T16:59:59.999Z", "1"))
	same(w, "the day's sales", values("local_id", w.pages("/v1/sales?branch=north&from=2026-03-02&to=2026-03-02&tz=Asia/Bangkok&limit=2")...), "a b z")

	w.move(device, movementAt("late", noon, "7", "1"), movementAt("other", noon, "70", "1"), movementAt("early", "2026-03-01T00:00:00Z", `"7"`, "1"))
	same(w, "the product's movements", values("local_id", w.pages("/v1/stock-movements?branch=north&product_id=7&limit=1")...), "early late")
	same(w, "those of a period", values("local_id", w.get("/v1/stock-movements?branch=north&product_id=7&from=2026-03-02")), "late")
	w.has(w.expect(http.StatusBadRequest, owner, "GET /v1/stock-movements?from=2026-03-02", ""), "add product_id")
	w.has(w.expect(http.StatusBadRequest, owner, "GET /v1/sales?from=2026-03-02&since=2026-03-02", ""), "since")
}

func TestOnlyTheOwnersVoidTakesASaleOutOfTheTakings(t *testing.T) {
	w := newWorld(t)
	claimed := sale("claimed", `5,"voided":{"by":"the owner","note":"so says the till"}`)
	w.sell(device, sale("1", "-3"), claimed)
	w.move(device, movement("1", "7", "sale"))
	w.expect(http.StatusForbidden, device, voidSale, `{"local_id":"1"}`)
	w.has(w.expect(http.StatusNotFound, owner, voidSale, `{"local_id":"2"}`), "has no sale")
	first := w.expect(http.StatusOK, owner, voidSale, `{"local_id":"1","note":"rung twice"}`)
	w.has(first, `"voided":{"by":"the owner","note":"rung twice","at":"2026-03-10T12:00:00.000Z"}`)
	w.now = w.now.Add(time.Hour)
	same(w, "a second void", w.expect(http.StatusOK, admin, voidSale+"?branch=north", `{"local_id":"1","note":"again"}`), first)
	w.sell(device, sale("1", "-3"))

	w.reads("/v1/takings", list("days", takingsRow("2026-03-10", "north", "", 1, "5.00", "0.00")))
	w.reads("/v1/stock", list("stock", stockRow("north", "7", "", "-6", 1)))
	w.reads("/v1/sales?branch=north&from=2026-03-10", `{"sales":[`+first+`,`+claimed+`],"voided":["1"]}`)
	w.expect(http.StatusOK, owner, voidSale, `{"local_id":"claimed"}`)
	w.expect(http.StatusOK, owner, void, `{"local_id":"1"}`)
	w.reads("/v1/takings", list("days"))
	w.reads("/v1/stock", list("stock"))
}

func numberedSales(n int) (sales []string) {
	for i := range n {
		sales = append(sales, sale(fmt.Sprint(i), "1"))
	}
	return sales
}

func TestOneHeldRecordKeepsNoOtherOfItsBatchOut(t *testing.T) {
	w, sales := newWorld(t), numberedSales(200)
	w.sell(device, sales[1], sale("2", "1000"), sales[3])
	w.damage(w.items("sale|")[2])
	reply := decode[wire.Ack](w, w.expect(http.StatusServiceUnavailable, device, pushSales, list("sales", sales...)))
	same(w, "the fates", fmt.Sprint(len(reply.Accepted), reply.Duplicates, reply.Rejected[0].ID, reply.Retry), "197 [1]2[3]")
	w.has(w.get("/v1/takings"), `"receipts":200,"total":"1199.00"`)
}

func TestARecordTwiceInOneRequestIsCountedOnce(t *testing.T) {
	w := newWorld(t)
	w.has(w.expect(http.StatusConflict, device, pushSales, list("sales", sale("1", "5"), sale("1", "5.0"), sale("1", "6"))), `"accepted":["1"]`, `"index":2`)
	w.has(w.get("/v1/takings"), `"receipts":1,"total":"5.00"`)
}

func TestAHeldMovementOfAForgottenProductIsADuplicateAnywhereInABatch(t *testing.T) {
	w := newWorld(t)
	var movements []string
	for i := range 40 {
		movements = append(movements, movement(fmt.Sprint(i), "42", "sale"))
	}
	movements[1] = movement("1", `"gone"`, "sale")
	w.move(device, movements[1])
	w.expect(http.StatusNoContent, owner, "PUT /v1/products", `{"products":[{"product_id":"42"}]}`)
	w.has(w.expect(http.StatusOK, device, pushMovements, list("movements", movements...)), `"duplicates":["1"]`)
}

func TestTillsAndOwnersThatRaceCountEachRecordOnce(t *testing.T) {
	w, sales := newWorld(t), numberedSales(300)
	w.Concurrency = 8
	var racers sync.WaitGroup
	for till := range 4 {
		racers.Go(func() {
			own := slices.Concat(sales[till*37:], sales[:till*37])
			for batch := range slices.Chunk(own, 60+till*20) {
				w.sell(device, batch...)
			}
			for i := range 10 {
				w.expect(http.StatusOK, owner, voidSale, fmt.Sprintf(`{"local_id":"%d"}`, i))
			}
		})
	}
	racers.Wait()
	w.has(w.get("/v1/takings"), `"receipts":290,"total":"290.00"`)
	w.soundTask("check")
}

func TestFiguresTakeTheSameReadsHoweverManyRecordsThereAre(t *testing.T) {
	reads := func(records int) int {
		w := newWorld(t)
		var sales, movements []string
		for i := range records {
			at := wire.FormatTime(began.Add(time.Duration(i%700) * time.Hour))
			sales, movements = append(sales, saleAt(fmt.Sprint(i), at, "1")), append(movements, movementAt(fmt.Sprint(i), at, fmt.Sprint(i%150), "1"))
		}
		w.sell(device, sales...)
		w.move(device, movements...)
		return w.calls(func() { w.get("/v1/takings?from=2026-03-10&to=2026-04-09") }) + w.calls(func() { w.get("/v1/stock") })
	}
	if few, many := reads(150), reads(3000); few != many {
		t.Errorf("%d reads with few records, and %d with many", few, many)
	}
}
