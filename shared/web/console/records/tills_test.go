package records_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestAmountsAreFormattedAndTheirPointsLineUp(t *testing.T) {
	s := ct.New(t)
	for i, total := range []string{"12.5", "1.2e3", "-0.00", "-1234567.125", "1e15"} {
		s.Sell("north", fmt.Sprint("R-", i), "2026-03-10T09:00:00Z", total)
	}
	page := s.As(auth.Owner, "acme").Page(http.StatusOK, "/tills")
	s.Has(page, ">12.50\u2007<", ">1,200.00\u2007<", ">0.00\u2007<", ">-1,234,567.125<", ">1e15<", "Too large to add")
	if refunds := strings.Count(page, ">Refund<"); refunds != 1 {
		t.Errorf("%d receipts are called refunds", refunds)
	}
}

func TestALineHasItsOwnTotalOrItsQuantityTimesItsPrice(t *testing.T) {
	s := ct.New(t)
	s.API("acme", http.MethodPost, wire.SalesPath, `{"local_id":"R-1","occurred_at":0,"total":1,"lines":[
		{"product_id":"mug","name":"Mug","quantity":3,"unit_price":"0.1"},{"name":"Tea","quantity":2,"unit_price":5,"total":9},
		{"name":"Gift","quantity":"one"},{"sku":7}]}`)
	s.HasRows(s.As(auth.Owner, "acme").Page(http.StatusOK, "/tills/record?id=R-1"),
		"Mug mug 3 at 0.10 0.30", "Tea 2 at 5.00 9.00", "Gift one at – –", `{"sku":7} – at – –`)
}

func TestTheTabsKeepTheBranchAndARecordLeadsBackToItsPageOfTheList(t *testing.T) {
	s := ct.New(t)
	for _, id := range ct.Numbered("R-", 60) {
		s.Sell("south", id, "2026-03-09T09:00:00Z", "1")
	}
	s.Sell("north", "R-1", "2026-03-09T09:00:00Z", "1")
	owner := s.As(auth.Owner, "acme")
	second := ct.Link(owner.Page(http.StatusOK, "/tills?branch=south&from=2026-03-09&to=2026-03-09"), "next")
	page := owner.Page(http.StatusOK, second)
	s.Has(page, "tills/stock?account=acme&amp;branch=south", "branch=south&amp;from=2026-03-09&amp;kind=stock-movement")
	_, records := ct.RowsOf(page)
	if back := ct.Link(owner.Page(http.StatusOK, records[0]), "back"); back != second {
		t.Errorf("the receipt leads back to %s, want %s", back, second)
	}
}

func TestARecordWithTheLongestNamesCanStillBeVoided(t *testing.T) {
	s := ct.New(t)
	name := strings.Repeat("🛒", auth.MaxNameChars)
	s.API(name, http.MethodPost, wire.SalesPath+"?branch="+url.QueryEscape(name), `{"local_id":"`+name+`","occurred_at":0,"total":1}`)
	owner := s.As(auth.Owner, name)
	_, records := ct.RowsOf(owner.Page(http.StatusOK, "/tills?branch="+url.QueryEscape(name)))
	if status, page := void(owner, ct.Link(owner.Page(http.StatusOK, records[0]), "void"), "why"); status != http.StatusSeeOther {
		t.Errorf("%d: %s", status, ct.TextOf(page))
	}
}

// void sends the form of a confirmation page.
func void(s ct.Session, confirmation, reason string) (status int, page string) {
	action := regexp.MustCompile(`class="decide inside" method="post" action="\.\.(.*?)"`).FindStringSubmatch(s.Page(http.StatusOK, confirmation))
	reply := s.Do(ct.Form(html.UnescapeString(action[1]), "key="+s.FormKey()+"&note="+url.QueryEscape(reason)))
	return reply.Code, reply.Body.String()
}

func TestAVoidNeedsAReasonAndShowsItsDate(t *testing.T) {
	s := ct.New(t)
	s.OpenShop()
	owner := s.As(auth.Owner, "acme")
	const receipt = "/tills/record?branch=north&id=R-1"
	confirmation := ct.Link(owner.Page(http.StatusOK, receipt), "void")
	s.Has(owner.Page(http.StatusOK, confirmation), "This cannot be undone", "1,200.00")
	s.Lacks(s.As(auth.Auditor, "acme").Page(http.StatusOK, receipt), `id="void"`)

	if status, page := void(owner, confirmation, " \u00a0\r\n "); status != http.StatusBadRequest || !strings.Contains(page, "more than spaces") {
		t.Errorf("a blank reason gets %d: %s", status, ct.TextOf(page))
	}
	void(owner, confirmation, "rung twice")
	s.Has(ct.TextOf(owner.Page(http.StatusOK, receipt)), "Voided by the owner on 10 Mar 2026 12:00:00: rung twice")
	s.Has(ct.TextOf(owner.Page(http.StatusOK, "/tills/takings?branch=north")), "Net takings -12.50 THB")
}

func TestASecondVoidIsToldThatTheFirstStands(t *testing.T) {
	s := ct.New(t)
	s.OpenShop()
	const target = "/tills/void?kind=stock-movement&branch=north&id=M-1"
	admin, owner := s.As(auth.Admin, "acme"), s.As(auth.Owner, "acme")
	for range 2 { // The second is a double click.
		if status := admin.Do(ct.Form(target, "note=first&key="+admin.FormKey())).Code; status != http.StatusSeeOther {
			t.Errorf("the first owner's void answers %d", status)
		}
	}
	s.Has(ct.TextOf(owner.Do(ct.Form(target, "note=second&key="+owner.FormKey())).Body.String()), "Your reason was not recorded: second", "Voided by the admin")
}
