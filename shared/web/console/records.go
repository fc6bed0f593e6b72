package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/rawjson"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/shop"
)

// maxCellChars keeps the page of the largest receipt within Lambda's reply.
const maxCellChars = 128

// recordsPage lists one branch's receipts or stock movements.
type recordsPage struct {
	shopFrame
	Kind    records.Kind
	Sales   bool
	Product string
	// ByArrival means that the list is in order of arrival, and that From is a date of arrival.
	ByArrival bool
	Level     *stockRow // Of Product.
	Records   []recordRow
	Partial   bool
	Today     string
	Pager     pager
}

// recordRow is a receipt or a movement. An erased or damaged one has no JSON, and few of these fields.
type recordRow struct {
	records.Record
	Href                                   string
	Occurred, Received                     moment
	Amount                                 figure // A receipt's total, or a movement's quantity.
	Currency, Product, ProductName, Reason string
	Lines                                  int
}

func (v *visit) kind() (records.Kind, error) {
	kind, _, err := v.choose("kind", choice{value: string(shop.Sale)}, choice{value: string(shop.Movement)})
	return records.Kind(kind), err
}

// cell shows a JSON string or number as it was written.
func cell(value rawjson.Value) string {
	text := []byte(value)
	if value.Absent() {
		return ""
	} else if value.IsString() {
		text = value.Unquoted()
	}
	return cut(maxCellChars, strings.ToValidUTF8(string(text), "\uFFFD"))
}

// recordRow reads a record as takings and stock do, so that the pages agree.
func (v *visit) recordRow(kind records.Kind, r records.Record) recordRow {
	row := recordRow{Record: r, Received: v.moment(r.Arrived)}
	if kind == shop.Movement {
		facts, _ := shop.MovementFacts(r.JSON) // Only a record without JSON has none.
		row.Occurred, row.Amount, row.Product = v.moment(facts.OccurredAt), figureOf(facts.Amount, quantity), facts.ProductID
		row.Reason = cell(r.JSON.Get("reason"))
		return row
	}
	facts, _ := shop.SaleFacts(r.JSON)
	row.Occurred, row.Amount, row.Currency = v.moment(facts.OccurredAt), figureOf(facts.Amount, money), facts.Currency
	for range r.JSON.Get("lines").Elements() {
		row.Lines++
	}
	return row
}

// productNames looks up the names of products. ids may have repeats and empty ones.
func (v *visit) productNames(ids []string) (map[string]string, error) {
	distinct := slices.Compact(slices.Sorted(slices.Values(ids)))
	return v.shop().ProductNames(v.ctx(), v.who.Account, slices.DeleteFunc(distinct, func(id string) bool { return id == "" }))
}

func (v *visit) recordsPage() error {
	kind, err := v.kind()
	if err != nil {
		return err
	}
	frame, err := v.oneBranchFrame()
	if err != nil {
		return err
	}
	// The search field is part of the filter form, so it searches the branch that the form shows.
	if id := v.params.Get("id"); id != "" {
		v.params.Del("id")
		v.redirect(v.branchLink(frame.Branch, recordPath, "kind", string(kind), "id", id, "back", v.here()))
		return nil
	}
	page := recordsPage{shopFrame: frame, Kind: kind, Sales: kind == shop.Sale}
	title := "Receipts"
	if page.Sales {
		page.ByArrival = frame.From == "" && frame.To == ""
		page.Today = v.branchLink(frame.Branch, recordsPath, "from", v.today(), "to", v.today())
	} else {
		title, page.Product = "Movements", v.params.Get("product")
		page.ByArrival = page.Product == ""
		page.Today = v.relink("from", v.today())
	}
	page.Tabs = v.shopTabs(frame, title)
	return renderFiltered(v, "records", title, &page, v.addRecords(&page))
}

func (v *visit) listRecords(page *recordsPage) (records.List, error) {
	branch := records.Branch{Account: v.who.Account, Name: page.Branch}
	if page.ByArrival {
		since, err := v.period(cmp.Or(page.From, v.typed("since")), "") // Addresses of the first release have "since".
		if err != nil {
			return records.List{}, err
		}
		return v.shop().List(v.ctx(), branch, page.Kind, records.Filter{Since: since.Start}, v.page())
	}
	days, err := v.period(page.From, page.To)
	if err != nil {
		return records.List{}, err
	}
	if page.Sales {
		return v.shop().List(v.ctx(), branch, shop.Sale, records.Filter{Days: &days}, v.page())
	}
	return v.shop().List(v.ctx(), branch, shop.Movement, records.Filter{Days: &days, Shelf: page.Product}, v.page())
}

func (v *visit) addRecords(page *recordsPage) error {
	list, err := v.listRecords(page)
	if err != nil {
		return err
	}
	page.Partial, page.Pager = list.Partial, v.pager(list.NextCursor)
	var products []string
	for _, r := range list.Records {
		row := v.recordRow(page.Kind, r)
		row.Href = v.branchLink(page.Branch, recordPath, "kind", string(page.Kind), "id", r.LocalID, "back", v.here())
		page.Records, products = append(page.Records, row), append(products, row.Product)
	}
	alignPoints(page.Records, func(r *recordRow) *figure { return &r.Amount })
	names, err := v.productNames(products)
	if err != nil {
		return err
	}
	for i := range page.Records {
		page.Records[i].ProductName = names[page.Records[i].Product]
	}
	if page.Product != "" {
		if page.Level, err = v.stockOf(page.shopFrame, page.Product); err != nil {
			return err
		}
	}
	if len(page.Records) == 0 {
		return v.refuseUnknown(v.who.Account)
	}
	return nil
}
