package console

import (
	"cmp"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/row/spreadsheet"
	"github.com/counterfoil/counterfoil/shared/shop"
)

// maxShownLines keeps the page of the largest receipt within Lambda's reply.
const maxShownLines = 1000

type receiptLine struct {
	Product, Name          string
	Quantity, Price, Total figure
}

// receiptView reads a sale as takings do, so that the pages agree.
func (v *visit) receiptView() kindView {
	return kindView{
		Kind: shop.Sale, Noun: "receipt", Plural: "receipts", list: tillsPath,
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
			lines.Text = count(n)
		}
		total := recordField{Title: "Total", Class: "number amount", Figure: figureOf(facts.Amount, currency(facts.Currency).money), Aside: facts.Currency}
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

func (v *visit) addReceiptDetails(page *recordPage) error {
	facts, _ := shop.SaleFacts(page.JSON)
	for value := range page.JSON.Get("lines").Elements() {
		if page.LineCount++; page.LineCount <= maxShownLines {
			page.Lines = append(page.Lines, readLine(value, currency(facts.Currency)))
		}
	}
	alignPoints(page.Lines, func(l *receiptLine) *figure { return &l.Quantity })
	alignPoints(page.Lines, func(l *receiptLine) *figure { return &l.Price })
	alignPoints(page.Lines, func(l *receiptLine) *figure { return &l.Total })

	spellings, err := v.shop().Spellings(v.ctx(), records.Branch{Account: v.who.Account, Name: page.Branch}, shop.Movement, page.LocalID)
	if len(spellings) > 0 {
		page.Related = &tab{Label: "Stock movements", Href: v.branchLink(page.Branch, tillsPath, "kind", string(shop.Movement), "id", page.LocalID)}
	}
	return err
}

// readLine reads the fields of a line that docs/console.md names.
func readLine(value rawjson.Value, in currency) receiptLine {
	line := receiptLine{
		Product: cell(value.Get("product_id")), Name: cell(value.Get("name")),
		Quantity: figureOf(value.Get("quantity"), quantity), Price: figureOf(value.Get("unit_price"), in.money), Total: figureOf(value.Get("total"), in.money),
	}
	if line == (receiptLine{}) { // A till may shape its lines as it likes.
		line.Name = cell(value)
	}
	count, hasCount := amount.ParseMoney(value.Get("quantity"))
	price, hasPrice := amount.ParseMoney(value.Get("unit_price"))
	if hasCount && hasPrice {
		line.Total = cmp.Or(line.Total, in.money(count.Mul(price).Round(6))) // The till's own total may hold a discount.
	}
	return line
}

// receiptCells has in "counted" what the receipt adds to takings, so that column's sum is right although voided receipts are listed.
func receiptCells(r records.Record) []spreadsheet.Cell {
	facts, _ := shop.SaleFacts(r.JSON)
	in := currency(facts.Currency)
	total, counted := spreadsheet.Text(cell(facts.Amount)), spreadsheet.Cell("")
	if sum, ok := amount.ParseMoney(facts.Amount); ok {
		total = in.cell(sum)
		counted = total
	}
	if r.Void != nil {
		counted = in.cell(amount.Amount{})
	}
	return []spreadsheet.Cell{spreadsheet.Text(facts.Currency), total, counted}
}
