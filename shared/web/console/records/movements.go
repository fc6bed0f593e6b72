package records

import (
	"slices"

	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/row/spreadsheet"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

// movementView reads a stock movement as stock does, so that the pages agree.
func (v Visit) movementView() kindView {
	return kindView{
		Kind: shop.Movement, Noun: "movement", Plural: "movements", CountsIn: "stock", list: ui.TillsPath, describe: v.describeMovements,
		idHeading: "movement", headings: []string{"product_id", "reason", "quantity"},
		cells: func(r records.Record) []spreadsheet.Cell {
			facts, _ := shop.MovementFacts(r.JSON) // Only a record without JSON has none.
			return []spreadsheet.Cell{spreadsheet.Text(facts.ProductID), cellOf(r.JSON.Get("reason"), false), cellOf(facts.Amount, true)}
		},
	}
}

func (v Visit) describeMovements(rows []recordRow) error {
	facts := make([]shop.Facts, len(rows))
	var products []string
	for i, row := range rows {
		if facts[i], _ = shop.MovementFacts(row.JSON); facts[i].ProductID != "" {
			products = append(products, facts[i].ProductID)
		}
	}
	slices.Sort(products)
	names, err := v.Shop().ProductNames(v.Ctx(), v.Who.Account, slices.Compact(products))
	for i := range rows {
		row, id := &rows[i], facts[i].ProductID
		product := recordField{Title: "Product", Class: "product", Text: id, Href: v.MovementsLink(row.Branch, id)}
		if names[id] != "" {
			product.Text, product.Aside = ui.Cut(ui.MaxCellChars, names[id]), id
		}
		moved := recordField{Title: "Quantity", Class: "number amount", Figure: ui.FigureOf(facts[i].Amount, ui.Quantity)}
		row.Fields = []recordField{product, {Title: "Reason", Class: "detail", Text: ui.Capitalize(ui.ShortTextOf(row.JSON.Get("reason")))}, moved}
		row.Badge = unreadBadge(moved.Figure)
	}
	return err
}

// stockLevel is what a product's movements add up to.
type stockLevel struct {
	shop.Level
	OnHand ui.Figure
}

// stockOf returns a product's level in the frame's one branch, or nil if no movement of it counts.
func (v Visit) stockOf(frame ui.BranchFrame, product string) (*stockLevel, error) {
	stock, err := v.Shop().Stock(v.Ctx(), v.Scope(frame), shop.StockFilter{ProductID: product}, paging.Request{})
	if err != nil || len(stock.Levels) == 0 {
		return nil, err
	}
	return &stockLevel{stock.Levels[0], ui.Quantity(stock.Levels[0].Quantity)}, nil
}
