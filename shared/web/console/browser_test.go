//go:build browser

package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
	"github.com/counterfoil/counterfoil/shared/wire"
	"github.com/counterfoil/counterfoil/tools/browsertest"
)

func TestMain(m *testing.M) { browsertest.Main(m) }

// signIn returns the tab and the site's URL.
func signIn(s *ct.Site, role auth.Role, account string) (*browsertest.Tab, string) {
	s.Parallel() // Much of a test's time goes on waiting for a page's next update.
	// As behind a proxy that serves the console under a path.
	server := httptest.NewServer(http.StripPrefix("/cf", s.Handler))
	s.Cleanup(server.Close)
	tab := browsertest.Start(s.T)
	tab.Tolerate("/favicon.ico") // Asked for at the server's root when the browser shows a text file.
	tab.Open(server.URL + "/cf/")
	signInAgain(s, tab, role, account)
	tab.Wait(`document.readyState === "complete" && document.querySelector("h1").textContent === "Runs"`)
	return tab, server.URL + "/cf"
}

func TestSupportFindsAFailedRunAndReadsItsError(t *testing.T) {
	s := ct.New(t)
	s.Fill()
	tab, _ := signIn(s, auth.Owner, "acme")
	if cookies := browsertest.Eval[string](tab, "document.cookie"); strings.Contains(cookies, "counterfoil=") {
		t.Errorf("scripts can read %q", cookies)
	}
	tab.Click(`a[href$="status=failed"]`)
	tab.Wait(`document.querySelectorAll("tbody tr").length === 1`)
	tab.Click("tbody a")
	tab.WaitText("#last-error", "in pay: card declined")
	tab.Click("#last-error a")
	tab.WaitText("#here pre", `"nodeId": "pay"`)

	tab.Click(".brand")
	tab.WaitText("h1", "Runs")
	tab.Wait(`!document.getElementById("live").hidden`)
	tab.Press("/" + kb.Backspace + "good" + kb.Enter) // The driver types the slash, though the page has taken the key.
	tab.WaitText(".facts", "restock")
	tab.Click("#signout")
	tab.WaitText("h1", "Sign in")
}

func TestRunsArriveAndGapsCloseWithoutAReloadEvenIfTextIsSelected(t *testing.T) {
	s := ct.New(t)
	tab, url := signIn(s, auth.Owner, "acme")
	tab.WaitText("#region", "No runs yet")
	tab.WaitText("#command", "curl '"+url+wire.EventsPath)
	tab.Click("#copy")
	tab.Wait(`window.sameLoad = getSelection().toString().startsWith("curl") && document.getElementById("copy").textContent !== "Copy"`)
	s.Upload("acme", ct.Event("new", 1, wire.RunStarted, "{}"), ct.Event("new", 3, wire.RunFinished, "{}"))
	tab.WaitText("#region", "Waiting for event 2")
	s.Upload("acme", ct.Event("new", 2, wire.NodeFinished, "{}"))
	tab.Wait(`window.sameLoad && !document.querySelector("#region .waiting")`)
}

func TestAnAdminDecidesAFlagAndVoidsAMovement(t *testing.T) {
	s := ct.New(t)
	s.Fill()
	tab, url := signIn(s, auth.Admin, "acme")
	tab.Click(`nav a[href^="./review"]`)
	tab.WaitText("#region", "Events after finish")
	tab.Click(".evidence")
	tab.WaitText("#here", "RunFinished")
	tab.Type(".decide textarea", "a retry after a crash")
	tab.Click(`button[value="dismissed"]`)
	tab.WaitText(".decisions", "Dismissed by the admin")
	tab.Open(url + "/review")
	tab.WaitText("#region", "Nothing to review")

	tab.Open(url + "/tills?kind=stock-movement")
	tab.Click("tbody a")
	tab.Click("#void")
	tab.Type("textarea", "counted twice")
	tab.Click("#confirm")
	tab.WaitText("#voided", "counted twice")
	s.Has(s.API("acme", http.MethodGet, "/v1/stock-movements?branch=north", ""), `"voided":{"by":"the admin","note":"counted twice"`)
}

func TestUsageDownloadsAndAFormulaStaysText(t *testing.T) {
	s := ct.New(t)
	s.Fill()
	s.Upload("=1+1", ct.Event("a", 1, wire.RunStarted, "{}"))
	tab, url := signIn(s, auth.Auditor, "acme")
	tab.Open(url + "/usage")
	s.Has(tab.Download("#csv", "acme-usage-occurred.csv"), "month,runs,events,steps", "2026-03,3,9,1")
	tab.Open(url + "/accounts")
	s.Has(tab.Download("#csv", "accounts-2026-03.csv"), "\n'=1+1,1,1,0")
}

func TestMarkupShowsAsTextAndEveryPageFitsAPhone(t *testing.T) {
	s := ct.New(t)
	pages := s.FillWithMarkup()
	tab, url := signIn(s, auth.Admin, ct.Markup)
	for i, page := range pages {
		tab.Open(url + page)
		tab.Wait(`document.body.textContent.includes("<img src=x") && document.images.length === 1 && document.scripts.length === 1`)
		tab.Screenshot(fmt.Sprint("console-markup-", i), 360, 740, browsertest.Dark)
	}
}
