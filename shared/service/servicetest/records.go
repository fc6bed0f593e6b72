package servicetest

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// The routes of the two built-in kinds.
const (
	PushSales     = "POST " + wire.SalesPath
	PushMovements = "POST " + wire.MovementsPath
	VoidSale      = "POST /v1/sales:void"
	VoidMovement  = "POST /v1/stock-movements:void"
)

// The routes and the declaration of a kind named form.
const (
	PushForms  = "POST /v1/records:push?kind=form"
	ListForms  = "/v1/records?kind=form&branch=north"
	FormSchema = `{"schema":{"required":["site"],"properties":{"site":{"type":"string"},"passed":{"type":"boolean"}}}}`
)

// Noon is Began as text.
const Noon = "2026-03-10T12:00:00Z"

// Sale is a sale at Noon, whose total may be followed by more fields.
func Sale(id, total string) string {
	return fmt.Sprintf(`{"local_id":%q,"occurred_at":"2026-03-10T12:00:00Z","total":%s}`, id, total)
}

// SaleAt is a sale whose total may be followed by more fields.
func SaleAt(id, at, total string) string {
	return fmt.Sprintf(`{"local_id":%q,"occurred_at":%q,"total":%s}`, id, at, total)
}

// Movement takes six of a product out of stock at Noon. product is JSON.
func Movement(id, product, reason string) string {
	return fmt.Sprintf(`{"local_id":%q,"occurred_at":"2026-03-10T12:00:00Z","product_id":%s,"quantity":-6,"reason":%q}`, id, product, reason)
}

// MovementAt is a stock movement for a sale. product and quantity are JSON.
func MovementAt(id, at, product, quantity string) string {
	return fmt.Sprintf(`{"local_id":%q,"occurred_at":%q,"product_id":%s,"quantity":%s,"reason":"sale"}`, id, at, product, quantity)
}

func (w *World) Sell(token string, sales ...string) {
	w.Helper()
	for batch := range slices.Chunk(sales, wire.MaxEntries) {
		w.Expect(http.StatusOK, token, PushSales, List("sales", batch...))
	}
}

func (w *World) Move(token string, movements ...string) {
	w.Helper()
	for batch := range slices.Chunk(movements, wire.MaxEntries) {
		w.Expect(http.StatusOK, token, PushMovements, List("movements", batch...))
	}
}

// TakingsRow is one row of GET /v1/takings.
func TakingsRow(date, branch, currency string, receipts int, total, refunds string) string {
	return fmt.Sprintf(`{"date":%q,"branch":%q,"currency":%q,"receipts":%d,"total":%q,"refunds":%q}`, date, branch, currency, receipts, total, refunds)
}

// StockRow is one row of GET /v1/stock.
func StockRow(branch, product, name, quantity string, movements int) string {
	return fmt.Sprintf(`{"branch":%q,"product_id":%q,"name":%q,"quantity":%q,"movements":%d}`, branch, product, name, quantity, movements)
}

// ExportAllSales begins the address of the export of all accounts' sales.
const ExportAllSales = "/v1/accounts/export/sales?"

// ExportedRecords names the records of all pages as account/branch/id, and their damage as it is reported.
func (w *World) ExportedRecords(target string) (names []string) {
	w.Helper()
	for _, text := range w.Pages(target) {
		page := Decode[struct {
			Damaged []string
			Records []struct {
				Account, Branch string
				Record          struct {
					ID string `json:"local_id"`
				}
			}
		}](w, text)
		for _, r := range page.Records {
			names = append(names, r.Account+"/"+r.Branch+"/"+r.Record.ID)
		}
		names = append(names, page.Damaged...)
	}
	return names
}
