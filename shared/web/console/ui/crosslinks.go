package ui

import (
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/shop"
)

// The links that lead from one group of pages to another.

// The paths of the lists. Receipts and movements are under TillsPath, and the declared kinds under RecordsPath.
const (
	TakingsPath = "/tills/takings"
	StockPath   = "/tills/stock"
	TillsPath   = "/tills"
	RecordsPath = "/records"
)

// WholeParam says that a block is of the whole account. A sub that is merely missing never means that.
const WholeParam = "whole"

// ShopTabs links to the four lists, keeping the frame's branch and dates.
func (v *Visit) ShopTabs(f BranchFrame, current string) []Tab {
	entry := func(label, path string, kind records.Kind) Tab {
		return Tab{label, v.BranchLink(f.Branch, path, "kind", string(kind), "from", f.From, "to", f.To), label == current}
	}
	return []Tab{
		entry("Takings", TakingsPath, ""), entry("Receipts", TillsPath, shop.Sale),
		entry("Stock", StockPath, ""), entry("Movements", TillsPath, shop.Movement),
	}
}

// MovementsLink leads to the movements of one product in one branch.
func (v *Visit) MovementsLink(branch, product string) string {
	return v.BranchLink(branch, TillsPath, "kind", string(shop.Movement), "product", product)
}

// SentLink leads to all that one sub has sent.
func (v *Visit) SentLink(account, sub string) string {
	return v.LinkTo(account, "/devices/sent", "sub", sub)
}

// AccountBlockLink leads to the form that blocks a whole account, for those who may.
func (v *Visit) AccountBlockLink(account, back string) string {
	if !v.Who.Administers() {
		return ""
	}
	return v.LinkTo(account, "/blocks/add", WholeParam, "1", "back", back)
}
