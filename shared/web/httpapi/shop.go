package httpapi

import (
	"cmp"
	"net/http"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/shop"
)

func (c *call) pushSales() (reply, error)     { return c.push(shop.Sale, shop.DecodeSales) }
func (c *call) pushMovements() (reply, error) { return c.push(shop.Movement, shop.DecodeMovements) }

func (c *call) listSales() (reply, error) {
	list, err := c.readRecords(shop.Sale)
	list.Sales, list.Records = list.Records, nil
	return ok(list), err
}

func (c *call) listMovements() (reply, error) {
	if c.namesDays() && c.params.Get("product_id") == "" {
		return reply{}, apierr.BadRequest("from and to select among one product's movements; add product_id, or use since to select by arrival")
	}
	list, err := c.readRecords(shop.Movement)
	list.Movements, list.Records, list.Voided = list.Records, nil, nil
	return ok(list), err
}

func (c *call) takings() (reply, error) {
	page, pageErr := c.page()
	days, daysErr := c.period()
	if err := cmp.Or(pageErr, daysErr); err != nil {
		return reply{}, err
	}
	return okIf(c.shop().Takings(c.ctx(), c.branches(), days, page))
}

func (c *call) stock() (reply, error) {
	page, err := c.page()
	if err != nil {
		return reply{}, err
	}
	filter := shop.StockFilter{ProductID: c.params.Get("product_id"), Search: c.params.Get("search")}
	return okIf(c.shop().Stock(c.ctx(), c.branches(), filter, page))
}

func (c *call) listProducts() (reply, error) {
	page, err := c.page()
	if err != nil {
		return reply{}, err
	}
	return okIf(c.shop().Products(c.ctx(), c.who.Account, page))
}

func (c *call) putProducts() (reply, error) {
	body, err := decode.Object(c.body)
	if err != nil {
		return reply{}, err
	}
	products, err := shop.DecodeProducts(body)
	if err != nil {
		return reply{}, err
	}
	return reply{status: http.StatusNoContent}, c.shop().PutProducts(c.ctx(), c.who.Account, products)
}
