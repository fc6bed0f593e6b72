package console_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// sell stores a receipt in THB. total is JSON.
func (s *site) sell(branch, id, at, total string) {
	s.api("acme", http.MethodPost, wire.SalesPath+"?branch="+branch, fmt.Sprintf(`{"local_id":%q,"occurred_at":%q,"total":%s,"currency":"thb"}`, id, at, total))
}

func (s *site) move(branch, id, product, quantity string) {
	s.api("acme", http.MethodPost, wire.MovementsPath+"?branch="+branch,
		fmt.Sprintf(`{"movements":[{"local_id":%q,"occurred_at":"2026-03-10T09:00:00Z","product_id":%q,"quantity":%s,"reason":"sale"}]}`, id, product, quantity))
}

// openShop gives acme two branches, which both have a receipt R-1.
func (s *site) openShop() {
	s.sell("north", "R-1", "2026-03-10T09:00:00Z", "1.2e3")
	s.sell("north", "R-2", "2026-03-10T10:00:00Z", "-12.5")
	s.sell("south", "R-1", "2026-03-10T11:00:00Z", "40")
	s.sell("north", "R-0", "2026-03-09T20:00:00Z", `"7.25"`)
	s.api("acme", http.MethodPut, "/v1/products", `{"products":[{"product_id":"mug","name":"Café mug"},{"product_id":"tea","name":"=Green tea"}]}`)
	s.move("north", "M-1", "mug", "-1200")
	s.move("north", "M-2", "mug", "-6")
	s.move("north", "M-3", "tea", "2.5")
}

var tagPattern = regexp.MustCompile(`<[^>]*>`)

// textOf is what a piece of a page says, with single spaces between its words.
func textOf(markup string) string {
	cells := strings.NewReplacer("</td>", " ", "</dt>", " ", "</dd>", " ").Replace(markup)
	return strings.Join(strings.Fields(html.UnescapeString(tagPattern.ReplaceAllString(cells, ""))), " ")
}

// rowsOf returns the text of each row of a page's tables, and the address that it leads to.
func rowsOf(page string) (texts, addresses []string) {
	for _, row := range regexp.MustCompile(`(?s)<tr[^>]*>\s*<td.*?</tr>`).FindAllString(page, -1) {
		var address string
		if match := regexp.MustCompile(`href="[./]*/(.*?)"`).FindStringSubmatch(row); match != nil {
			address = "/" + html.UnescapeString(match[1])
		}
		texts, addresses = append(texts, textOf(row)), append(addresses, address)
	}
	return texts, addresses
}

