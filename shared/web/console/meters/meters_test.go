package meters_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestAMeterHasItsLargestGroupsFirstAChartAndItsWindows(t *testing.T) {
	s := ct.New(t)
	owner := s.As(auth.Owner, "acme")
	s.Has(owner.Page(http.StatusOK, "/meters"), "No meters are declared", "tills/takings")
	s.Declare("tokens", fmt.Sprintf(ct.TokensMeter, ""))
	s.SpendTokens()
	s.Counted()
	_, meters := ct.RowsOf(owner.Page(http.StatusOK, "/meters"))
	page := owner.Page(http.StatusOK, meters[0]+"&by=none&by=payload.model")
	links := s.HasRows(page, "=large 1 0 5,000", "small 2 0 1,200.5", "No value 1 0 7", "tiny 0 1 –", "Tue 10 Mar 2026 3 1 5,207.5", "Mon 9 Mar 2026 1 0 1,000")
	s.Has(ct.TextOf(page), "Sum of payload.tokens over events, by payload.model, type.", "Sum 6,207.5 Counted 4", "Skipped: 1.")
	s.Has(page, `<li class="series-0"><bdi>=large`, "<title>Tue 10 Mar 2026: 5,207.5</title>", "<title>Mon 9 Mar 2026, small: 1,000</title>", "<title>Mon 9 Feb 2026: 0</title>")
	s.Lacks(page, `id="final"`, `id="partial"`, `id="overflow"`, "globex")
	s.HasRows(owner.Page(http.StatusOK, links[5]), "small 1 1,000", "Mon 9 Mar 2026 1 1,000")
}

func TestAMetersDaysFollowTheZoneAndTheStartOfDay(t *testing.T) {
	s := ct.New(t)
	s.Declare("tokens", fmt.Sprintf(ct.TokensMeter, ""))
	s.SpendTokens()
	owner := s.As(auth.Owner, "acme")
	for params, want := range map[string][]string{
		"tz=Asia/Bangkok":                {"Tue 10 Mar 2026 4 1 6,207.5"},
		"tz=Asia/Bangkok&dayStart=06:00": {"Tue 10 Mar 2026 3 1 5,207.5", "Mon 9 Mar 2026 1 0 1,000"},
		"tz=Asia/Kolkata&window=hour":    {"Tue 10 Mar 2026, 17:00 +05:30 3 1 5,207.5", "Tue 10 Mar 2026, 03:00 +05:30 1 0 1,000"},
		"window=month&from=&to=":         {"March 2026 4 1 6,207.5"},
		"window=all":                     nil,
	} {
		s.HasRows(owner.Page(http.StatusOK, "/meter?name=tokens&by=none&"+params), want...)
	}
	for params, cause := range map[string]string{"tz=Mars": "not an IANA time zone", "dayStart=04:10": "quarter-hours", "window=week": "is not hour", "from=2026-04-01&to=2026-03-01": "is after"} {
		s.Has(owner.Page(http.StatusBadRequest, "/meter?name=tokens&"+params), cause, `id="filters"`)
	}
	owner.Page(http.StatusNotFound, "/meter?name=token")
}

func TestAMeterNeverAddsUnlikeCurrencies(t *testing.T) {
	s := ct.New(t)
	s.Declare("by-desk", `{"source":"sale","aggregate":"sum","value":"total","by":["desk","currency"]}`)
	for i, sale := range []string{`"desk":"a","currency":"EUR","total":5`, `"desk":"b","currency":"EUR","total":7`, `"desk":"a","currency":"JPY","total":900`} {
		s.API("acme", http.MethodPost, wire.SalesPath+fmt.Sprint("?branch=b", i), `{"local_id":"R","occurred_at":"2026-03-10T09:00:00Z",`+sale+`}`)
	}
	owner := s.As(auth.Owner, "acme")
	text := ct.TextOf(owner.Page(http.StatusOK, "/meter?name=by-desk&by=none"))
	s.Has(text, "Sum 12.00 EUR", "Sum 900 JPY", "Sum by day, in EUR", "Sum by day, in JPY")
	s.Lacks(text, "912")
	s.HasRows(owner.Page(http.StatusOK, "/meter?name=by-desk&window=all"), "b 1 7.00 EUR", "a 1 5.00 EUR", "a 1 900 JPY")
	s.HasRows(owner.Page(http.StatusOK, "/meter?name=by-desk&window=all&branch=b0"), "a 1 5.00 EUR")
}

