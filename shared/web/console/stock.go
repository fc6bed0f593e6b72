package console

import (
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/shop"
)

type stockPage struct {
	branchFrame
	Search   string
	Levels   []stockRow
	Partial  bool
	CutShort bool // The search stopped at its bound before the page was full.
	Pager    pager

	Completeness completeness
}

type stockRow struct {
	shop.Level
	OnHand figure
	Href   string
}

func (v *visit) stockRow(level shop.Level) stockRow {
	return stockRow{level, quantity(level.Quantity), v.movementsLink(level.Branch, level.ProductID)}
}

// stockOf returns a product's level in the frame's one branch, or nil if no movement of it counts.
func (v *visit) stockOf(frame branchFrame, product string) (*stockRow, error) {
	stock, err := v.shop().Stock(v.ctx(), v.scope(frame), shop.StockFilter{ProductID: product}, paging.Request{})
	if err != nil || len(stock.Levels) == 0 {
		return nil, err
	}
	return new(v.stockRow(stock.Levels[0])), nil
}

func (v *visit) stockPage() error {
	frame, tills, err := v.tillsFrame()
	if err != nil {
		return err
	}
	frame.Tabs = v.shopTabs(frame, "Stock")
	page := stockPage{branchFrame: frame, Search: v.typed("search"), Completeness: v.stockCompleteness(frame, tills)}
	return renderFiltered(v, "stock", "Stock", &page, v.addStock(&page))
}

func (v *visit) addStock(page *stockPage) error {
	stock, err := v.shop().Stock(v.ctx(), v.scope(page.branchFrame), shop.StockFilter{Search: page.Search}, v.page())
	if err != nil {
		return err
	}
	page.Partial, page.Pager = stock.Partial, v.pager(stock.NextCursor)
	page.CutShort = stock.NextCursor != "" && len(stock.Levels) < rowsPerPage
	for _, level := range stock.Levels {
		page.Levels = append(page.Levels, v.stockRow(level))
	}
	alignPoints(page.Levels, func(r *stockRow) *figure { return &r.OnHand })
	if len(page.Levels) == 0 {
		return v.refuseUnknown(v.who.Account)
	}
	return nil
}
