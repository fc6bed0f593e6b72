package shop

import (
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

type stockPage struct {
	ui.BranchFrame
	Search   string
	Levels   []stockRow
	Partial  bool
	CutShort bool // The search stopped at its bound before the page was full.
	Pager    ui.Pager

	Completeness completeness
}

type stockRow struct {
	shop.Level
	OnHand ui.Figure
	Href   string
}

func (v Visit) StockPage() error {
	frame, tills, err := v.tillsFrame()
	if err != nil {
		return err
	}
	frame.Tabs = v.ShopTabs(frame, "Stock")
	page := stockPage{BranchFrame: frame, Search: v.Typed("search"), Completeness: v.stockCompleteness(frame, tills)}
	return ui.RenderFiltered(v.Visit, templates, "stock", "Stock", &page, v.addStock(&page))
}

func (v Visit) addStock(page *stockPage) error {
	stock, err := v.Shop().Stock(v.Ctx(), v.Scope(page.BranchFrame), shop.StockFilter{Search: page.Search}, v.PageRequest())
	if err != nil {
		return err
	}
	page.Partial, page.Pager = stock.Partial, v.Pager(stock.NextCursor)
	page.CutShort = stock.NextCursor != "" && len(stock.Levels) < ui.RowsPerPage
	for _, level := range stock.Levels {
		page.Levels = append(page.Levels, stockRow{level, ui.Quantity(level.Quantity), v.MovementsLink(level.Branch, level.ProductID)})
	}
	ui.AlignPoints(page.Levels, func(r *stockRow) *ui.Figure { return &r.OnHand })
	if len(page.Levels) == 0 {
		return v.RefuseUnknown(v.Who.Account)
	}
	return nil
}