func TestAveragesAreNeitherStackedNorAddedAcrossAccounts(t *testing.T) {
	s := ct.New(t)
	s.Declare("mean", `{"source":"event","aggregate":"avg","value":"payload.tokens","by":["payload.model"]}`)
	s.Declare("ranks", `{"source":"event","aggregate":"percentiles","value":"payload.tokens"}`)
	s.SpendTokens()
	owner := s.As(auth.Owner, "acme")
	s.Has(owner.Page(http.StatusOK, "/meter?name=mean"), ">1,551.88<", "<title>Tue 10 Mar 2026</title>", "Tue 10 Mar 2026, small: 200.5")
	s.Has(ct.TextOf(owner.Page(http.StatusOK, "/meter?name=ranks")), "Median 20", "95th percentile")
	s.Has(owner.Page(http.StatusOK, "/meter.csv?name=ranks"), "period,count,value,p95,p99,skipped,")
	page := s.As(auth.Auditor, "").Page(http.StatusOK, "/meter?name=mean&by=none")
	s.HasRows(page, "globex 1 0 9,000", "acme 4 1 1,551.88")
	s.Has(ct.TextOf(page), "Counted in all accounts 5", "Average by day")
}

func TestOnlyStaffSeeAMeterForAllAccountsAndItsFileHoldsWhatTheFormShows(t *testing.T) {
	s := ct.New(t)
	s.Declare("tokens", fmt.Sprintf(ct.TokensMeter, ""))
	s.SpendTokens()
	s.Counted()
	const question = "?name=tokens&accounts=all&by=payload.model&from=2026-03-10&to=2026-03-10"
	for _, path := range []string{"/meter", "/meter.csv"} {
		s.Lacks(s.As(auth.Owner, "acme").Page(http.StatusForbidden, path+question), "globex")
	}
	auditor := s.As(auth.Auditor, "acme")
	s.Has(ct.TextOf(auditor.Page(http.StatusOK, "/meter"+question)), "Sum, in all accounts 14,207.5", "globex small 1 0 9,000 acme =large")
	reply := auditor.Do(httptest.NewRequest(http.MethodGet, "/meter.csv"+question, nil))
	s.Has(reply.Header().Get("Content-Disposition"), "accounts-tokens-2026-03-10.csv")
	s.Has(reply.Body.String(), "account,period,payload.model,count,value,skipped,time_zone,day_start\n",
		"\nacme,2026-03-10,'=large,1,5000,0,UTC,00:00\n", "\nacme,2026-03-10,tiny,0,,1,UTC,00:00\n", "\nglobex,2026-03-10,small,1,9000,0,UTC,00:00\n")
}

func TestANewMeterShowsItsProgressAndThenTurnsFinal(t *testing.T) {
	s := ct.New(t)
	s.SpendTokens()
	fillRuns(s, 700)
	s.Declare("tokens", fmt.Sprintf(ct.TokensMeter, `,"time":"received"`))
	const target = "?name=tokens&from=2026-03-10&to=2026-03-10"
	page := func() string { return ct.TextOf(s.As(auth.Owner, "acme").Page(http.StatusOK, "/meter"+target)) }
	file := func() *httptest.ResponseRecorder {
		return s.As(auth.Owner, "acme").Do(httptest.NewRequest(http.MethodGet, "/meter.csv"+target, nil))
	}
	s.Has(page(), "Still counting", "Not final")
	s.Has(file().Header().Get("Content-Disposition"), "-partial.csv")
	s.PassOnce(ct.Began.Add(10 * time.Minute))
	s.Has(page(), "Still counting", "has gone through 1,000 stored items")

	s.PassUntil(ct.Began.Add(13 * time.Hour))
	s.Has(page(), "Sum 6,207.5", "Final. This period has ended")
	s.Lacks(page(), "Still counting")
	s.Has(file().Body.String(), ",UTC,00:00,true\n")
}

// fillRuns gives another account many runs.
func fillRuns(s *ct.Site, n int) {
	var events []string
	for _, run := range ct.Numbered("run-", n) {
		events = append(events, ct.Event(run, 1, wire.RunStarted, "{}"))
	}
	s.Upload("busy", events...)
}

func TestAMeterOfManyGroupsIsPagedLargestFirst(t *testing.T) {
	s := ct.New(t)
	s.Declare("lines", `{"source":"sale","each":"lines","aggregate":"sum","value":"lines.n","by":["lines.n"]}`)
	lines := make([]string, 1200)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"n":%d}`, i+1)
	}
	s.API("acme", http.MethodPost, wire.SalesPath, `{"local_id":"R","occurred_at":"2026-03-10T09:00:00Z","total":1,"lines":[`+strings.Join(lines, ",")+`]}`)
	owner := s.As(auth.Owner, "acme")
	page := owner.Page(http.StatusOK, "/meter?name=lines")
	s.Has(page, "1,200 groups", ">720,600<", `<li class="series-5"><bdi>Others`)
	if rows, _ := ct.RowsOf(owner.Page(http.StatusOK, ct.Link(page, "next"))); rows[0] != "1150 1 1,150" {
		t.Errorf("the second page begins with %q", rows[0])
	}
}
