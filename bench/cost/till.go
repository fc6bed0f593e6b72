package cost

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/bench/design"
	"github.com/counterfoil/counterfoil/bench/device"
	"github.com/counterfoil/counterfoil/bench/meter"
	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/bench/workload"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// TillWorkload is records of one kind, in the order of upload.
type TillWorkload struct {
	Name       string
	Path       string // wire.SalesPath, wire.MovementsPath or formsPath.
	Records    [][]byte
	PerRequest int
}

func (w TillWorkload) bodies() [][]byte {
	name := map[string]string{wire.SalesPath: "sales", wire.MovementsPath: "movements", formsPath: "records"}[w.Path]
	return workload.Lists(name, w.Records, w.PerRequest)
}

const formsPath = wire.RecordsPath + "?kind=form"

// AsDeclaredKind returns the same receipts as records of a kind of their own.
func (w TillWorkload) AsDeclaredKind() TillWorkload {
	w.Name, w.Path = w.Name+", as a declared kind", formsPath
	return w
}

// TillWorkloads returns receipts of ten lines and stock movements, so many in batches and a tenth as many singly.
func TillWorkloads(records int) []TillWorkload {
	shop := func() *workload.Shop { return workload.NewShop(2*time.Minute, 10) }
	return []TillWorkload{
		{"Receipts, 200 a request", wire.SalesPath, shop().Sales(records), wire.MaxEntries},
		{"Receipts, one a request", wire.SalesPath, shop().Sales(records / 10), 1},
		{"Movements, 200 a request", wire.MovementsPath, shop().Movements(records), wire.MaxEntries},
		{"Movements, one a request", wire.MovementsPath, shop().Movements(records / 10), 1},
	}
}

// TillBill is what a million records come to.
type TillBill struct {
	Used   meter.Usage
	Stored meter.Stored
}

// MeasureTills bills a workload under a design, in an account that has a product list.
func MeasureTills(t *testing.T, tills design.TillDesign, w TillWorkload) (bill TillBill) {
	inBubble(t, func(t *testing.T) {
		d := deployOnFake(t, design.Counterfoil)
		putProducts(t, d.fake.Table())
		d.declare(t, workload.Declaration{Path: "/v1/kinds/form", Body: `{"schema":{"required":["total"]}}`})
		push := tills(d.cloud)
		for _, body := range w.bodies() {
			d.now = d.now.Add(requestEvery)
			d.meter.Request(len(body), len(body), func() { process.Check(t, push(t.Context(), w.Path, body)) })
		}
		scale := 1e6 / float64(len(w.Records))
		bill = TillBill{d.take(t).Times(scale), d.meter.Stored().Times(scale)}
	})
	return bill
}

func putProducts(t *testing.T, table store.Table) {
	products := make([]shop.Product, workload.ShopProducts)
	for i := range products {
		products[i] = shop.Product{ID: workload.ProductID(i), Name: "Product " + workload.ProductID(i)}
	}
	process.Check(t, shop.New(deps.Deps{Table: table, Concurrency: 1}.WithDefaults()).PutProducts(t.Context(), device.Account, products))
}

// FigureReads is what it takes to read the shop's figures.
type FigureReads struct{ MonthOfTakings, PageOfStock meter.Usage }

// MeasureFigureReads stores so many records, half of each kind, spread evenly over
// a span of time. It bills reading the first 30 days' takings, and the first page of stock.
func MeasureFigureReads(t *testing.T, records int, span time.Duration) (reads FigureReads) {
	inBubble(t, func(t *testing.T) {
		d := deployOnFake(t, design.Counterfoil)
		putProducts(t, d.fake.Table())
		free := d.cloud
		free.Table = d.fake.Table()
		push, shop := design.CounterfoilTills(free), workload.NewShop(span/time.Duration(records/2), 1)
		for range records / 2 / wire.MaxEntries {
			d.now = d.now.Add(requestEvery)
			for _, w := range []TillWorkload{
				{Path: wire.SalesPath, Records: shop.Sales(wire.MaxEntries), PerRequest: wire.MaxEntries},
				{Path: wire.MovementsPath, Records: shop.Movements(wire.MaxEntries), PerRequest: wire.MaxEntries},
			} {
				process.Check(t, push(t.Context(), w.Path, w.bodies()[0]))
			}
		}
		d.settle(t, d.fake.Table())
		from, to := workload.Began.Format(time.DateOnly), workload.Began.AddDate(0, 0, 29).Format(time.DateOnly)
		reads.MonthOfTakings = d.readList(t, fmt.Sprintf("/v1/takings?from=%s&to=%s", from, to), 30)
		reads.PageOfStock = d.readList(t, "/v1/stock", 100)
	})
	return reads
}

// readList bills a read of takings, stock or a meter, which must give so many rows.
func (d *deployment) readList(t *testing.T, target string, wantRows int) meter.Usage {
	api := service.Reads(service.Config{Table: d.cloud.Table, Now: d.cloud.Now, Verifier: device.Verifier()})
	reply := httptest.NewRecorder()
	d.meter.Request(0, 0, func() { api.ServeHTTP(reply, device.Request(t.Context(), http.MethodGet, target, http.NoBody)) })
	var list struct{ Days, Stock, Rows []json.RawMessage }
	process.Check(t, json.Unmarshal(reply.Body.Bytes(), &list))
	if rows := len(list.Days) + len(list.Stock) + len(list.Rows); rows != wantRows {
		t.Fatalf("GET %s gives %d rows, not %d: %.300s", target, rows, wantRows, reply.Body)
	}
	return d.take(t)
}
