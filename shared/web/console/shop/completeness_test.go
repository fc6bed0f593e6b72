package shop_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
)

const yesterdaysTakings = "/tills/takings?to=2026-03-09"

func TestACompleteDaySaysWhenEachTillLastReported(t *testing.T) {
	s := ct.New(t)
	s.OpenShop()
	s.ReportAgo(0, "acme", "north", `{"deviceId":"a","name":"front","pending":0,"stuck":0}`)
	s.ReportAgo(3*time.Hour, "acme", "north", `{"deviceId":"b","name":"back","pending":0,"stuck":0}`)
	s.Has(ct.TextOf(s.As(auth.Owner, "acme").Page(http.StatusOK, yesterdaysTakings)), "Complete.",
		"back in north last reported on 10 Mar 2026 at 09:00:00", "front in north last reported on 10 Mar 2026 at 12:00:00")
}

func TestADayNamesTheReceiptsThatWereDiscarded(t *testing.T) {
	s := ct.New(t)
	s.OpenShop()
	s.ReportAgo(0, "acme", "north", `{"deviceId":"a","name":"front","pending":0,"stuck":0,"discarded":[
		{"kind":"sale","count":1,"from":"2026-03-10T08:00:00Z","to":"2026-03-10T08:00:00Z"},
		{"kind":"sale","count":1,"from":"2026-03-09T18:00:00Z","to":"2026-03-09T18:00:00Z"},
		{"kind":"sale","count":3,"from":"2026-03-01T10:00:00Z","to":"2026-03-02T10:00:00Z"}]}`)
	owner := s.As(auth.Owner, "acme")
	page := owner.Page(http.StatusOK, yesterdaysTakings)
	s.Has(ct.TextOf(page), "front in north: 1 receipt of 9 Mar 2026 at 18:00:00")
	s.Lacks(ct.TextOf(page), "Complete.", "3 receipts")
	s.HasRows(page, "Mon 9 Mar 2026 north Some discarded 1 receipt 0.00 7.25 THB")
	s.Has(ct.TextOf(owner.Page(http.StatusOK, "/tills/takings?branch=north")), "So far.", "1 receipt of 10 Mar 2026 at 08:00:00")

	page = owner.Page(http.StatusOK, "/tills/takings?from=2026-03-01&to=2026-03-02")
	s.Has(ct.TextOf(page), "3 receipts from 1 Mar 2026 to 2 Mar 2026")
	s.HasRows(page, "Mon 2 Mar 2026 north Some discarded 0 receipts 0.00 0.00", "Sun 1 Mar 2026 north Some discarded 0 receipts 0.00 0.00")
}

func TestTodaysTakingsNameATillWhoseClockIsWrong(t *testing.T) {
	s := ct.New(t)
	s.ReportAgo(0, "acme", "north", `{"deviceId":"a","name":"front","pending":0,"stuck":0,"clock":"2026-03-07T12:00:00Z"}`)
	text := ct.TextOf(s.As(auth.Owner, "acme").Page(http.StatusOK, "/tills/takings"))
	s.Has(text, "front in north last reported", "Its clock is 3 d behind, so it may be dating receipts in another day.")
	s.Lacks(text, "No receipts yet")
}

func TestAStuckMovementPutsStockInDoubtAndNotTakings(t *testing.T) {
	s := ct.New(t)
	s.OpenShop()
	owner := s.As(auth.Owner, "acme")
	s.ReportAgo(0, "acme", "north", `{"deviceId":"a","name":"front","pending":0,"stuck":1,"oldestUnsentAt":"2026-03-09T08:00:00Z",
		"unsent":[{"kind":"stock-movement","count":1,"oldestAt":"2026-03-09T08:00:00Z"}]}`)
	s.Has(ct.TextOf(owner.Page(http.StatusOK, "/tills/stock")), "This may not be everything", "1 movement unsent, 1 stuck, the oldest from 9 Mar 2026")
	s.Has(owner.Page(http.StatusOK, "/tills/stock.csv"), "north,mug,Café mug,-1206,2,0,in_doubt\n")
	s.Has(ct.TextOf(owner.Page(http.StatusOK, yesterdaysTakings)), "Complete.")

	s.ReportAgo(0, "acme", "north", `{"deviceId":"a","pending":0,"stuck":0}`)
	s.Has(ct.TextOf(owner.Page(http.StatusOK, "/tills/stock?branch=north")), "Up to date", "front in north last reported")
}

func TestTheTakingsFileSaysWhichDaysAreInDoubt(t *testing.T) {
	s := ct.New(t)
	s.OpenShop()
	s.ReportAgo(0, "acme", "north", `{"deviceId":"a","pending":0,"stuck":0}`)
	s.ReportAgo(0, "acme", "east", `{"deviceId":"b","name":"=kiosk","pending":0,"stuck":2,"oldestUnsentAt":"2026-03-09T18:02:11Z"}`)
	s.Has(s.As(auth.Owner, "acme").Page(http.StatusOK, "/tills/takings.csv?from=0001-01-01&to=2026-03-09"),
		"time_zone,completeness,tills_in_doubt\n2026-03-09,east,,0,0.00,0.00,0,UTC,in_doubt,'=kiosk\n2026-03-09,north,THB,1,7.25,0.00,0,UTC,complete,\n")
}
