package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const tokensMeter = `{"source":"event","aggregate":"sum","value":"payload.tokens","by":["payload.model","type"]%s}`

func (s *site) declare(name, definition string) {
	s.api("acme", http.MethodPut, "/v1/meters/"+name, definition)
}

// spendTokens gives acme events on the 9th at 22:00 and on the 10th at 12:00, and globex one.
func (s *site) spendTokens() {
	s.upload("acme",
		eventAt("a", 1, -14*3600, "Call", `{"model":"small","tokens":1000}`), event("a", 2, "Call", `{"model":"small","tokens":"200.5"}`),
		event("a", 3, "Call", `{"model":"=large","tokens":5000}`), event("a", 4, "Call", `{"tokens":7}`), event("a", 5, "Call", `{"model":"tiny"}`))
	s.upload("globex", event("b", 1, "Call", `{"model":"small","tokens":9000}`))
}

// counted lets the janitor count what was stored before the meters were declared.
func (s *site) counted() { s.passUntil(began.Add(10 * time.Minute)) }

func TestAMeterHasItsLargestGroupsFirstAChartAndItsWindows(t *testing.T) {
	s := newSite(t)
	owner := s.as(auth.Owner, "acme")
	s.has(owner.page(http.StatusOK, "/meters"), "No meters are declared", "tills/takings")
	s.declare("tokens", fmt.Sprintf(tokensMeter, ""))
	s.spendTokens()
	s.counted()
	_, meters := rowsOf(owner.page(http.StatusOK, "/meters"))
	page := owner.page(http.StatusOK, meters[0]+"&by=none&by=payload.model")
	links := s.hasRows(page, "=large 1 0 5,000", "small 2 0 1,200.5", "No value 1 0 7", "tiny 0 1 –", "Tue 10 Mar 2026 3 1 5,207.5", "Mon 9 Mar 2026 1 0 1,000")
	s.has(textOf(page), "Sum of payload.tokens over events, by payload.model, type.", "Sum 6,207.5 Counted 4", "Skipped: 1.")
	s.has(page, `<li class="series-0"><bdi>=large`, "<title>Tue 10 Mar 2026: 5,207.5</title>", "<title>Mon 9 Mar 2026, small: 1,000</title>", "<title>Mon 9 Feb 2026: 0</title>")
	s.lacks(page, `id="final"`, `id="partial"`, `id="overflow"`, "globex")
	s.hasRows(owner.page(http.StatusOK, links[5]), "small 1 1,000", "Mon 9 Mar 2026 1 1,000")
}

func TestAMetersDaysFollowTheZoneAndTheStartOfDay(t *testing.T) {
	s := newSite(t)
	s.declare("tokens", fmt.Sprintf(tokensMeter, ""))
	s.spendTokens()
	owner := s.as(auth.Owner, "acme")
	for params, want := range map[string][]string{
		"tz=Asia/Bangkok":                {"Tue 10 Mar 2026 4 1 6,207.5"},
		"tz=Asia/Bangkok&dayStart=06:00": {"Tue 10 Mar 2026 3 1 5,207.5", "Mon 9 Mar 2026 1 0 1,000"},
		"tz=Asia/Kolkata&window=hour":    {"Tue 10 Mar 2026, 17:00 +05:30 3 1 5,207.5", "Tue 10 Mar 2026, 03:00 +05:30 1 0 1,000"},
		"window=month&from=&to=":         {"March 2026 4 1 6,207.5"},
		"window=all":                     nil,
	} {
		s.hasRows(owner.page(http.StatusOK, "/meter?name=tokens&by=none&"+params), want...)
	}
	for params, cause := range map[string]string{"tz=Mars": "not an IANA time zone", "dayStart=04:10": "quarter-hours", "window=week": "is not hour", "from=2026-04-01&to=2026-03-01": "is after"} {
		s.has(owner.page(http.StatusBadRequest, "/meter?name=tokens&"+params), cause, `id="filters"`)
	}
	owner.page(http.StatusNotFound, "/meter?name=token")
}

func TestAMeterNeverAddsUnlikeCurrencies(t *testing.T) {
	s := newSite(t)
	s.declare("by-desk", `{"source":"sale","aggregate":"sum","value":"total","by":["desk","currency"]}`)
	for i, sale := range []string{`"desk":"a","currency":"EUR","total":5`, `"desk":"b","currency":"EUR","total":7`, `"desk":"a","currency":"JPY","total":900`} {
		s.api("acme", http.MethodPost, wire.SalesPath+fmt.Sprint("?branch=b", i), `{"local_id":"R","occurred_at":"2026-03-10T09:00:00Z",`+sale+`}`)
	}
	owner := s.as(auth.Owner, "acme")
	text := textOf(owner.page(http.StatusOK, "/meter?name=by-desk&by=none"))
	s.has(text, "Sum 12.00 EUR", "Sum 900 JPY", "Sum by day, in EUR", "Sum by day, in JPY")
	s.lacks(text, "912")
	s.hasRows(owner.page(http.StatusOK, "/meter?name=by-desk&window=all"), "b 1 7.00 EUR", "a 1 5.00 EUR", "a 1 900 JPY")
	s.hasRows(owner.page(http.StatusOK, "/meter?name=by-desk&window=all&branch=b0"), "a 1 5.00 EUR")
}

