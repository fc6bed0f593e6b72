package httpapi

import (
	"cmp"
	"net/http"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/till"
	"github.com/counterfoil/counterfoil/shared/till/period"
)

func (c *call) tills() till.Store   { return till.Store{Deps: c.Deps} }
func (c *call) branch() till.Branch { return till.Branch{Account: c.who.Account, Name: c.who.Branch} }

// shopScope is every branch unless ?branch= names one, whatever the token's own is.
func (c *call) shopScope() till.Scope {
	scope := till.Scope{Account: c.who.Account}
	if name := c.params.Get("branch"); name != "" {
		scope.Branch = &name
	}
	return scope
}

func (c *call) period() (period.Period, error) {
	return period.Parse(c.params.Get("from"), c.params.Get("to"), c.params.Get("tz"))
}

// listRecords lists by occurred_at if the request names days or a product, and otherwise by arrival.
func (c *call) listRecords(kind till.Kind) (till.List, error) {
	page, pageErr := c.page()
	since, sinceErr := c.instant("since", 0)
	arrivals, arrivalsErr := c.wantsArrivals()
	days, daysErr := c.period()
	if err := cmp.Or(pageErr, sinceErr, arrivalsErr, daysErr); err != nil {
		return till.List{}, err
	}
	filter := till.Filter{Since: since, Arrivals: arrivals}
	dated, productID := c.params.Get("from") != "" || c.params.Get("to") != "", c.params.Get("product_id")
	switch {
	case kind == till.Sale && dated:
		return c.tills().SalesIn(c.ctx(), c.branch(), days, filter, page)
	case kind == till.Movement && productID != "":
		return c.tills().MovementsOf(c.ctx(), c.branch(), productID, days, filter, page)
	case dated:
		return till.List{}, apierr.BadRequest("from and to select among one product's movements; add product_id, or use since to select by arrival")
	}
	return c.tills().List(c.ctx(), c.branch(), kind, filter, page)
}

func (c *call) listSales() (reply, error) {
	list, err := c.listRecords(till.Sale)
	// A sale is listed with every field that its till sent, even one named "voided". So the owner's voids are also named apart.
	var voided []string
	for _, sale := range list.Records {
		if sale.Void != nil {
			voided = append(voided, sale.LocalID)
		}
	}
	return ok(struct {
		Sales      []till.Record `json:"sales"`
		Voided     []string      `json:"voided,omitempty"`
		Partial    bool          `json:"partial,omitempty"`
		NextCursor string        `json:"nextCursor,omitempty"`
	}{list.Records, voided, list.Partial, list.NextCursor}), err
}

func (c *call) listMovements() (reply, error) {
	list, err := c.listRecords(till.Movement)
	return ok(struct {
		Movements  []till.Record `json:"movements"`
		Partial    bool          `json:"partial,omitempty"`
		NextCursor string        `json:"nextCursor,omitempty"`
	}{list.Records, list.Partial, list.NextCursor}), err
}

func (c *call) takings() (reply, error) {
	page, pageErr := c.page()
	days, daysErr := c.period()
	if err := cmp.Or(pageErr, daysErr); err != nil {
		return reply{}, err
	}
	return okIf(c.tills().Takings(c.ctx(), c.shopScope(), days, page))
}

func (c *call) stock() (reply, error) {
	page, err := c.page()
	if err != nil {
		return reply{}, err
	}
	filter := till.StockFilter{ProductID: c.params.Get("product_id"), Search: c.params.Get("search")}
	return okIf(c.tills().Stock(c.ctx(), c.shopScope(), filter, page))
}

func (c *call) listBranches() (reply, error) {
	page, err := c.page()
	if err != nil {
		return reply{}, err
	}
	return okIf(c.tills().ListBranches(c.ctx(), c.who.Account, page))
}

func (c *call) listProducts() (reply, error) {
	page, err := c.page()
	if err != nil {
		return reply{}, err
	}
	return okIf(c.tills().Products(c.ctx(), c.who.Account, page))
}

func (c *call) putProducts() (reply, error) {
	body, err := decode.Object(c.body)
	if err != nil {
		return reply{}, err
	}
	products, err := decode.Products(body)
	if err != nil {
		return reply{}, err
	}
	return reply{status: http.StatusNoContent}, c.tills().PutProducts(c.ctx(), c.who.Account, products)
}

func (c *call) voidSale() (reply, error)     { return c.void(till.Sale) }
func (c *call) voidMovement() (reply, error) { return c.void(till.Movement) }

func (c *call) void(kind till.Kind) (reply, error) {
	fields, err := c.textFields("local_id", "note")
	if err != nil {
		return reply{}, err
	}
	record, _, err := c.tills().VoidRecord(c.ctx(), c.branch(), kind, fields[0], till.Void{By: c.who.Name(), Note: fields[1]})
	return ok(record), err
}
