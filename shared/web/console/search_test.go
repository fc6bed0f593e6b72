package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// idsIn follows a list to its end, and returns the first word of each row.
func (s session) idsIn(target string) (ids []string) {
	s.Helper()
	for target != "" {
		page := s.page(http.StatusOK, target)
		rows, _ := rowsOf(page)
		for _, row := range rows {
			ids = append(ids, strings.Fields(row)[0])
		}
		target = link(page, "next")
	}
	return ids
}

func TestAReceiptIsFoundByItsPrintedNumberInAnyCaseBranchOrDay(t *testing.T) {
	s := newSite(t)
	for _, id := range []string{"R-0007-K3QF7ZP2M6XW4HTB", "R-0008-AAAA", "C536379", "Inv-É7", "inv-é70"} {
		s.sell("north", id, "2026-03-01T09:00:00Z", "1")
	}
	s.sell("south", "R-0007-ZZZZ", "2026-03-02T09:00:00Z", "1")
	owner := s.as(auth.Owner, "acme")
	for typed, want := range map[string]string{
		"R-0007": "[R-0007-K3QF7ZP2M6XW4HTB R-0007-ZZZZ]", "c536379": "[C536379]", "INV-é7": "[Inv-É7 inv-é70]", "R-9": "[]",
	} {
		if got := fmt.Sprint(owner.idsIn("/tills?from=2026-03-10&id=" + url.QueryEscape(" "+typed+" "))); got != want {
			t.Errorf("%q finds %s, want %s", typed, got, want)
		}
	}
	s.has(owner.page(http.StatusOK, "/tills?id=R-9"), "No receipts match", `value="R-9"`)
}

func TestAReceiptLeadsToTheMovementsWhoseIdsBeginWithItsOwn(t *testing.T) {
	s := newSite(t)
	s.sell("north", "536365", "2026-03-01T09:00:00Z", "1")
	s.sell("north", "536367", "2026-03-01T09:00:00Z", "1")
	for _, id := range []string{"536365-1", "536365-2", "536366-1"} {
		s.move("north", id, "mug", "-1")
	}
	owner := s.as(auth.Owner, "acme")
	if got := fmt.Sprint(owner.idsIn(link(owner.page(http.StatusOK, "/tills/record?branch=north&id=536365"), "related"))); got != "[536365-1 536365-2]" {
		t.Errorf("the receipt leads to %s", got)
	}
	s.lacks(owner.page(http.StatusOK, "/tills/record?branch=north&id=536367"), `id="related"`)
}

func TestAllBranchesStayChosenAndEachRecordIsListedOnce(t *testing.T) {
	s := newSite(t)
	var want []string
	for _, branch := range []string{"", "east", "north"} {
		for i := range 50 + len(branch) {
			want = append(want, fmt.Sprintf("R%s-%02d", branch, i))
			s.sell(branch, want[len(want)-1], "2026-03-09T09:00:00Z", "1")
		}
	}
	owner := s.as(auth.Owner, "acme")
	for _, target := range []string{"/tills?branch=*&from=2026-03-09&to=2026-03-09", "/tills?id=r"} {
		if got := owner.idsIn(target); !slices.Equal(got, want) {
			t.Errorf("%s lists %v", target, got)
		}
	}
	s.has(owner.page(http.StatusOK, "/tills?branch=*"), "tills/takings?account=acme&amp;branch=%2A")
}

func TestTheMovementsTabKeepsADayOfSaleAsADayOfSale(t *testing.T) {
	s := newSite(t)
	s.openShop()
	s.api("acme", http.MethodPost, wire.MovementsPath+"?branch=north",
		`{"movements":[{"local_id":"M-0","occurred_at":"2026-03-09T09:00:00Z","product_id":"mug","quantity":1,"reason":"return"}]}`)
	if got := fmt.Sprint(s.as(auth.Owner, "acme").idsIn("/tills?kind=stock-movement&branch=north&from=2026-03-09&to=2026-03-09")); got != "[M-0]" {
		t.Errorf("the day has the movements %s", got)
	}
}
