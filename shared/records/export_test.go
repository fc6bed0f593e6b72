package records_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
)

func TestTillRecordsAreExportedFromEveryBranchByArrival(t *testing.T) {
	w := st.New(t)
	long := strings.Repeat("𝓍", 128)
	for _, id := range []string{"1", "2"} {
		for _, place := range []string{"acme/", "acme/a|b", "acme/north", long + "/" + long} {
			w.Sell("device/"+place, st.Sale(id, "5"))
		}
		w.Clock = w.Clock.Add(time.Hour)
	}
	w.Move(st.Device, st.Movement("m", `"p"`, "sale"))
	w.Wait(2 * st.Day)
	w.Wait(2 * st.Day)
	ours := []string{"acme//1", "acme//2", "acme/a|b/1", "acme/a|b/2", "acme/north/1", "acme/north/2"}
	for limit := 1; limit <= 3; limit++ {
		page := fmt.Sprint("limit=", limit)
		st.Same(w, "one account", w.ExportedRecords("/v1/export/sales?"+page), ours)
		st.Same(w, "all accounts", w.ExportedRecords(st.ExportAllSales+page), append(ours, long+"/"+long+"/1", long+"/"+long+"/2"))
		st.Same(w, "the first window", w.ExportedRecords("/v1/export/sales?until=2026-03-10T13:00:00Z&"+page), []string{ours[0], ours[2], ours[4]})
		st.Same(w, "the second", w.ExportedRecords("/v1/export/sales?since=2026-03-10T13:00:00Z&"+page), []string{ours[1], ours[3], ours[5]})
	}
	st.Same(w, "one branch", w.ExportedRecords("/v1/export/sales?branch=north"), ours[4:])
	st.Same(w, "movements", w.ExportedRecords("/v1/export/stock-movements?"), []string{"acme/north/m"})
}

func TestAnExportOfManyShopsEndsItsPagesEarlyAndMissesNone(t *testing.T) {
	w := st.New(t)
	var want []string
	for i := range 110 {
		for _, branch := range []string{"a", "b"} {
			w.Sell(fmt.Sprintf("device/%03d/%s", i, branch), st.Sale("1", "5"))
			want = append(want, fmt.Sprintf("%03d/%s/1", i, branch))
		}
	}
	w.Wait(time.Minute)
	st.Same(w, "pages", len(w.Pages(st.ExportAllSales)), 2)
	st.Same(w, "records", w.ExportedRecords(st.ExportAllSales), want)
}

func TestAnExportShowsOnlyTheOwnersVoidAndNoErasedRecord(t *testing.T) {
	w := st.New(t)
	w.Sell(st.Device, st.Sale("1", "5"), st.Sale("2", `5,"voided":true`), st.Sale("3", "5"))
	w.Expect(http.StatusOK, st.Owner, st.VoidSale, `{"local_id":"1","note":"twice"}`)
	w.Damage(w.Items("sale|")[2])
	const head = `{"account":"acme","branch":"north","received_at":"2026-03-10T12:00:00.000Z","received_by":"the device",`
	w.Reads("/v1/export/sales", `{"records":[`+head+`"voided":{"by":"the owner","note":"twice","at":"2026-03-10T12:00:00.000Z"},"record":`+st.Sale("1", "5")+`},`+
		head+`"record":`+st.Sale("2", `5,"voided":true`)+`}],"damaged":["sale \"3\" of branch \"north\" of account \"acme\" cannot be read"]}`)

	w.Remove(w.Items("sale|")[2])
	w.Expect(http.StatusAccepted, st.Admin, "DELETE /v1/accounts/acme", "")
	w.Clock = w.Clock.Add(time.Hour)
	w.Task("")
	w.Reads("/v1/export/sales", `{"records":[]}`)
}

func TestAllShopsAreExportedOnlyOnceTheUpgradeHasListedThem(t *testing.T) {
	w := st.UpgradedWorld(t)
	w.Sell(st.Device, st.Sale("1", "5"))
	w.Remove(append(w.Items("shops"), w.Items("branches|")...)...) // The first release wrote neither.
	st.Same(w, "one account", w.ExportedRecords("/v1/export/sales?"), []string{"acme/north/1"})
	w.Has(w.Expect(http.StatusServiceUnavailable, st.Auditor, "GET "+st.ExportAllSales, ""), "one account at a time")
	w.Wait(time.Minute)
	st.Same(w, "all accounts", w.ExportedRecords(st.ExportAllSales), []string{"acme/north/1"})
	w.Expect(http.StatusOK, st.Auditor, "GET "+st.ExportAllSales+"until=2026-03-01", "") // A new stack does not wait a day.
	w.Wait(2 * st.Day)
	st.Same(w, "a settled window", w.ExportedRecords(st.ExportAllSales+"until=2026-03-11"), []string{"acme/north/1"})
}
