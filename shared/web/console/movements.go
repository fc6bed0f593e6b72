package console

import (
	"slices"

	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/row/spreadsheet"
	"github.com/counterfoil/counterfoil/shared/shop"
)

// movementView reads a stock movement as stock does, so that the pages agree.
func (v *visit) movementView() kindView {
	return kindView{
		Kind: shop.Movement, Noun: "movement", Plural: "movements", CountsIn: "stock", list: tillsPath, describe: v.describeMovements,
		idHeading: "movement", headings: []string{"product_id", "reason", "quantity"},
		cells: func(r records.Record) []spreadsheet.Cell {
			facts, _ := shop.MovementFacts(r.JSON) // Only a record without JSON has none.
			return []spreadsheet.Cell{spreadsheet.Text(facts.ProductID), cellOf(r.JSON.Get("reason"), false), cellOf(facts.Amount, true)}
		},
	}
}

func (v *visit) describeMovements(rows []recordRow) error {
	facts := make([]shop.Facts, len(rows))
	var products []string
	for i, row := range rows {
		if facts[i], _ = shop.MovementFacts(row.JSON); facts[i].ProductID != "" {
			products = append(products, facts[i].ProductID)
		}
	}
	slices.Sort(products)
	names, err := v.shop().ProductNames(v.ctx(), v.who.Account, slices.Compact(products))
	for i := range rows {
		row, id := &rows[i], facts[i].ProductID
		product := recordField{Title: "Product", Class: "product", Text: id, Href: v.movementsLink(row.Branch, id)}
		if names[id] != "" {
			product.Text, product.Aside = cut(maxCellChars, names[id]), id
		}
		moved := recordField{Title: "Quantity", Class: "number amount", Figure: figureOf(facts[i].Amount, quantity)}
		row.Fields = []recordField{product, {Title: "Reason", Class: "detail", Text: capitalize(cell(row.JSON.Get("reason")))}, moved}
		row.Badge = unreadBadge(moved.Figure)
	}
	return err
}

func (v *visit) movementsLink(branch, product string) string {
	return v.branchLink(branch, tillsPath, "kind", string(shop.Movement), "product", product)
}