// hasRows checks the rows of a page's tables, and returns the addresses that they lead to.
func (s *site) hasRows(page string, want ...string) []string {
	s.Helper()
	got, addresses := rowsOf(page)
	if !slices.Equal(got, want) {
		s.Fatalf("the rows are\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return addresses
}

func TestStockHasNamesAndASearchAndLeadsToAProductsMovements(t *testing.T) {
	s := newSite(t)
	s.openShop()
	owner := s.as(auth.Owner, "acme")
	s.hasRows(owner.page(http.StatusOK, "/tills/stock"), "Café mug mug north 2 movements -1,206", "=Green tea tea north 1 movement 2.5")
	found := s.hasRows(owner.page(http.StatusOK, "/tills/stock?branch=north&search="+url.QueryEscape(" CAFÉ ")), "Café mug mug 2 movements -1,206")
	movements := owner.page(http.StatusOK, found[0])
	s.hasRows(movements, "M-1 10 Mar 2026 09:00:00 Café mug mug Sale -1,200", "M-2 10 Mar 2026 09:00:00 Café mug mug Sale -6")
	s.has(textOf(movements), "On hand now -1,206")
	s.has(owner.page(http.StatusOK, "/tills/stock.csv"), "north,mug,Café mug,-1206,2,0,unknown\n", "north,tea,'=Green tea,2.5,1,0,unknown\n")
}

func TestAmountsAreFormattedAndTheirPointsLineUp(t *testing.T) {
	s := newSite(t)
	for i, total := range []string{"12.5", "1.2e3", "-0.00", "-1234567.125", "1e15"} {
		s.sell("north", fmt.Sprint("R-", i), "2026-03-10T09:00:00Z", total)
	}
	page := s.as(auth.Owner, "acme").page(http.StatusOK, "/tills")
	s.has(page, ">12.50\u2007<", ">1,200.00\u2007<", ">0.00\u2007<", ">-1,234,567.125<", ">1e15<", "Too large to add")
	if refunds := strings.Count(page, ">Refund<"); refunds != 1 {
		t.Errorf("%d receipts are called refunds", refunds)
	}
}

func TestALineHasItsOwnTotalOrItsQuantityTimesItsPrice(t *testing.T) {
	s := newSite(t)
	s.api("acme", http.MethodPost, wire.SalesPath, `{"local_id":"R-1","occurred_at":0,"total":1,"lines":[
		{"product_id":"mug","name":"Mug","quantity":3,"unit_price":"0.1"},{"name":"Tea","quantity":2,"unit_price":5,"total":9},
		{"name":"Gift","quantity":"one"},{"sku":7}]}`)
	s.hasRows(s.as(auth.Owner, "acme").page(http.StatusOK, "/tills/record?id=R-1"),
		"Mug mug 3 at 0.10 0.30", "Tea 2 at 5.00 9.00", "Gift one at – –", `{"sku":7} – at – –`)
}

func TestTheTabsKeepTheBranchAndARecordLeadsBackToItsPageOfTheList(t *testing.T) {
	s := newSite(t)
	for _, id := range numbered("R-", 60) {
		s.sell("south", id, "2026-03-09T09:00:00Z", "1")
	}
	s.sell("north", "R-1", "2026-03-09T09:00:00Z", "1")
	owner := s.as(auth.Owner, "acme")
	second := link(owner.page(http.StatusOK, "/tills?branch=south&from=2026-03-09&to=2026-03-09"), "next")
	page := owner.page(http.StatusOK, second)
	s.has(page, "tills/stock?account=acme&amp;branch=south", "branch=south&amp;from=2026-03-09&amp;kind=stock-movement")
	_, records := rowsOf(page)
	if back := link(owner.page(http.StatusOK, records[0]), "back"); back != second {
		t.Errorf("the receipt leads back to %s, want %s", back, second)
	}
}

func TestARecordWithTheLongestNamesCanStillBeVoided(t *testing.T) {
	s := newSite(t)
	name := strings.Repeat("🛒", auth.MaxNameChars)
	s.api(name, http.MethodPost, wire.SalesPath+"?branch="+url.QueryEscape(name), `{"local_id":"`+name+`","occurred_at":0,"total":1}`)
	owner := s.as(auth.Owner, name)
	_, records := rowsOf(owner.page(http.StatusOK, "/tills?branch="+url.QueryEscape(name)))
	if status, page := owner.void(link(owner.page(http.StatusOK, records[0]), "void"), "why"); status != http.StatusSeeOther {
		t.Errorf("%d: %s", status, textOf(page))
	}
}

// void sends the form of a confirmation page.
func (s session) void(confirmation, reason string) (status int, page string) {
	action := regexp.MustCompile(`class="decide inside" method="post" action="\.\.(.*?)"`).FindStringSubmatch(s.page(http.StatusOK, confirmation))
	reply := s.do(form(html.UnescapeString(action[1]), "key="+s.formKey()+"&note="+url.QueryEscape(reason)))
	return reply.Code, reply.Body.String()
}

func TestAVoidNeedsAReasonAndShowsItsDate(t *testing.T) {
	s := newSite(t)
	s.openShop()
	owner := s.as(auth.Owner, "acme")
	const receipt = "/tills/record?branch=north&id=R-1"
	confirmation := link(owner.page(http.StatusOK, receipt), "void")
	s.has(owner.page(http.StatusOK, confirmation), "This cannot be undone", "1,200.00")
	s.lacks(s.as(auth.Auditor, "acme").page(http.StatusOK, receipt), `id="void"`)

	if status, page := owner.void(confirmation, " \u00a0\r\n "); status != http.StatusBadRequest || !strings.Contains(page, "more than spaces") {
		t.Errorf("a blank reason gets %d: %s", status, textOf(page))
	}
	owner.void(confirmation, "rung twice")
	s.has(textOf(owner.page(http.StatusOK, receipt)), "Voided by the owner on 10 Mar 2026 12:00:00: rung twice")
	s.has(textOf(owner.page(http.StatusOK, "/tills/takings?branch=north")), "Net takings -12.50 THB")
}

func TestASecondVoidIsToldThatTheFirstStands(t *testing.T) {
	s := newSite(t)
	s.openShop()
	const target = "/tills/void?kind=stock-movement&branch=north&id=M-1"
	admin, owner := s.as(auth.Admin, "acme"), s.as(auth.Owner, "acme")
	for range 2 { // The second is a double click.
		if status := admin.do(form(target, "note=first&key="+admin.formKey())).Code; status != http.StatusSeeOther {
			t.Errorf("the first owner's void answers %d", status)
		}
	}
	s.has(textOf(owner.do(form(target, "note=second&key="+owner.formKey())).Body.String()), "Your reason was not recorded: second", "Voided by the admin")
}
