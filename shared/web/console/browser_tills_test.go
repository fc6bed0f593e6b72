//go:build browser

package console_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
	"github.com/counterfoil/counterfoil/tools/browsertest"
)

func TestTheSearchAndTheTabsUseTheBranchThatTheFormShows(t *testing.T) {
	s := ct.New(t)
	s.OpenShop()
	tab, url := signIn(s, auth.Owner, "acme")
	tab.Open(url + "/tills?branch=north")
	tab.Fill(`[name="branch"]`, "south")
	tab.Type("#jump", "R-1"+kb.Enter)
	tab.WaitText("h2", "Receipts in south")
	tab.Click("tbody a")
	tab.WaitText(".facts", "40.00")
	tab.Click("#back")
	tab.WaitText("h2", "Receipts in south")
	tab.Fill(`[name="branch"]`, "north")
	tab.Click(`.tabs a[href*="takings"]`)
	tab.WaitText(".lead", "1,187.50")
	s.Has(tab.Download("#receipts-csv", "acme-north-receipts-2026-03-10.csv"), "north,R-2,")
}

func TestAVoidLostToAnExpiredSessionIsSaidSoAndKeepsItsReason(t *testing.T) {
	s := ct.New(t)
	s.OpenShop()
	tab, url := signIn(s, auth.Owner, "acme")
	tab.Open(url + "/tills/void?branch=north&id=R-1")
	tab.Type("textarea", "twice")
	expireSession(tab, url)
	tab.Click("#confirm")
	tab.WaitText(".ticket", "nothing was saved")
	signInAgain(s, tab, auth.Owner, "acme")
	tab.WaitText("#unsaved", "Nothing was saved")
	tab.Wait(`document.querySelector("textarea").value === "twice"`)
	tab.Click("#confirm")
	tab.WaitText("#voided", "twice")
}

func TestAPhoneShowsAMovementsDateAndReasonAndClipsNoAmount(t *testing.T) {
	s := ct.New(t)
	s.OpenShop()
	s.Sell("north", strings.Repeat("R", 100), "2026-03-10T09:00:00Z", "-999999999999999.999999")
	s.Sell("north", "huge", "2026-03-10T09:00:00Z", strings.Repeat("9", 30))
	tab, url := signIn(s, auth.Owner, "acme")
	tab.Show(360, 740, browsertest.Light)
	for _, page := range []string{"/tills/takings", "/tills", "/tills?kind=stock-movement"} {
		tab.Open(url + page)
		tab.Wait(`[...document.querySelectorAll(".figure")].every((figure) => figure.getBoundingClientRect().right <= 360 - 16)`)
	}
	tab.WaitText("tbody tr", "10 Mar 2026 09:00:00")
	tab.WaitText("tbody tr", "Sale")
}
