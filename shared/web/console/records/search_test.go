package records_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// idsIn follows a list to its end, and returns the first word of each row.
func idsIn(s ct.Session, target string) (ids []string) {
	s.Helper()
	for target != "" {
		page := s.Page(http.StatusOK, target)
		rows, _ := ct.RowsOf(page)
		for _, row := range rows {
			ids = append(ids, strings.Fields(row)[0])
		}
		target = ct.Link(page, "next")
	}
	return ids
}

func TestAReceiptIsFoundByItsPrintedNumberInAnyCaseBranchOrDay(t *testing.T) {
	s := ct.New(t)
	for _, id := range []string{"R-0007-K3QF7ZP2M6XW4HTB", "R-0008-AAAA", "C536379", "Inv-É7", "inv-é70"} {
		s.Sell("north", id, "2026-03-01T09:00:00Z", "1")
	}
	s.Sell("south", "R-0007-ZZZZ", "2026-03-02T09:00:00Z", "1")
	owner := s.As(auth.Owner, "acme")
	for typed, want := range map[string]string{
		"R-0007": "[R-0007-K3QF7ZP2M6XW4HTB R-0007-ZZZZ]", "c536379": "[C536379]", "INV-é7": "[Inv-É7 inv-é70]", "R-9": "[]",
	} {
		if got := fmt.Sprint(idsIn(owner, "/tills?from=2026-03-10&id="+url.QueryEscape(" "+typed+" "))); got != want {
			t.Errorf("%q finds %s, want %s", typed, got, want)
		}
	}
	s.Has(owner.Page(http.StatusOK, "/tills?id=R-9"), "No receipts match", `value="R-9"`)
}

func TestAReceiptLeadsToTheMovementsWhoseIdsBeginWithItsOwn(t *testing.T) {
	s := ct.New(t)
	s.Sell("north", "536365", "2026-03-01T09:00:00Z", "1")
	s.Sell("north", "536367", "2026-03-01T09:00:00Z", "1")
	for _, id := range []string{"536365-1", "536365-2", "536366-1"} {
		s.Move("north", id, "mug", "-1")
	}
	owner := s.As(auth.Owner, "acme")
	if got := fmt.Sprint(idsIn(owner, ct.Link(owner.Page(http.StatusOK, "/tills/record?branch=north&id=536365"), "related"))); got != "[536365-1 536365-2]" {
		t.Errorf("the receipt leads to %s", got)
	}
	s.Lacks(owner.Page(http.StatusOK, "/tills/record?branch=north&id=536367"), `id="related"`)
}

func TestAllBranchesStayChosenAndEachRecordIsListedOnce(t *testing.T) {
	s := ct.New(t)
	var want []string
	for _, branch := range []string{"", "east", "north"} {
		for i := range 50 + len(branch) {
			want = append(want, fmt.Sprintf("R%s-%02d", branch, i))
			s.Sell(branch, want[len(want)-1], "2026-03-09T09:00:00Z", "1")
		}
	}
	owner := s.As(auth.Owner, "acme")
	for _, target := range []string{"/tills?branch=*&from=2026-03-09&to=2026-03-09", "/tills?id=r"} {
		if got := idsIn(owner, target); !slices.Equal(got, want) {
			t.Errorf("%s lists %v", target, got)
		}
	}
	s.Has(owner.Page(http.StatusOK, "/tills?branch=*"), "tills/takings?account=acme&amp;branch=%2A")
}

func TestTheMovementsTabKeepsADayOfSaleAsADayOfSale(t *testing.T) {
	s := ct.New(t)
	s.OpenShop()
	s.API("acme", http.MethodPost, wire.MovementsPath+"?branch=north",
		`{"movements":[{"local_id":"M-0","occurred_at":"2026-03-09T09:00:00Z","product_id":"mug","quantity":1,"reason":"return"}]}`)
	if got := fmt.Sprint(idsIn(s.As(auth.Owner, "acme"), "/tills?kind=stock-movement&branch=north&from=2026-03-09&to=2026-03-09")); got != "[M-0]" {
		t.Errorf("the day has the movements %s", got)
	}
}
