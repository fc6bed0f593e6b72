package shop_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestTakingsOpenOnTheViewersTodayAndLeadToTheDaysReceipts(t *testing.T) {
	s := ct.New(t)
	s.OpenShop()
	owner := s.As(auth.Owner, "acme")
	s.Has(ct.TextOf(owner.PageIn("UTC", "/tills/takings")), "Today, Tuesday 10 March", "Net takings 1,227.50 THB Receipts 3 Refunds, included -12.50")

	page := owner.PageIn("Asia/Bangkok", "/tills/takings")
	days := s.HasRows(page, "Tue 10 Mar 2026 north Unconfirmed 3 receipts -12.50 1,194.75 THB", "Tue 10 Mar 2026 south Unconfirmed 1 receipt 0.00 40.00 THB")
	s.Has(page, "<title>Tue 10 Mar 2026: 1,234.75 THB</title>", `<li class="series-1"><bdi>south`)
	s.HasRows(owner.PageIn("Asia/Bangkok", days[0]),
		"R-0 10 Mar 2026 03:00:00 10 Mar 2026 19:00:00 – 7.25 THB",
		"R-1 10 Mar 2026 16:00:00 10 Mar 2026 19:00:00 – 1,200.00 THB",
		"R-2 Refund 10 Mar 2026 17:00:00 10 Mar 2026 19:00:00 – -12.50 THB")
	s.Has(owner.PageIn("Pacific/Kiritimati", "/tills/takings"), "Today, Wednesday 11 March")
}

func TestADayOfRefundsHangsBelowTheChartsZeroLine(t *testing.T) {
	s := ct.New(t)
	s.Sell("north", "R-1", "2026-03-09T09:00:00Z", "30")
	s.Sell("north", "R-2", "2026-03-10T09:00:00Z", "-10")
	page := s.As(auth.Owner, "acme").Page(http.StatusOK, "/tills/takings")
	s.Has(page, `y="75.00%" dx="-10" dy="4">0<`, `y="0.00%" width="4.71%" height="75.00%"`, `y="75.00%" width="4.71%" height="25.00%"`)
}

func TestAShopWithNoRecentReceiptsIsLedToItsLastDay(t *testing.T) {
	s := ct.New(t)
	s.Sell("north", "R-1", "2010-12-01T09:00:00Z", "30")
	s.Sell("north", "R-2", "2010-12-17T09:00:00Z", "5")
	owner := s.As(auth.Owner, "acme")
	last := owner.Page(http.StatusOK, ct.Link(owner.Page(http.StatusOK, "/tills/takings"), "latest"))
	s.Has(ct.TextOf(last), "Friday 17 December 2010", "Net takings 5.00")
	s.Has(owner.Page(http.StatusOK, ct.Link(owner.Page(http.StatusOK, "/tills/takings?from=2011-01-01&to=2011-01-31"), "earlier")), ">December 2010<", "35.00")
}

func TestTakingsNameTheTillsInDoubtUntilTheyHaveSentEverything(t *testing.T) {
	s := ct.New(t)
	s.OpenShop()
	report := func(branch, counts string) {
		s.API("acme", http.MethodPost, wire.DeviceReportPath+"?branch="+branch, fmt.Sprintf(`{"deviceId":%q,"name":"till %s",%s}`, branch, branch, counts))
	}
	yesterday := func() string { return s.As(auth.Owner, "acme").Page(http.StatusOK, "/tills/takings?to=2026-03-09") }
	s.Has(ct.TextOf(yesterday()), "Unconfirmed. These are the receipts that have arrived")

	report("north", `"pending":0,"stuck":0`)
	report("east", `"pending":1,"stuck":2,"oldestUnsentAt":"2026-03-09T18:02:11Z"`)
	s.Has(ct.TextOf(yesterday()), "This may not be everything",
		"till east in east last reported on 10 Mar 2026 at 12:00:00: 3 rows unsent, 2 stuck, the oldest from 9 Mar 2026 at 18:02:11.")
	s.HasRows(yesterday(), "Mon 9 Mar 2026 east In doubt 0 receipts 0.00 0.00", "Mon 9 Mar 2026 north Complete 1 receipt 0.00 7.25 THB")

	report("east", `"pending":0,"stuck":0`)
	s.Has(ct.TextOf(yesterday()), "Complete. Every till")
	s.Has(ct.TextOf(s.As(auth.Owner, "acme").Page(http.StatusOK, "/tills/takings?branch=north")), "So far. This period is not over")
}

