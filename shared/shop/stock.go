package shop

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/text/cases"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/store"
)

// What one page of stock looks at before it is cut short.
const (
	maxProductsExamined = 5000
	maxBranchesExamined = 200
)

// Level is what one branch has of one product.
type Level struct {
	Branch    string        `json:"branch"`
	ProductID string        `json:"product_id"`
	Name      string        `json:"name"` // Empty if the product list has none.
	Quantity  amount.Amount `json:"quantity"`
	Movements int64         `json:"movements"`
	Unsummed  int64         `json:"unsummed,omitempty"` // Of the movements, those whose quantity is too large to add.
}

// Stock is a page of levels, by branch and product.
type Stock struct {
	Levels     []Level `json:"stock"`
	Partial    bool    `json:"partial,omitempty"` // An upgrade is still counting old records.
	NextCursor string  `json:"nextCursor,omitempty"`
}

// StockFilter narrows a list of stock. Empty fields narrow nothing.
type StockFilter struct {
	ProductID string
	Search    string // Part of the product's id or name, in any letter case.
}

// allTime is the one span of stock.
var allTime = tally.Span{Level: tally.Always}

// productName is how a product is spelled in stock's groups and cursors. It has no control character and no space.
func productName(id string) string { return strings.ReplaceAll(store.Join(id), " ", "%20") }

// countMovement adds a movement to stock. One whose quantity is too large to add is skipped.
func countMovement(movement meter.Record, into tally.Tally) {
	quantity, summed := amount.ParseMoney(decode.First(movement.JSON, "quantity"))
	part := tally.Total
	if !summed {
		part = tally.Skipped
	}
	into.Add(stockKey(productName(ProductOf(movement.JSON)), part), tally.Count{Rows: 1, Sum: quantity})
}

func stockKey(product string, part tally.Part) tally.Key {
	return meter.StockID.Key(allTime, tally.Text(product), part, "")
}

// Stock returns the level of each product that has movements.
func (s Store) Stock(ctx context.Context, scope records.Scope, filter StockFilter, req paging.Request) (stock Stock, err error) {
	if filter.ProductID != "" {
		if err := checkProductID(filter.ProductID); err != nil {
			return stock, err
		}
	}
	err = s.Catalog().Steady(ctx, func(c *catalog.Catalog) error {
		page, err := paging.Start[Level]("stock", req)
		if err != nil {
			return err
		}
		r := stockReader{Store: s, generation: c.Generation, page: page, productID: filter.ProductID, search: foldCase(strings.TrimSpace(filter.Search))}
		err = r.fill(ctx, scope)
		stock = Stock{page.Items, c.IsPartial(meter.StockID), page.NextCursor}
		return err
	})
	return stock, err
}

// stockPosition is the place after a product, or at the start of a branch if
// product is "". The branch's name could make a cursor too long, so it is hashed.
func stockPosition(branch, product string) string { return records.ShortHash(branch) + " " + product }

func foldCase(text string) string { return cases.Fold().String(text) }

// stockReader fills one page.
type stockReader struct {
	Store
	generation catalog.Version
	page       *paging.Page[Level]
	productID  string
	search     string // Case-folded.
	examined   int
}

func (r *stockReader) fill(ctx context.Context, scope records.Scope) error {
	branches, err := r.BranchesIn(ctx, scope)
	if err != nil {
		return err
	}
	branchHash, afterProduct, _ := strings.Cut(r.page.After, " ")
	if r.page.After != "" {
		first := slices.IndexFunc(branches, func(name string) bool { return records.ShortHash(name) == branchHash })
		if first < 0 {
			return paging.ErrCursor
		}
		branches = branches[first:]
	}
	for i := 0; err == nil && i < len(branches) && r.page.NextCursor == ""; i, afterProduct = i+1, "" {
		if i == maxBranchesExamined {
			r.page.CutAt(stockPosition(branches[i], ""))
		} else {
			err = r.addBranch(ctx, records.Branch{Account: scope.Account, Name: branches[i]}, afterProduct)
		}
	}
	return err
}

// addBranch adds a branch's levels to the page, until the page is cut.
func (r *stockReader) addBranch(ctx context.Context, branch records.Branch, afterProduct string) error {
	for r.page.NextCursor == "" {
		// One product more than fits shows whether there is a next page.
		wanted := r.page.Limit - len(r.page.Items) + 1
		if r.search != "" {
			wanted = paging.MaxLimit
		}
		levels, err := r.readLevels(ctx, branch, afterProduct, wanted)
		if err == nil {
			err = r.add(ctx, branch, levels)
		}
		if err != nil || len(levels) < wanted {
			return err
		}
		afterProduct = productName(levels[len(levels)-1].ProductID)
	}
	return nil
}

// readLevels returns a branch's first levels after a product, without their names.
func (r *stockReader) readLevels(ctx context.Context, branch records.Branch, afterProduct string, wanted int) (levels []Level, err error) {
	from, to := meter.StockID.At(allTime), meter.StockID.At(allTime.Next())
	if r.productID != "" {
		from = stockKey(productName(r.productID), tally.Total)
		to = from.PastCell()
	}
	if afterProduct != "" {
		from = max(from, stockKey(afterProduct, tally.Total).PastCell())
	}
	err = branch.Ledger(r.generation).Read(ctx, r.Deps, func(s *ledger.Snapshot) error {
		levels = nil
		return s.Scan(ctx, from, to, func(e tally.Entry) tally.Key {
			group, part, _ := e.Key.Split()
			name, _ := group.Text()
			if id := store.Split(name)[0]; len(levels) == 0 || levels[len(levels)-1].ProductID != id {
				if len(levels) == wanted {
					return to
				}
				levels = append(levels, Level{Branch: branch.Name, ProductID: id})
			}
			level := &levels[len(levels)-1]
			level.Quantity, level.Movements = level.Quantity.Add(e.Sum), level.Movements+e.Rows
			if part == tally.Skipped {
				level.Unsummed += e.Rows
			}
			return ""
		})
	})
	return levels, err
}

// add names the products of some levels, and adds those that match to the page.
func (r *stockReader) add(ctx context.Context, branch records.Branch, levels []Level) error {
	ids := make([]string, len(levels))
	for i, level := range levels {
		ids[i] = level.ProductID
	}
	names, err := r.ProductNames(ctx, branch.Account, ids)
	if err != nil {
		return err
	}
	for _, level := range levels {
		position := stockPosition(branch.Name, productName(level.ProductID))
		if level.Name = names[level.ProductID]; level.Movements > 0 && r.matches(level) && !r.page.Add(level, position) {
			return nil
		}
		if r.examined++; r.examined == maxProductsExamined {
			r.page.CutAt(position)
			return nil
		}
	}
	return nil
}

func (r *stockReader) matches(l Level) bool {
	return r.search == "" || strings.Contains(foldCase(l.ProductID), r.search) || strings.Contains(foldCase(l.Name), r.search)
}
