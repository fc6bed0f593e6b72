package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestARefusedFilterIsExplainedInItsForm(t *testing.T) {
	s := ct.New(t)
	s.Fill()
	for target, parts := range map[string][]string{
		"/?workflow=restock&from=2026-03-11&to=2026-03-10": {`value="restock"`, `value="2026-03-11"`, "is after to"},
		"/usage?from=2026-04&to=2026-03":                   {`value="2026-04"`, "is after to"},
		"/tills/takings?from=2026-03-11&to=2026-03-10":     {`value="2026-03-11"`, "is after to"},
		"/tills/takings?from=2024-01-01":                   {`value="2024-01-01"`, "at most 366 days"},
		"/tills?from=2026-03-11&to=2026-03-10":             {`value="2026-03-11"`, "is after to"},
		"/accounts?month=March":                            {`value="March"`, "is not a month"},
	} {
		page := s.As(auth.Admin, "acme").Page(http.StatusBadRequest, target)
		s.Has(page, append(parts, `id="filters"`, "filter-problem")...)
		s.Lacks(page, `class="card empty"`)
	}
}

func TestARefusedDownloadLeadsBackToItsFormWhichSaysWhy(t *testing.T) {
	s := ct.New(t)
	s.Fill()
	admin := s.As(auth.Admin, "acme")
	for target, why := range map[string]string{
		"/usage.csv?from=2026-04&to=2026-03":                             "is after to",
		"/tills/takings.csv?from=2026-03-11&to=2026-03-10&rows=receipts": "is after to",
		"/tills.csv?from=2026-03-11&to=2026-03-10":                       "is after to",
		"/accounts.csv?month=March":                                      "is not a month",
	} {
		form := strings.TrimLeft(admin.Do(httptest.NewRequest(http.MethodGet, target, nil)).Header().Get("Location"), "./")
		s.Has(admin.Page(http.StatusBadRequest, "/"+form), `id="filters"`, "filter-problem", why)
	}
}

func TestAShortPageOfMatchesSaysHowFarItSearched(t *testing.T) {
	s := ct.New(t)
	var events []string
	for run := range 5010 {
		status := map[bool]string{true: "failed", false: "succeeded"}[run%1000 == 0]
		events = append(events, ct.EventAt(fmt.Sprint("r", run), 1, -run, wire.RunFinished, `{"status":"`+status+`"}`))
	}
	s.Upload("acme", events...)
	owner := s.As(auth.Owner, "acme")
	page := owner.Page(http.StatusOK, "/?status=failed")
	s.Has(page, "searched 5,000 runs, back to 10 Mar 2026 10:36:41, and found 5.")
	older := owner.Page(http.StatusOK, ct.Link(page, "next"))
	s.Has(older, "run r5000")
	s.Lacks(older, "Older runs may match")
}

func TestAnAccountsNameIsTrimmedAndAnUnknownOneIsCalledUnknown(t *testing.T) {
	s := ct.New(t)
	s.Upload("city", ct.Event("odd", 1, wire.RunFinished, "{}"), ct.Event("odd", 2, wire.NodeStarted, "{}"))
	s.Upload(" spaced ", ct.Event("kept", 1, wire.RunStarted, "{}"))
	s.API("kiosk", http.MethodPost, wire.SalesPath, `{"local_id":"R-1","occurred_at":0,"total":1}`)
	auditor := s.As(auth.Auditor, "")
	for _, target := range []string{"/?account=", "/usage?account=", "/review?only="} {
		s.Lacks(auditor.Page(http.StatusOK, target+"city+"), `class="card empty"`)
		s.Has(auditor.Page(http.StatusNotFound, target+"City"), "is unknown", "there is an account &#34;city&#34;")
	}
	for _, path := range []string{"/tills", "/tills/takings", "/tills/stock", "/devices"} {
		s.Has(auditor.Page(http.StatusNotFound, path+"?account=City"), "is unknown")
	}
	s.Has(auditor.Page(http.StatusOK, "/?account=+spaced+"), "run kept")
	s.Has(auditor.Page(http.StatusOK, "/?account=kiosk"), "No runs yet")
	s.ReportAgo(0, "all-stuck", "", `{"deviceId":"phone","pending":0,"stuck":9}`)
	s.Has(auditor.Page(http.StatusOK, "/?account=all-stuck"), "No runs yet")
}