func TestTakingsNameATillThatHasNotReportedSinceTheDayEnded(t *testing.T) {
	s := ct.New(t)
	s.API("acme", http.MethodPost, wire.DeviceReportPath, `{"deviceId":"till-1","pending":0,"stuck":0,"kinds":["sale"]}`)
	s.Config.Now = func() time.Time { return ct.Began.Add(24 * time.Hour) }
	s.Handler = service.Handler(s.Config)
	s.Has(ct.TextOf(s.As(auth.Owner, "acme").Page(http.StatusOK, "/tills/takings?from=2026-03-01&to=2026-03-31")),
		"till-1 last reported on 10 Mar 2026 at 12:00:00, before 10 Mar 2026 was over: nothing unsent.")
}

func TestTodaysTakingsNameASilentTill(t *testing.T) {
	s := ct.New(t)
	s.ReportAgo(72*time.Hour, "acme", "north", `{"deviceId":"till-1","pending":0,"stuck":0}`)
	s.Has(ct.TextOf(s.As(auth.Owner, "acme").Page(http.StatusOK, "/tills/takings")), "This may not be everything",
		"till-1 in north last reported on 7 Mar 2026 at 12:00:00, and has been silent since: nothing unsent.")
}

func TestTakingsAndReceiptsDownloadWithVoidsMarked(t *testing.T) {
	s := ct.New(t)
	s.OpenShop()
	s.API("acme", http.MethodPost, "/v1/sales:void?branch=north", `{"local_id":"R-1","note":"=rung twice"}`)
	const receipts = "\uFEFFbranch,receipt,date,time,utc_offset,currency,total,counted,voided,voided_at,voided_by,void_reason\n"
	const north = "north,R-1,2026-03-10,09:00:00,UTC+00:00,THB,1200.00,0.00,true,2026-03-10T12:00:00Z,the admin,'=rung twice\n" +
		"north,R-2,2026-03-10,10:00:00,UTC+00:00,THB,-12.50,-12.50,false,,,\n"
	for target, want := range map[string]struct{ name, body string }{
		"/tills/takings.csv?branch=north&from=2026-03-09": {
			"acme-north-takings-2026-03-09-to-2026-03-10.csv",
			"\uFEFFdate,branch,currency,receipts,total,refunds,unsummed,time_zone,completeness,tills_in_doubt\n" +
				"2026-03-09,north,THB,1,7.25,0.00,0,UTC,unknown,\n2026-03-10,north,THB,1,-12.50,-12.50,0,UTC,unknown,\n",
		},
		"/tills/takings.csv?branch=*&rows=receipts": {
			"acme-receipts-2026-03-10.csv", receipts + north + "south,R-1,2026-03-10,11:00:00,UTC+00:00,THB,40.00,40.00,false,,,\n",
		},
		"/tills.csv?branch=north&from=2026-03-10": {"acme-north-receipts-from-2026-03-10.csv", receipts + north},
	} {
		reply := s.As(auth.Owner, "acme").Do(httptest.NewRequest(http.MethodGet, target, nil))
		s.Has(reply.Header().Get("Content-Disposition"), want.name)
		if reply.Body.String() != want.body {
			t.Errorf("%s holds\n%s", target, reply.Body)
		}
	}
}

func TestEachCurrencyHasItsOwnLabelAndDecimals(t *testing.T) {
	s := ct.New(t)
	for i, currency := range []string{"jpy", "KWD", "€", ""} {
		s.API("acme", http.MethodPost, wire.SalesPath, fmt.Sprintf(
			`{"local_id":"R-%d","occurred_at":"2026-03-10T09:00:00Z","total":1200,"currency":%q,"lines":[{"quantity":2,"unit_price":600}]}`, i, currency))
	}
	owner := s.As(auth.Owner, "acme")
	s.Has(ct.TextOf(owner.Page(http.StatusOK, "/tills/takings")),
		"Net takings 1,200 JPY", "Net takings 1,200.000 KWD", "Net takings 1,200.00 €", "Net takings 1,200.00 with no currency")
	s.Has(ct.TextOf(owner.Page(http.StatusOK, "/tills/record?id=R-0")), "Total 1,200 JPY", "2 at 600 1,200")
	s.Has(owner.Page(http.StatusOK, "/tills/takings.csv"), ",JPY,1,1200,0,")
	s.Has(owner.Page(http.StatusOK, "/tills.csv"), ",JPY,1200,1200,")
}