func TestAveragesAreNeitherStackedNorAddedAcrossAccounts(t *testing.T) {
	s := newSite(t)
	s.declare("mean", `{"source":"event","aggregate":"avg","value":"payload.tokens","by":["payload.model"]}`)
	s.declare("ranks", `{"source":"event","aggregate":"percentiles","value":"payload.tokens"}`)
	s.spendTokens()
	owner := s.as(auth.Owner, "acme")
	s.has(owner.page(http.StatusOK, "/meter?name=mean"), ">1,551.88<", "<title>Tue 10 Mar 2026</title>", "Tue 10 Mar 2026, small: 200.5")
	s.has(textOf(owner.page(http.StatusOK, "/meter?name=ranks")), "Median 20", "95th percentile")
	s.has(owner.page(http.StatusOK, "/meter.csv?name=ranks"), "period,count,value,p95,p99,skipped,")
	page := s.as(auth.Auditor, "").page(http.StatusOK, "/meter?name=mean&by=none")
	s.hasRows(page, "globex 1 0 9,000", "acme 4 1 1,551.88")
	s.has(textOf(page), "Counted in all accounts 5", "Average by day")
}

func TestOnlyStaffSeeAMeterForAllAccountsAndItsFileHoldsWhatTheFormShows(t *testing.T) {
	s := newSite(t)
	s.declare("tokens", fmt.Sprintf(tokensMeter, ""))
	s.spendTokens()
	s.counted()
	const question = "?name=tokens&accounts=all&by=payload.model&from=2026-03-10&to=2026-03-10"
	for _, path := range []string{"/meter", "/meter.csv"} {
		s.lacks(s.as(auth.Owner, "acme").page(http.StatusForbidden, path+question), "globex")
	}
	auditor := s.as(auth.Auditor, "acme")
	s.has(textOf(auditor.page(http.StatusOK, "/meter"+question)), "Sum, in all accounts 14,207.5", "globex small 1 0 9,000 acme =large")
	reply := auditor.do(httptest.NewRequest(http.MethodGet, "/meter.csv"+question, nil))
	s.has(reply.Header().Get("Content-Disposition"), "accounts-tokens-2026-03-10.csv")
	s.has(reply.Body.String(), "account,period,payload.model,count,value,skipped,time_zone,day_start\n",
		"\nacme,2026-03-10,'=large,1,5000,0,UTC,00:00\n", "\nacme,2026-03-10,tiny,0,,1,UTC,00:00\n", "\nglobex,2026-03-10,small,1,9000,0,UTC,00:00\n")
}

func TestANewMeterShowsItsProgressAndThenTurnsFinal(t *testing.T) {
	s := newSite(t)
	s.spendTokens()
	s.fillRuns(700)
	s.declare("tokens", fmt.Sprintf(tokensMeter, `,"time":"received"`))
	const target = "?name=tokens&from=2026-03-10&to=2026-03-10"
	page := func() string { return textOf(s.as(auth.Owner, "acme").page(http.StatusOK, "/meter"+target)) }
	file := func() *httptest.ResponseRecorder {
		return s.as(auth.Owner, "acme").do(httptest.NewRequest(http.MethodGet, "/meter.csv"+target, nil))
	}
	s.has(page(), "Still counting", "Not final")
	s.has(file().Header().Get("Content-Disposition"), "-partial.csv")
	s.passOnce(began.Add(10 * time.Minute))
	s.has(page(), "Still counting", "has gone through 1,000 stored items")

	s.passUntil(began.Add(13 * time.Hour))
	s.has(page(), "Sum 6,207.5", "Final. This period has ended")
	s.lacks(page(), "Still counting")
	s.has(file().Body.String(), ",UTC,00:00,true\n")
}

// fillRuns gives another account many runs.
func (s *site) fillRuns(n int) {
	var events []string
	for _, run := range numbered("run-", n) {
		events = append(events, event(run, 1, wire.RunStarted, "{}"))
	}
	s.upload("busy", events...)
}

func TestAMeterOfManyGroupsIsPagedLargestFirst(t *testing.T) {
	s := newSite(t)
	s.declare("lines", `{"source":"sale","each":"lines","aggregate":"sum","value":"lines.n","by":["lines.n"]}`)
	lines := make([]string, 1200)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"n":%d}`, i+1)
	}
	s.api("acme", http.MethodPost, wire.SalesPath, `{"local_id":"R","occurred_at":"2026-03-10T09:00:00Z","total":1,"lines":[`+strings.Join(lines, ",")+`]}`)
	owner := s.as(auth.Owner, "acme")
	page := owner.page(http.StatusOK, "/meter?name=lines")
	s.has(page, "1,200 groups", ">720,600<", `<li class="series-5"><bdi>Others`)
	if rows, _ := rowsOf(owner.page(http.StatusOK, link(page, "next"))); rows[0] != "1150 1 1,150" {
		t.Errorf("the second page begins with %q", rows[0])
	}
}
