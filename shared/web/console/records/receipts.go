package records

import (
	"cmp"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/row/spreadsheet"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

// maxShownLines keeps the page of the largest receipt within Lambda's reply.
const maxShownLines = 1000

type receiptLine struct {
	Product, Name          string
	Quantity, Price, Total ui.Figure
}

// receiptView reads a sale as takings do, so that the pages agree.
func (v Visit) receiptView() kindView {
	return kindView{
		Kind: shop.Sale, Noun: "receipt", Plural: "receipts", list: ui.TillsPath,
		CountsIn: "takings. Its stock movements still count, unless you void them too",
		describe: describeReceipts, addDetails: v.addReceiptDetails,
		idHeading: "receipt", headings: []string{"currency", "total", "counted"}, cells: receiptCells,
	}
}

func describeReceipts(rows []recordRow) error {
	for i := range rows {
		row := &rows[i]
		facts, _ := shop.SaleFacts(row.JSON) // Only a record without JSON has none.
		lines := recordField{Title: "Lines", Class: "number wide", ListOnly: true}
		if n := countLines(row.JSON); n > 0 {
			lines.Text = ui.Count(n)
		}
		total := recordField{Title: "Total", Class: "number amount", Figure: ui.FigureOf(facts.Amount, ui.Currency(facts.Currency).Money), Aside: facts.Currency}
		row.Fields = []recordField{{Title: "Received", Class: "wide", When: row.Received, ListOnly: true}, lines, total}
		if row.Badge = unreadBadge(total.Figure); total.Figure.Negative {
			row.Badge = badge{Label: "Refund"}
		}
	}
	return nil
}

func countLines(sale rawjson.Value) (n int) {
	for range sale.Get("lines").Elements() {
		n++
	}
	return n
}

func (v Visit) addReceiptDetails(page *recordPage) error {
	facts, _ := shop.SaleFacts(page.JSON)
	for value := range page.JSON.Get("lines").Elements() {
		if page.LineCount++; page.LineCount <= maxShownLines {
			page.Lines = append(page.Lines, readLine(value, ui.Currency(facts.Currency)))
		}
	}
	ui.AlignPoints(page.Lines, func(l *receiptLine) *ui.Figure { return &l.Quantity })
	ui.AlignPoints(page.Lines, func(l *receiptLine) *ui.Figure { return &l.Price })
	ui.AlignPoints(page.Lines, func(l *receiptLine) *ui.Figure { return &l.Total })

	spellings, err := v.Shop().Spellings(v.Ctx(), records.Branch{Account: v.Who.Account, Name: page.Branch}, shop.Movement, page.LocalID)
	if len(spellings) > 0 {
		page.Related = &ui.Tab{Label: "Stock movements", Href: v.BranchLink(page.Branch, ui.TillsPath, "kind", string(shop.Movement), "id", page.LocalID)}
	}
	return err
}

// readLine reads the fields of a line that docs/openapi.yaml names.
func readLine(value rawjson.Value, in ui.Currency) receiptLine {
	line := receiptLine{
		Product: ui.ShortTextOf(value.Get("product_id")), Name: ui.ShortTextOf(value.Get("name")),
		Quantity: ui.FigureOf(value.Get("quantity"), ui.Quantity), Price: ui.FigureOf(value.Get("unit_price"), in.Money), Total: ui.FigureOf(value.Get("total"), in.Money),
	}
	if line == (receiptLine{}) { // A till may shape its lines as it likes.
		line.Name = ui.ShortTextOf(value)
	}
	count, hasCount := amount.ParseMoney(value.Get("quantity"))
	price, hasPrice := amount.ParseMoney(value.Get("unit_price"))
	if hasCount && hasPrice {
		line.Total = cmp.Or(line.Total, in.Money(count.Mul(price).Round(6))) // The till's own total may hold a discount.
	}
	return line
}

// receiptCells has in "counted" what the receipt adds to takings, so that column's sum is right although voided receipts are listed.
func receiptCells(r records.Record) []spreadsheet.Cell {
	facts, _ := shop.SaleFacts(r.JSON)
	in := ui.Currency(facts.Currency)
	total, counted := spreadsheet.Text(ui.ShortTextOf(facts.Amount)), spreadsheet.Cell("")
	if sum, ok := amount.ParseMoney(facts.Amount); ok {
		total = in.Cell(sum)
		counted = total
	}
	if r.Void != nil {
		counted = in.Cell(amount.Amount{})
	}
	return []spreadsheet.Cell{spreadsheet.Text(facts.Currency), total, counted}
}

// SendReceipts sends the receipts of a frame's branches and days as a file.
func (v Visit) SendReceipts(frame ui.BranchFrame) error {
	return v.sendRecords(recordsPage{BranchFrame: frame, kindView: v.receiptView()})
}
