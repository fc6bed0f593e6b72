//go:build browser

package console_test

import (
	"context"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
	"github.com/counterfoil/counterfoil/shared/wire"
	"github.com/counterfoil/counterfoil/tools/browsertest"
)

// expireSession swaps the tab's token for one that the service refuses.
func expireSession(tab *browsertest.Tab, url string) {
	browsertest.Run(tab, "expire the session", func(ctx context.Context, _ *chromedp.Target) (cdp.Empty, error) {
		_, err := chromedp.Call(ctx, network.SetCookie, network.SetCookieParams{Name: "counterfoil", Value: "expired", URL: url, Path: "/"})
		return cdp.Empty{}, err
	})
}

func signInAgain(s *ct.Site, tab *browsertest.Tab, role auth.Role, account string) {
	tab.Wait(`document.activeElement.name === "token"`)
	tab.Fill(`[name="token"]`, s.Token(role, account))
	tab.Press(kb.Enter)
}

func TestTheAddressBarNamesTheAccountAndAnotherSignInReloadsTheTab(t *testing.T) {
	s := ct.New(t)
	s.Fill()
	first, url := signIn(s, auth.Owner, "acme")
	first.Tolerate("status of 403")
	first.Open(url + "/run?id=good")
	first.Wait(`location.search === "?account=acme&id=good"`)
	second := first.Another()
	second.Open(url + "/signin")
	signInAgain(s, second, auth.Owner, "other")
	first.WaitText("main", `This address is for the account "acme", and you are signed in to "other"`)
}

func TestADownloadAfterTheSessionExpiredLeadsBackToItsPage(t *testing.T) {
	s := ct.New(t)
	s.Fill()
	tab, url := signIn(s, auth.Auditor, "acme")
	tab.Open(url + "/accounts")
	tab.Fill(`[name="month"]`, "2026-02")
	expireSession(tab, url)
	tab.Click("#csv")
	signInAgain(s, tab, auth.Auditor, "acme")
	tab.WaitText("h2", "February 2026")

	tab.Fill(`[name="month"]`, "2026-03")
	s.Has(tab.Download("#csv", "accounts-2026-03.csv"), "acme,3,9,1")
}

func TestTheZoneIsTheBrowsersUntilAnotherIsChosen(t *testing.T) {
	s := ct.New(t)
	s.Upload("acme", runStartedAt("evening", "2026-03-01T19:30:00-06:00"))
	tab, url := signIn(s, auth.Owner, "acme")
	tab.SetZone("America/Chicago")
	tab.Open(url + "/")
	tab.WaitText("tbody", "1 Mar 2026 19:30:00")
	tab.Fill(`#zone [name="zone"]`, "Asia/Bangkok")
	tab.Click("#zone button")
	tab.WaitText("tbody", "2 Mar 2026 08:30:00")
	other := tab.Another()
	other.SetZone("America/Chicago")
	other.Open(url + "/usage")
	other.Click("#browser-zone")
	tab.WaitText("tbody", "1 Mar 2026 19:30:00")
	tab.WaitText("#zone", "America/Chicago")
}

func TestFiltersSurviveAStatusTabAndAVisitToARun(t *testing.T) {
	s := ct.New(t)
	s.Fill()
	s.Upload("acme", ct.Event("other", 1, wire.RunFinished, `{"status":"failed"}`))
	tab, _ := signIn(s, auth.Owner, "acme")
	const kept = `document.querySelectorAll("tbody tr").length === 1 && document.querySelector("[name=workflow]").value === "checkout"`
	tab.Fill(`[name="workflow"]`, "checkout")
	tab.Click(`.tabs a[href*="status=failed"]`)
	tab.Wait(kept)
	tab.Click("tbody a")
	tab.Click("#last-error a")
	tab.WaitText("#here", "card declined")
	tab.Click(".crumb a")
	tab.Wait(kept + ` && document.querySelector(".tabs [aria-current]").textContent === "Failed"`)
}
