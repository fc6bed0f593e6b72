package console

import (
	"cmp"
	"net/http"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/rawjson"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/shop"
)

const (
	// maxShownLines keeps the page of the largest receipt within Lambda's reply.
	maxShownLines = 1000
	voidPath      = "/tills/void"
)

// recordPage shows one receipt or movement.
type recordPage struct {
	recordRow
	Sale          bool
	Noun, Branch  string
	Back          string
	Movements     string // Links to all the movements of a movement's product.
	Items         []receiptLine
	UnlistedItems int
	Excerpt       excerpt
	VoidedAt      moment
	VoidLink      string // Leads to the confirmation, if the visitor may void the record.
	// Confirm is set on the page that asks for that confirmation.
	Confirm *voidForm
	// Problem says why a void was not made.
	Problem string
}

type voidForm struct{ Action, Note string }

type receiptLine struct {
	Product, Name          string
	Quantity, Price, Total figure
}

// branch reads the branch. Naming the empty one is how a token that has a branch sees records that have none.
func (v *visit) branch() records.Branch {
	if v.params.Has("branch") {
		return records.Branch{Account: v.who.Account, Name: v.params.Get("branch")} // admit has checked it.
	}
	return records.Branch{Account: v.who.Account, Name: v.who.Branch}
}

func (v *visit) record() (records.Kind, records.Record, error) {
	kind, err := v.kind()
	if err != nil {
		return kind, records.Record{}, err
	}
	r, err := v.shop().Get(v.ctx(), v.branch(), kind, v.params.Get("id"))
	if id := v.typed("id"); err != nil && id != v.params.Get("id") { // An id may have spaces round it, but a pasted one seldom means them.
		r, err = v.shop().Get(v.ctx(), v.branch(), kind, id)
	}
	return kind, r, err
}

// describeRecord prepares a record's page. list is the address of the list that the visitor came from, or "".
func (v *visit) describeRecord(kind records.Kind, r records.Record, list string) (recordPage, error) {
	branch := v.branch().Name
	link := func(path string) string {
		return v.branchLink(branch, path, "kind", string(kind), "id", r.LocalID, "back", list)
	}
	page := recordPage{
		recordRow: v.recordRow(kind, r), Sale: kind == shop.Sale, Noun: "receipt", Branch: branch,
		Back: v.branchLink(branch, recordsPath, "kind", string(kind)), Excerpt: excerptOf(r.JSON, link("/tills/record.json")),
	}
	page.Href = link(recordPath)
	if list != "" {
		page.Back = v.relative(list)
	}
	if r.Void != nil {
		page.VoidedAt = v.moment(r.Void.At)
	} else if r.JSON != nil && v.who.Manages() {
		page.VoidLink = link(voidPath)
	}
	if page.Sale {
		page.Items, page.UnlistedItems = receiptLines(r.JSON), max(page.Lines-maxShownLines, 0)
		return page, nil
	}
	names, err := v.productNames([]string{page.Product})
	page.Noun, page.ProductName, page.Movements = "movement", names[page.Product], v.movementsLink(branch, page.Product)
	return page, err
}

func receiptLines(sale rawjson.Value) (lines []receiptLine) {
	for value := range sale.Get("lines").Elements() {
		if len(lines) == maxShownLines {
			break
		}
		lines = append(lines, readLine(value))
	}
	alignPoints(lines, func(l *receiptLine) *figure { return &l.Quantity })
	alignPoints(lines, func(l *receiptLine) *figure { return &l.Price })
	alignPoints(lines, func(l *receiptLine) *figure { return &l.Total })
	return lines
}

// readLine reads the fields of a line that docs/console.md names.
func readLine(value rawjson.Value) receiptLine {
	line := receiptLine{
		Product: cell(value.Get("product_id")), Name: cell(value.Get("name")),
		Quantity: figureOf(value.Get("quantity"), quantity), Price: figureOf(value.Get("unit_price"), money), Total: figureOf(value.Get("total"), money),
	}
	if line == (receiptLine{}) { // A till may shape its lines as it likes.
		line.Name = cell(value)
	}
	count, hasCount := amount.ParseMoney(value.Get("quantity"))
	price, hasPrice := amount.ParseMoney(value.Get("unit_price"))
	if hasCount && hasPrice {
		line.Total = cmp.Or(line.Total, money(count.Mul(price).Round(6))) // The till's own total may hold a discount.
	}
	return line
}

func (v *visit) showRecord(status int, page recordPage) {
	render(v, status, "record", capitalize(page.Noun)+" "+page.LocalID, page)
}

func (v *visit) readRecordPage() (recordPage, error) {
	kind, r, err := v.record()
	if err != nil {
		return recordPage{}, err
	}
	return v.describeRecord(kind, r, v.back(""))
}

func (v *visit) recordPage() error {
	page, err := v.readRecordPage()
	if err == nil {
		v.showRecord(http.StatusOK, page)
	}
	return err
}

func (v *visit) wholeRecord() error {
	_, r, err := v.record()
	if err != nil {
		return err
	}
	if r.JSON == nil {
		return apierr.NotFound("record %q was erased", r.LocalID)
	}
	v.send(http.StatusOK, "application/json", r.JSON)
	return nil
}
