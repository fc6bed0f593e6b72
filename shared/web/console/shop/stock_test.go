package shop_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
)

func TestStockHasNamesAndASearchAndLeadsToAProductsMovements(t *testing.T) {
	s := ct.New(t)
	s.OpenShop()
	owner := s.As(auth.Owner, "acme")
	s.HasRows(owner.Page(http.StatusOK, "/tills/stock"), "Café mug mug north 2 movements -1,206", "=Green tea tea north 1 movement 2.5")
	found := s.HasRows(owner.Page(http.StatusOK, "/tills/stock?branch=north&search="+url.QueryEscape(" CAFÉ ")), "Café mug mug 2 movements -1,206")
	movements := owner.Page(http.StatusOK, found[0])
	s.HasRows(movements, "M-1 10 Mar 2026 09:00:00 Café mug mug Sale -1,200", "M-2 10 Mar 2026 09:00:00 Café mug mug Sale -6")
	s.Has(ct.TextOf(movements), "On hand now -1,206")
	s.Has(owner.Page(http.StatusOK, "/tills/stock.csv"), "north,mug,Café mug,-1206,2,0,unknown\n", "north,tea,'=Green tea,2.5,1,0,unknown\n")
}
